"""One rectangle of a picture, with its own coordinates and the primitives that all panels share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm.arrays import Array
from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.drawing.images import Box, DrawableImage
from yad2k_utils.teaching.drawing.interaction import Handle, Tooltip, TooltipGroup, find_target
from yad2k_utils.teaching.drawing.style import BLACK, BLUE, FONT_SIZE, WHITE

Numbers = ArrayLike | Sequence[Any]
HEIGHT = 320
"""A panel of this height fits on a slide with a heading, a code cell, controls and a caption."""


class Background(NamedTuple):
    """A panel's image, and its `xyxy` box in the panel's screen pixels."""

    image: DrawableImage
    box: Box


class Panel:
    """A blank panel whose coordinates are screen pixels from its top left corner.

    `Canvas` and `Chart` change the coordinates. Drawing methods take positions in the panel's
    coordinates, line widths and sizes in screen pixels, and colors as "#rrggbb". Each returns the
    panel.

    Args:
        width, height: The size in screen pixels.
        title: Text above the panel.
    """

    def __init__(self, width: float, height: float = HEIGHT, title: str = "") -> None:
        self.width, self.height, self.title = width, height, title
        self.background: Background | None = None
        self.handles: list[Handle] = []
        self.tooltips: list[TooltipGroup] = []
        self._elements: list[str] = []
        self._scale: Array = np.ones(2)
        self._origin: Array = np.zeros(2)

    def to_screen(self, points: Numbers) -> Array:
        """Convert x, y, x, y, ... of any shape to (N, 2) screen pixels."""
        return np.asarray(points, dtype=np.float64).reshape(-1, 2) * self._scale + self._origin

    def from_screen(self, points: Numbers) -> Array:
        """Convert screen pixels to (N, 2) points: the inverse of `to_screen` on linear axes."""
        return (np.asarray(points, dtype=np.float64).reshape(-1, 2) - self._origin) / self._scale

    def add_handle(self, name: str, box: Numbers, unit: Numbers = (0, 0, 1, 1)) -> Self:
        """Let the reader drag the explorer's `DraggableBox` `name` here. This draws nothing.

        Args:
            box: Its current (4,) `xyxy` value, in the control's units.
            unit: The control's (0, 0, 1, 1) in the panel's coordinates, such as one grid cell.
        """
        origin, corner = np.reshape(unit, (2, 2))
        view = (self.from_screen((0, 0, self.width, self.height)) - origin) / (corner - origin)
        self.handles.append(Handle(name, np.ravel(box).tolist(), view.ravel().tolist()))
        return self

    def add_tooltips(self, boxes: Numbers, describe: Callable[[int], str]) -> Self:
        """Show `describe(index)` when the reader points at one of the (N, 4) `xyxy` `boxes`."""
        self.tooltips.append(TooltipGroup(self.to_screen(boxes).reshape(-1, 4), describe))
        return self

    def find_tooltip(self, point: Numbers) -> Tooltip | None:
        """Return what pointing at (x, y) shows."""
        target = find_target(self.tooltips, self.to_screen(point)[0])
        return Tooltip(self.from_screen(target[0]).ravel(), target[1]) if target else None

    def add_svg(self, fragment: str) -> Self:
        """Append a `fragment` from the `svg` module."""
        self._elements.append(fragment)
        return self

    def fill_boxes(self, boxes: Numbers, color: str = BLUE, opacity: float = 0.35) -> Self:
        """Fill (4,) or (N, 4) `xyxy` boxes. `opacity` does not accumulate where they overlap."""
        return self.add_svg(svg.fill_path(svg.trace_boxes(self.to_screen(boxes)), color, opacity))

    def draw_line(
        self, points: Numbers, color: str = BLACK, *, width: float = 2, dashed: bool = False
    ) -> Self:
        """Draw a polyline through (N, 2) points."""
        path = svg.trace_polyline(self.to_screen(points))
        return self.add_svg(
            svg.stroke_path(path, color, width, dashed=dashed, round_caps=not dashed)
        )

    def draw_arrow(self, start: Numbers, end: Numbers, color: str = BLACK) -> Self:
        """Draw an arrow from the point `start` to the point `end`."""
        tail, tip = self.to_screen(start)[0], self.to_screen(end)[0]
        direction = (tip - tail) / max(float(np.hypot(*(tip - tail))), 1e-9)
        base, normal = tip - 11 * direction, 5 * direction[::-1] * (1, -1)
        shaft = svg.stroke_path(svg.trace_polyline([tail, base]), color, 2.5)
        head = svg.fill_path(svg.trace_polyline([tip, base + normal, base - normal]), color)
        return self.add_svg(shaft + head)

    def draw_points(self, points: Numbers, color: str = BLUE, *, radius: float = 5) -> Self:
        """Draw discs at (2,) or (N, 2) points, with a white outline if `radius` is 4 or more."""
        path = svg.trace_points(self.to_screen(points))
        if radius >= 4:
            self.add_svg(svg.stroke_path(path, WHITE, 2 * radius + 3, round_caps=True))
        return self.add_svg(svg.stroke_path(path, color, 2 * radius, round_caps=True))

    def draw_text(
        self,
        position: Numbers,
        text: str,
        color: str = BLACK,
        *,
        anchor: svg.TextAnchor = "middle",
        size: float = FONT_SIZE,
    ) -> Self:
        """Draw plain text at (x, y). Over an image, use `draw_label`."""
        x, y = self.to_screen(position)[0]
        return self.add_svg(svg.render_text(x, y, text, color, anchor, size))

    def draw_label(self, center: Numbers, text: str, color: str = WHITE) -> Self:
        """Draw text on a rectangle of `color`, shifted from `center` to stay inside the panel."""
        size = np.array([svg.measure_label(text), svg.LABEL_HEIGHT])
        left, top = (self.to_screen(center)[0] - size / 2).clip(0, (self.width, self.height) - size)
        return self.add_svg(svg.render_label(left, top, text, color))

    def render_svg(self) -> str:
        """Return everything drawn so far, without the background."""
        return "".join(self._elements)
