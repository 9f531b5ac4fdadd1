"""Find a directory's images and the label file of each, whether or not it exists yet."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from yad2k_utils.data.labels.descriptors import find_descriptor, is_class_list
from yad2k_utils.data.labels.directory_conventions import (
    LABEL_DIRECTORIES,
    find_child,
    list_directory,
    match_split_name,
)
from yad2k_utils.data.labels.formats import identify_file
from yad2k_utils.data.labels.image_index import normalize_name
from yad2k_utils.data.labels.image_pairing import find_yolo_labels
from yad2k_utils.data.labels.layout import LabelFile
from yad2k_utils.errors import InputError

LIST_NAMES = {"default": "labelled.txt"} | {
    split: f"labelled-{split}.txt" for split in ("train", "val", "test")
}
"""The lists of labelled images, by split. The reader takes "default" alone as no splits."""
_UNLISTABLE = re.compile(r"[\\\x00-\x1f\x85\u2028\u2029\ud800-\udfff]")


class ImageFile(NamedTuple):
    path: Path
    name: str
    """The path relative to the dataset."""
    label_path: Path
    problem: str = ""
    """Why it cannot be labelled."""

    @property
    def draft_path(self) -> Path:
        """Readers skip hidden directories."""
        return self.label_path.parent / ".drafts" / self.label_path.name

    @property
    def split(self) -> str | None:
        names = map(match_split_name, reversed(Path(self.name).parent.parts))
        return next((name for name in names if name in LIST_NAMES), None)


def pair_images(directory: Path, files: Sequence[LabelFile]) -> list[ImageFile]:
    """Return the images of `files`, in order of name. One without labels gets a path for them."""
    known = {file.image: file.path for file in files if file.image}
    label_directories = {image.parent: path.parent for image, path in known.items() if path}
    images = []
    for image, label_path in sorted(known.items()):
        name = image.relative_to(directory) if image.is_relative_to(directory) else image
        parent = label_directories.get(image.parent) or directory / _mirror_directory(name.parent)
        label_path = label_path or find_yolo_labels(image) or parent / f"{image.stem}.txt"
        images.append(ImageFile(image, name.as_posix(), label_path))
    counts = Counter(normalize_name(str(image.label_path)) for image in images)
    return [image._replace(problem=_find_problem(image, counts)) for image in images]


def _find_problem(image: ImageFile, label_path_counts: Counter[str]) -> str:
    label_name = image.label_path.name
    if label_path_counts[normalize_name(str(image.label_path))] > 1:
        return f"Rename this image: it shares the label file {label_name} with another image."
    if is_class_list(image.label_path) or label_name in LIST_NAMES.values():
        return f"Rename this image: {label_name} is a reserved name."
    if _UNLISTABLE.search(image.name):
        return "Rename this image: its path has a backslash, a control character or invalid UTF-8."
    return ""


def _mirror_directory(directory: Path) -> Path:
    """Return `directory` with its last component "images", if any, replaced with "labels"."""
    for ancestor in (directory, *directory.parents):
        if ancestor.name.lower() == "images":
            return ancestor.with_name("labels") / directory.relative_to(ancestor)
    return directory


def check_is_root(directory: Path) -> None:
    """Raise if `directory` is a split or the image directory of a dataset that has labels."""
    for ancestor in (directory, *directory.parents):
        is_image_directory = ancestor.name.lower() in ("images", "jpegimages")
        if not (is_image_directory or match_split_name(ancestor.name)):
            return
        root = ancestor.parent
        has_labels = is_image_directory and (
            find_child(root, *LABEL_DIRECTORIES) or any(map(identify_file, list_directory(root)))
        )
        if has_labels or find_descriptor(root):
            raise InputError(f"{directory} is part of the dataset {root}. Give that directory.")
