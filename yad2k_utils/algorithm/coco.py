"""COCO's mean average precision over many images, by the rules of pycocotools."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    as_float_array,
    as_int_array,
    format_shape,
)
from yad2k_utils.algorithm.boxes import area, intersection, iou, safe_divide
from yad2k_utils.algorithm.metrics import match_greedily, precision_at, precision_recall
from yad2k_utils.algorithm.postprocess import validate_scored_boxes

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_LEVELS = np.linspace(0, 1, 101)
MIN_SCORE = 0.001
"""The score threshold for evaluation. It is low, as AP needs the whole precision-recall curve."""
MAX_DETECTIONS = 100
"""The number of highest-scoring detections that are evaluated in each image and class."""
SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
"""Ranges of a ground-truth object's area, in square pixels."""


class Truth(NamedTuple):
    """One image's ground truth: (M, 4) xyxy boxes in pixels and (M,) class indices."""

    boxes: ArrayLike
    classes: ArrayLike
    crowd: ArrayLike | None = None
    """(M,) marks ignore regions: neither they nor the detections inside them are evaluated."""
    areas: ArrayLike | None = None
    """(M,) object areas, such as those of masks. The default is the area of each box."""


@dataclass(frozen=True, eq=False)
class CocoScores:
    """Metrics from 0 to 1. A class without ground truth has NaN, and is excluded from means."""

    precision: FloatArray
    """(classes, 10, 101): interpolated precision at each of IOU_THRESHOLDS and RECALL_LEVELS."""
    gt_counts: IntArray
    """(classes,): the number of ground-truth boxes, without ignore regions."""
    ap_by_size: dict[str, float]
    """`ap` for the objects of each of SIZES."""
    scores: FloatArray
    """(N,) scores of the detections that are evaluated at IoU 0.5, in descending order."""
    classes: IntArray
    """(N,) class indices of those detections."""
    true_positives: BoolArray
    """(N,): whether each matched a ground-truth box."""

    @property
    def class_ap(self) -> FloatArray:
        """(classes, 10): the AP of each class at each of IOU_THRESHOLDS."""
        table: FloatArray = self.precision.mean(axis=-1)
        return table

    @property
    def ap(self) -> float:
        """The mean over classes and all ten IoU thresholds."""
        return _compute_mean(self.class_ap)

    @property
    def ap50(self) -> float:
        """The mean over classes at IoU 0.5."""
        return _compute_mean(self.class_ap[:, 0])

    @property
    def ap75(self) -> float:
        """The mean over classes at IoU 0.75."""
        return _compute_mean(self.class_ap[:, 5])


def coco_map(
    detections: Sequence[Sequence[ArrayLike]],
    ground_truth: Sequence[Sequence[ArrayLike | None]],
    class_count: int,
) -> CocoScores:
    """Evaluate detections against ground truth. All boxes are xyxy in pixels.

    Args:
        detections: For each image, scores (N,), boxes (N, 4) and classes (N,).
        ground_truth: For each image, a `Truth`, or plain (boxes, classes).
        class_count: Class indices run from 0 to class_count - 1.
    Returns:
        Precision and AP by class, IoU threshold and object size.
    """
    if len(detections) != len(ground_truth):
        raise ValueError(
            f"detections has {len(detections)} images, but ground_truth has {len(ground_truth)}"
        )
    predictions, gt, pairs = _concatenate_images(detections, ground_truth)
    for classes in (predictions.classes, gt.classes):
        if ((classes < 0) | (classes >= class_count)).any():
            raise ValueError(f"classes should be from 0 to {class_count - 1}")

    def evaluate_range(
        low: float, high: float
    ) -> tuple[FloatArray, IntArray, BoolArray, BoolArray]:
        ignored = gt.crowd | (gt.areas < low) | (gt.areas > high)
        matched, evaluated = _match_pairs(pairs, len(predictions.scores), ignored, gt.crowd)
        evaluated &= matched | ((predictions.areas >= low) & (predictions.areas <= high))
        gt_counts = np.bincount(gt.classes[~ignored], minlength=class_count)
        precision = _compute_precision(predictions, matched, evaluated, gt_counts)
        return precision, gt_counts, matched[0], evaluated[0]

    precision, gt_counts, matched, evaluated = evaluate_range(0, np.inf)
    by_size = {name: _compute_mean(evaluate_range(*limits)[0]) for name, limits in SIZES.items()}
    scores, classes = predictions.scores[evaluated], predictions.classes[evaluated]
    return CocoScores(precision, gt_counts, by_size, scores, classes, matched[evaluated])


class _Predictions(NamedTuple):
    scores: FloatArray
    classes: IntArray
    areas: FloatArray


class _GroundTruth(NamedTuple):
    classes: IntArray
    crowd: BoolArray
    areas: FloatArray


class _Pairs(NamedTuple):
    """Each prediction and ground-truth box of one image and class that overlap enough to match."""

    prediction: IntArray
    gt: IntArray
    overlap: FloatArray


_Tables = tuple[_Predictions, _GroundTruth, _Pairs]


def _concatenate_images(
    detections: Sequence[Sequence[ArrayLike]], ground_truth: Sequence[Sequence[ArrayLike | None]]
) -> _Tables:
    """Concatenate the tables of all images, with predictions in descending order of score."""
    images = []
    prediction_offset = gt_offset = 0
    empty = np.zeros(0)  # A final empty image gives the columns their dtypes if there is no other.
    for arrays, labels in zip(
        [*detections, [empty] * 3], [*ground_truth, [empty] * 2], strict=True
    ):
        predictions, gt, pairs = _tabulate_image(arrays, Truth._make([*labels, None, None][:4]))
        pairs = _Pairs(pairs.prediction + prediction_offset, pairs.gt + gt_offset, pairs.overlap)
        images.append((*predictions, *gt, *pairs))
        prediction_offset += len(predictions.classes)
        gt_offset += len(gt.classes)
    columns = [np.concatenate(column) for column in zip(*images, strict=True)]
    order = np.argsort(-columns[0], kind="stable")
    predictions = _Predictions(*(column[order] for column in columns[:3]))
    pairs = _Pairs(np.argsort(order)[columns[6]], *columns[7:])
    return predictions, _GroundTruth(*columns[3:6]), pairs


def _tabulate_image(detections: Sequence[ArrayLike], labels: Truth) -> _Tables:
    scores, boxes, classes = validate_scored_boxes(*detections)
    order = np.lexsort((-scores, classes))
    rank = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    order = order[rank < MAX_DETECTIONS]
    boxes = boxes[order].astype(np.float64)
    predictions = _Predictions(scores[order], classes[order], area(boxes))

    gt_boxes = as_float_array(labels.boxes, "gt_boxes", "(M, 4)").astype(np.float64)
    shape = format_shape(len(gt_boxes))
    crowd = np.zeros(len(gt_boxes)) if labels.crowd is None else labels.crowd
    areas = area(gt_boxes) if labels.areas is None else labels.areas
    gt = _GroundTruth(
        as_int_array(labels.classes, "gt_classes", shape),
        as_float_array(crowd, "crowd", shape) > 0,
        as_float_array(areas, "areas", shape),
    )

    overlaps = iou(boxes, gt_boxes)
    if gt.crowd.any():  # For an ignore region, overlap is the fraction of the prediction inside it.
        inside = intersection(boxes, gt_boxes[gt.crowd])
        overlaps[:, gt.crowd] = safe_divide(inside, predictions.areas[:, np.newaxis])
    same_class = predictions.classes[:, np.newaxis] == gt.classes
    rows, columns = np.nonzero(same_class & (overlaps >= IOU_THRESHOLDS[0]))
    return predictions, gt, _Pairs(rows, columns, overlaps[rows, columns])


def _match_pairs(
    pairs: _Pairs, count: int, ignored: BoolArray, crowd: BoolArray
) -> tuple[BoolArray, BoolArray]:
    """Two (10, count) masks: true positives, and predictions that matched no ignored box."""
    # Each prediction prefers a box that is not ignored, then higher overlap, then a higher index.
    order = np.lexsort((-pairs.gt, -pairs.overlap, ignored[pairs.gt], pairs.prediction))
    reusable = frozenset(np.flatnonzero(crowd).tolist())
    eligible = [order[pairs.overlap[order] >= threshold] for threshold in IOU_THRESHOLDS]
    matches = np.array(
        [match_greedily(pairs.prediction[i], pairs.gt[i], count, reusable) for i in eligible]
    )
    evaluated = np.append(~ignored, True)[matches]  # No match is -1, which indexes the added True.
    return evaluated & (matches >= 0), evaluated


def _compute_precision(
    predictions: _Predictions, matched: BoolArray, evaluated: BoolArray, gt_counts: IntArray
) -> FloatArray:
    table = np.full((len(gt_counts), len(IOU_THRESHOLDS), len(RECALL_LEVELS)), np.nan)
    for index in np.flatnonzero(gt_counts):
        class_rows = np.flatnonzero(predictions.classes == index)
        for step in range(len(IOU_THRESHOLDS)):
            rows = class_rows[evaluated[step, class_rows]]
            curve = precision_recall(
                predictions.scores[rows], matched[step, rows], gt_counts[index]
            )
            table[index, step] = precision_at(*curve, RECALL_LEVELS)
    return table


def _compute_mean(values: FloatArray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else float("nan")
