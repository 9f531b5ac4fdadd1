"""Each image's detections together with its ground truth: the input of lesson 09's metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from yad2k_utils.algorithm import area, clip_boxes, yolo_eval
from yad2k_utils.algorithm.coco import MAX_DETECTIONS, MIN_SCORE
from yad2k_utils.algorithm.detection_errors import find_ignored_detections
from yad2k_utils.data.dataset import Dataset, LabeledImage, format_count
from yad2k_utils.data.detections import Detections
from yad2k_utils.errors import InputError
from yad2k_utils.samples import list_sample_names, load_sample_labels
from yad2k_utils.teaching import Array, scenes
from yad2k_utils.teaching.drawing.images import DrawableImage

if TYPE_CHECKING:
    from yad2k_utils.detector import Detector


@lru_cache(maxsize=10)
def _read_cached_image(path: Path) -> DrawableImage:
    from yad2k_utils.data.images import read_image

    return read_image(path)


@dataclass(frozen=True, eq=False)
class ImageResult:
    """Boxes are `xyxy` in pixels, and classes index `detections.class_names`."""

    path: Path
    detections: Detections
    """Highest score first. It holds no image, so a large dataset fits in memory."""
    gt_boxes: Array
    gt_classes: Array
    ignore_boxes: Array
    ignore_classes: Array

    def __repr__(self) -> str:
        return f"<{self.path.name}: {len(self.detections)} detections, {len(self.gt_boxes)} GT>"

    def read_image(self) -> DrawableImage:
        name = self.path.stem
        if name in list_sample_names() and self.path == scenes.get_image(name).path:
            return scenes.get_image(name)  # It needs no decoding.
        return _read_cached_image(self.path)

    def find_ignored(self, min_fraction: float) -> Array:
        """Mask the detections with `min_fraction` of their area in a same-class ignore region."""
        detections, regions = self.detections, (self.ignore_boxes, self.ignore_classes)
        return find_ignored_detections(detections.boxes, detections.classes, *regions, min_fraction)


def load_results(
    labels: Dataset | str | PathLike[str] | None = None, detector: "Detector | None" = None
) -> list[ImageResult]:
    """Run a detector on the labelled images that it was not trained on.

    Args:
        labels: A `Dataset`, or any path that `load_labels` accepts. Default: the sample images.
        detector: Default: the course model, whose predictions for the samples are stored.

    Returns:
        A result for each readable image that `select_images` selects.
    """
    if labels is None and detector is None:
        return list(load_sample_results())
    # These need Pillow and PyYAML, which a browser lacks.
    from yad2k_utils.detector import Detector
    from yad2k_utils.evaluation import map_classes_to_model
    from yad2k_utils.evaluation.selection import select_images

    detector = detector or Detector()
    dataset, selection = select_images(
        detector.spec, load_sample_labels() if labels is None else labels
    )
    class_map = map_classes_to_model(dataset, detector.spec.class_names)
    print(dataset.summary(), selection.format_summary(), sep="\n")
    if unscored := [dataset.class_names[index] for index in np.flatnonzero(class_map < 0)]:
        print(f"Not scored, as the model has no such class: {', '.join(unscored)}.")
    detector.load()
    results = []
    for sample in tqdm(dataset.photos, unit="image"):
        try:
            results.append(_create_result(sample, class_map, detector(sample.path, MIN_SCORE)))
        except InputError as error:
            tqdm.write(f"Left out: {error}")
    if not any(len(result.gt_boxes) for result in results):
        raise InputError(f"{dataset.source}: no image with a ground-truth box could be read.")
    return results


@cache
def load_sample_results() -> tuple[ImageResult, ...]:
    """Return the sample images' results, from stored predictions."""
    ground_truth = {name: scenes.get_ground_truth(name) for name in list_sample_names()}
    class_map = np.unique(np.concatenate([classes for _, classes in ground_truth.values()]))
    results = []
    for name, (gt_boxes, gt_classes) in ground_truth.items():
        sample = LabeledImage(
            scenes.get_image(name).path,
            scenes.get_image_shape(name),
            gt_boxes,
            np.searchsorted(class_map, gt_classes),
            np.zeros(len(gt_boxes), bool),
            area(gt_boxes),
        )
        outputs = scenes.decode_prediction(name)
        scores, boxes, classes = yolo_eval(outputs, sample.shape, score_threshold=MIN_SCORE)
        boxes = clip_boxes(boxes, sample.shape)
        detections = Detections(scores, boxes, classes, scenes.CLASS_NAMES)
        results.append(_create_result(sample, class_map, detections))
    return tuple(results)


def count_gt_boxes(results: Sequence[ImageResult]) -> dict[int, int]:
    """Return the non-zero number of ground-truth boxes by class index, largest first."""
    counts = np.bincount(np.concatenate([result.gt_classes for result in results]))
    return {int(i): int(counts[i]) for i in np.argsort(-counts, kind="stable") if counts[i]}


def describe_results(results: Sequence[ImageResult]) -> str:
    """Return the numbers of images, ground-truth boxes, classes and detections as text."""
    counts = count_gt_boxes(results)
    return (
        f"{format_count(len(results), 'image')}, "
        f"{format_count(sum(counts.values()), 'ground-truth box', 'ground-truth boxes')} "
        f"of {format_count(len(counts), 'class', 'classes')}, "
        f"{format_count(sum(len(result.detections) for result in results), 'detection')}"
    )


def _create_result(sample: LabeledImage, class_map: Array, detections: Detections) -> ImageResult:
    """Keep the classes that both the labels and the model have, up to COCO's limit for each."""
    keep = np.zeros(len(detections), bool)
    for index in np.intersect1d(detections.classes, class_map):
        keep[np.flatnonzero(detections.classes == index)[:MAX_DETECTIONS]] = True
    classes = class_map[sample.classes]
    is_gt, is_ignored = (classes >= 0) & ~sample.crowd, (classes >= 0) & sample.crowd
    return ImageResult(
        sample.path,
        detections[keep].without_image(),
        sample.boxes[is_gt],
        classes[is_gt],
        sample.boxes[is_ignored],
        classes[is_ignored],
    )
