"""The state of each box after any iteration of NMS, and its picture."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from yad2k_utils.algorithm import iou
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching import Canvas, Function, Panel, Picture, scenes, style
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.lessons.suppression.examples import RIDER, Scene

_ROW_HEIGHT = 38
_TABLE_WIDTH = 390


class State(Enum):
    """Each state's value is its color."""

    KEPT = style.GREEN
    REMAINING = style.PREDICTION
    SUPPRESSED = style.PINK
    FILTERED = style.LIGHT_GRAY


@dataclass(frozen=True)
class BoxStatus:
    state: State
    reason: str
    iteration: int = 0
    """The last iteration that examined the box."""


def run_iterations(
    detections: Detections,
    one_round: Function,
    iteration_count: int,
    iou_threshold: float,
    score_threshold: float,
    per_class: bool,
) -> list[BoxStatus]:
    """Return each box's status after up to `iteration_count` calls of `one_round`.

    `one_round` is class-agnostic, so with `per_class` it gets only the best box's class.
    """
    scores, boxes, classes = detections.scores, detections.boxes, detections.classes
    statuses = [
        BoxStatus(State.REMAINING, "remains")
        if score >= score_threshold
        else BoxStatus(State.FILTERED, "low score")
        for score in scores
    ]
    for iteration in range(1, iteration_count + 1):
        remaining = [i for i, status in enumerate(statuses) if status.state is State.REMAINING]
        if not remaining:
            break
        best_class = classes[max(remaining, key=lambda index: scores[index])]
        compared = [i for i in remaining if not per_class or classes[i] == best_class]
        best, still_remaining = one_round(scores, boxes, compared, iou_threshold)
        for index in remaining:
            overlap = f"IoU {iou(boxes[best], boxes[index]):.2f}"
            if index == best:
                state, reason = State.KEPT, f"kept in iteration {iteration}"
            elif index not in compared:
                state, reason = State.REMAINING, "remains: another class"
            elif index in still_remaining:
                state, reason = State.REMAINING, f"remains: {overlap} with {best}"
            else:
                state, reason = State.SUPPRESSED, f"suppressed by {best}: {overlap}"
            statuses[index] = BoxStatus(state, reason, iteration)
    return statuses


def format_captions(detections: Detections) -> list[str]:
    return [f"{label} {score:.2f}" for label, score, _ in detections]


def draw_background(scene: Scene, width: int = 500, height: int = 300, title: str = "") -> Canvas:
    """Return a canvas with the scene's image or grid, and no boxes."""
    if scene.image_name is None:
        column_count = int(scene.detections.boxes[:, 2].max()) + 1
        canvas = Canvas.from_grid(column_count, 10, height=min(height, 268), title=title)
        return _draw_rider(canvas) if scene is RIDER else canvas
    image = scenes.get_image(scene.image_name)
    return Canvas(image, view=scene.view, width=width, height=height, title=title)


def _draw_rider(canvas: Canvas) -> Canvas:
    angles = np.linspace(0, 2 * np.pi, 25)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rear, front, pedals, saddle, bars = (4.8, 7.2), (10.2, 7.2), (7.2, 7.2), (5.8, 4.4), (9.6, 3.6)
    for wheel in (rear, front):
        canvas.draw_line(1.7 * circle + wheel, style.GRAY)
    canvas.draw_line([saddle, rear, pedals, saddle, (9.7, 4.4), pedals], style.GRAY)
    canvas.draw_line([front, bars], style.GRAY).draw_line(0.6 * circle + (8.3, 1.8), width=3)
    return canvas.draw_line([bars, (7.7, 2.4), (5.6, 4), (7.9, 5.3), (7.2, 7.7)], width=3)


def draw_iteration(
    scene: Scene, statuses: list[BoxStatus], iteration: int, row_count: int, prefix: str = ""
) -> Picture:
    """Draw the scene, without boxes suppressed before `iteration`, and a table of `statuses`.

    The table is `row_count` rows high, and the caption starts with `prefix`.
    """
    canvas, boxes = draw_background(scene, 490), scene.detections.boxes
    order = np.argsort(-scene.detections.scores, kind="stable").tolist()
    groups = {state: [i for i in order if statuses[i].state is state] for state in State}
    just_kept, just_suppressed = (
        [index for index in groups[state] if statuses[index].iteration == iteration]
        for state in (State.KEPT, State.SUPPRESSED)
    )
    canvas.fill_boxes(boxes[just_kept], style.YELLOW, 0.35)
    for state, indices, width in (
        (State.KEPT, groups[State.KEPT], 4),
        (State.SUPPRESSED, just_suppressed, 2.5),
        (State.REMAINING, groups[State.REMAINING], 2),
    ):
        names, dashed = list(map(str, indices)), state is State.SUPPRESSED
        canvas.draw_boxes(boxes[indices], state.value, names, width=width, dashed=dashed)
    visible = groups[State.KEPT] + just_suppressed + groups[State.REMAINING]

    def describe_box(position: int) -> str:
        index = visible[position]
        return (
            f"Box {index}: {describe_detection(scene.detections, index)}\n{statuses[index].reason}"
        )

    canvas.add_tooltips(boxes[visible], describe_box)

    table = Panel(_TABLE_WIDTH, _ROW_HEIGHT * row_count)
    captions = format_captions(scene.detections)
    for row, index in enumerate(order):
        status, y = statuses[index], _ROW_HEIGHT * (row + 0.5)
        if index in just_kept:
            table.fill_boxes((0, y - 15, _TABLE_WIDTH, y + 15), style.YELLOW, 0.45)
        is_current = status.state is State.KEPT or status.iteration == iteration
        color = style.BLACK if is_current else style.GRAY
        table.draw_label((14, y), str(index), status.state.value)
        table.draw_text((32, y), captions[index], color, anchor="start")
        table.draw_text((145, y), status.reason, color, anchor="start")

    summary = "Before the first iteration."
    if just_kept:
        suppressed = _format_indices(just_suppressed)
        summary = f"Iteration {iteration} keeps box {just_kept[0]} and suppresses {suppressed}."
    elif iteration:
        summary = "The loop has ended."
    return Picture(
        canvas,
        table,
        alt="Numbered boxes, and a list of them by score that says what has become of each.",
        caption=f"{prefix}{summary}\nKept: {_format_indices(groups[State.KEPT])}. "
        f"Remaining: {_format_indices(groups[State.REMAINING])}.",
    )


def _format_indices(indices: list[int]) -> str:
    return ", ".join(map(str, indices)) or "none"
