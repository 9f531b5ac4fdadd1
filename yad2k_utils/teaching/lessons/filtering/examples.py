"""The inputs of lesson 05: four boxes to score by hand, and the stored predictions."""

import numpy as np

from yad2k_utils.algorithm import area, clip_boxes, iou
from yad2k_utils.teaching import Array, scenes
from yad2k_utils.teaching.image_picker import PickedImage

CLASS_NAMES = ("pedestrian", "car", "motorcycle")
OBJECTNESS = np.array([[0.9], [0.1], [0.8], [0.7]])
PROBABILITIES = np.array([(0.1, 0.8, 0.1), (0.0, 0.9, 0.1), (0.4, 0.1, 0.5), (0.9, 0.0, 0.1)])

GridIndex = tuple[int, int, int]
"""(row, column, anchor index)"""


def get_filter_inputs(image: str | PickedImage) -> tuple[Array, Array, Array]:
    """Return an image's objectness, `xyxy` boxes in pixels and class probabilities, as grids."""
    image = PickedImage(image) if isinstance(image, str) else image
    objectness, _, _, probabilities = image.outputs
    boxes = image.candidates.boxes.reshape(*objectness.shape[:-1], 4)
    return objectness, boxes, probabilities


def find_car_prediction() -> GridIndex:
    """Return the index of the best-scoring prediction on the road image's black car."""
    candidates = scenes.get_candidates("road1")
    return _find_maximum(candidates.scores, iou(candidates.boxes, scenes.BLACK_CAR) >= 0.5)


def find_background_prediction() -> GridIndex:
    """Return the index of the road image's large background box with the top class probability."""
    objectness, _, probabilities = get_filter_inputs("road1")
    boxes, (gt_boxes, _) = scenes.get_candidates("road1").boxes, scenes.get_ground_truth("road1")
    is_background = (objectness.ravel() < 0.01) & (iou(boxes, gt_boxes).max(axis=1) == 0)
    is_inside = (clip_boxes(boxes, scenes.get_image_shape("road1")) == boxes).all(axis=1)
    is_large = area(boxes) >= area(scenes.BLACK_CAR) / 2
    return _find_maximum(probabilities.max(axis=-1).ravel(), is_background & is_inside & is_large)


def _find_maximum(values: Array, mask: Array) -> GridIndex:
    flat_index = np.flatnonzero(mask)[values[mask].argmax()]
    grid_shape = scenes.decode_prediction("road1")[0].shape[:3]
    row, column, anchor_index = np.unravel_index(flat_index, grid_shape)
    return int(row), int(column), int(anchor_index)
