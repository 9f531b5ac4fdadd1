"""The exercises of lesson 07."""

from typing import Any

import numpy as np

from yad2k_utils.algorithm import (
    scale_boxes,
    yolo_boxes_to_corners,
    yolo_eval,
    yolo_filter_boxes,
    yolo_non_max_suppression,
)
from yad2k_utils.algorithm.arrays import Shape
from yad2k_utils.algorithm.postprocess import ScoredBoxes, YoloOutputs
from yad2k_utils.data.imaging import Image
from yad2k_utils.models.preprocess import preprocess_image
from yad2k_utils.teaching import CHECK_HEIGHT, Array, Canvas, Case, Exercise, Mistake, Panel, scenes
from yad2k_utils.teaching.lessons.inference import random_cases
from yad2k_utils.teaching.lessons.inference.figures import INPUT_SHAPE, to_image

_PATCH_SIZE = 32


def prepare_photo(image: Image.Image, size: Shape) -> Any:
    height, width = size
    stretched = image.resize((width, height))
    pixels = np.asarray(stretched, dtype=np.float32) / 255
    return pixels[None]


def to_pixels(boxes: Array, image_shape: Shape) -> Any:
    height, width = image_shape
    return boxes * np.array([width, height, width, height])


def find_objects(
    yolo_outputs: YoloOutputs, image_shape: Shape, score_threshold: float, iou_threshold: float
) -> Any:
    box_confidence, box_xy, box_wh, box_class_probs = yolo_outputs
    boxes = to_pixels(yolo_boxes_to_corners(box_xy, box_wh), image_shape)
    passed = yolo_filter_boxes(box_confidence, boxes, box_class_probs, score_threshold)
    return yolo_non_max_suppression(*passed, iou_threshold=iou_threshold)


def _average_patches(batch: Any) -> Array:
    """Replace each pixel with the mean of its patch, on which all resampling filters agree."""
    count, height, width, channel_count = np.shape(batch)
    patches = np.reshape(
        batch,
        (
            count,
            height // _PATCH_SIZE,
            _PATCH_SIZE,
            width // _PATCH_SIZE,
            _PATCH_SIZE,
            channel_count,
        ),
    )
    means = patches.mean(axis=2, dtype=np.float64).mean(axis=3)
    return np.asarray(means.repeat(_PATCH_SIZE, axis=1).repeat(_PATCH_SIZE, axis=2))


def _draw_batch(batch: Array, *_arguments: Any) -> Panel:
    pixels = batch.reshape(batch.shape[-3:])
    return Canvas(to_image(pixels), height=CHECK_HEIGHT, title=f"shape {batch.shape}")


PREPARE_PHOTO = Exercise(
    solution=prepare_photo,
    cases=lambda: [
        Case("the road image", scenes.read_image("road1"), INPUT_SHAPE),
        Case("an input wider than it is high", scenes.read_image("dog"), (224, 320)),
    ],
    random_cases=random_cases.generate_prepare_photo,
    forbidden_functions=[preprocess_image],
    draw=_draw_batch,
    normalize=_average_patches,
    tolerance=0.03,
    hint="`image.resize` takes (width, height), the reverse of `size`. `np.asarray` turns an image "
    "into numbers from 0 to 255, and indexing with `None` adds an axis.",
    explanation="Pillow gives sizes as (width, height) and NumPy as (height, width). A square "
    "input hides a swap, which is why the check tries a wide one too. It accepts any way of "
    "resampling; the course model was trained with `Image.Resampling.BILINEAR`.",
    mistakes=[
        Mistake(
            "The values still run from 0 to 255. Divide them by 255.",
            lambda image, size: 255 * prepare_photo(image, size),
        ),
        Mistake(
            "The values are divided by 256, so white is not 1. The largest value is 255.",
            lambda image, size: prepare_photo(image, size) * 255 / 256,
        ),
        Mistake(
            "The values are divided by their maximum, which brightens a dark image. Divide by 255.",
            lambda image, size: (pixels := prepare_photo(image, size)) / pixels.max(),
        ),
        Mistake(
            "The batch axis is missing. `pixels[None]` puts an axis of length 1 in front.",
            lambda image, size: prepare_photo(image, size)[0],
        ),
        Mistake(
            "Width and height are swapped. `size` is (height, width), and `image.resize` takes "
            "(width, height).",
            lambda image, size: prepare_photo(image, size[::-1]),
        ),
        Mistake(
            "The image still has its own size. `image.resize` returns a new image: use that one.",
            lambda image, size: prepare_photo(image, image.size[::-1]),
        ),
        Mistake(
            "The size is fixed at 608 × 608. Use the `size` argument.",
            lambda image, size: prepare_photo(image, INPUT_SHAPE),
        ),
    ],
)


def _make_scaling_cases() -> list[Case]:
    height, width = scenes.get_image_shape("road1")
    cars = np.array([scenes.BLACK_CAR, scenes.WHITE_CAR]) / (width, height, width, height)
    return [
        Case("the two near cars", cars, (height, width)),
        Case("a tall image", np.array([[0.25, 0.5, 0.75, 1]]), (800, 400)),
        Case("no boxes at all", np.empty((0, 4)), (height, width)),
    ]


def _make_canvas(image_shape: Shape, title: str = "") -> Canvas:
    """Return a canvas with the sample image of `image_shape`, or a blank one."""
    for name in ("road1", "dog"):
        if scenes.get_image_shape(name) == image_shape:
            return Canvas(scenes.read_image(name), height=CHECK_HEIGHT, title=title)
    view = (0, 0, *image_shape[::-1])
    return Canvas(view=view, height=CHECK_HEIGHT, title=title).fill_boxes(view, opacity=0.15)


_SWAPPED = "Width and height are swapped. `image_shape` is (height, width), and x needs the width."

TO_PIXELS = Exercise(
    solution=to_pixels,
    cases=_make_scaling_cases,
    random_cases=random_cases.generate_to_pixels,
    forbidden_functions=[scale_boxes],
    draw=lambda boxes, _fractions, image_shape: _make_canvas(image_shape).draw_boxes(boxes),
    hint="A box is (x, y, x, y). Each x is a fraction of the width, and each y of the height.",
    explanation="One row of four factors broadcasts over all the boxes. The size of the network's "
    "input does not appear, because stretching leaves fractions as they are.",
    mistakes=[
        Mistake(_SWAPPED, lambda boxes, shape: to_pixels(boxes, shape[::-1])),
        Mistake(
            "These are pixels of the network's input. Multiply by the image's size, not by 608.",
            lambda boxes, shape: to_pixels(boxes, INPUT_SHAPE),
        ),
        Mistake(
            "The boxes are fractions, not pixels of the input, so there is no 608 to divide by.",
            lambda boxes, shape: to_pixels(boxes, shape) / INPUT_SHAPE[0],
        ),
        Mistake(
            "A box is (x1, y1, x2, y2), so the factors alternate: width, height, width, height.",
            lambda boxes, shape: boxes * np.repeat(shape[::-1], 2),
        ),
        Mistake(
            "The image's size is fixed at 1280 × 720. Use the `image_shape` argument.",
            lambda boxes, shape: to_pixels(boxes, scenes.get_image_shape("road1")),
        ),
    ],
)


def _make_detection_cases() -> list[Case]:
    # Three cars, whatever the model. The second has an IoU of 0.6 with the first.
    three_boxes = (
        np.array([0.9, 0.7, 0.4]).reshape(1, 1, 3, 1),
        np.array([(0.3, 0.5), (0.4, 0.5), (0.8, 0.6)]).reshape(1, 1, 3, 2),
        np.array([(0.4, 0.4), (0.4, 0.4), (0.2, 0.3)]).reshape(1, 1, 3, 2),
        np.tile([0.0, 0.0, 1.0], (1, 1, 3, 1)),
    )
    return [
        Case(
            "the road image",
            scenes.decode_prediction("road1"),
            scenes.get_image_shape("road1"),
            0.3,
            0.5,
        ),
        Case("three boxes, two of which overlap", three_boxes, (300, 500), 0.35, 0.5),
        Case("an IoU threshold of 0.7", three_boxes, (300, 500), 0.35, 0.7),
        Case("a score threshold that no box reaches", three_boxes, (300, 500), 0.95, 0.5),
        Case(
            "the dog image",
            scenes.decode_prediction("dog"),
            scenes.get_image_shape("dog"),
            0.2,
            0.4,
        ),
    ]


def _draw_detections(
    result: Any, _outputs: YoloOutputs, image_shape: Shape, *_thresholds: float
) -> Panel:
    scores, boxes, _ = result  # At this size, captions would hide the boxes.
    return _make_canvas(image_shape, f"{len(scores)} kept").draw_boxes(boxes)


def _filter_without_nms(
    outputs: YoloOutputs, shape: Shape, score: float, _iou: float
) -> ScoredBoxes:
    boxes = to_pixels(yolo_boxes_to_corners(*outputs[1:3]), shape)
    return yolo_filter_boxes(outputs[0], boxes, outputs[3], score)


FIND_OBJECTS = Exercise(
    solution=find_objects,
    cases=_make_detection_cases,
    random_cases=random_cases.generate_find_objects,
    forbidden_functions=[yolo_eval],
    draw=_draw_detections,
    tolerance=1e-3,
    hint="First call `yolo_boxes_to_corners`. Then your `to_pixels`, `yolo_filter_boxes` "
    "and `yolo_non_max_suppression`. Pass the IoU threshold by name, as "
    "`iou_threshold=iou_threshold`.",
    explanation="The boxes can be scaled before the filter, after suppression or in between, "
    "since neither a score nor an IoU depends on the unit. Filtering does come before "
    "suppression, which is the slower step and then has few boxes to compare.",
    mistakes=[
        Mistake(
            "The boxes are still fractions. Scale them with your `to_pixels`.",
            lambda outputs, shape, score, iou: find_objects(outputs, (1, 1), score, iou),
        ),
        Mistake(
            _SWAPPED,
            lambda outputs, shape, score, iou: find_objects(outputs, shape[::-1], score, iou),
        ),
        Mistake(
            "Nothing is suppressed. Pass what the filter keeps to `yolo_non_max_suppression`.",
            _filter_without_nms,
        ),
        Mistake(
            "The fourth argument of `yolo_non_max_suppression` is `max_boxes`. Pass the threshold "
            "by name: `iou_threshold=iou_threshold`.",
            lambda *arguments: yolo_non_max_suppression(
                *_filter_without_nms(*arguments), arguments[3]
            ),
        ),
        Mistake(
            "A box was suppressed by a box of another class. Suppress within each class.",
            lambda *arguments: yolo_non_max_suppression(
                *_filter_without_nms(*arguments), None, arguments[3], per_class=False
            ),
        ),
        Mistake(
            "This stops at ten boxes. Leave `max_boxes` out, and return every box that is kept.",
            lambda *arguments: tuple(values[:10] for values in find_objects(*arguments)),
        ),
        Mistake(
            "`yolo_outputs` is unpacked in the order of Coursera's TensorFlow 2 edition. Here it "
            "is `box_confidence, box_xy, box_wh, box_class_probs`.",
            lambda outputs, *rest: find_objects((outputs[2], *outputs[:2], outputs[3]), *rest),
        ),
        Mistake(
            "The IoU threshold stays at 0.5. Pass on the `iou_threshold` argument.",
            lambda outputs, shape, score, iou: find_objects(outputs, shape, score, 0.5),
        ),
        *(
            Mistake(
                f"The score threshold stays at {fixed}. Pass `score_threshold` on to the filter.",
                lambda outputs, shape, _, iou, threshold=fixed: find_objects(
                    outputs, shape, threshold, iou
                ),
            )
            for fixed in (0.3, 0.6)
        ),
    ],
)
