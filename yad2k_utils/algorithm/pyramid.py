"""Anchor-free boxes on a feature pyramid, as in FCOS (Tian et al., 2019) and YOLOv8.

Each cell of each level has one anchor point, its center, and predicts one box as ltrb: the
distances from that point to the box's left, top, right and bottom sides.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm.arrays import FloatArray, Shape, as_float_array

STRIDES = (8, 16, 32)


def create_anchor_points(
    input_shape: Shape, strides: Sequence[int] = STRIDES
) -> tuple[FloatArray, FloatArray]:
    """List the centers of all cells, level by level and then row by row.

    Args:
        input_shape: The network input's (height, width) in pixels. A partial cell counts.
        strides: Each level's cell size in pixels.
    Returns:
        (N, 2) points as (x, y) in pixels, and the (N,) stride of each.
    """
    points, point_strides = [], []
    for stride in strides:
        row, column = np.indices([-(-side // stride) for side in input_shape], np.float32)
        points.append((np.stack([column.ravel(), row.ravel()], axis=-1) + 0.5) * stride)
        point_strides.append(np.full(row.size, stride, np.float32))
    return np.concatenate(points), np.concatenate(point_strides)


def encode_ltrb(boxes: ArrayLike, points: ArrayLike) -> FloatArray:
    """Measure the distances from points to the sides of boxes. The leading axes broadcast.

    Args:
        boxes: (..., 4) xyxy.
        points: (..., 2) as (x, y), in the same unit.
    Returns:
        (..., 4) ltrb in that unit. All four are positive only if the point is inside the box.
    """
    boxes = as_float_array(boxes, "boxes", "(..., 4)")
    points = as_float_array(points, "points", "(..., 2)")
    return np.concatenate([points - boxes[..., :2], boxes[..., 2:] - points], axis=-1)


def decode_ltrb(distances: ArrayLike, points: ArrayLike) -> FloatArray:
    """Invert `encode_ltrb`.

    Args:
        distances: (..., 4) ltrb.
        points: (..., 2) as (x, y), in the same unit.
    Returns:
        (..., 4) xyxy boxes in that unit.
    """
    distances = as_float_array(distances, "distances", "(..., 4)")
    points = as_float_array(points, "points", "(..., 2)")
    return np.concatenate([points - distances[..., :2], points + distances[..., 2:]], axis=-1)
