"""Arguments and results as JSON. Unlike a pickle, JSON from a student's kernel is safe to load."""

import base64
import json
import zlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

_NUMERIC_KINDS = "biuf"


def encode_value(value: Any) -> Any:
    """Return `value` as JSON data that keeps tuples, dict keys, and arrays' shapes and dtypes.

    Raises:
        TypeError: If it contains anything but those, lists, numbers, strings and None.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, list):
        return [encode_value(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode_value(list(value))}
    if isinstance(value, Mapping):
        return {"dict": [encode_value(list(pair)) for pair in value.items()]}
    array = np.asarray(value)
    if array.dtype.kind in _NUMERIC_KINDS:
        return {"array": array.ravel().tolist(), "dtype": array.dtype.name, "shape": array.shape}
    if array.ndim:
        return encode_value(array.tolist())
    raise TypeError(f"expected arrays, numbers, strings or containers, got {type(value).__name__}")


def decode_value(data: Any) -> Any:
    """Invert `encode_value`. Raise `ValueError` or `TypeError` if `data` is malformed."""
    match data:
        case list():
            return [decode_value(item) for item in data]
        case {"tuple": items}:
            return tuple(decode_value(items))
        case {"dict": pairs}:
            return dict(decode_value(pairs))
        case {"array": items, "dtype": dtype, "shape": shape} if (
            np.dtype(dtype).kind in _NUMERIC_KINDS
        ):
            return np.array(items, dtype=dtype).reshape(shape)
        case dict():
            raise ValueError(f"expected an encoded tuple, dict or array, got the keys {[*data]}")
    return data


def serialize_value(value: Any) -> str:
    """Return `value` as JSON text. Equal values of the same types give the same text."""
    return json.dumps(encode_value(value), separators=(",", ":"))


def compress_value(value: Any) -> str:
    """Return `value` as one line of Base64, for a string literal in a cell."""
    return base64.b64encode(zlib.compress(serialize_value(value).encode())).decode()


def decompress_value(text: str) -> Any:
    """Invert `compress_value`."""
    return decode_value(json.loads(zlib.decompress(base64.b64decode(text))))
