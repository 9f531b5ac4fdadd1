"""What `annotate.draw_boxes` takes from `PIL.ImageDraw` and `data.text`."""

from dataclasses import dataclass

from yad2k_utils.data.browser.bridge import to_numpy
from yad2k_utils.data.browser.image import Image, fromarray, load_canvas_script


@dataclass(frozen=True)
class Draw:
    image: Image

    def rectangle(self, box: tuple[int, int, int, int], outline: str, width: int) -> None:
        """Outline the `xyxy` `box`, whose last row and column are included, on its inside."""
        left, top, right, bottom = box[0], box[1], box[2] + 1, box[3] + 1
        for strip in (
            (left, top, right, top + width),
            (left, bottom - width, right, bottom),
            (left, top, left + width, bottom),
            (right - width, top, right, bottom),
        ):
            self.image.paste(outline, strip)


def render_text(text: str, font_size: int) -> Image:
    """Draw `text` as a coverage mask, 1.3 em high, in the browser's sans-serif font."""
    return fromarray(to_numpy(load_canvas_script().renderText(text, font_size))[..., 3])
