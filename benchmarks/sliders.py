"""What one move of a slider or a box costs in the kernel, beside `interact` with Matplotlib."""

import base64
import io
import itertools
import json
import time
from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from benchmarks.timing import Result, measure_median_seconds
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching import (
    Canvas,
    DraggableBox,
    Explorer,
    Picture,
    Slider,
    catalogue,
    get_class_color,
    scenes,
)
from yad2k_utils.teaching.drawing.canvas import MAX_LABEL_COUNT
from yad2k_utils.teaching.explorers.controls import Choice, Control
from yad2k_utils.teaching.explorers.shell import LiveView
from yad2k_utils.teaching.manifest import LESSONS

COUNTS = (10, 100, 1805)


def get_top_detections(count: int, shift: int) -> Detections:
    """The road image's best boxes, shifted so that every move has something new to draw."""
    candidates = scenes.get_candidates()
    top = candidates[np.argsort(-candidates.scores)[:count]]
    return Detections(top.scores, top.boxes + shift, top.classes, top.class_names)


def create_box_explorer(count: int) -> Explorer:
    def draw(shift: int) -> Picture:
        canvas = Canvas(scenes.get_image()).draw_detections(get_top_detections(count, shift))
        return Picture(canvas, alt="Boxes on the road.", caption=f"{count} boxes")

    return Explorer(draw, shift=Slider("Shift", 0, 100, 0))


def create_live_view(explorer: Explorer) -> LiveView:
    """With no browser to send to, each change is still encoded as its message would be."""
    view = LiveView(explorer, explorer())
    for layer in (view.background, view.overlay, view.tooltips):
        layer.observe(lambda change: json.dumps(change.new), "value")
    return view


def create_matplotlib_slider(count: int) -> Any:
    """The usual way: a new figure at each move, sent as a PNG. Size and captions match ours.

    This is the work that `interact` does at a move, less its Output widget, which needs a kernel.
    """

    def draw(shift: int) -> None:
        figure = Figure(figsize=(5.69, 3.2), dpi=100)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(scenes.read_image())
        axes.set_axis_off()
        top = get_top_detections(count, shift)
        for rank, (score, box, index) in enumerate(
            zip(top.scores, top.boxes, top.classes, strict=True)
        ):
            color = get_class_color(index)
            axes.add_patch(Rectangle(box[:2], *(box[2:] - box[:2]), fill=False, color=color))
            if rank < MAX_LABEL_COUNT:
                axes.text(*box[:2], f"{scenes.CLASS_NAMES[index]} {score:.2f}", color=color)
        stream = io.BytesIO()
        figure.savefig(stream, format="png")
        base64.b64encode(stream.getvalue())

    slider = ipywidgets.IntSlider()
    slider.observe(lambda change: draw(change.new), "value")
    return slider


def create_move_callback(slider: Any) -> Callable[[], None]:
    positions = itertools.cycle((1, 2))
    return lambda: setattr(slider, "value", next(positions))


def measure() -> list[Result]:
    results = []
    for count in COUNTS:
        moves = (
            create_move_callback(create_live_view(create_box_explorer(count)).inputs["shift"]),
            create_move_callback(create_matplotlib_slider(count)),
        )
        measure_median_seconds(*moves, rounds=1)
        seconds, peer_seconds = measure_median_seconds(*moves, rounds=9)
        results.append(
            (f"Slider move, {count:,} boxes", seconds, "interact with Matplotlib", peer_seconds)
        )
    return results


def iterate_settings(control: Control) -> Iterator[Any]:
    """Up to 25 positions from one end of a control to the other."""
    if isinstance(control, Slider):
        low, high = control.bounds
        steps = np.unique(np.linspace(0, (high - low) / control.step, 25).round().astype(int))
        yield from (low + control.step * step for step in steps.tolist())
    elif isinstance(control, DraggableBox):
        yield from map(tuple, np.linspace(*control.bounds, 25).tolist())
    else:
        yield from list(control.options)[:25] if isinstance(control, Choice) else control.bounds


def measure_redraw(explorer: Explorer, clock: Callable[[], float], **fixed: Any) -> float:
    """The 95th percentile over a sweep of each slider, box and checkbox, except those in `fixed`.

    Dropdowns load images and models, so they are left out.
    """
    view, times = create_live_view(explorer), []
    for name, setting in fixed.items():
        view.inputs[name].value = setting
    for name, control in explorer.controls.items():
        widget = view.inputs[name]
        if name in fixed or isinstance(widget, ipywidgets.Dropdown):
            continue
        for setting in [*iterate_settings(control), control.start]:
            if setting != widget.value:
                start = clock()
                widget.value = setting
                times.append(clock() - start)
                if "yc-error" in view.overlay.value:
                    raise RuntimeError(view.overlay.value)
    return float(np.percentile(times, 95))


def measure_explorers(clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    """Each explorer's seconds for a move in the kernel, at the 95th percentile."""
    explorers = {"all 1,805 boxes": create_box_explorer(1805)}
    for lesson in (entry.package for entry in LESSONS):
        for name, factory in catalogue.list_explorers(catalogue.import_lesson(lesson)).items():
            explorers[f"{lesson}.{name}"] = factory()
    times = {name: measure_redraw(explorer, clock) for name, explorer in explorers.items()}
    # The heaviest real case: every box goes through suppression, and most are drawn.
    heaviest = "inference.create_detector_explorer"
    return times | {f"{heaviest} at score 0": measure_redraw(explorers[heaviest], clock, score=0)}
