"""SVG fragments as strings. Coordinates are screen pixels, and all text is escaped."""

import re
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.data.colors import get_text_color
from yad2k_utils.teaching.drawing.style import BLACK, FONT_FAMILY, FONT_SIZE, measure_text

TextAnchor = Literal["start", "middle", "end"]
LABEL_HEIGHT = 20

_INVALID_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def escape_text(text: str) -> str:
    """Return `text` escaped for an element or a quoted attribute."""
    return escape(_INVALID_IN_XML.sub(" ", text))


def render_document(content: str, width: float, height: float, attributes: str) -> str:
    """Return a root `<svg>` element with a `width` × `height` view box."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="{FONT_FAMILY}" {attributes}>{content}</svg>'
    )


def render_viewport(
    left: float, top: float, width: float, height: float, content: str, attributes: str = ""
) -> str:
    """Return `content` translated to (`left`, `top`) and clipped to `width` × `height`."""
    position = f'x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}"'
    return f'<svg {position} overflow="hidden" {attributes}>{content}</svg>'


def render_text(
    x: float,
    y: float,
    text: str,
    color: str = BLACK,
    anchor: TextAnchor = "middle",
    size: float = FONT_SIZE,
) -> str:
    """Return one line of text, vertically centered on `y`."""
    return (
        f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" fill="{escape(color)}" '
        f'text-anchor="{anchor}" font-size="{size:.1f}">{escape_text(text)}</text>'
    )


def measure_label(text: str) -> float:
    """Return the width of `render_label`'s result."""
    return measure_text(text, FONT_SIZE - 1) + 8


def render_label(left: float, top: float, text: str, color: str) -> str:
    """Return `text` on a rectangle of `color`, legible over any image."""
    background = trace_boxes([left, top, left + measure_label(text), top + LABEL_HEIGHT])
    foreground = render_text(
        left + 4, top + LABEL_HEIGHT / 2, text, get_text_color(color), "start", FONT_SIZE - 1
    )
    return f'<g class="yc-label">{fill_path(background, color)}{foreground}</g>'


def trace_boxes(boxes: ArrayLike) -> str:
    """Return path data for (N, 4) `xyxy` boxes. One path paints faster than N elements."""
    return _format_rows(
        "M%.1f %.1fH%.1fV%.1fH%.1fZ", np.reshape(boxes, (-1, 4))[:, [0, 1, 2, 3, 0]]
    )


def trace_segments(endpoints: ArrayLike) -> str:
    """Return path data for (N, 4) separate segments (x1, y1, x2, y2)."""
    return _format_rows("M%.1f %.1fL%.1f %.1f", np.reshape(endpoints, (-1, 4)))


def trace_polyline(points: ArrayLike) -> str:
    """Return path data for one line through (N, 2) points."""
    return _format_rows("L%.1f %.1f", np.reshape(points, (-1, 2))).replace("L", "M", 1)


def trace_points(points: ArrayLike) -> str:
    """Return zero-length subpaths at (N, 2) points, which round caps render as discs."""
    return _format_rows("M%.1f %.1fh0", np.reshape(points, (-1, 2)))


def stroke_path(
    path: str,
    color: str,
    width: float,
    *,
    dashed: bool = False,
    opacity: float = 1.0,
    round_caps: bool = False,
) -> str:
    """Return a `<path>` that outlines the path data `path`."""
    dashes = ' stroke-dasharray="7 5"' if dashed else ""
    caps = ' stroke-linecap="round" stroke-linejoin="round"' if round_caps else ""
    return (
        f'<path d="{path}" fill="none" stroke="{escape(color)}" stroke-width="{width:g}" '
        f'stroke-opacity="{opacity:g}"{dashes}{caps}/>'
    )


def fill_path(path: str, color: str, opacity: float = 1.0) -> str:
    """Return a `<path>` that fills the path data `path`."""
    return f'<path d="{path}" fill="{escape(color)}" fill-opacity="{opacity:.2f}"/>'


def _format_rows(template: str, rows: ArrayLike) -> str:
    """Repeat `template` for each row without NaN, which would invalidate the whole path."""
    numbers = np.asarray(rows, dtype=np.float64)
    numbers = numbers[~np.isnan(numbers).any(axis=1)].clip(-1e4, 1e4)
    return template * len(numbers) % tuple(numbers.ravel().tolist())
