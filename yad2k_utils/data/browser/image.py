"""The subset of `PIL.Image` that the detector and the lessons use, for modes "RGB" and "L"."""

import io
from collections.abc import Sequence
from enum import IntEnum
from os import PathLike
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from yad2k_utils.data.browser.bridge import load_script, to_typed_array, wait_for_promise
from yad2k_utils.data.browser.resampling import Pixels, Resampling, resize_pixels, sample_axis
from yad2k_utils.files import write_atomically

type Size = tuple[int, int]
"""(width, height) in pixels."""
type Color = str | int | Sequence[int]
"""A gray level, (red, green, blue) or "#rrggbb"."""

_MIME_TYPES = {"JPEG": "image/jpeg", "JPG": "image/jpeg", "PNG": "image/png"}


class Transform(IntEnum):
    AFFINE = 0


class Image:
    """An 8-bit image. Each method has the arguments and the result of Pillow's."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels

    @property
    def width(self) -> int:
        return int(self._pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self._pixels.shape[0])

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def mode(self) -> str:
        return "RGB" if self._pixels.shape[2] == 3 else "L"

    def __repr__(self) -> str:
        return f"<Image mode={self.mode} size={self.width}x{self.height}>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"an image has no {name!r} in the browser, where Pillow is not available. "
            "np.asarray(image) gives its pixels."
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._pixels if self.mode == "RGB" else self._pixels[..., 0], dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and np.array_equal(self._pixels, other._pixels)

    def copy(self) -> "Image":
        return Image(self._pixels.copy())

    def split(self) -> list["Image"]:
        return [fromarray(channel) for channel in self._pixels.transpose(2, 0, 1)]

    def convert(self, mode: str) -> "Image":
        if mode != "RGB":
            raise ValueError(f"in the browser, an image converts only to 'RGB', not to {mode!r}")
        return Image(np.broadcast_to(self._pixels, (self.height, self.width, 3)).copy())

    def crop(self, box: Sequence[float]) -> "Image":
        left, top, right, bottom = (round(side) for side in box)
        return self.transform(
            (right - left, bottom - top), Transform.AFFINE, (1, 0, left, 0, 1, top)
        )

    def resize(
        self,
        size: Sequence[int],
        resample: int = Resampling.BICUBIC,
        *,
        reducing_gap: float | None = None,
    ) -> "Image":
        width, height = size
        if min(width, height) < 1:
            raise ValueError(f"width and height must be positive, not {width} and {height}")
        pixels = resize_pixels(self._pixels, width, height, Resampling(resample), reducing_gap)
        return self.copy() if pixels is self._pixels else Image(pixels)

    def thumbnail(self, size: Size) -> None:
        scale = min(1, size[0] / self.width, size[1] / self.height)
        scaled_size = [max(1, round(side * scale)) for side in self.size]
        self._pixels = self.resize(scaled_size, reducing_gap=2)._pixels

    def transform(self, size: Size, method: Transform, data: Sequence[float]) -> "Image":
        """Scale and translate, with nearest-neighbor sampling."""
        x_scale, x_shear, x_offset, y_shear, y_scale, y_offset = data
        if method != Transform.AFFINE or x_shear or y_shear:
            raise ValueError("in the browser, a transform can only scale and translate")
        rows = sample_axis(self._pixels, 0, size[1], y_scale, y_offset)
        return Image(sample_axis(rows, 1, size[0], x_scale, x_offset))

    def paste(
        self, source: "Image | Color", box: Sequence[int] = (0, 0), mask: "Image | None" = None
    ) -> None:
        left, top, *corner = box
        if not isinstance(source, Image):
            source = new(
                self.mode, mask.size if mask else (corner[0] - left, corner[1] - top), source
            )
        target = self._pixels[
            max(top, 0) : max(top + source.height, 0), max(left, 0) : max(left + source.width, 0)
        ]
        region = np.s_[
            max(-top, 0) : max(-top, 0) + target.shape[0],
            max(-left, 0) : max(-left, 0) + target.shape[1],
        ]
        if mask is None:
            target[:] = source._pixels[region]
        else:
            alpha = mask._pixels[region].astype(np.uint16)
            target[:] = (source._pixels[region] * alpha + target * (255 - alpha) + 127) // 255

    def save(
        self, file: str | PathLike[str] | IO[bytes], format: str | None = None, quality: int = 75
    ) -> None:
        suffix = Path(file).suffix[1:] if isinstance(file, str | PathLike) else ""
        if (mime_type := _MIME_TYPES.get((format or suffix).upper())) is None:
            raise ValueError(
                f"in the browser, images are saved as JPEG or PNG, not {format or file}"
            )
        rgba = np.full((self.height, self.width, 4), 255, np.uint8)
        rgba[..., :3] = self._pixels
        promise = load_canvas_script().encode(
            to_typed_array(rgba), *self.size, mime_type, quality / 100
        )
        content = wait_for_promise(promise).to_bytes()
        if isinstance(file, str | PathLike):
            write_atomically(Path(file), content)
        else:
            file.write(content)

    def _repr_jpeg_(self) -> bytes:
        self.save(stream := io.BytesIO(), "JPEG")
        return stream.getvalue()


def fromarray(values: NDArray[np.uint8]) -> Image:
    """Copy (height, width) or (height, width, 3) bytes."""
    if values.dtype != np.uint8 or values.ndim < 2 or values.shape[2:] not in ((), (3,)):
        raise TypeError(f"expected gray or RGB uint8 values, not {values.dtype} {values.shape}")
    return Image(np.atleast_3d(values).copy())


def new(mode: str, size: Size, color: Color = 0) -> Image:
    """Return an image of one color."""
    channels = list(bytes.fromhex(color.removeprefix("#"))) if isinstance(color, str) else color
    return Image(np.full((size[1], size[0], len(mode)), channels, np.uint8))


def load_canvas_script() -> Any:
    """Return the functions of `canvas.js`."""
    return load_script(__package__, "canvas.js")
