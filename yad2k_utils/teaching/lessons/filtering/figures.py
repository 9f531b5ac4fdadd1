"""The still pictures of lesson 05."""

import numpy as np

from yad2k_utils.algorithm import nms_indices
from yad2k_utils.data.dataset import format_count
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Panel,
    Picture,
    Table,
    get_class_color,
    scenes,
    style,
)
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.lessons.filtering import errors
from yad2k_utils.teaching.lessons.filtering.examples import (
    CLASS_NAMES,
    GridIndex,
    find_background_prediction,
    find_car_prediction,
    get_filter_inputs,
)

_PANEL_WIDTH = 444


def show_every_box() -> Picture:
    boxes = scenes.get_candidates("road1").boxes
    return Picture(
        Canvas(scenes.get_image(), width=_PANEL_WIDTH, title="The image"),
        Canvas(scenes.get_image(), width=_PANEL_WIDTH, title="Every prediction").draw_boxes(
            boxes, width=0.15
        ),
        alt="The road image, and the same image buried under boxes.",
        caption=f"All {len(boxes):,} boxes: five from each cell of the grid.",
    )


def show_raw_prediction(values: Array, index: GridIndex) -> Picture:
    """Draw the road image's box at `index`, beside its (85,) raw `values`."""
    canvas = Canvas(scenes.get_image(), view=(770, 350, 990, 550), width=230).draw_grid(19, 19)
    canvas.draw_boxes(get_filter_inputs("road1")[1][index])
    row, column, anchor = index
    return Picture(
        canvas,
        _draw_raw_values(values),
        alt="A box on the black car, and its 85 raw numbers as bars above and below zero.",
        caption=f"Row {row}, column {column}, anchor {anchor}. The tallest of the 80 class bars "
        f"is '{scenes.CLASS_NAMES[values[5:].argmax()]}'.",
    )


def _draw_raw_values(values: Array) -> Panel:
    """Draw wide bars for the offsets and the objectness logit, and a narrow bar for each class."""
    panel = Panel(655, 225)
    top, bottom, wide, narrow = 62, 180, 44, 5
    high, low = max(values.max(), 0), min(values.min(), 0)
    zero, *ends = top + (bottom - top) * (high - np.r_[0.0, values]) / (high - low)
    for index, name in enumerate(("tx", "ty", "tw", "th", "to")):
        x = wide * (index + 0.5) + (16 if name == "to" else 0)
        color = style.GREEN if name == "to" else style.PREDICTION
        panel.fill_boxes((x - 13, zero, x + 13, ends[index]), color, 1).draw_text((x, 195), name)
        panel.draw_text((x, 215), f"{values[index]:.1f}".replace("-", "−"), style.GRAY, size=14)
    lefts = 252 + narrow * np.arange(len(values) - 5)
    bars = np.column_stack([lefts, np.full(len(lefts), zero), lefts + narrow - 1, ends[5:]])
    best = int(values[5:].argmax())
    panel.fill_boxes(bars, style.BLUE, 1).draw_line([(0, zero), (655, zero)], style.GRAY, width=1)
    name = f"{scenes.CLASS_NAMES[best]} {values[5 + best]:.1f}"
    panel.draw_text((lefts[best] - 2, ends[5 + best] - 11), name, anchor="start")
    panel.draw_text((252, 195), scenes.CLASS_NAMES[0], anchor="start")
    panel.draw_text((652, 195), scenes.CLASS_NAMES[-1], anchor="end")
    panel.draw_text((452, 195), "one bar for each class", style.GRAY, size=14)
    for x, question in ((84, "4: where?"), (214, "1: anything?"), (452, "80: what?")):
        panel.draw_text((x, 14), question, size=16)
    return panel


def draw_score_bars(
    objectness: float, probability: float, score: float, name: str, width: int, title: str = ""
) -> Bars:
    values = {"objectness": objectness, f"× {name}": probability, "= score": score}
    colors = [style.GREEN, style.BLUE, style.PREDICTION]
    return Bars(values, 1, colors, width=width, height=96, title=title)


def show_object_and_background() -> Picture:
    box_confidence, boxes, probabilities = get_filter_inputs("road1")
    columns, lines = [], []
    examples = {"On a car": find_car_prediction(), "On no object": find_background_prediction()}
    for title, index in examples.items():
        objectness, probability = float(box_confidence[index][0]), float(probabilities[index].max())
        name = scenes.CLASS_NAMES[probabilities[index].argmax()]
        canvas = Canvas(scenes.get_image(), width=400, title=title)
        bars = draw_score_bars(objectness, probability, objectness * probability, name, 400)
        columns.append([canvas.draw_boxes(boxes[index], captions=name), bars])
        lines.append(f"{title}: {probability:.0%} '{name}', with objectness {objectness:.2f}.")
    return Picture(
        *columns,
        alt="A box on the black car and a box on the background, each with its likeliest class.",
        caption="\n".join(lines),
    )


def show_table(objectness: Array, probabilities: Array) -> Picture:
    rows = [f"box {index}" for index in range(len(objectness))]
    return Picture(
        Table(
            objectness,
            rows,
            ["objectness"],
            intensities=0.6 * objectness,
            color=style.GREEN,
            title="Is anything there?",
        ),
        Table(probabilities, (), CLASS_NAMES, intensities=probabilities, title="If so, what?"),
        alt=f"The objectness of four boxes, {objectness.ravel().tolist()}, and their "
        f"probabilities of {', '.join(CLASS_NAMES)}: {probabilities.tolist()}.",
    )


def show_class_map(name: str, cell_scores: Array, cell_classes: Array) -> Picture:
    """Draw each cell in its class's color, at a fixed opacity and then at that of its score."""
    image = scenes.get_image(name)
    colors = np.vectorize(get_class_color)(cell_classes)
    uniform = Canvas(image, height=300, title="Each cell's best class")
    faded = Canvas(image, height=300, title="Faded by its score")
    uniform.fill_cells(np.full(cell_scores.shape, 0.8), colors).draw_grid(
        *cell_scores.shape, opacity=0.3
    )
    faded.fill_boxes((0, 0, *image.size), style.WHITE, 0.45).fill_cells(cell_scores, colors)
    size = np.divide(image.size, cell_scores.shape[::-1])
    keep_mask = cell_scores >= 0.3
    for index in np.unique(cell_classes[keep_mask]).tolist():
        cells = np.argwhere(keep_mask & (cell_classes == index))[:, ::-1]
        above = (cells[:, 0].mean() + 0.5, cells[:, 1].min() - 0.8) * size
        faded.draw_label(above, scenes.CLASS_NAMES[index], get_class_color(index))
    return Picture(
        uniform,
        faded,
        alt="Two class maps of one image. In the second, only the objects' centers keep a colour.",
        caption=f"The {cell_classes.size} cells name {len(np.unique(cell_classes))} classes "
        f"between them, but only {keep_mask.sum()} cells score 0.3 or more.",
    )


def show_errors(name: str, low: float, high: float) -> Picture:
    panels, counts = [], []
    for threshold in (low, high):
        outcomes = errors.classify_boxes(name, threshold)
        canvas = Canvas(
            scenes.get_image(name), width=_PANEL_WIDTH, title=f"Threshold {threshold:g}"
        )
        panels.append(errors.draw_outcomes(canvas, outcomes))
        counts.append(f"At {threshold:g}: {errors.describe_errors(outcomes)}.")
    return Picture(
        *panels,
        alt="One image filtered at a low threshold and at a high one.",
        caption=f"{errors.LEGEND}\n{' '.join(counts)}",
    )


def draw_passed(canvas: Canvas, scores: Array, boxes: Array, classes: Array) -> Canvas:
    """Draw the boxes, captioning only the best of those that overlap, to leave objects visible."""
    scores, boxes, classes = np.asarray(scores), np.reshape(boxes, (-1, 4)), np.asarray(classes)
    colors = np.array([get_class_color(index) for index in classes.tolist()], dtype=str)
    canvas.draw_boxes(boxes, colors.tolist(), width=1.5 if len(boxes) < 200 else 0.4)
    canvas.add_tooltips(
        boxes,
        lambda index: describe_detection(
            Detections(scores, boxes, classes.astype(int), scenes.CLASS_NAMES), index
        ),
    )
    best = np.argsort(-scores)[:100]
    best = best[nms_indices(scores[best], boxes[best], iou_threshold=0.2)][:8]
    captions = [f"{scenes.CLASS_NAMES[int(classes[i])]} {scores[i]:.2f}" for i in best]
    return canvas.draw_boxes(boxes[best], colors[best].tolist(), captions, width=1.5)


def show_kept(scores: Array, boxes: Array, classes: Array) -> Picture:
    """Draw the road image's filtered boxes, around the two near cars."""
    canvas = Canvas(scenes.get_image(), view=(740, 350, 1280, 550), height=280)
    return Picture(
        draw_passed(canvas, scores, boxes, classes),
        alt="The two near cars, each under many boxes.",
        caption=f"{format_count(len(scores), 'box', 'boxes')} left in the whole image, with scores "
        f"from {scores.min():.2f} to {scores.max():.2f}.",
    )
