"""Boxes and tooltips in JupyterLab, driven by real mouse, touch and keyboard events."""

import json

import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from tools.explorer_checks import get_center
from tools.live_notebook import open_notebook, write_notebook

PROBE = """
import time
from yad2k_utils.teaching import Canvas, DraggableBox, Explorer, Picture

def create_probe(delay=0, **options):
    drawn = []

    def draw(box):
        time.sleep(delay)
        drawn.append(box)
        assert box[1] > 0, "y1 is 0"
        canvas = Canvas(view=(0, 0, 200, 100)).draw_boxes(box).add_handle("box", box)
        canvas.add_cell_tooltips(2, 4, lambda *cell: f"<b>{cell}")
        return Picture(canvas, alt="A box.", caption=str([len(drawn), *box.tolist()]))

    return Explorer(draw, box=DraggableBox("probe", START, (0, 0, 200, 100), step=2, **options))
"""
START = [80, 30, 120, 70]
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


class Probe:
    """An explorer whose caption is the number of redraws, then the box that Python received."""

    def __init__(self, notebook):
        self.notebook, self.page = notebook, notebook.page
        self.explorer = notebook.explorers.first
        self.editor = self.explorer.locator(".yc-box")

    def read_caption(self):
        self.notebook.wait_until_idle()
        return json.loads(self.explorer.locator(".yc-caption").text_content())

    def read_box(self):
        return self.read_caption()[1:]

    def to_page(self, x, y):
        panel = self.explorer.locator(".yc-surface")
        panel.scroll_into_view_if_needed()
        box = panel.bounding_box()
        return box["x"] + x / 200 * box["width"], box["y"] + y / 100 * box["height"]

    def drag_mouse(self, start, end, steps=3):
        self.page.mouse.move(*self.to_page(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.to_page(*end), steps=steps)
        self.page.mouse.up()


def swipe(page, start, end):
    session = page.context.new_cdp_session(page)
    for index in range(9):
        x, y = (a + (b - a) * index / 8 for a, b in zip(start, end, strict=True))
        event_type = "touchMove" if index else "touchStart"
        session.send(
            "Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y}]}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.fixture(scope="module")
def notebook(browser, server):
    write_notebook(server, "mouse.ipynb", new_code_cell(), new_code_cell("'A second cell'"))
    with open_notebook(browser, server, "mouse.ipynb") as notebook:
        yield notebook


def run_probe(notebook, options=""):
    notebook.page.evaluate(
        "source => jupyterapp.shell.currentWidget.model.cells.get(0).sharedModel.setSource(source)",
        f"{PROBE}\nSTART = {START}\ncreate_probe({options})",
    )
    notebook.run_all()
    return Probe(notebook)


@pytest.mark.parametrize(
    ("options", "start", "end", "expected"),
    [
        ("", (100, 50), (130.4, 39.6), [110, 20, 150, 60]),
        ("", (100, 50), (230, 110), [160, 60, 200, 100]),
        ("", (120, 70), (150, 80), [80, 30, 150, 80]),
        ("", (80, 50), (60, 90), [60, 30, 120, 70]),
        ("", (80, 30), (190, 90), [116, 66, 120, 70]),
        ("max_size=(50, 60)", (120, 70), (190, 99), [80, 30, 130, 90]),
        ("center_region=(90, 40, 110, 60)", (120, 50), (190, 50), [80, 30, 140, 70]),
        ("mode='centered'", (120, 70), (130, 60), [70, 40, 130, 60]),
        ("mode='move'", (119, 69), (129, 59), [90, 20, 130, 60]),
        ("mode='move'", (30, 60), (30, 60), [10, 40, 50, 80]),
    ],
)
def test_mouse_moves_and_resizes_within_limits(notebook, options, start, end, expected):
    probe = run_probe(notebook, options)
    probe.drag_mouse(start, end)
    assert probe.read_box() == expected


def test_keyboard_moves_resizes_and_points(notebook):
    probe, keyboard = run_probe(notebook), notebook.page.keyboard
    probe.explorer.locator(".yc-surface").press("ArrowUp")
    expect(probe.explorer.get_by_role("tooltip")).to_have_text("<b>(0, 2)")
    keyboard.press("Tab")
    expect(probe.editor).to_have_accessible_name(
        "probe. Arrow keys move it. Shift and arrow keys resize it."
    )
    for key in ["ArrowRight"] * 5 + ["ArrowDown", "Shift+ArrowUp", "Shift+ArrowRight"]:
        keyboard.press(key)
    assert probe.read_box() == [90, 32, 132, 70]
    expect(probe.editor).to_be_focused()
    expect(probe.explorer.locator(".yc-box-body")).to_have_css("outline-style", "solid")
    expect(probe.explorer.get_by_role("status")).to_contain_text("90.0, 32.0, 132.0, 70.0")


def test_tooltip_follows_the_mouse_and_leaves_with_it(notebook):
    probe = run_probe(notebook)
    tooltip = probe.explorer.get_by_role("tooltip")
    notebook.page.mouse.move(*probe.to_page(160, 80))
    expect(tooltip).to_have_text("<b>(1, 3)")
    notebook.page.mouse.move(0, 0)
    expect(tooltip).to_have_count(0)


def test_slow_kernel_gets_no_backlog_and_ends_at_the_last_position(notebook):
    probe = run_probe(notebook, "delay=1")
    probe.drag_mouse((100, 50), (20, 50), steps=40)
    draw_count, *box = probe.read_caption()
    assert box == [0, 30, 40, 70] and draw_count < 15


def test_box_can_be_dragged_back_from_an_error(notebook):
    probe = run_probe(notebook)
    probe.drag_mouse((100, 50), (100, 10))
    expect(probe.explorer.get_by_role("alert")).to_contain_text("y1 is 0")
    probe.drag_mouse((100, 20), (100, 50))
    assert probe.read_box() == START


def test_dragging_survives_anywidgets_initialization_timeout(notebook):
    notebook.page.evaluate(
        """() => {
          const timeout = AbortSignal.timeout.bind(AbortSignal);
          AbortSignal.timeout = ms => timeout(ms === 2000 ? 0 : ms);
        }"""
    )
    probe = run_probe(notebook)
    for x in (100, 120):
        probe.drag_mouse((x, 50), (x + 20, 50))
    assert probe.read_box() == [120, 30, 160, 70]


def test_touch_drags_taps_and_scrolls_on_a_phone(browser, server):
    write_notebook(server, "touch.ipynb", new_code_cell(), new_code_cell("print('\\n' * 90)"))
    with open_notebook(browser, server, "touch.ipynb", **PHONE) as notebook:
        probe, page = run_probe(notebook), notebook.page
        swipe(page, probe.to_page(100, 50), probe.to_page(70, 60))
        assert probe.read_box() == [50, 40, 90, 80]
        corner = probe.explorer.locator("[data-grip=ne]").bounding_box()
        assert min(corner["width"], corner["height"]) >= 44
        swipe(page, probe.to_page(104, 26), probe.to_page(124, 16))
        assert probe.read_box() == [50, 30, 110, 80]

        page.touchscreen.tap(*probe.to_page(180, 80))
        expect(probe.explorer.get_by_role("tooltip")).to_have_text("<b>(1, 3)")
        x, y = probe.to_page(180, 80)
        top = probe.explorer.bounding_box()["y"]
        swipe(page, (x, y), (x, y - 120))
        assert probe.read_box() == [50, 30, 110, 80]
        assert probe.explorer.bounding_box()["y"] < top - 50


def test_explorer_fills_a_large_slide_and_wraps_on_a_phone(browser, server):
    source = "from yad2k_utils.teaching.lessons import iou\niou.create_overlap_explorer()"
    write_notebook(server, "sizes.ipynb", new_code_cell(source))
    with open_notebook(browser, server, "sizes.ipynb", **PHONE) as notebook:
        notebook.run_all()
        panels = notebook.explorers.locator(".yc-picture .yc-panel")
        image, chart = panels.first.bounding_box(), panels.last.bounding_box()
        assert image["width"] > 260 and chart["x"] + chart["width"] <= 390
        assert chart["y"] > image["y"] + image["height"]
        expect(notebook.explorers.locator(".yc-caption")).to_have_css("font-size", "14px")

        notebook.page.set_viewport_size({"width": 1920, "height": 1080})
        next(notebook.iterate_slides())
        box = notebook.explorers.bounding_box()
        assert box["width"] > 1600 and box["y"] + box["height"] <= 1080
        surface = notebook.explorers.locator(".yc-surface").first
        assert get_center(surface) == pytest.approx(get_center(panels.first), abs=1)
