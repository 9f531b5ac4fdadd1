"""The lessons say what each "Try this" shows. nbval sees only an explorer's first picture."""

from functools import cache

import pytest

from yad2k_utils.teaching.lessons import filtering, inference, suppression
from yad2k_utils.teaching.lessons.anchors import (
    create_decoding_explorer,
    create_kmeans_explorer,
    create_shape_explorer,
)
from yad2k_utils.teaching.lessons.grid import create_crowd_explorer, create_label_explorer
from yad2k_utils.teaching.lessons.iou import create_giou_explorer, create_overlap_explorer
from yad2k_utils.teaching.lessons.loss import (
    create_cell_explorer,
    create_descent_explorer,
    create_weights_explorer,
)
from yad2k_utils.teaching.lessons.overview import create_window_explorer

YOLO_V1 = {"box_weight": 5, "empty_weight": 0.5, "square_roots": True}
ON_THE_CAR = {"tx": -2.7, "ty": 2.5}


def move_car(right):
    return {"prediction": (816 + right, 411, 944 + right, 493)}


def center_shape(width, height):
    return {"box": (-width / 2, -height / 2, width / 2, height / 2)}


def select_cell(row, column):
    return {"cell": (column, row, column + 1, row + 1)}


CLAIMS = [
    (create_window_explorer, {"stride": 32}, "703 windows"),
    (create_window_explorer, {"stride": 16}, "2,774 windows"),
    (create_window_explorer, {"stride": 8}, "10,875 windows"),
    (create_window_explorer, {"stride": 8, "window": 104}, "IoU 0.67"),
    (create_window_explorer, {"stride": 16, "window": 16, "car": "far"}, "IoU 0.22"),
    (create_window_explorer, {"stride": 36, "window": 16, "car": "far"}, "IoU 0.00"),
    (create_label_explorer, {"new_box": (310, 110, 350, 230)}, "Collision"),
    (create_label_explorer, {"new_box": (310, 110, 350, 230), "grid_size": 4}, "a cell to itself"),
    (create_label_explorer, {"new_box": (190, 110, 230, 230), "grid_size": 19}, "Collision"),
    (create_crowd_explorer, {"grid_size": 7}, "lose 5 of these 10"),
    (create_crowd_explorer, {"grid_size": 15}, "lose 0 "),
    (create_crowd_explorer, {"grid_size": 16}, "lose 3 "),
    (create_crowd_explorer, {"grid_size": 19}, "lose 2 "),
    (create_cell_explorer, {"box": (-0.25, 0.3, 0.35, 1.1), "pc": 1}, "loss is 0.140"),
    (create_cell_explorer, {"box": (-0.25, 0.3, 0.55, 1.1)}, "(0.8, 0.15, 0.7, 0.8, 0.8,"),
    (create_weights_explorer, YOLO_V1, "make 63%"),
    (create_weights_explorer, {**YOLO_V1, "grid_size": 7}, "make 20% of it, and the two boxes 40%"),
    (
        create_weights_explorer,
        {**YOLO_V1, "box_weight": 10, "negative_objectness": 0.5},
        "make 96%",
    ),
    (create_descent_explorer, {"learning_rate": 0.5, "step": 1}, "loss is 0.000"),
    (create_descent_explorer, {"learning_rate": 1}, "by −1.00"),
    (create_overlap_explorer, move_car(64), "IoU 0.333"),
    (create_overlap_explorer, move_car(42), "at least 0.5"),
    (create_overlap_explorer, move_car(44), "under 0.5"),
    (create_overlap_explorer, {"prediction": (760, 371, 1016, 535)}, "IoU 0.250"),
    (create_overlap_explorer, {"prediction": (850, 421, 914, 462)}, "IoU 0.250"),
    (create_giou_explorer, move_car(-128), "GIoU is 0.00"),
    (create_giou_explorer, move_car(-526), "GIoU is −0.61"),
    (create_shape_explorer, center_shape(1, 6), "anchor 2, with IoU 0.29"),
    (create_shape_explorer, center_shape(6, 1), "anchor 1, with IoU 0.23"),
    (create_shape_explorer, center_shape(0.2, 0.2), "anchor 0, with IoU 0.10"),
    (create_kmeans_explorer, {"k": 1}, "is 0.19"),
    (create_kmeans_explorer, {"k": 2}, "is 0.44"),
    (create_kmeans_explorer, {"k": 5}, "is 0.62"),
    (create_kmeans_explorer, {"k": 10}, "is 0.73"),
    (create_kmeans_explorer, {"coco": True}, "is 0.45"),
    (create_decoding_explorer, {**ON_THE_CAR, "tw": 0, "th": 0.05}, "car: 0.98"),
    (create_decoding_explorer, {**ON_THE_CAR, "tw": -0.55, "th": -0.95, "anchor": 2}, "car: 0.97"),
    (
        filtering.create_prediction_explorer,
        select_cell(12, 14),
        "Objectness 0.00 × probability 0.76",
    ),
    (filtering.create_prediction_explorer, {"anchor": 2}, "Objectness 0.12"),
    (filtering.create_prediction_explorer, select_cell(1, 13), "0.40 ≈ score 0.00, as 'kite'"),
    (
        filtering.create_prediction_explorer,
        select_cell(4, 14) | {"image": "dog", "anchor": 2},
        "0.88 × probability 0.84 ≈ score 0.74, as 'truck'",
    ),
    (filtering.create_threshold_explorer, {"threshold": 0.01}, "keeps 35 of"),
    (filtering.create_threshold_explorer, {"threshold": 0.1}, "keeps 24 of"),
    (filtering.create_threshold_explorer, {"threshold": 0.81}, "keeps 0 of"),
    (filtering.create_threshold_explorer, {"threshold": 0.76, "image": "dog"}, "keeps 14 of"),
    (filtering.create_errors_explorer, {"threshold": 0.45}, " 1 false positive and"),
    (filtering.create_errors_explorer, {"threshold": 0.46}, " 0 false positives and 8 false"),
    (filtering.create_errors_explorer, {"threshold": 0.01}, "23 false positives and 5 false"),
    (filtering.create_errors_explorer, {"threshold": 0}, "and 5 false negatives"),
    (
        filtering.create_errors_explorer,
        {"threshold": 0.21, "name": "horses"},
        " 0 false positives and 0",
    ),
    (
        filtering.create_errors_explorer,
        {"threshold": 0.5, "name": "horses"},
        " 0 false positives and 0",
    ),
    (filtering.create_errors_explorer, {"threshold": 0.14, "name": "dog"}, "and 1 false negative."),
    (suppression.create_loop_explorer, {"iteration": 8, "iou_threshold": 0.33}, "Kept: 2, 1."),
    (suppression.create_loop_explorer, {"iteration": 8, "iou_threshold": 0.34}, "Kept: 2, 1, 4."),
    (
        suppression.create_loop_explorer,
        {"iteration": 8, "iou_threshold": 0.58},
        "Kept: 2, 1, 0, 4, 3.",
    ),
    (suppression.create_loop_explorer, {"iteration": 8, "scene": "porch"}, "Kept: 0, 1, 3, 7."),
    (
        suppression.create_loop_explorer,
        {"iteration": 8, "scene": "porch", "iou_threshold": 0.2},
        "Kept: 0, 3, 7.",
    ),
    (suppression.create_class_explorer, {"iou_threshold": 0.14}, "Kept: 0, 1, 2, 4."),
    (suppression.create_class_explorer, {"score_threshold": 0.2}, "Kept: 0, 1, 2, 4, 6, 7."),
    (suppression.create_class_explorer, {"scene": "rider", "per_class": False}, "Kept: 0."),
    (suppression.create_class_explorer, {"scene": "porch"}, "Kept: 0, 1, 3, 5."),
    (suppression.create_nms_explorer, {"iou_threshold": 0.7}, "NMS: 2."),
    (suppression.create_nms_explorer, {"iou_threshold": 0, "score_threshold": 0}, "NMS: 26"),
    (suppression.create_nms_explorer, {"image": "kite", "score_threshold": 0.1}, "NMS: 18."),
    (suppression.create_nms_explorer, {"image": "horses", "score_threshold": 0.2}, "NMS: 5."),
    (
        suppression.create_nms_explorer,
        {"image": "horses", "score_threshold": 0.2, "iou_threshold": 0.6},
        "NMS: 7.",
    ),
    (suppression.create_soft_explorer, {"soft": False, "iou_threshold": 0.53}, "0.90, 0.85.\n"),
    (suppression.create_soft_explorer, {"soft": False, "iou_threshold": 0.55}, "0.85, 0.40."),
    (suppression.create_soft_explorer, {"soft": False, "iou_threshold": 0.56}, "0.80, 0.40."),
    (suppression.create_soft_explorer, {"score_threshold": 0.23}, "3 of them"),
    (suppression.create_soft_explorer, {"score_threshold": 0.42}, "3 of them"),
    (suppression.create_soft_explorer, {"sigma": 0.1}, "0.85, 0.03, 0.02."),
    (suppression.create_soft_explorer, {"sigma": 2}, "0.68, 0.35."),
    (inference.create_detector_explorer, {"score": 0.05}, " 5 after NMS"),
    (inference.create_detector_explorer, {"score": 0.01}, " 14 after NMS"),
    (inference.create_detector_explorer, {"score": 0, "iou": 1}, "1,805 after NMS"),
    (inference.create_detector_explorer, {"image": "dog", "iou": 0}, " 3 after NMS"),
    (
        inference.create_detector_explorer,
        {"image": "kite", "score": 0.5, "classes": "person"},
        " 2 after",
    ),
]


@cache
def built(factory):
    return factory()


@pytest.mark.parametrize(("factory", "settings", "claim"), CLAIMS)
def test_the_explorer_shows_what_the_lesson_says(factory, settings, claim):
    assert claim in built(factory)(**settings).caption
