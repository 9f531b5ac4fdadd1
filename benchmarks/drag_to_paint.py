"""From a drag to the new picture on screen, in JupyterLab and Chromium."""

import numpy as np
from nbformat.v4 import new_code_cell
from playwright.sync_api import Locator

from benchmarks.sliders import COUNTS
from tools.browser import launch_chromium
from tools.explorer_checks import get_center
from tools.lab_server import start_lab_server
from tools.live_notebook import open_notebook, write_notebook
from yad2k_utils import assets

_IMPORTS = f"""import sys
sys.path.insert(0, {str(assets.ROOT)!r})
from benchmarks.sliders import create_box_explorer"""
_BARE = """import ipywidgets
slider, number = ipywidgets.IntSlider(), ipywidgets.HTML("0").add_class("yc-picture")
slider.observe(lambda change: setattr(number, "value", str(change.new)), "value")
ipywidgets.VBox([slider, number])"""

_STEP_PX = 4
"""Enough to change a slider's value or a box's position at every move."""

CELLS = {f"{count:,} boxes": f"{_IMPORTS}\ncreate_box_explorer({count})" for count in COUNTS}
CELLS["lesson 03's box"] = """from yad2k_utils.teaching.lessons.iou import create_overlap_explorer
create_overlap_explorer()"""
CELLS["a bare slider that sets a number"] = _BARE

# A task queued from inside an animation frame runs once that frame has been painted.
_OBSERVE_PAINT = """picture => {
  window.delays = [];
  addEventListener("pointermove", event => { window.moved = event.timeStamp; }, true);
  const painted = () => delays.push(performance.now() - moved);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(painted)))
    .observe(picture, {childList: true, subtree: true});
}"""


def measure_paint_latency(cell: str, moves: int = 40) -> tuple[float, float]:
    """The median and the 95th percentile, in seconds."""
    with launch_chromium() as browser, start_lab_server() as server:
        write_notebook(server, "drag.ipynb", new_code_cell(cell))
        with open_notebook(browser, server, "drag.ipynb") as live:
            live.run_all()
            offsets = [_STEP_PX * move for move in range(1, moves + 1)]
            return measure_drag_latency(live.page.locator(".jp-OutputArea"), offsets)


def measure_drag_latency(explorer: Locator, offsets: list[int]) -> tuple[float, float]:
    """Drag the first box, or else slider, to each x offset in pixels. Each must redraw it."""
    page = explorer.page
    explorer.locator(".yc-picture").evaluate(_OBSERVE_PAINT)
    box = explorer.locator(".yc-box-body")
    x, y = get_center((box if box.count() else explorer.locator(".noUi-handle")).first)
    page.mouse.move(x, y)
    page.mouse.down()
    for move, offset in enumerate(offsets, start=1):
        page.mouse.move(x + offset, y)
        page.wait_for_function(f"delays.length >= {move}")
    page.mouse.up()
    median, percentile_95 = np.percentile(page.evaluate("delays"), [50, 95]) / 1000
    return float(median), float(percentile_95)
