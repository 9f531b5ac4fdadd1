"""Panels side by side with a caption: what a figure shows and what an explorer redraws."""

from collections.abc import Iterator, Sequence

from yad2k_utils.teaching.drawing import still, svg
from yad2k_utils.teaching.drawing.images import render_image
from yad2k_utils.teaching.drawing.panel import Panel
from yad2k_utils.teaching.drawing.still import Bundle, PlacedPanel
from yad2k_utils.teaching.drawing.style import GRAY, WHITE, measure_text

WIDTH = 920
_MARGIN, _GAP, _TITLE_HEIGHT, _LINE_HEIGHT, _CAPTION_SIZE = 8, 14, 24, 22, 16


class Picture:
    """A row of panels, which a notebook displays as a still image.

    Args:
        columns: Panels from left to right. A sequence of panels is stacked vertically.
        alt: What is drawn, for a reader who cannot see it. nbval compares it.
        caption: Up to two lines under the panels, with the key numbers. nbval compares it.
    """

    def __init__(self, *columns: Panel | Sequence[Panel], alt: str, caption: str = "") -> None:
        self.alt, self.caption = alt, caption
        self.description = f"{alt} {caption}".strip().replace("\n", " ")
        stacks = [[column] if isinstance(column, Panel) else column for column in columns]
        widths = [max(max(p.width, measure_text(p.title)) for p in stack) for stack in stacks]
        content_width = sum(widths) + _GAP * (len(stacks) - 1)
        self.width = max(WIDTH, round(content_width + 2 * _MARGIN))
        self.layout: list[PlacedPanel] = []
        has_title_row = any(stack[0].title for stack in stacks)
        left = (self.width - content_width) / 2
        for stack, width in zip(stacks, widths, strict=True):
            top: float = _MARGIN
            for row, panel in enumerate(stack):
                top += _TITLE_HEIGHT if panel.title or (has_title_row and row == 0) else 0
                self.layout.append((panel, round(left + (width - panel.width) / 2), top))
                top += panel.height + _MARGIN
            left += width + _GAP
        self.panels = [panel for panel, _, _ in self.layout]
        self._bottom = max(top + panel.height for panel, _, top in self.layout) + _MARGIN

    def get_height(self, line_count: int = 2) -> int:
        """Return the height in screen pixels, with `line_count` lines of caption."""
        return round(self._bottom + line_count * _LINE_HEIGHT + (4 if line_count else 0))

    def render_background(self) -> str:
        """Return the SVG of the white card and the images: the large part, which rarely changes."""
        return f'<rect width="100%" height="100%" rx="4" fill="{WHITE}"/>' + "".join(
            svg.render_viewport(left, top, p.width, p.height, render_image(*p.background))
            for p, left, top in self.layout
            if p.background
        )

    def render_overlay(self) -> str:
        """Return the SVG of everything but the background."""
        parts = []
        for panel, left, top in self.layout:
            if panel.title:
                parts.append(svg.render_text(left + panel.width / 2, top - 13, panel.title))
            content = panel.render_svg()
            parts.append(svg.render_viewport(left, top, panel.width, panel.height, content))
        lines, size = self.wrap_caption()
        for row, line in enumerate(lines):
            y = self._bottom + _LINE_HEIGHT * (row + 0.5)
            parts.append(svg.render_text(self.width / 2, y, line, size=size))
        return "".join(parts)

    def render_still(self, footnote: str = "") -> Bundle:
        """Render the picture as a notebook output.

        Args:
            footnote: One line of small text under the caption.

        Returns:
            The image and its alt text: JPEG or PNG, or SVG where Pillow or resvg is not installed.
        """
        height, overlay = self.get_height(len(self.wrap_caption()[0])), self.render_overlay()
        if footnote:
            size = min(13, (self.width - 2 * _MARGIN) / measure_text(footnote, 1))
            overlay += svg.render_text(self.width / 2, height + 8, footnote, GRAY, size=size)
            height += _LINE_HEIGHT
        rasterize = still.can_rasterize()
        content = overlay if rasterize else self.render_background() + overlay
        attributes = f'width="{self.width}" height="{height}"'
        mime_type, data = (
            "image/svg+xml",
            svg.render_document(content, self.width, height, attributes),
        )
        if rasterize:
            mime_type, data = still.rasterize_picture(data, self.layout)
        alt = f"{self.description} {footnote}".strip()
        return {mime_type: data, "text/plain": alt}, {mime_type: {"alt": alt, "width": self.width}}

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        return self.render_still()

    def wrap_caption(self) -> tuple[list[str], float]:
        """Return the caption in at most two lines, and the font size at which they fit."""
        size, max_width = float(_CAPTION_SIZE), self.width - 2 * _MARGIN
        caption = self.caption if self.caption.count("\n") < 2 else self.caption.replace("\n", " ")
        while len(lines := list(_wrap_text(caption, max_width, size))) > 2:
            size *= 0.93
        return lines, size


def _wrap_text(text: str, max_width: float, size: float) -> Iterator[str]:
    for paragraph in text.splitlines():
        line = ""
        for word in paragraph.split():
            if line and measure_text(f"{line} {word}", size) > max_width:
                yield line
                line = ""
            line = f"{line} {word}".lstrip()
        yield line
