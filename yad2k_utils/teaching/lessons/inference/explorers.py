"""The explorers of lesson 07."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from yad2k_utils.algorithm import yolo_non_max_suppression
from yad2k_utils.data.detections import Detections
from yad2k_utils.detector import Detector, Prediction
from yad2k_utils.samples import list_sample_names
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Choice,
    Explorer,
    Picture,
    Slider,
    get_class_color,
    style,
)
from yad2k_utils.teaching.image_picker import ImagePicker, PickedImage
from yad2k_utils.teaching.lessons.inference.own_detector import (
    Decoded,
    LearnerFunctions,
    decode_output,
    select_boxes,
)
from yad2k_utils.teaching.lessons.inference.predictions import Models

Files = Sequence[str | os.PathLike[str]]

MAX_LEARNER_BOXES = 200
"""NMS in plain Python compares boxes pair by pair, and 1,805 of them take seconds."""
_SCORE = Slider("Score threshold", 0, 1, 0.3, step=0.01)
_IOU = Slider("IoU threshold", 0, 1, 0.5, step=0.01)
_MAX_SUPPRESSED_BOXES = 150
"""More thin boxes than this would hide the image."""
_MAX_BARS, _MAX_NAME_LENGTH = 10, 14


def create_detector_explorer(detector: Detector | None = None, images: Files = ()) -> Explorer:
    """Run `detector`, or another local model, on the samples, `images` and uploads."""
    models = Models(detector)

    @lru_cache(maxsize=1)
    def filter_candidates(prediction: Prediction, score: float, classes: str | None) -> Detections:
        return prediction.detections(score, 1, classes)  # No IoU is over 1, so none is suppressed.

    def draw(
        image: PickedImage, model: str, score: float, iou: float, classes: str | None
    ) -> Picture:
        prediction = models.predict(model, image.pixels)
        passed = filter_candidates(prediction, score, classes)
        kept = prediction.detections(score, iou, classes)
        caption = (
            f"{len(prediction.candidates):,} boxes from the network, {len(passed):,} after the "
            f"filter, {len(kept):,} after NMS."
        )
        if 0 < len(passed) - len(kept) <= _MAX_SUPPRESSED_BOXES:
            return _draw_detections(
                kept, f"{caption}\nThe thin white boxes were suppressed.", passed.boxes
            )
        return _draw_detections(kept, caption)

    names = sorted(models.default.spec.class_names)
    return Explorer(
        draw,
        image=_make_picker(images),
        model=Choice("Model", models.names),
        score=_SCORE,
        iou=_IOU,
        classes=Choice("Classes", {"all": None} | {name: name for name in names}),
    )


def create_own_detector_explorer(
    functions: LearnerFunctions | None = None, detector: Detector | None = None, images: Files = ()
) -> Explorer:
    """Post-process the network's output with the learner's functions."""
    learner_functions, models = functions or LearnerFunctions(), Models(detector)

    @cache
    def decode(prediction: Prediction) -> Decoded:
        return decode_output(learner_functions, prediction)

    def draw(score: float, iou: float, image: PickedImage) -> Picture:
        prediction = models.predict(models.names[0], image.pixels)
        candidates = prediction.candidates
        threshold = max(score, _get_min_threshold(candidates.scores))
        result = select_boxes(learner_functions, decode(prediction), threshold, iou)
        kept = Detections(*result, candidates.class_names, prediction.photo)
        passed = candidates[candidates.scores >= threshold]
        caption = f"{len(passed):,} boxes after the filter, {len(kept):,} after NMS. "
        caption += _compare_with_package(kept, passed, iou)
        if threshold > score:
            caption += f"\nTo keep the sliders quick, only the best {MAX_LEARNER_BOXES} boxes pass."
        return _draw_detections(kept, caption)

    return Explorer(
        draw,
        uses=learner_functions.implementations,
        score=_SCORE,
        iou=_IOU,
        image=_make_picker(images),
    )


def _make_picker(files: Files) -> ImagePicker:
    samples = sorted(list_sample_names(), key=lambda name: not name.startswith("road"))
    return ImagePicker("Image", samples, files)


def _get_min_threshold(scores: Array) -> float:
    """Return a threshold between two scores that at most `MAX_LEARNER_BOXES` boxes reach."""
    if len(scores) <= MAX_LEARNER_BOXES:
        return 0
    best_excluded, worst_included = np.sort(scores)[-MAX_LEARNER_BOXES - 1 :][:2]
    return float(
        max((best_excluded + worst_included) / 2, np.nextafter(best_excluded, np.float32(2)))
    )


def _compare_with_package(kept: Detections, passed: Detections, iou_threshold: float) -> str:
    _, boxes, _ = yolo_non_max_suppression(
        passed.scores, passed.boxes, passed.classes, iou_threshold=iou_threshold
    )
    if len(boxes) != len(kept):
        return f"The package keeps {len(boxes):,}."
    # Boxes with equal scores may come in either order.
    same = np.allclose(np.sort(boxes, axis=0), np.sort(kept.boxes, axis=0), rtol=1e-3, atol=0.5)
    return f"The package keeps {'the same' if same else 'different'} boxes."


def _draw_detections(
    kept: Detections, caption: str, background_boxes: Array | None = None
) -> Picture:
    canvas = Canvas(kept.photo, width=569)
    if background_boxes is not None:
        canvas.draw_boxes(background_boxes, style.WHITE, width=1, opacity=0.7)
    canvas.draw_detections(kept)
    best = kept[:_MAX_BARS]
    bars = Bars(
        {
            f"{n}. {detection.label[:_MAX_NAME_LENGTH]}": detection.score
            for n, detection in enumerate(best, 1)
        },
        max_value=1,
        color=[get_class_color(index) for index in best.classes.tolist()],
    )
    if not len(kept):
        bars.draw_text((bars.width / 2, bars.height / 2), "No boxes at these settings", style.GRAY)
    alt = "An image with its detections, beside the best scores."
    return Picture(canvas, bars, alt=alt, caption=caption)
