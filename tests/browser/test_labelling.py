"""Label images in JupyterLab by mouse, keyboard and touch, and read the files back."""

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image
from playwright.sync_api import expect

from tools.browser import TIMEOUT_S
from tools.live_notebook import open_notebook
from tools.store_outputs import NOTEBOOK_METADATA
from yad2k_utils.data.labels import load_labels

MARKUP = "<img src=x onerror=alert(1)>"


class Widget:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".yc-labeller")
        self.stage = self.root.locator("[data-part=stage]")

    def to_page(self, point):
        """Convert pixels of a 400x200 image."""
        self.stage.scroll_into_view_if_needed()
        box = self.stage.bounding_box()
        return box["x"] + point[0] / 400 * box["width"], box["y"] + point[1] / 200 * box["height"]

    def drag(self, start, end):
        start, end = self.to_page(start), self.to_page(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def touch(self, start, end):
        session = self.page.context.new_cdp_session(self.page)
        for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
            touches = [dict(zip("xy", self.to_page(point), strict=True)) for point in points]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def wait_for_text(self, *texts):
        for text in texts:
            expect(self.root).to_contain_text(text, timeout=TIMEOUT_S * 1000)


def test_dragged_boxes_survive_a_reload_and_a_restart(browser, server, tmp_path):
    names = ["a.jpg", "b &amp; é.jpg", "c.jpg", "d.jpg"]
    for name in names:
        Image.new("RGB", (400, 200), "gray").save(tmp_path / name)
    source = (
        f"from yad2k_utils.teaching import label_images\nlabel_images({str(tmp_path)!r}, 'cat')"
    )
    document = new_notebook(cells=[new_code_cell(source)], metadata=NOTEBOOK_METADATA)
    nbformat.write(document, server.notebooks / "labelling.ipynb")

    with open_notebook(browser, server, "labelling.ipynb") as notebook:
        notebook.run_all()
        widget = Widget(notebook.page)
        widget.wait_for_text("Not labelled yet")
        widget.drag((120, 100), (40, 20))  # Draw, from the bottom right.
        widget.drag((80, 60), (100, 70))  # Move.
        widget.drag((140, 110), (160, 150))  # Resize.
        widget.root.get_by_label("New class").fill(MARKUP)
        widget.press("Enter")
        widget.wait_for_text(f"2. {MARKUP}")
        widget.drag((300, 50), (380, 180))
        widget.press("Delete")
        widget.wait_for_text("Saved: 1 box.")
        widget.press("Control+z")
        widget.wait_for_text("Saved: 2 boxes.")
        widget.press("n")
        widget.wait_for_text(names[1])
        widget.press("b", "1", "ArrowRight", "ArrowRight", "Shift+ArrowDown", "n")
        widget.wait_for_text(names[2])
        widget.click("No objects")
        widget.wait_for_text("Saved: no objects.", "3 of 4 labelled")
        assert notebook.page.locator(".jp-Cell").count() == 1  # No key reached JupyterLab.

        notebook.save()
        notebook.page.reload()
        notebook.wait_until_ready()
        widget.wait_for_text("Saved: no objects.")
        widget.click("Previous")
        widget.wait_for_text(names[1])
        widget.touch((20, 20), (100, 60))
        widget.wait_for_text("Saved: 2 boxes.")

        notebook.restart_kernel()
        expect(notebook.page.get_by_text("is not running")).to_be_visible()
        notebook.run_all()
        widget.wait_for_text(names[3], "3 of 4 labelled")
        widget.click("Next")
        widget.wait_for_text("Saved: 2 boxes.")
        expect(widget.root.locator(".yc-box")).to_have_text(["cat", MARKUP])
        assert widget.root.get_by_role("alert", include_hidden=True).text_content() == ""

    dataset = load_labels(tmp_path)
    assert dataset.class_names == ("cat", MARKUP)
    assert [image.path.name for image in dataset.photos] == names[:3]
    assert [image.classes.tolist() for image in dataset.photos] == [[0, 1], [0, 0], []]
    expected = [[60, 30, 160, 150], [300, 50, 380, 180], [164, 80, 244, 122], [20, 20, 100, 60]]
    boxes = np.concatenate([image.boxes for image in dataset.photos])
    np.testing.assert_allclose(boxes, expected, atol=1)
