"""The explorers of lesson 06."""

from collections.abc import Mapping

import numpy as np

from yad2k_utils.algorithm import iou, nms_indices, soft_nms
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Choice,
    Explorer,
    Function,
    Picture,
    Slider,
    Steps,
    Toggle,
    style,
)
from yad2k_utils.teaching.catalogue import get_exercise
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.explorers.controls import Control
from yad2k_utils.teaching.image_picker import ImagePicker, PickedImage
from yad2k_utils.teaching.lessons.suppression.examples import (
    FIVE_BOXES,
    HERD,
    PORCH,
    RIDER,
    ROADSIDE,
    Scene,
)
from yad2k_utils.teaching.lessons.suppression.exercises import ONE_ROUND, SUPPRESS_BOXES
from yad2k_utils.teaching.lessons.suppression.figures import draw_score_decay
from yad2k_utils.teaching.lessons.suppression.iterations import (
    draw_background,
    draw_iteration,
    run_iterations,
)

_MAX_LEARNER_BOXES = 50
"""On more boxes, a loop that compares one pair at a time is too slow for a slider."""


def create_loop_explorer(one_round: Function | None = None) -> Explorer:
    """Step through class-agnostic NMS. `one_round` runs each iteration."""
    choices = {"five boxes": FIVE_BOXES, "porch": PORCH}
    return _make_iteration_explorer(one_round, choices, initial_iteration=1)


def create_class_explorer(one_round: Function | None = None) -> Explorer:
    """As `create_loop_explorer`, with a score filter first and the option of per-class NMS."""
    return _make_iteration_explorer(
        one_round,
        {"roadside": ROADSIDE, "rider": RIDER, "porch": PORCH, "herd": HERD},
        initial_iteration=8,
        score_threshold=Slider("Score threshold", 0, 1, 0.4, step=0.01),
        per_class=Toggle("Per class", True),
    )


def _make_iteration_explorer(
    one_round: Function | None,
    choices: Mapping[str, Scene],
    initial_iteration: int,
    **extra_controls: Control,
) -> Explorer:
    run = ONE_ROUND.select_implementation(one_round)
    row_count = max(len(scene.detections) for scene in choices.values())

    def draw(
        iteration: int,
        iou_threshold: float,
        scene: Scene,
        score_threshold: float = 0,
        per_class: bool = False,
    ) -> Picture:
        statuses = run_iterations(
            scene.detections, run, iteration, iou_threshold, score_threshold, per_class
        )
        prefix = "Per class. " if per_class else "Classes are ignored. "
        return draw_iteration(scene, statuses, iteration, row_count, prefix)

    return Explorer(
        draw,
        uses=run,
        iteration=Slider("Iteration", 0, 8, initial_iteration),
        iou_threshold=Slider("IoU threshold", 0, 1, 0.5, step=0.01),
        scene=Choice("Scene", choices),
        **extra_controls,
    )


def create_nms_explorer(suppress_boxes: Function | None = None) -> Explorer:
    """Filter and suppress the predictions for a sample image or an upload."""
    run = SUPPRESS_BOXES.select_implementation(suppress_boxes)

    def draw(
        iou_threshold: float,
        score_threshold: float,
        max_boxes: int | None,
        image: PickedImage,
        per_class: bool,
    ) -> Picture:
        candidates = image.candidates
        passed = candidates[candidates.scores >= score_threshold]
        classes = passed.classes if per_class else np.zeros_like(passed.classes)
        arguments = passed.scores, passed.boxes, classes, iou_threshold
        uses_answer = run.is_learners and len(passed) <= _MAX_LEARNER_BOXES
        if uses_answer:
            kept = np.array(run(*arguments, get_exercise("box_iou").solution), dtype=int)
        else:
            kept = nms_indices(*arguments)
        shown = kept[:max_boxes]
        removed = np.delete(np.arange(len(passed)), shown)
        canvas = Canvas(image.drawable, width=569)
        canvas.draw_boxes(passed.boxes[removed], style.WHITE, width=1, opacity=0.6)
        canvas.add_tooltips(
            passed.boxes[removed],
            lambda index: _describe_removal(passed, removed[index], kept, classes, iou_threshold),
        )
        counts = {"filter": len(passed), "NMS": len(kept), "limit": len(shown)}
        caption = (
            f"Passed the filter: {len(passed):,}. Kept by "
            f"{'per-class' if per_class else 'class-agnostic'} NMS: {len(kept):,}. "
            "Thin white boxes were removed."
        )
        if run.is_learners and not uses_answer:
            caption += f"\nOver {_MAX_LEARNER_BOXES} boxes, the package's faster NMS runs instead."
        return Picture(
            canvas.draw_detections(passed[shown]),
            Bars(
                counts,
                max(len(passed), 1),
                number_format=",.0f",
                height=120,
                title="Boxes left after",
            ),
            alt="The boxes that NMS keeps, over those that it suppresses.",
            caption=caption,
        )

    return Explorer(
        draw,
        uses=run,
        iou_threshold=Slider("IoU threshold", 0, 1, 0.5, step=0.01),
        score_threshold=Slider("Score threshold", 0, 1, 0.4, step=0.01),
        max_boxes=Steps("max_boxes", {n: n for n in (1, 2, 3, 5, 10, 100)} | {"all": None}, "all"),
        image=ImagePicker("Image", ["road1", "dog", "person", "horses", "kite"]),
        per_class=Toggle("Per class", True),
    )


def _describe_removal(
    passed: Detections, index: int, kept: Array, classes: Array, iou_threshold: float
) -> str:
    """Return why box `index` of `passed` is not shown. `kept` is NMS's result, best first."""
    ious = iou(passed.boxes[kept], passed.boxes[index])
    suppressors = np.flatnonzero((ious > iou_threshold) & (classes[kept] == classes[index]))
    reason = "Removed"
    if index in kept:
        reason = "Beyond max_boxes"
    elif suppressors.size:
        score, overlap = passed.scores[kept[suppressors[0]]], ious[suppressors[0]]
        reason = f"Suppressed by the {score:.2f} box: IoU {overlap:.2f}"
    return f"{describe_detection(passed, index)}\n{reason}"


def create_soft_explorer() -> Explorer:
    """Run NMS or Soft-NMS on the herd's boxes."""
    herd = HERD.detections

    def draw(iou_threshold: float, sigma: float, score_threshold: float, soft: bool) -> Picture:
        if soft:
            scores, boxes, _ = soft_nms(herd.scores, herd.boxes, herd.classes, sigma, 0)
        else:
            kept = herd[nms_indices(herd.scores, herd.boxes, herd.classes, iou_threshold)]
            scores, boxes = kept.scores, kept.boxes
        keep_mask = scores >= score_threshold
        captions = [f"{score:.2f}" for score in scores[keep_mask]]
        canvas = draw_background(HERD, 540)
        canvas.draw_boxes(herd.boxes, style.WHITE, width=1.5, dashed=True)
        canvas.add_tooltips(herd.boxes, lambda index: f"Before: {describe_detection(herd, index)}")
        return Picture(
            canvas.draw_boxes(boxes[keep_mask], style.PREDICTION, captions),
            draw_score_decay(iou_threshold, sigma, width=340, height=300),
            alt="The boxes left on three horses, and how each method lowers a score.",
            caption=f"{'Soft-NMS' if soft else 'NMS'} leaves the scores "
            f"{', '.join(f'{score:.2f}' for score in scores)}.\n{keep_mask.sum()} of them reach "
            "the score threshold. Dashed white boxes were removed.",
        )

    return Explorer(
        draw,
        iou_threshold=Slider("IoU threshold", 0, 1, 0.5, step=0.01),
        sigma=Slider("Soft-NMS sigma", 0.05, 2, 0.5, step=0.05),
        score_threshold=Slider("Score threshold", 0, 1, 0.3, step=0.01),
        soft=Toggle("Use Soft-NMS", True),
    )
