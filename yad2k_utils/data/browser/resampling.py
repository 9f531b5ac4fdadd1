"""Pillow's resampling filters in NumPy, so that a network gets the same input in a browser."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
"""(height, width, channels)"""
type Floats = NDArray[np.float64]

_FRACTION_BITS = 22  # Of Pillow's fixed-point weights.


class Resampling(IntEnum):
    NEAREST = 0
    LANCZOS = 1
    BILINEAR = 2
    BICUBIC = 3
    BOX = 4


def _evaluate_cubic(x: Floats) -> Floats:
    """Keys' kernel with a = -0.5."""
    x = abs(x)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, -0.5 * (((x - 5) * x + 8) * x - 4))


_KERNELS: dict[int, tuple[float, Callable[[Floats], Floats]]] = {
    Resampling.BOX: (0.5, lambda x: np.where((x > -0.5) & (x <= 0.5), 1.0, 0.0)),
    Resampling.BILINEAR: (1, lambda x: 1 - abs(x)),
    Resampling.BICUBIC: (2, _evaluate_cubic),
    Resampling.LANCZOS: (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}
"""Each filter's radius in pixels, and its weight at a distance within that radius."""


def resize_pixels(
    pixels: Pixels, width: int, height: int, resample: int, reducing_gap: float | None
) -> Pixels:
    """Resize to `width` and `height`. The last two arguments are those of Pillow's `resize`."""
    extent_y, extent_x = map(float, pixels.shape[:2])
    if resample == Resampling.NEAREST:
        rows = sample_axis(pixels, 0, height, extent_y / height, 0)
        return sample_axis(rows, 1, width, extent_x / width, 0)
    if reducing_gap is not None:
        block_height = int(extent_y / height / reducing_gap) or 1
        block_width = int(extent_x / width / reducing_gap) or 1
        if max(block_height, block_width) > 1:
            pixels = _average_blocks(pixels, block_height, block_width)
            extent_y, extent_x = extent_y / block_height, extent_x / block_width
    passes = [(1, width, extent_x), (0, height, extent_y)]
    # Each pass rounds, so the order changes the result. This is the choice of Pillow 13.
    if pixels.shape[0] - height > max(0, 2 * (pixels.shape[1] - width)):
        passes.reverse()
    for axis, length, extent in passes:
        pixels = _convolve_axis(pixels, axis, length, extent, resample)
    return pixels


def sample_axis(pixels: Pixels, axis: int, length: int, scale: float, offset: float) -> Pixels:
    """Take the pixel at `offset + scale * center` for each of `length` pixels; black outside."""
    # The positions are accumulated, as in Pillow, so that ties round alike.
    steps = np.full(length, scale, np.float64)
    steps[0] = offset + scale / 2
    indices = np.floor(steps.cumsum()).astype(np.intp)
    result = pixels.take(indices, axis, mode="clip")
    result.swapaxes(0, axis)[(indices < 0) | (indices >= pixels.shape[axis])] = 0
    return result


def _convolve_axis(pixels: Pixels, axis: int, length: int, extent: float, resample: int) -> Pixels:
    """Resample the first `extent` pixels of `axis` to `length`, with antialiasing."""
    if length == extent == pixels.shape[axis]:
        return pixels
    radius, kernel = _KERNELS[resample]
    scale = float(np.float32(extent)) / length
    kernel_scale = max(scale, 1)
    centers = (np.arange(length) + 0.5) * scale
    starts, ends = (
        (centers + sign * radius * kernel_scale + 0.5).clip(0, pixels.shape[axis]).astype(np.intp)
        for sign in (-1, 1)
    )
    indices = starts + np.arange((ends - starts).max())[:, None]  # (taps, length)
    weights = kernel((indices - centers + 0.5) * (1 / kernel_scale)) * (indices < ends)
    integer_weights = np.rint(weights / weights.sum(axis=0) * 2**_FRACTION_BITS).astype(np.int32)
    shape = (length, pixels.shape[1]) if axis == 0 else (pixels.shape[0], length)
    total = np.full((*shape, pixels.shape[2]), 2 ** (_FRACTION_BITS - 1), np.int32)
    for tap_indices, tap_weights in zip(indices, integer_weights, strict=True):
        factors = tap_weights[:, None, None]
        if axis == 1:  # NumPy is slow to broadcast along an axis of length 3.
            factors = tap_weights[:, None].repeat(pixels.shape[2], axis=1)
        total += pixels.take(tap_indices, axis, mode="clip") * factors
    return (total >> _FRACTION_BITS).clip(0, 255).astype(np.uint8)


def _average_blocks(pixels: Pixels, block_height: int, block_width: int) -> Pixels:
    """Replace each block with its mean. The last row and column of blocks may be smaller."""
    height, width, channel_count = pixels.shape
    rows, columns = np.arange(0, height, block_height), np.arange(0, width, block_width)
    total = np.zeros((len(rows), len(columns), channel_count), np.uint32)
    for top, left in np.ndindex(block_height, block_width):
        part = pixels[top::block_height, left::block_width]
        total[: part.shape[0], : part.shape[1]] += part
    counts = np.outer(np.diff(rows, append=height), np.diff(columns, append=width))
    counts = counts.astype(np.uint32)[..., None]
    return ((total + counts // 2) // counts).astype(np.uint8)
