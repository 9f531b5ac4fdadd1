"""Region proposals, from selective search and from the course model.

Selective search takes seconds an image, so its proposals for the sample images are stored.
`python -m yad2k_utils.teaching.lessons.beyond proposals` stores them again.
"""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from yad2k_utils.algorithm import nms_indices, scale_boxes, yolo_boxes_to_corners, yolo_head
from yad2k_utils.errors import InputError
from yad2k_utils.samples import list_sample_names, read_sample_raw
from yad2k_utils.teaching import Array, scenes
from yad2k_utils.teaching.drawing.images import DrawableImage
from yad2k_utils.teaching.lessons.beyond.selective_search import selective_search

SEARCH, NETWORK = "Selective search", "A network"
_STORED_PATH = Path(__file__).with_name("proposals.npz")


class ImageProposals(NamedTuple):
    image: DrawableImage
    gt_boxes: Array
    proposals: dict[str, Array]
    """For `SEARCH` and `NETWORK`, (N, 4) `xyxy` in pixels, best first."""


def compute_network_proposals(raw: Array, image_shape: tuple[int, int]) -> Array:
    """Return (N, 4) `xyxy` in pixels, ranked by objectness, after class-agnostic NMS."""
    objectness, box_xy, box_wh, _ = yolo_head(raw, scenes.ANCHORS)
    boxes = scale_boxes(yolo_boxes_to_corners(box_xy, box_wh), image_shape).reshape(-1, 4)
    return boxes[nms_indices(objectness.ravel(), boxes, iou_threshold=0.7)]


def load_stored_proposals(name: str = "road1") -> Array:
    """Return selective search's (N, 4) `xyxy` proposals for a sample image, in whole pixels."""
    with np.load(_STORED_PATH) as stored:
        return np.asarray(stored[name], np.float64)


def store_proposals() -> None:
    proposals = {name: selective_search(scenes.read_image(name)) for name in list_sample_names()}
    rounded = {name: boxes.round().astype(np.uint16) for name, boxes in proposals.items()}
    np.savez_compressed(_STORED_PATH, allow_pickle=False, **rounded)


def load_proposals(
    labels: str | PathLike[str] | None = None, max_count: int = 10
) -> dict[str, ImageProposals]:
    """Compute proposals with both methods.

    Args:
        labels: Any path that `load_labels` accepts. Default: the sample images.
        max_count: How many images to use. Those without ground-truth boxes are skipped.

    Returns:
        The proposals by image name. The course model's training images are excluded.
    """
    if labels is None:
        return {name: _load_sample_proposals(name) for name in list_sample_names()[:max_count]}
    # These need Pillow and PyYAML, which a browser lacks.
    from yad2k_utils.data.images import read_image
    from yad2k_utils.detector import Detector
    from yad2k_utils.evaluation.selection import select_images

    detector = Detector()
    dataset, _ = select_images(detector.spec, labels)
    samples = [sample for sample in dataset.photos if not sample.crowd.all()][:max_count]
    if not samples:
        raise InputError(f"{dataset.source} has no ground-truth boxes, so recall is undefined.")
    results = {}
    for number, sample in enumerate(tqdm(samples, unit="image"), start=1):
        image = read_image(sample.path)
        network_boxes = compute_network_proposals(detector.predict(image).outputs[0], sample.shape)
        proposals = {SEARCH: selective_search(image), NETWORK: network_boxes}
        name = f"{number}. {sample.path.stem}"
        results[name] = ImageProposals(image, sample.boxes[~sample.crowd], proposals)
    return results


def _load_sample_proposals(name: str) -> ImageProposals:
    network_boxes = compute_network_proposals(read_sample_raw(name), scenes.get_image_shape(name))
    proposals = {SEARCH: load_stored_proposals(name), NETWORK: network_boxes}
    return ImageProposals(scenes.get_image(name), scenes.get_ground_truth(name)[0], proposals)
