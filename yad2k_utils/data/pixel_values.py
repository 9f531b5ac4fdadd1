"""Convert an array of any numeric type and range to 8-bit pixels."""

import numpy as np
from numpy.typing import NDArray

from yad2k_utils.errors import InputError


def to_pixel_array(values: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Validate a user's array, and return it as (height, width) or (height, width, 3 or 4)."""
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    has_image_shape = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (3, 4))
    if not has_image_shape or not values.size or values.dtype.kind not in "buif":
        raise InputError(
            "expected a path, a PIL image, or numbers of shape (height, width) or "
            f"(height, width, 1, 3 or 4), not {values.dtype} of shape {values.shape}"
        )
    return to_uint8(values)


def to_uint8(values: NDArray[np.generic], white_level: int | None = None) -> NDArray[np.uint8]:
    """Scale 0..`white_level` to 0..255. Unsigned 8-bit and 16-bit types are their own range.

    Other types have no conventional range, and get the smallest usual one that holds `values`.
    """
    if values.dtype == np.uint8:
        return values.astype(np.uint8, copy=False)
    if white_level is None and values.dtype.kind == "u" and values.dtype.itemsize == 2:
        white_level = 65535
    floats = values.astype(np.float32)
    low, high = float(floats.min()), float(floats.max())
    is_integer = values.dtype.kind in "ui"
    # Resizing and sharpening leave floats slightly outside their range.
    tolerance = 0 if is_integer else 0.25
    usual_levels = (255, 65535, 2**31) if is_integer else (1, 255, 65535)
    for white in (white_level,) if white_level else usual_levels:
        if -tolerance * white <= low and high <= (1 + tolerance) * white:
            return np.asarray(np.rint(floats * (255 / white)).clip(0, 255), np.uint8)
        if low < -tolerance * max(high, 1):  # Zero-centered: normalized for another network.
            break
    raise InputError(
        f"pixel values run from {low:g} to {high:g}; scale them to 0..1, 0..255 or 0..65535"
    )
