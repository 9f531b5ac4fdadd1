"""A picture as layers of HTML. Each has the same panels, which `shell.css` lays out."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.drawing.images import render_image
from yad2k_utils.teaching.drawing.panel import Panel
from yad2k_utils.teaching.drawing.picture import Picture


class Layers:
    """The HTML of `picture`, in a frame of a fixed aspect ratio so that the page does not shift.

    Args:
        aspect_ratio: The frame's width over its height. A taller picture is scaled down.
    """

    def __init__(self, picture: Picture, aspect_ratio: float) -> None:
        self.picture = picture
        width = max(picture.width, picture.get_height() * aspect_ratio)
        self._style = f"--frame-width:{width:g};--frame-height:{width / aspect_ratio:g}"
        self._panel_tags = [
            f'<div class="yc-panel{" yc-titled" * bool(panel.title)}" '
            f'style="--x:{left + (width - picture.width) / 2:g};--y:{top:g};'
            f'--w:{panel.width:g};--h:{panel.height:g}">'
            for panel, left, top in picture.layout
        ]
        self.background_key = self._style, self._panel_tags, [p.background for p in picture.panels]
        """Equal for equal backgrounds, whose formatting would copy megabytes."""

    def render_background(self) -> str:
        """Return the layer of images."""
        images = (
            _render_panel_svg(panel, render_image(*panel.background)) if panel.background else ""
            for panel in self.picture.panels
        )
        return self._render_frame(images, 'aria-hidden="true"')

    def render_overlay(self, state: Mapping[str, Any]) -> str:
        """Return the layer of drawings and text, with `state` as JSON for `pointer.js`."""
        picture = self.picture
        contents = (
            f'<div class="yc-title">{svg.escape_text(panel.title)}</div>'
            + _render_panel_svg(panel, panel.render_svg())
            for panel in picture.panels
        )
        lines, size = picture.wrap_caption()
        spans = " ".join(f"<span>{svg.escape_text(line)}</span>" for line in lines)
        style = f"--y:{picture.get_height(0)};--size:{size:g}"
        attributes = (
            f'role="img" aria-label="{svg.escape_text(picture.description)}" '
            f'data-state="{svg.escape_text(json.dumps(state))}"'
        )
        caption = f'<div class="yc-caption" style="{style}">{spans}</div>'
        return self._render_frame(contents, attributes, caption)

    def render_tooltip(self, panel_index: int, x: float, y: float) -> str:
        """Return the layer for a pointer at (`x`, `y`), which are fractions of a panel's size."""
        contents = [""] * len(self.picture.panels)
        if panel_index >= len(contents):
            return ""
        panel = self.picture.panels[panel_index]
        size = np.array([panel.width, panel.height])
        if not (tooltip := panel.find_tooltip(panel.from_screen(size * (x, y)))):
            return ""
        x1, y1, x2, y2 = (100 * panel.to_screen(tooltip.box) / size).clip(0, 100).ravel()
        # The text goes on the side with more room, and shifts by its own size to stay in the panel.
        center = (x1 + x2) / 2
        if max(y1, 100 - y2) < 30:
            vertical = "top:0" if y > 0.5 else "bottom:0"
        elif y1 > 100 - y2:
            vertical = f"bottom:calc({100 - y1:.1f}% + 6px)"
        else:
            vertical = f"top:calc({y2:.1f}% + 6px)"
        text = "\n".join(map(svg.escape_text, tooltip.text.splitlines()))
        contents[panel_index] = (
            f'<div class="yc-highlight" style="inset:{y1:.2f}% {100 - x2:.2f}% {100 - y2:.2f}% '
            f'{x1:.2f}%"></div><div class="yc-tooltip" role="tooltip" '
            f'style="left:{center:.1f}%;translate:-{center:.1f}%;{vertical}">{text}</div>'
        )
        return self._render_frame(contents)

    def _render_frame(self, contents: Iterable[str], attributes: str = "", footer: str = "") -> str:
        pairs = zip(self._panel_tags, contents, strict=True)
        panels = "".join(f"{tag}{content}</div>" for tag, content in pairs)
        return f'<div class="yc-frame" style="{self._style}" {attributes}>{panels}{footer}</div>'


def _render_panel_svg(panel: Panel, content: str) -> str:
    return svg.render_document(content, panel.width, panel.height, "")
