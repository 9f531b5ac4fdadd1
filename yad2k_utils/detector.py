"""From an image to detections: preprocessing, a model and post-processing."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm import (
    area,
    clip_boxes,
    yolo_boxes_to_corners,
    yolo_filter_boxes,
    yolo_non_max_suppression,
)
from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.algorithm.postprocess import NMS_IOU_THRESHOLD, YoloOutputs
from yad2k_utils.data.class_names import match_classes
from yad2k_utils.data.detections import Detections
from yad2k_utils.data.images import ImageLike, read_image
from yad2k_utils.data.imaging import Image
from yad2k_utils.data.prefetch import prefetch
from yad2k_utils.errors import InputError
from yad2k_utils.models.loading import load_model, load_network
from yad2k_utils.models.preprocess import ResizeTransform, preprocess_image
from yad2k_utils.models.spec import MAX_SIDE, ModelSpec, Network, Precision

if TYPE_CHECKING:
    import keras

ClassNames = str | Iterable[str]


class Detector:
    """Detects objects in images: `Detector()("street.jpg")`. The network loads on first use.

    Args:
        model: A model's name, its file or directory, or a `ModelSpec`.
        size: The network's input in pixels: one side, or (height, width).
        precision: "float32" or "int8". Like `size`, it defaults to the model's own.
        cfg, class_names, anchors: Replace the model's own, as in `load_model`.
    """

    def __init__(
        self,
        model: str | PathLike[str] | ModelSpec = "course",
        *,
        size: int | Shape | None = None,
        precision: Precision | None = None,
        cfg: str | PathLike[str] | None = None,
        class_names: str | PathLike[str] | Sequence[str] | None = None,
        anchors: str | PathLike[str] | ArrayLike | None = None,
    ) -> None:
        if not isinstance(model, ModelSpec):
            model = load_model(model, cfg=cfg, class_names=class_names, anchors=anchors)
        elif any(option is not None for option in (cfg, class_names, anchors)):
            raise InputError("a ModelSpec already has its cfg, class names and anchors")
        self.spec = model
        self.size = validate_input_size(model.size if size is None else size, model.stride)
        self.precision = precision or model.precision
        model.validate_options(self.size, self.precision)
        self._network: Network | None = None

    def __repr__(self) -> str:
        return f"Detector({self.spec.name!r}, size={self.size}, precision={self.precision!r})"

    def __call__(
        self,
        photo: ImageLike,
        score_threshold: float | None = None,
        iou_threshold: float = NMS_IOU_THRESHOLD,
        classes: ClassNames | None = None,
        max_boxes: int | None = None,
    ) -> Detections:
        """Detect objects in a path, PIL image or RGB array. See `Prediction.detections`."""
        return self.predict(photo).detections(score_threshold, iou_threshold, classes, max_boxes)

    def predict(self, photo: ImageLike) -> "Prediction":
        """Run the network once, for a result that can be decoded at many thresholds."""
        return self.run(*self.prepare(read_image(photo)))

    def predict_each(self, photos: Iterable[ImageLike]) -> Generator["Prediction"]:
        """`predict` for each image in order, reading the next while the network runs."""
        with closing(prefetch(self.prepare(read_image(image)) for image in photos)) as prepared:
            for image, pixels in prepared:
                yield self.run(image, pixels)

    def raw(self, photo: ImageLike) -> FloatArray | list[FloatArray]:
        """Return (rows, columns, anchors, 5 + classes) logits; a list for several heads.

        An ONNX model gives its output as exported, without the batch axis.
        """
        outputs = self.predict(photo).outputs
        return outputs[0] if len(outputs) == 1 else outputs

    def keras_model(self) -> "keras.Model":
        """Build the network in Keras, with its weights. This imports TensorFlow."""
        return self.spec.build(self.size)

    def prepare(self, image: Image.Image) -> tuple[Image.Image, FloatArray]:
        """Return the arguments of `run`: the RGB `image` and its (height, width, 3) input."""
        return image, preprocess_image(image, self.size, self.spec.preprocessing)

    def run(self, image: Image.Image, pixels: FloatArray) -> "Prediction":
        """Run the network on the result of `prepare`."""
        return Prediction(self.spec, image, self.load()(pixels), self.size)

    def load(self) -> Network:
        """Load the network now. The first time on a machine, this downloads and converts it."""
        if self._network is None:
            self._network = load_network(self.spec, self.size, self.precision)
        return self._network


class Prediction:
    """A network's raw `outputs` for one image, a tensor for each head, at input `size`."""

    def __init__(
        self, spec: ModelSpec, photo: Image.Image, outputs: Sequence[FloatArray], size: Shape
    ) -> None:
        self.spec, self.photo, self.outputs, self.size = spec, photo, list(outputs), size
        self._scored: Detections | None = None  # The candidates that reach `_min_objectness`.
        self._min_objectness = 1.0

    @cached_property
    def _decoded(self) -> YoloOutputs:
        return self.spec.decode(self.outputs, self.size)

    @cached_property
    def candidates(self) -> Detections:
        """Every bounding box of every head with its best class, in grid order, unfiltered."""
        return self._filter_boxes(0)

    def _filter_boxes(self, score_threshold: float) -> Detections:
        """Return the `candidates` that reach `score_threshold`. Each row is scored on demand."""
        if self._scored is None or score_threshold < self._min_objectness:
            objectness, xy, wh, class_probs = self._decoded
            rows = np.flatnonzero(objectness >= score_threshold)  # No score is above objectness.
            shape = self.photo.height, self.photo.width
            transform = ResizeTransform.create(shape, self.size, self.spec.preprocessing)
            boxes = transform.to_image_pixels(yolo_boxes_to_corners(xy[rows], wh[rows]))
            columns = yolo_filter_boxes(objectness[rows], boxes, class_probs[rows], 0)
            self._scored = Detections(*columns, self.spec.class_names, self.photo)
            self._min_objectness = score_threshold
        return self._scored[self._scored.scores >= score_threshold]

    def detections(
        self,
        score_threshold: float | None = None,
        iou_threshold: float = NMS_IOU_THRESHOLD,
        classes: ClassNames | None = None,
        max_boxes: int | None = None,
    ) -> Detections:
        """Filter by score and class name, apply NMS within each class, and clip to the image.

        Args:
            score_threshold: The lowest score to keep; the model's own by default.
            iou_threshold: NMS drops a box whose IoU with a kept box is above this.
            classes: The class names to keep, as a list or "car,bus"; all by default.
            max_boxes: How many of the highest-scoring boxes to keep; all by default.

        Returns:
            Detections in descending order of score, with xyxy boxes in pixels of the image.
        """
        validate_thresholds(score_threshold, iou_threshold, max_boxes)
        if score_threshold is None:
            score_threshold = self.spec.score_threshold
        if not self.spec.needs_nms:
            iou_threshold = 1  # No IoU is above 1, so this only sorts.
        passed = self._filter_boxes(score_threshold)
        scores, boxes, indices = passed.scores, passed.boxes, passed.classes
        names, shape = self.spec.class_names, (self.photo.height, self.photo.width)
        keep = area(clip_boxes(boxes, shape)) > 0  # A box can lie in a letterbox's padding.
        if classes is not None:
            keep &= np.isin(indices, get_class_indices(classes, names))
        scores, boxes, indices = yolo_non_max_suppression(
            scores[keep], boxes[keep], indices[keep], max_boxes, iou_threshold
        )
        return Detections(scores, clip_boxes(boxes, shape), indices, names, self.photo)


def validate_input_size(size: int | Shape, stride: int) -> Shape:
    """Return `size` as (height, width), if it is a valid input for a network of this `stride`."""
    sides = np.ravel(size)
    if sides.dtype.kind not in "iu" or len(sides) not in (1, 2):
        raise InputError(f"size must be an integer or (height, width), not {size!r}")
    for side in sides.tolist():
        if side % stride or not stride <= side <= MAX_SIDE:
            nearest = max(1, min(round(side / stride), MAX_SIDE // stride)) * stride
            raise InputError(
                f"each side of the input size must be a multiple of {stride}, up to {MAX_SIDE}: "
                f"try {nearest} in place of {side}"
            )
    return int(sides[0]), int(sides[-1])


def validate_thresholds(score: float | None, iou: float, max_boxes: int | None) -> None:
    for name, value in ("score", score), ("IoU", iou):
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"the {name} threshold runs from 0 to 1, not {value:g}")
    if max_boxes is not None and max_boxes < 0:
        raise InputError(f"the number of boxes cannot be {max_boxes}")


def get_class_indices(selection: ClassNames, class_names: Sequence[str]) -> list[int]:
    """Return the indices in `class_names` of `selection`, a list or "car,bus", with synonyms."""
    if isinstance(selection, str):
        selection = [selection] if selection in class_names else selection.split(",")
    names = [name for name in (str(name).strip() for name in selection) if name]
    indices = []
    for name, index in zip(names, match_classes(names, class_names), strict=True):
        if index is None:
            suggestions = get_close_matches(name.lower(), class_names, n=1)
            hint = f"It has: {', '.join(class_names)}"
            if suggestions:
                hint = f"Did you mean {suggestions[0]!r}?"
            raise InputError(f"the model has no class {name!r}. {hint}")
        indices.append(index)
    return indices
