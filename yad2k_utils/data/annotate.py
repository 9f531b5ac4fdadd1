"""Caption layout, and drawing boxes on an image. Only drawing imports Pillow."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from yad2k_utils.data.colors import get_text_color

if TYPE_CHECKING:
    from PIL import Image


def draw_boxes(
    image: "Image.Image",
    boxes: NDArray[np.floating],
    captions: Sequence[str],
    colors: Sequence[str],
) -> "Image.Image":
    """Draw bounding boxes, the first on top. Lines and text grow with the image.

    Args:
        image: An RGB image, which is not modified.
        boxes: (N, 4) `xyxy`, in pixels.
        captions: N texts. One that has no free position is left out.
        colors: N CSS colors.

    Returns:
        A new image.
    """
    if sys.platform == "emscripten":
        from yad2k_utils.data.browser.drawing import Draw, render_text
    else:
        from PIL.ImageDraw import Draw

        from yad2k_utils.data.text import render_text

    def render_captions(font_size: int) -> dict[str, "Image.Image"]:
        return {caption: render_text(caption, font_size) for caption in set(captions)}

    font_size = max(11, round(5 + (image.width * image.height) ** 0.5 / 60))
    masks = render_captions(font_size)
    max_width = max((mask.width for mask in masks.values()), default=0) + font_size / 2
    if max_width > 0.95 * image.width:
        font_size = max(8, int(0.95 * font_size * image.width / max_width))
        masks = render_captions(font_size)

    annotated = image.copy()
    draw = Draw(annotated)
    line_width, padding = max(2, round(font_size / 6)), round(font_size / 4)
    pixel_boxes = np.rint(boxes).astype(np.int64)
    for (x1, y1, x2, y2), color in reversed(list(zip(pixel_boxes.tolist(), colors, strict=True))):
        draw.rectangle((x1, y1, max(x1, x2 - 1), max(y1, y2 - 1)), outline=color, width=line_width)
    sizes = [(masks[caption].width + 2 * padding, masks[caption].height) for caption in captions]
    positions = place_captions(pixel_boxes, sizes, (image.height, image.width))
    for caption, color, size, position in zip(captions, colors, sizes, positions, strict=True):
        if position is not None:
            left, top = position
            annotated.paste(color, (left, top, left + size[0], top + size[1]))
            annotated.paste(get_text_color(color), (left + padding, top), masks[caption])
    return annotated


def place_captions(
    boxes: NDArray[np.integer], sizes: Sequence[tuple[int, int]], shape: tuple[int, int]
) -> list[tuple[int, int] | None]:
    """Position each caption against its box, inside the image and clear of earlier captions.

    Args:
        boxes: (N, 4) `xyxy`, in pixels.
        sizes: Each caption's (width, height), in pixels.
        shape: The image's (height, width).

    Returns:
        Each caption's (left, top), or None if no position is free.
    """
    occupied: list[tuple[int, int, int, int]] = []
    positions: list[tuple[int, int] | None] = []
    for (x1, y1, x2, y2), (width, height) in zip(boxes.tolist(), sizes, strict=True):
        # Outside before inside for a small box, which its own caption would hide.
        tops = [y1 - height, y1, y2, y2 - height]
        if y2 - y1 < 3 * height:
            tops = [y1 - height, y2, y1]
        tops.sort(key=lambda top: not 0 <= top <= shape[0] - height)
        candidates = (
            (max(0, min(left, shape[1] - width)), max(0, min(top, shape[0] - height)))
            for top in tops
            for left in (x1, x2 - width)
        )
        for x, y in candidates:
            if not any(
                x < right and left < x + width and y < bottom and top < y + height
                for left, top, right, bottom in occupied
            ):
                occupied.append((x, y, x + width, y + height))
                positions.append((x, y))
                break
        else:
            positions.append(None)
    return positions
