"""The still figures of lesson 07."""

from collections import Counter

import numpy as np

from yad2k_utils.algorithm import scale_boxes
from yad2k_utils.algorithm.postprocess import ScoredBoxes
from yad2k_utils.data.detections import Detections, describe_counts
from yad2k_utils.data.imaging import Image
from yad2k_utils.models.preprocess import preprocess_image
from yad2k_utils.models.spec import Preprocessing
from yad2k_utils.teaching import Array, Canvas, Picture, style

INPUT_SHAPE = (608, 608)


def to_image(pixels: Array) -> Image.Image:
    """Convert a network's (height, width, 3) input, from 0 to 1, to an RGB image."""
    return Image.fromarray((255 * np.nan_to_num(pixels).clip(0, 1)).round().astype(np.uint8))


def _make_input_image(image: Image.Image, preprocessing: Preprocessing = "bilinear") -> Image.Image:
    return to_image(preprocess_image(image, INPUT_SHAPE, preprocessing))


def show_detections(detections: Detections) -> Picture:
    canvas = Canvas(detections.photo).draw_detections(detections)
    counts = describe_counts(Counter(detections.labels))
    return Picture(canvas, alt=f"The image, with boxes on: {counts}.")


def show_inputs(image: Image.Image) -> Picture:
    title = f"The image, {image.width} × {image.height}"
    return Picture(
        Canvas(image, width=410, height=230, title=title),
        Canvas(_make_input_image(image), height=230, title="Stretched"),
        Canvas(_make_input_image(image, "letterbox"), height=230, title="Letterboxed"),
        alt="The image, the same squeezed into a square, and the same between grey bars.",
    )


def show_objectness(image: Image.Image, box_confidence: Array) -> Picture:
    best = box_confidence[..., 0].max(axis=-1)
    canvas = (
        Canvas(image, height=300).fill_cells(best, style.YELLOW).draw_grid(*best.shape, opacity=0.4)
    )
    return Picture(
        canvas,
        alt="The image under a grid, with yellow cells on the objects.",
        caption="The yellower the cell, the higher the best objectness of its five predictions.",
    )


def show_stages(
    image: Image.Image, boxes: Array, passed: ScoredBoxes, kept: ScoredBoxes
) -> Picture:
    """Draw all `boxes`, then those left by each step, on the input. All are `xyxy` fractions."""
    square = _make_input_image(image)
    stages = (
        ("Decoded", boxes.reshape(-1, 4), 0.15),
        ("After the filter", passed[1], 1),
        ("After NMS", kept[1], 2),
    )
    panels = [
        Canvas(square, height=290, title=f"{name}: {len(stage_boxes):,} boxes").draw_boxes(
            scale_boxes(stage_boxes, INPUT_SHAPE), width=line_width
        )
        for name, stage_boxes, line_width in stages
    ]
    counts = ", then ".join(f"{len(stage_boxes):,}" for _, stage_boxes, _ in stages)
    return Picture(*panels, alt=f"The network's input three times, under {counts} boxes.")


def show_scaling(image: Image.Image, boxes: Array) -> Picture:
    """Draw (N, 4) `xyxy` fractions scaled by the input's size, and by the image's."""
    shapes = {
        f"Wrong: times {INPUT_SHAPE[0]}": INPUT_SHAPE,
        f"Right: x times {image.width}, y times {image.height}": (image.height, image.width),
    }
    panels = [
        Canvas(image, width=444, title=title).draw_boxes(scale_boxes(boxes, shape))
        for title, shape in shapes.items()
    ]
    return Picture(
        *panels,
        alt="Scaled by the input's size, the boxes are off the cars. By the image's, they fit.",
    )
