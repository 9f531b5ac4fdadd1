"""The lessons in teaching order. No other module knows a lesson's number."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from yad2k_utils import assets
from yad2k_utils.errors import InputError

QUIET_DOWNLOADS = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
"""The environment in which a lesson gives the same outputs whether or not it has to download."""


class Lesson(NamedTuple):
    number: int
    slug: str
    package: str
    """Its code, under `teaching/lessons`."""
    runtime: Literal["numpy", "network", "tensorflow"]
    """What it needs: only NumPy, apart from cells with a `needs:` tag; the course's network; or
    TensorFlow throughout, so that a browser shows its stored outputs."""
    exercises: tuple[str, ...]
    """Their names, which are also the keys of saved answers."""

    @property
    def notebook_path(self) -> Path:
        return assets.NOTEBOOKS / f"{self.number:02}_{self.slug}.ipynb"


LESSONS = (
    Lesson(
        0,
        "overview",
        "overview",
        "numpy",
        ("to_corners", "count_windows", "output_shape", "make_tiles"),
    ),
    Lesson(
        1,
        "grid_assignment",
        "grid",
        "numpy",
        ("cell_of", "make_label", "box_from_label", "encode_objects"),
    ),
    Lesson(
        2, "loss", "loss", "numpy", ("cell_loss", "grid_loss", "yolo_v1_loss", "differentiate_loss")
    ),
    Lesson(3, "iou", "iou", "numpy", ("overlap_area", "box_iou", "iou_matrix", "measure_coverage")),
    Lesson(
        4,
        "anchors",
        "anchors",
        "numpy",
        ("choose_anchor", "move_anchors", "decode_boxes", "check_anchors"),
    ),
    Lesson(
        5,
        "filtering",
        "filtering",
        "numpy",
        ("score_classes", "best_class", "filter_boxes", "measure_calibration"),
    ),
    Lesson(
        6,
        "non_max_suppression",
        "suppression",
        "numpy",
        ("one_round", "greedy_nms", "suppress_boxes", "vote_boxes"),
    ),
    Lesson(
        7,
        "inference",
        "inference",
        "network",
        ("prepare_photo", "to_pixels", "find_objects", "merge_tiles"),
    ),
    Lesson(
        8,
        "driving",
        "driving",
        "network",
        ("count_per_frame", "on_road", "map_classes", "simulate_stream"),
    ),
    Lesson(
        9,
        "evaluation",
        "evaluation",
        "numpy",
        ("find_hits", "precision_and_recall", "ap_101", "classify_errors"),
    ),
    Lesson(
        10,
        "training",
        "training",
        "tensorflow",
        ("box_targets", "ignored", "training_step", "compute_objectness_gradient"),
    ),
    Lesson(
        11,
        "beyond_yolo",
        "beyond",
        "numpy",
        ("merge_segments", "proposal_recall", "roi_pool", "most_regions"),
    ),
    Lesson(
        12,
        "build_the_network",
        "network",
        "tensorflow",
        (
            "convolve",
            "apply_conv_block",
            "fold_batch_norm",
            "apply_bottleneck",
            "apply_head",
            "compute_receptive_field",
        ),
    ),
    Lesson(
        13,
        "feature_pyramids",
        "pyramids",
        "numpy",
        ("merge_top_down", "split_levels", "assign_levels", "match_by_size"),
    ),
    Lesson(
        14,
        "label_assignment",
        "assignment",
        "numpy",
        ("build_anchor_points", "assign_fcos", "assign_top_k", "compute_focal_loss"),
    ),
    Lesson(
        15,
        "modern_yolo",
        "modern",
        "numpy",
        (
            "compute_matching_cost",
            "decode_dfl_boxes",
            "create_dfl_targets",
            "decode_export",
            "undo_letterbox",
        ),
    ),
    Lesson(
        16,
        "train_your_own",
        "capstone",
        "tensorflow",
        (
            "crop_sample",
            "flip_sample",
            "build_dense_targets",
            "compute_detection_loss",
            "train_network",
        ),
    ),
    Lesson(
        17,
        "tracking",
        "tracking",
        "numpy",
        ("associate_boxes", "filter_positions", "count_switches", "estimate_collision_time"),
    ),
)


def get_exercise_lesson(name: str) -> Lesson:
    """Return the lesson that has the exercise `name`."""
    return {exercise: lesson for lesson in LESSONS for exercise in lesson.exercises}[name]


def list_lesson_paths() -> list[Path]:
    """Return every lesson's notebook, in teaching order."""
    return [lesson.notebook_path for lesson in LESSONS]


def select_lesson_paths(choices: Sequence[str]) -> list[Path]:
    """Resolve paths, or name prefixes such as "03", to notebooks. No choices select them all."""
    lesson_paths, selected = list_lesson_paths(), []
    for choice in choices:
        named = [path for path in lesson_paths if path.name.startswith(choice)]
        matches = [Path(choice)] if Path(choice).is_file() else named
        if not matches:
            known = ", ".join(path.stem for path in lesson_paths)
            raise InputError(f"{choice}: no such notebook or lesson. The lessons are {known}.")
        selected += matches
    return list(dict.fromkeys(selected)) or lesson_paths
