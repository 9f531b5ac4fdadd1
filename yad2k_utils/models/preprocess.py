"""Resize an image to a network's input as in its training, and map bounding boxes back."""

from dataclasses import dataclass
from functools import lru_cache
from math import floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.data.imaging import Image
from yad2k_utils.models.spec import Preprocessing

RESIZE_OPTIONS: dict[Preprocessing, dict[str, Any]] = {
    # An image four or more times the input's size is first reduced by a fast box filter.
    "bilinear": {"resample": Image.Resampling.BILINEAR.value, "reducing_gap": 2},
    "bicubic": {"resample": Image.Resampling.BICUBIC.value},
}
"""The arguments of `Image.resize` for each stretch, as plain values that `export` can store."""

_TIE_BREAK = 1e-6  # In pixels. Pillow and NumPy then round an integer position down alike.


@dataclass(frozen=True)
class ResizeTransform:
    """The scale and offset of an image in the network's input. Each field is (y, x) in pixels."""

    image_shape: Shape
    input_shape: Shape
    scaled_shape: Shape
    offset: Shape

    @classmethod
    def create(cls, shape: Shape, size: Shape, preprocessing: Preprocessing) -> "ResizeTransform":
        """Return the transform that `preprocess_image` applies to an image of `shape`."""
        if preprocessing in ("bilinear", "bicubic"):
            return cls(shape, size, size, (0, 0))
        (image_height, image_width), (height, width) = shape, size
        to_integer = round if preprocessing == "ultralytics" else floor
        scaled_height = max(1, min(height, to_integer(image_height * width / image_width)))
        scaled_width = max(1, min(width, to_integer(image_width * height / image_height)))
        offset = (height - scaled_height) // 2, (width - scaled_width) // 2
        if preprocessing == "yolox":
            offset = 0, 0
        return cls(shape, size, (scaled_height, scaled_width), offset)

    def to_image_pixels(self, boxes: NDArray[np.floating]) -> FloatArray:
        """(..., 4) xyxy as fractions of the input -> xyxy in pixels of the image."""
        image, size, scaled, offset = (
            np.array([x, y, x, y], np.float32)
            for y, x in (self.image_shape, self.input_shape, self.scaled_shape, self.offset)
        )
        return np.asarray((boxes * size - offset) * (image / scaled), np.float32)


def preprocess_image(image: Image.Image, size: Shape, preprocessing: Preprocessing) -> FloatArray:
    """Return `image` at `size` as (height, width, 3): RGB in 0..1, or YOLOX's BGR in 0..255."""
    if preprocessing == "letterbox":
        return _letterbox_image(image, size)
    if preprocessing in ("ultralytics", "yolox"):
        return _letterbox_like_opencv(image, size, preprocessing)
    resized = image.resize(size[::-1], **RESIZE_OPTIONS[preprocessing])
    pixels = np.array(resized, np.float32)
    pixels /= 255
    return pixels


def _letterbox_image(image: Image.Image, size: Shape) -> FloatArray:
    """Keep the aspect ratio, center the image and pad it with gray, as Darknet does."""
    transform = ResizeTransform.create((image.height, image.width), size, "letterbox")
    (height, width), (top, left) = transform.scaled_shape, transform.offset
    scaled = _interpolate_axis(_interpolate_axis(np.asarray(image), height, 0), width, 1)
    pixels = np.full((*size, 3), 0.5, np.float32)
    np.divide(scaled, 255, out=pixels[top : top + height, left : left + width])
    return pixels


def _letterbox_like_opencv(
    image: Image.Image, size: Shape, preprocessing: Preprocessing
) -> FloatArray:
    """Keep the aspect ratio and pad with 114. Resize as `cv2.INTER_LINEAR`: no antialiasing."""
    transform = ResizeTransform.create((image.height, image.width), size, preprocessing)
    (height, width), (top, left) = transform.scaled_shape, transform.offset
    # Channels come first in memory, as ONNX exports take them.
    step, divisor = (-1, 1) if preprocessing == "yolox" else (1, 255)
    channels = np.full((3, *size), 114 / divisor, np.float32)
    region = channels[::step, top : top + height, left : left + width]
    for channel, band in zip(region, _resize_bilinear(image, height, width).split(), strict=True):
        np.divide(np.asarray(band), np.float32(divisor), out=channel)
    return channels.transpose(1, 2, 0)


def _resize_bilinear(image: Image.Image, height: int, width: int) -> Image.Image:
    """Blend each pixel's four neighbors, in half the time of Pillow's bilinear `transform`."""
    if image.size == (width, height):
        return image

    def sample_neighbor(x_offset: float, y_offset: float) -> Image.Image:
        x_offset, y_offset = x_offset + _TIE_BREAK, y_offset + _TIE_BREAK
        matrix = image.width / width, 0, x_offset, 0, image.height / height, y_offset
        return image.transform((width, height), Image.Transform.AFFINE, matrix)

    x_weights, y_weights = _create_blend_masks((image.height, image.width), (height, width))
    top, bottom = sample_neighbor(-0.5, -0.5), sample_neighbor(-0.5, 0.5)
    top.paste(sample_neighbor(0.5, -0.5), mask=x_weights)
    bottom.paste(sample_neighbor(0.5, 0.5), mask=x_weights)
    top.paste(bottom, mask=y_weights)
    return top


@lru_cache(maxsize=4)
def _create_blend_masks(shape: Shape, scaled_shape: Shape) -> tuple[Image.Image, Image.Image]:
    """Return the weights, from 0 to 255, of each scaled pixel's right and lower neighbors."""
    weights = []
    for length, scaled_length in zip(shape, scaled_shape, strict=True):
        positions = (np.arange(scaled_length) + 0.5) * (length / scaled_length) - 0.5
        # A neighbor outside the image has weight 0.
        fractions = positions.clip(0, length - 1) - np.floor(positions + _TIE_BREAK)
        weights.append(np.rint(255 * fractions).astype(np.uint8))
    y_weights, x_weights = np.meshgrid(*weights, indexing="ij")
    return Image.fromarray(x_weights), Image.fromarray(y_weights)


def _interpolate_axis(values: NDArray[np.generic], length: int, axis: int) -> FloatArray:
    """Resize one axis linearly, with aligned corners and, unlike Pillow, no antialiasing."""
    last_index = values.shape[axis] - 1
    positions = np.linspace(0, last_index, length)
    indices = positions.astype(np.intp)
    result = values.take(indices, axis).astype(np.float32, copy=False)
    step = values.take(np.minimum(indices + 1, last_index), axis).astype(np.float32, copy=False)
    step -= result
    step *= (positions - indices).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    result += step
    return result
