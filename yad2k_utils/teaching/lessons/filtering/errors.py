"""The false positives and false negatives that a score threshold leaves in a sample image."""

from functools import cache
from typing import NamedTuple

import numpy as np

from yad2k_utils.algorithm import iou
from yad2k_utils.data.dataset import format_count
from yad2k_utils.teaching import Array, Canvas, scenes, style
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.drawing.interaction import format_box

LEGEND = "True positives are green, false positives dashed orange, and false negatives filled blue."


class Outcomes(NamedTuple):
    """(N, 4) `xyxy` boxes in pixels. The false negatives are ground-truth boxes."""

    true_positives: Array
    false_positives: Array
    false_negatives: Array


@cache
def match_candidates(name: str) -> Array:
    """Return (1805, G): whether each box matches each ground-truth box. Several may match one."""
    candidates = scenes.get_candidates(name)
    gt_boxes, gt_classes = scenes.get_ground_truth(name)
    is_same_class = candidates.classes[:, np.newaxis] == gt_classes
    matches: Array = (iou(candidates.boxes, gt_boxes) >= 0.5) & is_same_class
    return matches


def classify_boxes(name: str, threshold: float) -> Outcomes:
    """Compare the boxes of sample `name` that score at least `threshold` with its ground truth."""
    candidates, (gt_boxes, _) = scenes.get_candidates(name), scenes.get_ground_truth(name)
    keep_mask = candidates.scores >= threshold
    boxes, matches = candidates.boxes[keep_mask], match_candidates(name)[keep_mask]
    is_matched = matches.any(axis=1)
    return Outcomes(boxes[is_matched], boxes[~is_matched], gt_boxes[~matches.any(axis=0)])


@cache
def compute_error_curves(name: str) -> tuple[Array, Array, Array]:
    """Return 101 thresholds from 0 to 1, and the false positive and negative counts at each."""
    thresholds = np.arange(101) / 100
    counts = np.array([list(map(len, classify_boxes(name, t))) for t in thresholds.tolist()])
    return thresholds, counts[:, 1], counts[:, 2]


def describe_errors(outcomes: Outcomes) -> str:
    return (
        f"{format_count(len(outcomes.false_positives), 'false positive')} and "
        f"{format_count(len(outcomes.false_negatives), 'false negative')}"
    )


def draw_outcomes(canvas: Canvas, outcomes: Outcomes) -> Canvas:
    true_positives, false_positives, false_negatives = outcomes
    canvas.draw_boxes(true_positives, style.GREEN, width=1.5)
    width = 2 if len(false_positives) < 60 else 1
    canvas.draw_boxes(false_positives, style.ORANGE, width=width, dashed=True)
    canvas.fill_boxes(false_negatives, style.GROUND_TRUTH, 0.45)
    return canvas.draw_boxes(false_negatives, style.GROUND_TRUTH, width=2)


def add_outcome_tooltips(canvas: Canvas, name: str, threshold: float) -> None:
    """Describe each box that `classify_boxes` returns."""
    candidates, (gt_boxes, gt_classes) = scenes.get_candidates(name), scenes.get_ground_truth(name)
    matches, kept = match_candidates(name), np.flatnonzero(candidates.scores >= threshold)
    missed = np.flatnonzero(~matches[kept].any(axis=0))

    def describe_kept(index: int) -> str:
        outcome = "True" if matches[kept[index]].any() else "False"
        return f"{outcome} positive: {describe_detection(candidates, kept[index])}"

    def describe_missed(index: int) -> str:
        gt_index = missed[index]
        scores = candidates.scores[matches[:, gt_index]]
        reason = f"Its best match scores {scores.max():.2f}" if scores.size else "No box matches it"
        label = scenes.CLASS_NAMES[gt_classes[gt_index]]
        return f"False negative: {label}\n{format_box(gt_boxes[gt_index])}\n{reason}"

    canvas.add_tooltips(candidates.boxes[kept], describe_kept)
    canvas.add_tooltips(gt_boxes[missed], describe_missed)
