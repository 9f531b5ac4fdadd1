"""The camera view in JupyterLab. tests/site has it on the site."""

import pytest
from playwright.sync_api import expect

from tests.browser.camera_view import (
    IS_RELEASED,
    TIMEOUT_MS,
    save_camera_model,
    show_camera,
    start_camera,
)
from tools.live_notebook import open_notebook

# Each frame in JupyterLab takes at least this long, in which the camera delivers several more.
SLOW_DETECTOR = """import time
from yad2k_utils import Detector

class SlowDetector(Detector):
    def __call__(self, *arguments):
        time.sleep(0.2)
        return super().__call__(*arguments)
"""


@pytest.fixture
def lab_notebook(browser, server):
    with open_notebook(browser, server, "03_iou.ipynb") as notebook:
        yield notebook


def test_jupyterlab_skips_frames_while_busy_and_releases_the_camera(lab_notebook, tmp_path):
    page, model_path = lab_notebook.page, str(save_camera_model(tmp_path))
    camera = show_camera(lab_notebook, f"{SLOW_DETECTOR}\nCamera(SlowDetector({model_path!r}))")
    page.evaluate("""() => {
      window.sentFrameCount = 0;
      const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
      kernel.anyMessage.connect((_, { msg }) => {
        if (msg.content.data?.content?.type === "frame") sentFrameCount++;
      });
    }""")
    start_camera(camera)
    shown_frame_count = "+document.querySelector('.yc-camera-summary').dataset.frameCount"
    page.wait_for_function(f"{shown_frame_count} >= 5")
    assert page.evaluate(f"sentFrameCount - {shown_frame_count}") <= 2

    camera.get_by_role("button", name="Stop the camera").click()
    assert page.evaluate(IS_RELEASED)
    expect(camera.locator(".yc-camera-overlay")).to_be_empty()

    start_camera(camera)
    lab_notebook.run_command("launcher:create")  # Its tab hides the notebook.
    page.wait_for_function(IS_RELEASED)
    lab_notebook.run_command("application:close")

    start_camera(camera)
    lab_notebook.run_command("notebook:clear-all-cell-outputs")
    page.wait_for_function(IS_RELEASED)


def test_errors_are_shown_with_the_camera_off(lab_notebook):
    page, camera = lab_notebook.page, show_camera(lab_notebook, "Camera('<b>none.onnx')")

    def assert_start_fails(message):
        camera.get_by_role("button", name="Start the camera").click()
        expect(camera.locator(".yc-error")).to_contain_text(message, timeout=TIMEOUT_MS)
        assert page.evaluate(IS_RELEASED)

    assert_start_fails("There is no model called <b>none.onnx")
    page.context.clear_permissions()
    page.context.grant_permissions([])  # Every permission that is not listed is denied.
    assert_start_fails("Permission to use the camera was denied")
    page.evaluate("""() => { navigator.mediaDevices.getUserMedia =
      () => Promise.reject(new DOMException("", "NotFoundError")); }""")
    assert_start_fails("No camera was found")
