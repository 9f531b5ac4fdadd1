"""What a model declares about itself, without importing TensorFlow."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from yad2k_utils.algorithm.activations import sigmoid
from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.algorithm.boxes import corners_to_midpoint
from yad2k_utils.algorithm.postprocess import YoloOutputs, join_heads, yolo_head
from yad2k_utils.algorithm.pyramid import create_anchor_points, decode_ltrb

if TYPE_CHECKING:
    import keras

MAX_SIDE = 2048
"""The longest input side. Memory grows with the input's area, and faster with attention layers."""
MAX_LOG_DISTANCE = 6.0
"""A pyramid head's log distances are clamped to this, so that areas stay finite."""

Weights = dict[str, FloatArray]
FeatureShape = tuple[int | None, int | None, int]
"""(rows, columns, channels), where None allows any length."""
HeadType = Literal["grid", "pyramid"]
Precision = Literal["float32", "int8"]
Preprocessing = Literal["bilinear", "bicubic", "letterbox", "ultralytics", "yolox"]
"""Stretch the image with one of two filters, or pad it as Darknet, Ultralytics or YOLOX does."""
type Network = Callable[[FloatArray], list[FloatArray]]
"""Maps the result of `preprocess_image` to the raw outputs that `ModelSpec.decode` takes."""


@dataclass(frozen=True, eq=False)
class Head:
    """How to decode one output grid."""

    anchors: FloatArray
    """(anchors, 2) widths and heights, in cells of this grid."""
    softmax: bool = True
    """One class a box, as in YOLOv2. Otherwise each class has its own sigmoid, as in YOLOv3."""
    scale_xy: float = 1.0
    new_coords: bool = False
    """Sizes are anchor * (2 * sigmoid(t))**2, as in YOLOv7, instead of anchor * exp(t)."""

    def decode(self, logits: FloatArray) -> YoloOutputs:
        """Decode (rows, columns, anchors, 5 + classes) logits to what `yolo_head` returns."""
        if self.new_coords:
            logits = logits.copy()  # exp(2 * log(2 * sigmoid(t))) is the required factor.
            logits[..., 2:4] = 2 * (np.log(2) - np.logaddexp(0, -logits[..., 2:4]))
        return yolo_head(logits, self.anchors, softmax=self.softmax, scale_xy=self.scale_xy)


@dataclass(frozen=True)
class PyramidHead:
    """How to decode one level of an anchor-free pyramid."""

    stride: int

    def decode(self, logits: FloatArray) -> YoloOutputs:
        """Decode (rows, columns, 4 + classes) logits as `yolo_head` does, with an objectness of 1.

        The first four are the logarithms of ltrb, in strides.
        """
        rows, columns, depth = logits.shape
        points, _ = create_anchor_points((rows, columns), strides=[1])
        flat = logits.reshape(-1, depth)
        distances = np.exp(np.minimum(flat[:, :4], MAX_LOG_DISTANCE))
        boxes = corners_to_midpoint(decode_ltrb(distances, points))
        boxes /= np.array([columns, rows] * 2, np.float32)
        return np.ones_like(flat[:, :1]), boxes[:, :2], boxes[:, 2:], sigmoid(flat[:, 4:])


@dataclass(frozen=True, eq=False)
class Backbone:
    """The feature extractor that stays frozen in training, and the architecture of its head."""

    kind: Literal["detr", "darknet", "h5", "saved_model"]
    build: "Callable[[Shape], keras.Model]"
    """Builds (batch, height, width, 3) -> (batch, rows, columns, channels), with its weights."""
    build_head: "Callable[[FeatureShape, int, int, int], keras.Model]"
    """Builds an untrained head from (feature_shape, class_count, anchor_count, seed)."""
    files: Mapping[str, Path]
    """The files that a trained model must copy, by their relative path in the copy."""
    cache_key: str
    precision: Precision = "float32"
    """The fastest arithmetic on a CPU that is known to keep the features accurate."""
    level_layers: tuple[str, ...] = ()
    """The layers whose inputs are the features at strides 8 and 16, which a pyramid head needs."""


class ExportedNetwork(Protocol):
    """A network that has its own runtime and decoder. `onnx.network.OnnxNetwork` documents it."""

    @property
    def needs_nms(self) -> bool: ...
    def __call__(self, pixels: FloatArray) -> list[FloatArray]: ...
    def decode(self, outputs: Sequence[FloatArray], size: Shape) -> YoloOutputs: ...
    def validate_options(self, size: Shape, precision: str) -> None: ...


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """A model whose files have been validated. Only `build` is slow."""

    name: str
    class_names: tuple[str, ...]
    heads: tuple[Head | PyramidHead, ...]
    size: Shape
    """The default input size."""
    preprocessing: Preprocessing
    build: "Callable[[Shape], keras.Model]"
    """Builds the network, with its weights. It maps (batch, height, width, 3) RGB from 0 to 1 to
    (batch, rows, columns, anchors, 5 + classes) logits, or to a list with those of each head."""
    files: tuple[Path, ...]
    """The files that `build` reads, with the trained weights first."""
    cache_key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Identifies the architecture. A conversion is reused while this and `files` are unchanged."""
    stride: int = 32
    """Input sides are multiples of this."""
    precision: Precision = "float32"
    score_threshold: float = 0.5
    directory: Path | None = None
    """The directory that `train` wrote, if it made this model."""
    backbone: Backbone | None = None
    """Required for training."""
    read_head_weights: Callable[[], list[Weights]] = list
    """Reads one dict for each grid head that is averaged; or that of a pyramid head, followed by
    that of the grid head that gives its class prior, if it has one."""
    onnx: ExportedNetwork | None = None
    """An ONNX export's network and head, which take the place of `build` and `heads`."""

    @property
    def head_type(self) -> HeadType:
        return "pyramid" if any(isinstance(head, PyramidHead) for head in self.heads) else "grid"

    @property
    def anchors(self) -> FloatArray:
        """The (anchors, 2) widths and heights of all grid heads, in cells of their own grid."""
        grids = [head.anchors for head in self.heads if isinstance(head, Head)]
        return np.concatenate([np.zeros((0, 2), np.float32), *grids])

    @property
    def needs_nms(self) -> bool:
        """False for an end-to-end model, whose output has no duplicates."""
        return self.onnx is None or self.onnx.needs_nms

    def validate_options(self, size: Shape, precision: Precision) -> None:
        """Raise `InputError` if an export cannot run at this input `size` and `precision`."""
        if self.onnx:
            self.onnx.validate_options(size, precision)

    def decode(self, outputs: Sequence[FloatArray], size: Shape) -> YoloOutputs:
        """Decode the `outputs` at input `size` to what `yolo_head` returns, with one row a box."""
        if self.onnx:
            return self.onnx.decode(outputs, size)
        return join_heads([head.decode(raw) for raw, head in zip(outputs, self.heads, strict=True)])
