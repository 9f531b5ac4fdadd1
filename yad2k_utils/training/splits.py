"""Divide labels into training and validation images that are disjoint by content."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from yad2k_utils.data.dataset import Dataset
from yad2k_utils.data.labels import DatasetLayout, discover_dataset, find_validation, load_labels
from yad2k_utils.errors import InputError
from yad2k_utils.files import hash_file
from yad2k_utils.models.provenance import Provenance
from yad2k_utils.training.near_duplicates import find_near_duplicates

Labels = Dataset | str | PathLike[str]

ALSO_IN_TEST = "images excluded, as they are also in the test split"
ALSO_IN_VALIDATION = "images excluded, as they are also validation images"
NEAR_DUPLICATE = "images excluded, as they look the same as a validation image and share its boxes"
ALREADY_TRAINED_ON = "images excluded, as the starting model was trained on them"

_HOLDOUT_FRACTION = 0.1
_MAX_HOLDOUT_COUNT = 500


def split_dataset(
    labels: Labels,
    images: str | PathLike[str] | None,
    validation: Labels | None,
    holdout: int | None,
    inherited: Provenance,
) -> tuple[Dataset, Dataset, Provenance]:
    """Select the images for `train`, which describes the first four arguments.

    Args:
        inherited: The provenance of the weights that training starts from. Its training images
            are never used for validation.

    Returns:
        The training images, the validation images, and the provenance of the resulting model.
        Each dataset's `problems` lists the images that were excluded from it.
    """
    if validation is not None and holdout is not None:
        raise InputError("Give validation labels or a number of images to hold out, not both.")
    get_digest, get_role = cache(hash_file), cache(inherited.get_role)

    def find_copies(dataset: Dataset, paths: Iterable[Path]) -> set[Path]:
        digests = set(map(get_digest, paths))
        return {path for path in _list_paths(dataset) if digests and get_digest(path) in digests}

    if isinstance(labels, Dataset):
        training = labels
    else:
        layout = discover_dataset(labels, images)
        if layout.source_split == "test":
            raise InputError(
                f"{layout.source} is a test split, by its name, and is never trained on. "
                "Give the training labels, or rename it."
            )
        training = layout.load_split(default="train")
        training = _exclude(
            training, find_copies(training, _list_test_images(layout)), ALSO_IN_TEST
        )
        if validation is None and holdout is None:
            validation = find_validation(labels, images)
    training = replace(training, photos=tuple(sorted(training.photos, key=lambda i: i.path)))

    if validation is None:
        order = np.random.default_rng(0).permutation(len(training.photos))
        shuffled = [training.photos[index] for index in order]
        first_copies: dict[str, Path] = {}
        for image in shuffled:
            first_copies.setdefault(get_digest(image.path), image.path)
        if len(first_copies) == 1 < len(shuffled):
            raise InputError(
                f"The {len(shuffled):,} images of {training.source} are copies of one file, so "
                "none can be held out. Add other images, or give other labels with --val."
            )
        candidates = [path for path in first_copies.values() if get_role(path) != "training"]
        if len(candidates) < min(holdout or 1, len(first_copies)):
            raise InputError(
                f"{training.source} has {len(candidates):,} images that the starting model was not "
                f"trained on, too few to hold out {holdout or 1:,}. Give other labels with --val."
            )
        # Images that were held out before stay so, which keeps the two models comparable.
        candidates.sort(key=lambda path: get_role(path) != "validation")
        count = min(max(1, round(_HOLDOUT_FRACTION * len(first_copies))), _MAX_HOLDOUT_COUNT)
        held_out = find_copies(training, candidates[: holdout or count])
        validation = replace(
            training, photos=tuple(i for i in shuffled if i.path in held_out), problems={}
        )
        training = replace(training, photos=tuple(i for i in shuffled if i.path not in held_out))
    else:
        validation = validation if isinstance(validation, Dataset) else load_labels(validation)
        paths = _list_paths(validation)
        training = _exclude(training, find_copies(training, paths), ALSO_IN_VALIDATION)
        trained_on = {path for path in paths if get_role(path) == "training"}
        if trained_on and trained_on.issuperset(paths):
            raise InputError(
                f"The starting model was trained on every validation image of {validation.source}. "
                "Give other labels with --val."
            )
        validation = _exclude(validation, trained_on, ALREADY_TRAINED_ON)
    training = _exclude(training, find_near_duplicates(training, validation), NEAR_DUPLICATE)
    digests = (map(get_digest, _list_paths(dataset)) for dataset in (training, validation))
    return training, validation, inherited.add_run(*digests)


def _list_paths(dataset: Dataset) -> list[Path]:
    return [image.path for image in dataset.photos]


def _list_test_images(layout: DatasetLayout) -> list[Path]:
    test = layout.splits.get("test")
    # A data.yaml that gives one directory for every split has no test split.
    if test is None or set(test.files) == set(layout.splits["train"].files):
        return []
    paths = [file.image for file in test.files if file.image and file.image.is_file()]
    if not paths:
        with suppress(InputError):  # A test split is often distributed without labels or images.
            paths = _list_paths(layout.load_split("test"))
    return paths


def _exclude(dataset: Dataset, paths: Collection[Path], problem: str) -> Dataset:
    if not paths:
        return dataset
    images = tuple(image for image in dataset.photos if image.path not in paths)
    problems = dataset.problems | {problem: sorted(map(str, paths))}
    return replace(dataset, photos=images, problems=problems)
