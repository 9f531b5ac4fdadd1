"""The dataset and the output directory of the lesson's fine-tuning."""

import atexit
import shutil
import tempfile
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from yad2k_utils.teaching.lessons.training.signs import CLASS_NAMES, SHAPE, generate_signs


def create_practice_config() -> dict[str, Any]:
    """Return the arguments of a short `train` on 48 images of signs, in a temporary directory."""
    directory = Path(tempfile.mkdtemp(prefix="yolo-course-signs-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    generate_signs(48).save(directory / "train")
    generate_signs(24, "validation").save(directory / "val")
    labels = directory / "data.yaml"
    description = {"train": "train", "val": "val", "names": list(CLASS_NAMES)}
    labels.write_text(yaml.safe_dump(description), encoding="utf-8")
    overrides = {"size": SHAPE, "views": 96, "epochs": 6, "head_type": "grid"}
    return {"labels": labels, "out": directory / "model", "progress": False, **overrides}


def find_unused_directory(parent: str | PathLike[str] = "my_work") -> Path:
    """Return the first of `model1`, `model2`, ... that does not exist in `parent`."""
    return next(path for n in count(1) if not (path := Path(parent, f"model{n}")).exists())
