"""The output layouts of YOLO exports: how to tell them apart, and how to decode each.

With N cells over all strides and C classes, an output without its batch axis is:

    yolov5         (3N, 5 + C)  cxcywh in input pixels, objectness, class probabilities
    yolov8         (4 + C, N)   cxcywh in input pixels, class probabilities
    end2end        (any, 6)     xyxy in input pixels, score, class index
    yolox          (N, 5 + C)   offset from the cell and log size, in strides; then as yolov5
    yolox_decoded  (N, 5 + C)   as yolov5
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.algorithm.postprocess import YoloOutputs
from yad2k_utils.algorithm.pyramid import create_anchor_points
from yad2k_utils.errors import InputError

Layout = Literal["yolov5", "yolov8", "end2end", "yolox", "yolox_decoded"]

# The usual pyramid, then the P6, P2 and tiny variants.
_PYRAMIDS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
_ANCHORS_PER_CELL = 3
_PROBABILITY_TOLERANCE = 0.01  # For quantized outputs.
_MAX_NORMALIZED_COORDINATE = 2


@dataclass(frozen=True)
class OnnxHead:
    """How to decode an export's one output, in which the heads of all `strides` are joined."""

    layout: Layout
    class_count: int
    strides: tuple[int, ...] = _PYRAMIDS[0]

    @property
    def is_yolox(self) -> bool:
        return self.layout in ("yolox", "yolox_decoded")

    def decode(self, output: FloatArray, size: Shape) -> YoloOutputs:
        """Decode one image's output.

        Args:
            output: In the shape that the module's docstring gives for `layout`.
            size: The input's (height, width) in pixels.

        Returns:
            What `yolo_head` returns, with one row a box. A layout without objectness gives 1.
        """
        rows = output.T if self.layout == "yolov8" else output
        xy, wh, objectness, class_probs = rows[:, :2], rows[:, 2:4], rows[:, 4:5], rows[:, 5:]
        if self.layout == "yolov8":
            objectness, class_probs = np.ones_like(objectness), rows[:, 4:]
        elif self.layout == "yolox":
            cells, strides = _create_cells(size, self.strides)
            xy, wh = (xy + cells) * strides, np.exp(wh) * strides
        elif self.layout == "end2end":
            if (max_index := int(class_probs.max(initial=0))) >= self.class_count:
                raise InputError(
                    f"the model predicts class index {max_index}, but has only {self.class_count} "
                    "class names. Give one name for each class with --names."
                )
            xy, wh = (xy + wh) / 2, wh - xy
            class_probs = (class_probs == np.arange(self.class_count)).astype(np.float32)
        extent = np.array(size[::-1], np.float32)
        return objectness, xy / extent, wh / extent, class_probs


def identify_head(output: FloatArray, size: Shape, class_count: int | None) -> OnnxHead:
    """Identify the layout from the shape of an output and, where that is ambiguous, its values.

    Args:
        output: The 2-D output for a blank image.
        size: That input's (height, width) in pixels.
        class_count: The number of class names, if it is known.

    Returns:
        The head. An end-to-end output does not show its `class_count`, which is 0 if unknown.

    Raises:
        InputError: With the reason, if no layout fits or several do.
    """
    if not np.isfinite(output).all():
        raise InputError("its values are not finite")
    heads = _match_shape(output, size)
    if len(heads) > 1:
        heads = [head for head in heads if head.class_count == class_count]
    if _is_end_to_end(output, class_count if heads else None):
        heads = [OnnxHead("end2end", class_count or 0)]
    if len(heads) != 1:
        raise InputError(f"its shape fits no single layout at input size {size[1]}x{size[0]}")
    (head,) = heads
    rows = output.T if head.layout == "yolov8" else output
    probabilities = rows[:, 4:5] if head.layout == "end2end" else rows[:, 4:]
    if (abs(probabilities - 0.5) > 0.5 + _PROBABILITY_TOLERANCE).any():
        raise InputError(
            "the values after each box are not probabilities, as in a pose or oriented-box export"
        )
    if head.layout != "yolox" and 0 < abs(rows[:, :4]).max(initial=0) <= _MAX_NORMALIZED_COORDINATE:
        raise InputError("its boxes are normalized, as in RT-DETR, and not in pixels")
    if head.layout == "yolox_decoded" and (rows[:, 4] == 1).all():
        raise InputError("its objectness is always 1, as in YOLOv6")
    return head


def _match_shape(output: FloatArray, size: Shape) -> list[OnnxHead]:
    """Return each head with a box for every cell or anchor that gives the shape of `output`."""
    row_count, column_count = output.shape
    heads = []
    for strides in _PYRAMIDS:
        cells, cell_strides = _create_cells(size, strides)
        if column_count == len(cells) and row_count > 4:
            heads.append(OnnxHead("yolov8", row_count - 4, strides))
        if row_count == _ANCHORS_PER_CELL * len(cells) and column_count > 5:
            heads.append(OnnxHead("yolov5", column_count - 5, strides))
        if row_count == len(cells) and column_count > 5:
            # Decoded centers are near their cells, and offsets are near 0.
            xy = output[:, :2]
            is_decoded = abs(xy - cells * cell_strides).mean() < abs(xy).mean()
            layout: Layout = "yolox_decoded" if is_decoded else "yolox"
            heads.append(OnnxHead(layout, column_count - 5, strides))
    return heads


def _is_end_to_end(output: FloatArray, class_count: int | None) -> bool:
    """A one-class YOLOv5 or YOLOX has six columns too, but no sorted scores or class indices."""
    if output.shape[1] != 6:
        return False
    scores, indices = output[:, 4], output[:, 5]
    is_index = (indices % 1 == 0) & (indices >= 0) & (indices < (class_count or np.inf))
    return bool(is_index.all() and (np.diff(scores) <= 0).all())


@lru_cache(maxsize=16)
def _create_cells(size: Shape, strides: tuple[int, ...]) -> tuple[FloatArray, FloatArray]:
    """Return every cell's (column, row), as (N, 2), and its stride, as (N, 1), in output order."""
    points, cell_strides = create_anchor_points(size, strides)
    return points / cell_strides[:, None] - 0.5, cell_strides[:, None]
