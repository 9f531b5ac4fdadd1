"""`images.read_image` in a browser, which decodes the file and applies its EXIF orientation."""

from os import PathLike
from pathlib import Path

import numpy as np

from yad2k_utils.data.browser import image as Image
from yad2k_utils.data.browser.bridge import to_numpy, to_typed_array, wait_for_promise
from yad2k_utils.data.pixel_values import to_pixel_array
from yad2k_utils.errors import InputError

MAX_PIXELS = 110_000_000
"""Lower than natively, as the kernel has 4 GB of memory at most."""


def read_image(source: object) -> Image.Image:
    """Return a path, a file's bytes, an image or an array as a new RGB image."""
    name = "the image"
    try:
        if isinstance(source, str | PathLike):
            name = str(source)
            return _decode_file(Path(source).expanduser().read_bytes())
        if isinstance(source, bytes | bytearray | memoryview):
            name = "the uploaded file"
            return _decode_file(bytes(source))
        pixels = to_pixel_array(np.asarray(source))
    except (InputError, OSError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', error)}") from None
    if pixels.shape[2:] != (4,):
        return Image.fromarray(pixels).convert("RGB")
    colors, alpha = Image.fromarray(pixels[..., :3]), Image.fromarray(pixels[..., 3])
    image = Image.new("RGB", colors.size, 255)
    image.paste(colors, mask=alpha)
    return image


def _decode_file(content: bytes) -> Image.Image:
    if not content:
        raise InputError("the file is empty")
    promise = Image.load_canvas_script().decode(to_typed_array(content), MAX_PIXELS)
    return Image.Image(to_numpy(wait_for_promise(promise)))
