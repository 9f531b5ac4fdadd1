"""An explorer across save, reload, kernel restart and reopening, in JupyterLab's defaults."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from tools.lab_server import run_plain_lab
from tools.live_notebook import open_notebook
from tools.store_outputs import NOTEBOOK_METADATA

SOURCES = [
    "from yad2k_utils.teaching.lessons import grid as lesson\nlesson.create_label_explorer()",
    "lesson.QUIZ",
]
TIMEOUT_MS = 60_000


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "course" / "notebooks" / "lesson.ipynb"
    path.parent.mkdir(parents=True)
    cells = [new_code_cell(source) for source in SOURCES]
    nbformat.write(new_notebook(cells=cells, metadata=NOTEBOOK_METADATA), path)
    return path


def assert_state(notebook, *, is_live):
    """Exactly one of the widget and the still is visible, and no widget error is."""
    outputs = notebook.page.locator(".jp-OutputArea")
    widget = outputs.locator(".yc-explorer:visible")
    still = outputs.locator("img:visible")
    expect(widget).to_have_count(int(is_live), timeout=TIMEOUT_MS)
    expect(still).to_have_count(int(not is_live), timeout=TIMEOUT_MS)
    assert is_live or still.evaluate("image => image.naturalWidth") > 0
    text = "".join(outputs.all_inner_texts())
    assert "widget" not in text and "yc-" not in text
    assert not (is_live and "not running" in text)
    assert outputs.locator("summary:visible").count() > 3


def reload_page(notebook):
    notebook.page.reload()
    notebook.wait_until_ready()


def test_still_replaces_widget_without_a_kernel_state(browser, path, tmp_path):
    with run_plain_lab(tmp_path) as server, open_notebook(browser, server, path.name) as notebook:
        notebook.run_all()
        assert_state(notebook, is_live=True)
        notebook.save()
        reload_page(notebook)  # The kernel still has the widget.
        assert_state(notebook, is_live=True)
        notebook.restart_kernel()
        assert_state(notebook, is_live=False)
        reload_page(notebook)
        assert_state(notebook, is_live=False)
        notebook.run_all()
        assert_state(notebook, is_live=True)
        notebook.save()

    untrusted = nbformat.read(path, as_version=4)
    untrusted.metadata["title"] = "An edit outside JupyterLab invalidates the signature"
    nbformat.write(untrusted, path.with_name("untrusted.ipynb"))
    with run_plain_lab(tmp_path) as server:
        for name, is_trusted in (path.name, True), ("untrusted.ipynb", False):
            with open_notebook(browser, server, name) as notebook:
                assert notebook.is_trusted() == is_trusted
                if is_trusted:
                    error = notebook.page.get_by_text("model not found")
                    expect(error).to_be_attached(timeout=TIMEOUT_MS)
                assert_state(notebook, is_live=False)
                notebook.run_all()
                assert_state(notebook, is_live=True)


def test_arrow_keys_move_slider_after_click_on_track(browser, path, tmp_path):
    with run_plain_lab(tmp_path) as server, open_notebook(browser, server, path.name) as notebook:
        notebook.run_all()
        page, slider = notebook.page, notebook.explorers.locator(".widget-slider").first
        picture = notebook.explorers.locator(".yc-picture")
        slider.locator(".noUi-base").click(position={"x": 30, "y": 2})
        notebook.wait_until_idle()
        position = slider.bounding_box()
        for key, sign in ("ArrowRight", 1), ("ArrowDown", -1), ("ArrowUp", 1), ("ArrowLeft", -1):
            handle, svg = slider.locator(".noUi-handle"), picture.inner_html()
            value = float(handle.get_attribute("aria-valuenow"))
            page.keyboard.press(key)
            notebook.wait_until_idle()
            assert sign * (float(handle.get_attribute("aria-valuenow")) - value) > 0, key
            assert picture.inner_html() != svg, key
            assert slider.bounding_box() == position, key
            expect(handle).to_be_focused()
