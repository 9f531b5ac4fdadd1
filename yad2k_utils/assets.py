"""The paths of the course's own files, in a checkout or in an installed wheel."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "bundled"

INSTALLED = _BUNDLED.is_dir()
ROOT = _BUNDLED if INSTALLED else _PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
ASSIGNMENTS = ROOT / "assignments"
DOCS = ROOT / "docs"
IMAGES = ROOT / "images"
MODEL_DATA = ROOT / "model_data"
COURSE_MODEL = MODEL_DATA / "course"
COCO_CLASSES = MODEL_DATA / "coco_classes.txt"
YOLO_ANCHORS = MODEL_DATA / "yolo_anchors.txt"


def get_cache_directory() -> Path:
    """Return the directory of downloads and conversions, which `YOLO_COURSE_CACHE` overrides."""
    return Path(os.environ.get("YOLO_COURSE_CACHE") or platformdirs.user_cache_dir("yolo-course"))


def get_feature_directory() -> Path:
    """Return the directory of `train`'s features, which `YOLO_COURSE_FEATURES` overrides.

    `YOLO_COURSE_CACHE` does not move it: that directory may be read-only, and shared by a class.
    """
    default = platformdirs.user_cache_path("yolo-course") / "features"
    return Path(os.environ.get("YOLO_COURSE_FEATURES") or default)
