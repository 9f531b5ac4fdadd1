"""Drive the camera view. Chromium's fake camera is mostly green."""

import re

from playwright.sync_api import expect

from tests.models.onnx.graphs import save_color_model
from tools.browser import TIMEOUT_S

TIMEOUT_MS = 1000 * TIMEOUT_S
IMPORT = "from yad2k_utils.teaching.lessons.inference import Camera\n"
RECORD_STREAMS = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async constraints =>
    streams[streams.push(await open(constraints)) - 1];
}"""
IS_RELEASED = "streams.length && streams.every(stream => !stream.active)"


def save_camera_model(directory):
    """A YOLOX graph that names each cell's strongest color."""
    names = ["blue", "green", "red"]
    return save_color_model(directory / "colors.onnx", True, (1, 3, 96, 96), names=names)


def show_camera(notebook, source):
    notebook.page.evaluate(RECORD_STREAMS)
    notebook.page.context.grant_permissions(["camera"])
    notebook.replace_cells(IMPORT + source)
    notebook.run_all()
    camera = notebook.page.locator(".yc-camera")
    expect(camera).to_contain_text("The camera is off.", timeout=TIMEOUT_MS)
    assert notebook.page.evaluate("streams.length") == 0
    return camera


def start_camera(camera):
    camera.get_by_role("button", name="Start the camera").click()
    summary = camera.locator(".yc-camera-summary")
    expect(summary).to_contain_text(re.compile(r"a second: \d+ green"), timeout=TIMEOUT_MS)
    expect(camera.locator(".yc-camera-overlay")).to_contain_text("green 0.")
