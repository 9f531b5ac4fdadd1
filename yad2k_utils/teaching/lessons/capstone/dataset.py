"""Labelled images in memory, at the size at which the network sees them."""

import tempfile
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from yad2k_utils import assets
from yad2k_utils.algorithm import Truth, clip_boxes
from yad2k_utils.data.dataset import LabeledImage, format_count
from yad2k_utils.data.images import read_image
from yad2k_utils.data.labels import discover_dataset
from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.teaching import Array
from yad2k_utils.teaching.exercises.storage import get_answer_path

TREES = assets.MODEL_DATA / "trees"
MAX_STRIDE = 16
CROP_SIZE = 128
MAX_PIXEL_COUNT = 10**9
"""Of all images after scaling: 3 GB in memory."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A labelled image, padded to multiples of `MAX_STRIDE` and to at least `CROP_SIZE`."""

    image: Array
    """(height, width, 3) uint8."""
    boxes: Array
    """(M, 4) `xyxy` in pixels of `image`, without ignore regions."""
    classes: Array
    ground_truth: Truth
    """The labels for `coco_map`, with ignore regions."""


class Splits(NamedTuple):
    name: str
    class_names: tuple[str, ...]
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]

    def __repr__(self) -> str:
        lines = [f"Data: {self.name}. Classes: {', '.join(self.class_names)}."]
        for split in "train", "val", "test":
            samples = getattr(self, split)
            boxes = format_count(sum(len(sample.boxes) for sample in samples), "box", "boxes")
            lines.append(f"{split:>5}: {format_count(len(samples), 'image')}, {boxes}")
        return "\n".join(lines)


def load_splits(labels: str | PathLike[str] | None = None, scale: float = 1) -> Splits:
    """Read a dataset's three splits into memory.

    Args:
        labels: A dataset with "train", "val" and "test" splits, in any format that `load_labels`
            accepts. Default: the trees.
        scale: The factor by which images and boxes are resized.

    Returns:
        The samples of each split.

    Raises:
        InputError: If a split is absent or has no box, or the images exceed `MAX_PIXEL_COUNT`.
    """
    if not scale > 0:
        raise InputError(f"scale must be positive, not {scale}.")
    layout = discover_dataset(labels or TREES)
    if not layout.splits:
        raise InputError(f"{layout.source} has no splits. It needs train, val and test.")
    datasets = {split: layout.load_split(split) for split in ("train", "val", "test")}
    for split, dataset in datasets.items():
        if not dataset.box_count:
            raise InputError(f"{layout.source}: the {split} split has no ground-truth box.")
        if dataset.problems:
            print(dataset.summary())
    shapes = [image.shape for dataset in datasets.values() for image in dataset.photos]
    if (pixel_count := np.prod(shapes, axis=1).sum() * scale**2) > MAX_PIXEL_COUNT:
        raise InputError(
            f"At scale={scale:g} the images have {pixel_count:,.0f} pixels, and the limit is "
            f"{MAX_PIXEL_COUNT:,}. Lower the scale, or use `yolo-course train`."
        )
    return Splits(
        str(labels or "trees in Yellowstone, labelled by people"),
        datasets["train"].class_names,
        *([_read_sample(image, scale) for image in d.photos] for d in datasets.values()),
    )


@cache
def load_trees() -> Splits:
    """Return the default dataset. It is cached: do not modify it."""
    return load_splits()


def copy_practice_images() -> Path:
    """Copy the validation images, without their labels, to `my_work/trees`, and return that."""
    answer_path = get_answer_path("trees")
    directory = answer_path.with_suffix("") if answer_path else Path(tempfile.mkdtemp())
    for source in (TREES / "images" / "val").glob("*.jpg"):
        if not (target := directory / "images" / source.name).exists():
            write_atomically(target, source.read_bytes())
    return directory


def _read_sample(labeled: LabeledImage, scale: float) -> Sample:
    image = read_image(labeled.path)
    size = np.maximum(np.round(np.multiply(image.size, scale)), 1).astype(int)
    boxes = clip_boxes(labeled.boxes, labeled.shape) * np.tile(size / image.size, 2)
    padding = np.maximum(size + -size % MAX_STRIDE, CROP_SIZE) - size
    pixels = np.asarray(image.resize(size.tolist(), Image.Resampling.BILINEAR))
    return Sample(
        np.pad(pixels, [(0, padding[1]), (0, padding[0]), (0, 0)], constant_values=114),
        boxes[~labeled.crowd],
        labeled.classes[~labeled.crowd],
        Truth(boxes, labeled.classes, labeled.crowd),
    )
