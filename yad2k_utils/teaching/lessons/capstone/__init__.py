"""Lesson 16: train your own detector."""

from yad2k_utils.teaching.lessons.capstone.ablations import load_runs
from yad2k_utils.teaching.lessons.capstone.backbone import build_backbone
from yad2k_utils.teaching.lessons.capstone.dataset import copy_practice_images, load_splits
from yad2k_utils.teaching.lessons.capstone.exercises import (
    BUILD_DENSE_TARGETS,
    COMPUTE_DETECTION_LOSS,
    CROP_SAMPLE,
    FLIP_SAMPLE,
    TRAIN_NETWORK,
    select_functions,
)
from yad2k_utils.teaching.lessons.capstone.explorers import (
    create_ablation_explorer,
    create_error_explorer,
    create_target_explorer,
)
from yad2k_utils.teaching.lessons.capstone.figures import (
    show_ablations,
    show_augmented_samples,
    show_recall_by_size,
    show_splits,
    show_test_result,
    show_training,
)
from yad2k_utils.teaching.lessons.capstone.quizzes import (
    PREDICT_ABLATION,
    PREDICT_ERRORS,
    PREDICT_RADIUS,
    QUIZ,
)

__all__ = [
    "BUILD_DENSE_TARGETS",
    "COMPUTE_DETECTION_LOSS",
    "CROP_SAMPLE",
    "FLIP_SAMPLE",
    "PREDICT_ABLATION",
    "PREDICT_ERRORS",
    "PREDICT_RADIUS",
    "QUIZ",
    "TRAIN_NETWORK",
    "build_backbone",
    "copy_practice_images",
    "create_ablation_explorer",
    "create_error_explorer",
    "create_target_explorer",
    "load_runs",
    "load_splits",
    "select_functions",
    "show_ablations",
    "show_augmented_samples",
    "show_recall_by_size",
    "show_splits",
    "show_test_result",
    "show_training",
]
