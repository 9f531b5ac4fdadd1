"""`evaluate`: run a detector on a dataset and score its detections."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from yad2k_utils.algorithm.coco import MIN_SCORE as MIN_SCORE
from yad2k_utils.algorithm.postprocess import NMS_IOU_THRESHOLD
from yad2k_utils.data.dataset import Dataset, LabeledImage
from yad2k_utils.data.images import read_image
from yad2k_utils.data.labels.box_validation import UNREADABLE
from yad2k_utils.data.prefetch import prefetch
from yad2k_utils.errors import InputError
from yad2k_utils.evaluation.result import Evaluation
from yad2k_utils.evaluation.scoring import map_classes_to_model, score_detections
from yad2k_utils.evaluation.selection import select_images

if TYPE_CHECKING:
    from yad2k_utils.detector import Detector


def evaluate(
    detector: "Detector",
    labels: Dataset | str | os.PathLike[str],
    images: str | os.PathLike[str] | None = None,
    *,
    split: str | None = None,
    iou_threshold: float = NMS_IOU_THRESHOLD,
    progress: bool = True,
) -> Evaluation:
    """Run `detector` on labelled images that it was not trained on, and score its detections.

    Args:
        detector: The model to score.
        labels: A `Dataset`, or any path that `load_labels` accepts.
        images: The image directory, if it is not in a usual location.
        split: The split to score; see `select_images`. Only "train" and "trainval" include images
            that the model was trained on.
        iou_threshold: The IoU threshold of NMS, from 0 to 1.
        progress: Whether to print a progress bar and the dataset's summary to stderr.

    Returns:
        The scores. An unreadable image is excluded, and listed in `dataset.problems`.
    """
    dataset, selection = select_images(detector.spec, labels, images, split)
    map_classes_to_model(dataset, detector.spec.class_names)  # Raise before the slow part.
    detector.load()
    problems = {problem: list(locations) for problem, locations in dataset.problems.items()}

    def read_inputs() -> Iterator[tuple[LabeledImage, Any]]:
        for image in dataset.photos:
            try:
                yield image, detector.prepare(read_image(image.path))
            except InputError as error:
                problems.setdefault(UNREADABLE, []).append(str(error))

    scored_images, predictions = [], []
    with closing(prefetch(read_inputs())) as inputs:
        progress_bar = tqdm(inputs, total=len(dataset.photos), unit="image", disable=not progress)
        for image, prepared in progress_bar:
            detections = detector.run(*prepared).detections(MIN_SCORE, iou_threshold)
            scored_images.append(image)
            predictions.append(detections.without_image())
    dataset = replace(dataset, photos=tuple(scored_images), problems=problems)
    if progress:
        print(dataset.summary(), file=sys.stderr)
    result = score_detections(dataset, predictions, detector.spec.class_names)
    return replace(result, selection=selection)
