"""The images that a canvas shows: Pillow images, and JPEG files that only the browser decodes."""

import base64
import io
import weakref
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from yad2k_utils.teaching.drawing import svg

if TYPE_CHECKING:
    from PIL import Image

type Box = tuple[float, float, float, float]
type DrawableImage = JpegRegion | Image.Image

PREVIEW_SUFFIX = ".preview"
"""The site has a lighter copy of each JPEG file under this suffix, as every output embeds one."""
_MAX_ENCODED_SIDE = 1280
_data_urls: dict[int, str] = {}


@dataclass(frozen=True)
class JpegRegion:
    """The `xyxy` `region` of an upright JPEG file, scaled to `width` × `height` pixels.

    `size`, `crop` and `resize` match Pillow's, but only change the geometry.
    """

    path: Path
    file_size: tuple[int, int]
    region: Box
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def crop(self, box: tuple[int, int, int, int]) -> Self:
        left, top, right, bottom = self.region
        x1, x2 = (left + x * (right - left) / self.width for x in box[::2])
        y1, y2 = (top + y * (bottom - top) / self.height for y in box[1::2])
        return replace(self, region=(x1, y1, x2, y2), width=box[2] - box[0], height=box[3] - box[1])

    def resize(self, size: tuple[int, int]) -> Self:
        return replace(self, width=size[0], height=size[1])


def render_image(image: DrawableImage, box: Box) -> str:
    """Return SVG that stretches `image` over the `xyxy` `box`, in screen pixels."""
    if isinstance(image, JpegRegion):
        url, (width, height), region = _read_data_url(image.path), image.file_size, image.region
    else:
        url, (width, height), region = _encode_data_url(image), image.size, (0, 0, *image.size)
    stretch = 'preserveAspectRatio="none"'
    element = f'<image width="{width}" height="{height}" {stretch} href="{url}"/>'
    view_box = 'viewBox="{:g} {:g} {:g} {:g}"'.format(*_to_xywh(region))
    return svg.render_viewport(*_to_xywh(box), element, f"{view_box} {stretch}")


def format_data_url(mime_type: str, content: bytes) -> str:
    """Return `content` as a base64 `data:` URL."""
    return f"data:{mime_type};base64,{base64.b64encode(content).decode()}"


def _to_xywh(box: Box) -> Box:
    return box[0], box[1], box[2] - box[0], box[3] - box[1]


@cache
def _read_data_url(path: Path) -> str:
    preview_path = path.with_suffix(PREVIEW_SUFFIX)
    return format_data_url(
        "image/jpeg", (preview_path if preview_path.exists() else path).read_bytes()
    )


def _encode_data_url(image: "Image.Image") -> str:
    """Encode `image` as JPEG once in its lifetime. Pillow images are not hashable."""
    if id(image) not in _data_urls:
        thumbnail, stream = image.convert("RGB"), io.BytesIO()
        thumbnail.thumbnail((_MAX_ENCODED_SIDE, _MAX_ENCODED_SIDE))
        thumbnail.save(stream, "JPEG", quality=85)
        _data_urls[id(image)] = format_data_url("image/jpeg", stream.getvalue())
        weakref.finalize(image, _data_urls.pop, id(image))
    return _data_urls[id(image)]
