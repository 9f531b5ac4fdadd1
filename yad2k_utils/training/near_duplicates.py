"""Find the training images that are resized or re-encoded copies of validation images."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from yad2k_utils.algorithm import iou
from yad2k_utils.data.dataset import Dataset, LabeledImage
from yad2k_utils.errors import InputError
from yad2k_utils.inspection.duplicates import Pixels, compute_fingerprint, find_similar_images

_MIN_IOU = 0.5


def find_near_duplicates(training: Dataset, validation: Dataset) -> set[Path]:
    """Return the training images that look the same as a validation image, and share its boxes.

    Appearance alone is not enough: a fixed camera's images of small objects all look the same.
    """
    images = {image.path: image for image in (*training.photos, *validation.photos)}
    splits = {"val": _compute_fingerprints(validation), "train": _compute_fingerprints(training)}
    return {
        duplicate.path
        for duplicate in find_similar_images(splits)
        if _have_same_boxes(images[duplicate.path], images[duplicate.original_path])
    }


def _compute_fingerprints(dataset: Dataset) -> dict[Path, Pixels]:
    fingerprints = {}
    for image in dataset.photos:
        with suppress(InputError):  # Computing its features reports a damaged image.
            fingerprints[image.path] = compute_fingerprint(image.path)
    return fingerprints


def _have_same_boxes(first: LabeledImage, second: LabeledImage) -> bool:
    """Return whether both have boxes, and each box overlaps one in the other image."""
    boxes = (image.boxes / np.tile(image.shape[::-1], 2) for image in (first, second))
    matches = iou(*boxes) >= _MIN_IOU
    return bool(matches.size and matches.any(axis=0).all() and matches.any(axis=1).all())
