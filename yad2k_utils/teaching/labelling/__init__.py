"""A widget that labels a small dataset in YOLO format. docs/project.md describes it."""

import sys
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from yad2k_utils.errors import InputError

if TYPE_CHECKING:
    from yad2k_utils.detector import Detector
    from yad2k_utils.teaching.labelling.widget import Labeller


def label_images(
    directory: str | PathLike[str],
    classes: str | Sequence[str] = (),
    *,
    model: "str | PathLike[str] | Detector | None" = None,
    score_threshold: float | None = None,
) -> "Labeller":
    """Label images by dragging bounding boxes. Every change is saved in `directory`.

    Args:
        directory: A directory of images, or a dataset with YOLO labels.
        classes: Class names, as a list or "cat,dog". Those that the dataset lacks are added.
        model: A `Detector`, or a model's name or path. An image without labels then starts with
            its predictions, which become labels only when they are accepted.
        score_threshold: The lowest score of a prediction. Default: the model's own.

    Returns:
        The widget, which a notebook displays as the last expression of a cell.

    Raises:
        InputError: If there is no image or no class, or the labels are in another format.
    """
    if sys.platform == "emscripten":
        raise InputError(
            "label_images needs the installed course, as it saves labels beside the images on "
            "your disk. Run this cell in `yolo-course lab`."
        )
    # These import Pillow and PyYAML, which the rest of the teaching kit does not need.
    from yad2k_utils.detector import Detector, validate_thresholds
    from yad2k_utils.teaching.labelling.dataset import EditableDataset
    from yad2k_utils.teaching.labelling.session import Session
    from yad2k_utils.teaching.labelling.widget import Labeller

    validate_thresholds(score_threshold, 1, None)
    detector = model if model is None or isinstance(model, Detector) else Detector(model)
    names = classes.split(",") if isinstance(classes, str) else classes
    return Labeller(Session(EditableDataset(directory, names), detector, score_threshold))
