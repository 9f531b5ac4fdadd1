"""Drawing of (width, height) shapes, as boxes around a center or as points."""

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm import best_anchor, yolo_boxes_to_corners
from yad2k_utils.teaching import Array, Canvas, Chart, style

_TICKS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)


def center_shapes(shapes: ArrayLike, center: ArrayLike = (0, 0)) -> Array:
    """Return the `xyxy` boxes of (..., 2) `shapes` around `center`, in the same unit."""
    return yolo_boxes_to_corners(center, shapes)


def draw_kmeans_step(shapes: Array, before: Array, after: Array, height: float) -> Chart:
    """Draw each shape as a point, joined to its best anchor of `before`, moved to `after`."""
    chart = Chart((0, 11), (0, 6), "Width", "Height", width=1.7 * height, height=height)
    for shape, anchor_index in zip(shapes, best_anchor(shapes, before), strict=True):
        chart.draw_line([shape, after[anchor_index]], style.GRAY, width=1)
    chart.draw_points(shapes, style.BLUE, radius=3.9).draw_points(after, style.PREDICTION, radius=8)
    for index, anchor in enumerate(after):
        chart.draw_text(anchor, str(index), size=13)
    return chart


def _to_log_axes(shapes: ArrayLike) -> Array:
    """Return the coordinates of `shapes` in `draw_clusters`: equal ratios are equal distances."""
    return np.asarray(np.log2(shapes) * (1, -1))


def _describe_shape(name: str, shape: Array) -> str:
    return f"{name}: {shape[0]:.2f} × {shape[1]:.2f} cells"


def draw_clusters(shapes: Array, anchors: Array | None, height: float, title: str = "") -> Canvas:
    """Draw shapes in cells as points on logarithmic axes, each joined to its best anchor."""
    canvas = Canvas(view=(-5.2, -4.3, 4.4, 5), height=height, title=title)
    canvas.draw_grid(7, 7, style.LIGHT_GRAY, extent=(-3, -4, 4, 3), opacity=1)
    for side in _TICKS[1::2]:
        canvas.draw_text((np.log2(side), 3.6), f"{side:g}", style.GRAY, size=13)
        canvas.draw_text((-3.4, -np.log2(side)), f"{side:g}", style.GRAY, anchor="end", size=13)
    canvas.draw_text((0.5, 4.5), "Width in cells", size=14).draw_text((-4.2, -3), "Height", size=14)
    points = _to_log_axes(shapes)
    canvas.add_tooltips(np.tile(points, 2), lambda index: _describe_shape("Object", shapes[index]))
    if anchors is None:
        return canvas.draw_points(points, style.BLUE, radius=3.5)
    centers = _to_log_axes(anchors)
    canvas.add_tooltips(
        np.tile(centers, 2), lambda index: _describe_shape("Anchor", anchors[index])
    )
    for index, anchor_index in enumerate(best_anchor(shapes, anchors)):
        canvas.draw_line([points[index], centers[anchor_index]], style.GRAY, width=1)
    return canvas.draw_points(points, style.BLUE, radius=3).draw_points(
        centers, style.PREDICTION, radius=6
    )
