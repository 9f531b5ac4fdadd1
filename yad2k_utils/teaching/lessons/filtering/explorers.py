"""The explorers of lesson 05."""

import numpy as np

from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Chart,
    Choice,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    Slider,
    scenes,
    style,
)
from yad2k_utils.teaching.close_up import get_cell_boxes
from yad2k_utils.teaching.image_picker import ImagePicker, PickedImage
from yad2k_utils.teaching.lessons.filtering import errors
from yad2k_utils.teaching.lessons.filtering.examples import find_car_prediction, get_filter_inputs
from yad2k_utils.teaching.lessons.filtering.exercises import BEST_CLASS, FILTER_BOXES, SCORE_CLASSES
from yad2k_utils.teaching.lessons.filtering.figures import draw_passed, draw_score_bars

IMAGE_NAMES = ("road1", "dog", "kite", "horses", "person")
_GRID = (19, 19)


def create_prediction_explorer(
    score_classes: Function | None = None, best_class: Function | None = None
) -> Explorer:
    """Inspect any prediction. The two functions give its score and its class."""
    multiply, choose = (
        SCORE_CLASSES.select_implementation(score_classes),
        BEST_CLASS.select_implementation(best_class),
    )

    def draw(cell: Array, anchor: int, image: PickedImage) -> Picture:
        (column, row), grids = cell[:2].round().astype(int), get_filter_inputs(image)
        box_confidence, box, probabilities = (grid[row, column, anchor] for grid in grids)
        scores, classes = choose(multiply(box_confidence[np.newaxis], probabilities[np.newaxis]))
        score, class_index = float(scores[0]), int(classes[0])
        objectness, probability = float(box_confidence[0]), probabilities[class_index]
        label = scenes.CLASS_NAMES[class_index]
        cell_box, unit = get_cell_boxes([(row, column), (0, 0)], image.drawable.size[::-1], _GRID)
        canvas = Canvas(image.drawable, width=540, height=304).draw_grid(*_GRID, opacity=0.3)
        canvas.fill_boxes(cell_box, style.YELLOW, 0.7).add_handle("cell", cell, unit)
        canvas.draw_boxes(box, captions=f"{label} {score:.2f}")
        canvas.add_cell_tooltips(*_GRID, lambda row, column: _describe_cell(image, row, column))
        top_classes = np.argsort(-probabilities)[:5]
        likeliest = {scenes.CLASS_NAMES[index]: probabilities[index] for index in top_classes}
        return Picture(
            canvas,
            [
                Bars(likeliest, 1, width=348, height=176, title="The likeliest classes"),
                draw_score_bars(objectness, probability, score, label, 348, title="The score"),
            ],
            alt="One cell in yellow, one of its boxes, and that box's probabilities.",
            caption=f"Row {row}, column {column}, anchor {anchor}.\n"
            f"Objectness {objectness:.2f} × probability {probability:.2f} ≈ "
            f"score {score:.2f}, as '{label}'.",
        )

    row, column, anchor = find_car_prediction()
    return Explorer(
        draw,
        uses=[multiply, choose],
        cell=DraggableBox(
            "yellow cell", (column, row, column + 1, row + 1), (0, 0, *_GRID), mode="move"
        ),
        anchor=Slider("Anchor", 0, len(scenes.ANCHORS) - 1, anchor),
        image=ImagePicker("Image", IMAGE_NAMES),
    )


def _describe_cell(image: PickedImage, row: int, column: int) -> str:
    objectness = ", ".join(f"{value:.2f}" for value in image.outputs[0][row, column, :, 0])
    return f"Row {row}, column {column}\nObjectness of each anchor:\n{objectness}"


def create_threshold_explorer(filter_boxes: Function | None = None) -> Explorer:
    """Filter an image's 1,805 boxes. `filter_boxes` gives the boxes and the orange bars."""
    run = FILTER_BOXES.select_implementation(filter_boxes)
    edges = np.linspace(0, 1, 21)

    def draw(threshold: float, image: PickedImage) -> Picture:
        scores, boxes, classes = run(*get_filter_inputs(image), threshold)
        all_scores = image.candidates.scores
        canvas = draw_passed(Canvas(image.drawable, width=569), scores, boxes, classes)
        chart = Chart((0, 1), (0.5, 3000), "Score", "Boxes (log scale)", log_y=True)
        chart.draw_histogram(*np.histogram(all_scores, edges), style.GRAY)
        chart.draw_histogram(*np.histogram(scores, edges), style.PREDICTION)
        return Picture(
            canvas,
            chart.draw_vline(threshold),
            alt="The boxes that pass the threshold, and a histogram of all the scores.",
            caption=f"Threshold {threshold:.2f} keeps {len(scores):,} of "
            f"{len(all_scores):,} boxes: the orange part of the histogram.\n"
            "Of boxes that overlap, only the best has a caption.",
        )

    return Explorer(
        draw,
        uses=run,
        threshold=Slider("Score threshold", 0, 1, 0.3, step=0.01),
        image=ImagePicker("Image", IMAGE_NAMES),
    )


def create_errors_explorer() -> Explorer:
    """Trade false positives against false negatives."""

    def draw(threshold: float, name: str) -> Picture:
        outcomes = errors.classify_boxes(name, threshold)
        thresholds, fp_counts, fn_counts = errors.compute_error_curves(name)
        chart = Chart((0, 1), (0, 25), "Score threshold", "Errors", legend=True)
        chart.draw_curve(thresholds, fp_counts, style.ORANGE, "false positives", dashed=True)
        chart.draw_curve(thresholds, fn_counts, style.BLUE, "false negatives")
        chart.draw_vline(threshold, style.GRAY)
        chart.draw_points((threshold, len(outcomes.false_positives)), style.ORANGE)
        chart.draw_points((threshold, len(outcomes.false_negatives)), style.BLUE)
        canvas = errors.draw_outcomes(Canvas(scenes.get_image(name)), outcomes)
        errors.add_outcome_tooltips(canvas, name, threshold)
        return Picture(
            canvas,
            chart,
            alt="An image's errors at one threshold, and curves of both kinds at every threshold.",
            caption=f"{errors.LEGEND}\nThreshold {threshold:.2f} leaves "
            f"{errors.describe_errors(outcomes)}.",
        )

    return Explorer(
        draw,
        threshold=Slider("Score threshold", 0, 1, 0.2, step=0.01),
        name=Choice("Image", IMAGE_NAMES, start="kite"),
    )
