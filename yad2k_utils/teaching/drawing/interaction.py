"""The parts of a panel that respond to a pointer. A still image leaves them out."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from yad2k_utils.algorithm.arrays import Array

_MIN_TARGET_SIZE, _OUTLINE_DISTANCE = 12, 4
"""In screen pixels."""


class Handle(NamedTuple):
    """Where the draggable control `name` is. Both boxes are `xyxy`, in the control's units."""

    name: str
    box: list[float]
    view: list[float]
    """What the whole panel spans."""


class TooltipGroup(NamedTuple):
    """(N, 4) `xyxy` boxes in screen pixels, and a function from a box's index to its text."""

    boxes: Array
    describe: Callable[[int], str]


class Tooltip(NamedTuple):
    """A (4,) `xyxy` box in the panel's coordinates, and its text."""

    box: Array
    text: str


def find_target(groups: Sequence[TooltipGroup], point: Array) -> tuple[Array, str] | None:
    """Return the box and the text for the (2,) `point`, all in screen pixels, or None.

    The smallest box around `point` wins, but one whose outline is near comes first: otherwise a
    box that smaller ones cover could never be pointed at. Of equal boxes, the first wins.
    """
    candidates = []
    for group_index, (boxes, _) in enumerate(groups):
        centers, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, np.abs(boxes[:, 2:] - boxes[:, :2])
        depths = (np.maximum(sizes, _MIN_TARGET_SIZE) / 2 - np.abs(point - centers)).min(axis=1)
        # Enlarged cells overlap their neighbors, and the nearest center then decides.
        distances, areas = np.hypot(*(point - centers).T), sizes.prod(axis=1).round(3)
        is_far = (depths > _OUTLINE_DISTANCE) & (sizes.min(axis=1) > 2 * _MIN_TARGET_SIZE)
        candidates += [
            (is_far[index], areas[index], distances[index], group_index, index)
            for index in np.flatnonzero(depths >= 0).tolist()
        ]
    if not candidates:
        return None
    *_, group_index, index = min(candidates)
    return groups[group_index].boxes[index], groups[group_index].describe(index)


def format_box(box: Iterable[float]) -> str:
    """Return a (4,) `xyxy` box in whole pixels, for a tooltip."""
    return "xyxy ({:z.0f}, {:z.0f}, {:z.0f}, {:z.0f})".format(*box)
