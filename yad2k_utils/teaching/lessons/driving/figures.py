"""The static figures of lesson 08."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from yad2k_utils.data.detections import Detections, describe_counts
from yad2k_utils.data.imaging import Image
from yad2k_utils.teaching import (
    Array,
    Canvas,
    Chart,
    Panel,
    Picture,
    get_class_color,
    scenes,
    style,
)

RoadRegion = tuple[tuple[float, float], float, float]
ROAD: RoadRegion = ((0.54, 0.56), 0.14, 3.0)
"""The sample's road region: the vanishing point, and where its sides meet the bottom edge."""

CARS = np.array([(58, 442, 148, 490), scenes.BLACK_CAR, scenes.WHITE_CAR]) / ((1280, 720) * 2)
"""An oncoming car and the two near ones in road1, as normalized `xyxy`."""

_FAR_CAR_VIEW = (750, 365, 960, 510)


def draw_road(canvas: Canvas, region: RoadRegion) -> Canvas:
    """Draw the two sides of `region` on a canvas that has a background image."""
    vanishing_point, left, right = region
    vertices = np.array([(left, 1), vanishing_point, (right, 1)]) * _get_image_size(canvas)
    return canvas.draw_line(vertices, style.BLACK, width=5).draw_line(
        vertices, style.YELLOW, width=3
    )


def scale_to_canvas(boxes: Array, canvas: Canvas) -> Array:
    return np.asarray(boxes * (_get_image_size(canvas) * 2))


def create_road_canvas(
    boxes: Array, is_on_road: Array, region: RoadRegion, **options: Any
) -> Canvas:
    """Draw (N, 4) normalized `xyxy` boxes on road1, colored by the (N,) mask `is_on_road`."""
    canvas = draw_road(Canvas(scenes.read_image(), view=(0, 300, 1280, 720), **options), region)
    boxes, is_on_road = scale_to_canvas(boxes, canvas), np.asarray(is_on_road, bool)
    canvas.draw_boxes(boxes[is_on_road], style.GREEN, ["in"] * is_on_road.sum())
    canvas.draw_boxes(boxes[~is_on_road], style.ORANGE, ["out"] * (~is_on_road).sum(), dashed=True)
    bottom_centers = np.column_stack([boxes[:, ::2].mean(axis=1), boxes[:, 3]])
    return canvas.draw_points(bottom_centers, style.BLACK, radius=4)


def create_count_chart(counts: Array, **options: Any) -> Chart:
    """Draw a bar for each frame. The y axis ends on a multiple of 5, so its ticks are integers."""
    top = 5 * max(1, np.ceil(counts.max() / 5))
    chart = Chart((-0.5, len(counts) - 0.5), (0, top), "Frame", "Boxes", **options)
    frames = np.arange(len(counts))
    bars = np.column_stack([frames - 0.5, counts, frames + 0.5, 0 * frames])
    return chart.fill_boxes(bars, style.BLUE, 0.8)


def show_images(results: Mapping[Path, Detections]) -> Picture:
    """Show up to six images with their detections, three to a row."""
    named_results = [(path.name, detections) for path, detections in results.items()]
    panels = [_draw_detections(detections, name) for name, detections in named_results]
    columns: list[Sequence[Panel]] = [panels[start::3] for start in range(min(3, len(panels)))]
    return Picture(*columns, alt=f"Road images with boxes. {_describe_detections(named_results)}.")


def show_dimmed(results: Mapping[str, Detections]) -> Picture:
    panels = [
        _draw_detections(detections, title, show_scores=True)
        for title, detections in results.items()
    ]
    return Picture(
        *panels,
        alt="One image at three levels of light, with boxes.",
        caption=_describe_detections(results.items()),
    )


def show_road() -> Picture:
    canvas = create_road_canvas(CARS, np.array([False, True, True]), ROAD, height=250)
    canvas.draw_label((500, 375), "vanishing point (0.54, 0.56)", style.YELLOW)
    canvas.draw_label((340, 695), "left 0.14", style.YELLOW).draw_label(
        (1170, 560), "right 3.0 →", style.YELLOW
    )
    return Picture(
        canvas,
        alt="A triangle over our carriageway. Two cars stand inside, an oncoming car outside.",
        caption="Each dot is a bottom center. The right side ends outside the image.",
    )


def show_downscaling() -> Picture:
    """Show the far car at full resolution and at two input sizes."""
    image, panels = scenes.read_image(), []
    for side in (None, 608, 416):
        size = image.size if side is None else (side, side)
        resampled = image.resize(size, Image.Resampling.BILINEAR).resize(
            image.size, Image.Resampling.NEAREST
        )
        car_size = np.subtract(scenes.FAR_CAR[2:], scenes.FAR_CAR[:2]) * size / image.size
        name = "The image" if side is None else f"Input {side}"
        title = f"{name}: {car_size[0]:.0f} × {car_size[1]:.0f} pixels"
        canvas = Canvas(resampled, view=_FAR_CAR_VIEW, width=290, title=title)
        if side is not None:
            canvas.draw_grid(side // 32, side // 32)
        panels.append(canvas.draw_boxes(scenes.FAR_CAR, style.GROUND_TRUTH, width=2))
    return Picture(
        *panels,
        alt="A far car is 18 pixels wide in the image, 9 in a 608 input and 6 in a 416 input.",
        caption="The far car's size in each. The white lines are the grid's cells.",
    )


def _get_image_size(canvas: Canvas) -> tuple[int, int]:
    assert canvas.background is not None
    return canvas.background.image.size


def _draw_detections(detections: Detections, title: str, *, show_scores: bool = False) -> Canvas:
    title = title if len(title) <= 28 else f"…{title[-27:]}"
    canvas = Canvas(detections.photo, width=290, height=164, title=title)
    scores = [f"{score:.1f}" for score in detections.scores] if show_scores else ()
    colors = [get_class_color(index) for index in detections.classes.tolist()]
    return canvas.draw_boxes(detections.boxes, colors, scores, width=2)


def _describe_detections(results: Iterable[tuple[str, Detections]]) -> str:
    return "; ".join(
        f"{name}: {describe_counts(Counter(detections.labels))}" for name, detections in results
    )
