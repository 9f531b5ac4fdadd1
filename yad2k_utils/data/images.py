"""Read an image, however it was saved, as the upright RGB image that a viewer shows."""

import io
import os
import struct
import sys
import threading
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.data.imaging import Image
from yad2k_utils.data.pixel_values import to_pixel_array, to_uint8
from yad2k_utils.errors import InputError

if sys.platform == "emscripten":  # Of this module's functions, only `read_image` works there.
    from yad2k_utils.data.browser import reading
else:
    from PIL import ExifTags, ImageOps, UnidentifiedImageError

type EncodedImage = str | os.PathLike[str] | bytes | bytearray | memoryview
type ImageLike = EncodedImage | Image.Image | ArrayLike

# Only these readers are tried: some of Pillow's others start external programs.
_FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png .apng",
    "BMP": ".bmp",
    "GIF": ".gif",
    "PPM": ".ppm .pgm .pbm .pnm",
    "WEBP": ".webp",
    "TIFF": ".tif .tiff",
    "AVIF": ".avif",
    "JPEG2000": ".jp2",
}
IMAGE_SUFFIXES = frozenset([*" ".join(_FORMATS.values()).split(), ".heic", ".heif", ".hif"])
"""In lower case. They select the images in a directory; a file is decoded by its content."""

MAX_PIXELS = 250_000_000
_PIXEL_LIMIT_LOCK = threading.Lock()

# The further images in a JPEG or HEIC file are previews, depth maps or gain maps.
_MULTI_FRAME_FORMATS = ("GIF", "PNG", "WEBP", "AVIF", "TIFF")
_TIFF_THUMBNAIL_OR_MASK = 0b101  # Bits of the NewSubfileType tag.
_TIFF_SIGNED_INTEGER = (2,)  # A value of the SampleFormat tag.
_DECODING_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError),
    *(TypeError, LookupError, struct.error),  # Pillow raises these for a later frame's header.
)


@dataclass(frozen=True)
class Frame:
    """One upright RGB image of a video, an animation or a multi-page file.

    Attributes:
        index: The position in the undamaged file, from 0. None for a file with a single image.
        time: Seconds from the first frame.
        duration: Seconds for which the frame shows. 0 for a page or a single image.
    """

    image: Image.Image
    index: int | None
    time: Fraction = Fraction(0)
    duration: Fraction = Fraction(0)


def read_image(source: ImageLike) -> Image.Image:
    """Read one image. Of a file with several frames, this is the first.

    Args:
        source: A path, a file's bytes, a PIL image, or an array of shape (height, width) or
            (height, width, 1, 3 or 4) in RGB order.

    Returns:
        A new upright 8-bit RGB image. Transparent pixels are white. Of the metadata, only an RGB
        color profile is kept.
    """
    if sys.platform == "emscripten":
        return reading.read_image(source)
    if isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        with _open_image(source) as image:
            return _to_upright_rgb(image, copy=False)
    with _translate_errors("the image"):
        if isinstance(source, Image.Image):
            return _to_upright_rgb(source)
        return _to_upright_rgb(Image.fromarray(to_pixel_array(np.asarray(source))), copy=False)


def read_image_shape(source: EncodedImage) -> tuple[int, int]:
    """Read only the header of a path or of a file's bytes.

    Returns:
        The (height, width) in pixels of the image that `read_image` would return.
    """
    with _open_image(source) as image:
        width, height = image.size
        return (width, height) if _get_orientation(image) >= 5 else (height, width)


def read_image_frames(path: Path) -> Generator[Frame]:
    """Yield a file's single image, each frame of its animation, or each of its pages.

    Raises:
        InputError: If the file is damaged, after the frames before the damage.
    """
    with _open_image(path) as image:
        if image.format not in _MULTI_FRAME_FORMATS or not getattr(image, "is_animated", False):
            yield Frame(_to_upright_rgb(image, copy=False), None)
            return
        time = Fraction(0)
        for index, _ in enumerate(_seek_frames(image)):
            rgb, duration = _to_upright_rgb(image), Fraction(0)
            if image.format != "TIFF":
                milliseconds = round(image.info.get("duration", 0))
                # Browsers show a frame of 10 ms or less for 100 ms.
                duration = Fraction(milliseconds if milliseconds > 10 else 100, 1000)
            yield Frame(rgb, index, time, duration)
            time += duration


def _seek_frames(image: Image.Image) -> Iterator[None]:
    """Move `image` to each frame that a viewer shows. `n_frames` would fail on a damaged file."""
    # An animated PNG can start with a still image for viewers that do not animate.
    for position in count(1 if image.info.get("default_image") else 0):
        try:
            image.seek(position)
        except EOFError:
            if position < getattr(image, "n_frames", 0):
                raise
            return
        subfile_type = getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0)
        if position == 0 or not subfile_type & _TIFF_THUMBNAIL_OR_MASK:
            _check_pixel_count(image)
            yield


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    """Turn each decoding error into an `InputError` that starts with `name`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnidentifiedImageError:
        raise InputError(
            f"{name}: not an image in a known format; save it as JPEG, PNG, HEIC, WebP or TIFF"
        ) from None
    except Image.DecompressionBombError:
        raise InputError(
            f"{name}: over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
        ) from None
    except _DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged ({str(error).strip()})"
        raise InputError(f"{name}: {cause}") from None


@contextmanager
def _raise_pillow_pixel_limit() -> Iterator[None]:
    """Pillow's limit is process-wide, and refuses the images of a 200-megapixel phone."""
    ignore_warning = warnings.catch_warnings(
        action="ignore", category=Image.DecompressionBombWarning
    )
    with _PIXEL_LIMIT_LOCK, ignore_warning:
        previous_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = previous_limit


def _check_pixel_count(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError


@contextmanager
def _open_image(source: EncodedImage) -> Iterator[Image.Image]:
    name = str(source) if isinstance(source, str | os.PathLike) else "the uploaded file"
    with _translate_errors(name), _open_stream(source) as stream:
        signature = stream.read(12)
        if not signature:
            raise InputError("the file is empty")
        try:
            with _raise_pillow_pixel_limit():
                image: Image.Image = Image.open(stream, formats=list(_FORMATS))
        except UnidentifiedImageError as unidentified:
            if signature[4:8] != b"ftyp":
                raise
            from pillow_heif import HeifImageFile

            stream.seek(0)
            try:
                image = HeifImageFile(stream)  # type: ignore[no-untyped-call]
            except SyntaxError:
                raise unidentified from None
        _check_pixel_count(image)
        yield image


def _open_stream(source: EncodedImage) -> IO[bytes]:
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser().open("rb")
    return io.BytesIO(source)


def _get_orientation(image: Image.Image) -> int:
    """The EXIF orientation, from 1 (upright) to 8, that is still to be applied."""
    if image.format == "TIFF":  # Pillow applies it while loading.
        return 1
    # The PNG reader's own `getexif` would decode the pixels.
    exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _to_upright_rgb(image: Image.Image, copy: bool = True) -> Image.Image:
    """Without `copy`, the result may share the pixels of `image`, which the caller discards."""
    if 0 in image.size:
        raise InputError("it has no pixels")
    orientation = _get_orientation(image)
    is_large = image.width * image.height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS) // 2
    with _raise_pillow_pixel_limit() if is_large else nullcontext():
        image.load()
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these to white.
        image = Image.fromarray(to_uint8(np.asarray(image), _get_white_level(image)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    # Even from RGB this is a new image, with no reference to the file.
    image = image.convert("RGB") if copy or image.mode != "RGB" else image._new(image.im)
    # The tags go first: `exif_transpose` would write them again, and fails on malformed ones.
    image.info = {"icc_profile": profile} if profile else {}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    image.getexif().clear()
    return image


def _get_white_level(image: Image.Image) -> int | None:
    """The largest value of the file's bit depth, where the NumPy type does not give it."""
    if image.format == "PPM" and image.mode == "I":  # Pillow scales any maximum to 16 bits.
        return 65535
    tags = getattr(image, "tag_v2", {})
    bit_depth = tags.get(ExifTags.Base.BitsPerSample, (32,))[0]
    is_signed = tags.get(ExifTags.Base.SampleFormat) == _TIFF_SIGNED_INTEGER
    return int(2 ** (bit_depth - is_signed) - 1) if bit_depth <= 16 else None
