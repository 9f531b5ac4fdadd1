"""Lesson 07: the whole detector."""

from yad2k_utils.teaching.lessons.inference.camera import Camera
from yad2k_utils.teaching.lessons.inference.exercises import FIND_OBJECTS, PREPARE_PHOTO, TO_PIXELS
from yad2k_utils.teaching.lessons.inference.explorers import (
    create_detector_explorer,
    create_own_detector_explorer,
)
from yad2k_utils.teaching.lessons.inference.figures import (
    show_detections,
    show_inputs,
    show_objectness,
    show_scaling,
    show_stages,
)
from yad2k_utils.teaching.lessons.inference.layers import show_layers
from yad2k_utils.teaching.lessons.inference.own_detector import (
    LearnerFunctions,
    decode_output,
    select_boxes,
)
from yad2k_utils.teaching.lessons.inference.quizzes import PREDICT_COST, QUIZ
from yad2k_utils.teaching.lessons.inference.tiling import MERGE_TILES, show_merged_tiles

__all__ = [
    "FIND_OBJECTS",
    "MERGE_TILES",
    "PREDICT_COST",
    "PREPARE_PHOTO",
    "QUIZ",
    "TO_PIXELS",
    "Camera",
    "LearnerFunctions",
    "create_detector_explorer",
    "create_own_detector_explorer",
    "decode_output",
    "select_boxes",
    "show_detections",
    "show_inputs",
    "show_layers",
    "show_merged_tiles",
    "show_objectness",
    "show_scaling",
    "show_stages",
]
