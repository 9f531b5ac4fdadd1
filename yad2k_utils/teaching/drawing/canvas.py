"""Bounding boxes and grids, over an image or a numbered unit grid."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from yad2k_utils.algorithm.arrays import Array
from yad2k_utils.data.annotate import place_captions
from yad2k_utils.data.colors import get_class_color
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.drawing.images import Box, DrawableImage
from yad2k_utils.teaching.drawing.interaction import format_box
from yad2k_utils.teaching.drawing.panel import HEIGHT, Background, Numbers, Panel
from yad2k_utils.teaching.drawing.style import BLACK, GRAY, LIGHT_GRAY, PREDICTION, WHITE

MAX_LABEL_COUNT = 12
_AXIS_MARGIN = 26
_MAX_THICK_BOX_COUNT = 60
_MAX_STROKE_COVERAGE = 0.3
"""The total area of one call's box outlines, as a fraction of the canvas."""


def describe_detection(detections: Detections, index: int) -> str:
    """Return the class, score and box of one detection, for a tooltip."""
    ((label, score, box),) = detections[index : index + 1]
    return f"{label}, score {score:.2f}\n{format_box(box)}"


class Canvas(Panel):
    """A panel whose coordinates are image pixels: x runs right and y runs down.

    Args:
        image: The background. Without one, `view` sets the coordinates.
        view: The `xyxy` region to show; by default, the whole image.
        width, height: Upper bounds in screen pixels. The view keeps its aspect ratio.
    """

    def __init__(
        self,
        image: DrawableImage | None = None,
        *,
        view: Numbers | None = None,
        width: float = 900,
        height: float = HEIGHT,
        title: str = "",
    ) -> None:
        if view is None:
            if image is None:
                raise ValueError("Canvas requires image or view.")
            view = (0, 0, *image.size)
        x1, y1, x2, y2 = np.asarray(view, dtype=np.float64).tolist()
        scale = min(width / (x2 - x1), height / (y2 - y1))
        super().__init__(round(scale * (x2 - x1)), round(scale * (y2 - y1)), title)
        self.view: Box = (x1, y1, x2, y2)
        self._scale, self._origin = np.array([scale, scale]), -scale * np.array([x1, y1])
        self._extent = self.view if image is None else (0, 0, *image.size)
        self._labels: list[tuple[Array, str, str]] = []
        self._label_margin = 0
        if image is not None:
            self.background = Background(
                image, tuple(self.to_screen(self._extent).ravel().tolist())
            )

    @classmethod
    def from_grid(cls, columns: int, rows: int, *, height: float = HEIGHT, title: str = "") -> Self:
        """Return a canvas of numbered unit squares, on which areas can be counted."""
        margin = _AXIS_MARGIN * rows / (height - 1.4 * _AXIS_MARGIN)
        view = (-margin, -margin, columns + 0.4 * margin, rows + 0.4 * margin)
        canvas = cls(view=view, height=height, title=title)
        canvas.draw_grid(rows, columns, LIGHT_GRAY, extent=(0, 0, columns, rows), opacity=1)
        canvas._label_margin = _AXIS_MARGIN - 2
        step = int(np.ceil(0.85 * margin))
        for x in range(0, columns + 1, step):
            canvas.draw_text((x, -margin / 2), str(x), GRAY, size=13)
        for y in range(0, rows + 1, step):
            canvas.draw_text((-margin / 2, y), str(y), GRAY, size=13)
        return canvas

    def draw_boxes(
        self,
        boxes: Numbers,
        color: str | Sequence[str] = PREDICTION,
        captions: str | Sequence[str] = (),
        *,
        width: float | None = None,
        dashed: bool = False,
        opacity: float = 1.0,
    ) -> Self:
        """Outline boxes.

        Args:
            boxes: (4,) or (N, 4), `xyxy`.
            color: One color, or N.
            captions: Labels of the first boxes. One that would overlap an earlier one is omitted.
            width: The maximum line width. Lines get thinner where they would hide the image.
        """
        screen_boxes = self.to_screen(boxes).reshape(-1, 4)
        colors = np.broadcast_to(np.asarray(color, dtype=str), len(screen_boxes))
        if width is None:
            width = 3 if len(screen_boxes) <= _MAX_THICK_BOX_COUNT else 1
        if self.background:
            max_width = self._get_max_line_width(screen_boxes)
            width = min(width, max_width)
            if 2 <= width <= max_width - 2:  # A dark outline gives contrast on a pale image.
                path = svg.trace_boxes(screen_boxes)
                self.add_svg(
                    svg.stroke_path(path, BLACK, width + 2, dashed=dashed, opacity=0.55 * opacity)
                )
        for line_color in dict.fromkeys(colors.tolist()):
            path = svg.trace_boxes(screen_boxes[colors == line_color])
            self.add_svg(svg.stroke_path(path, line_color, width, dashed=dashed, opacity=opacity))
        captions = [captions] if isinstance(captions, str) else captions
        self._labels += zip(screen_boxes, captions, colors.tolist(), strict=False)
        return self

    def draw_detections(self, detections: Detections) -> Self:
        """Outline boxes in their class colors, and label the `MAX_LABEL_COUNT` highest scores."""
        ranked = detections[np.argsort(-detections.scores, kind="stable")]
        boxes, colors = ranked.boxes, [get_class_color(index) for index in ranked.classes.tolist()]
        captions = [f"{label} {score:.2f}" for label, score, _ in ranked[:MAX_LABEL_COUNT]]
        self.add_tooltips(boxes, lambda index: describe_detection(ranked, index))
        if len(boxes) <= _MAX_THICK_BOX_COUNT:
            return self.draw_boxes(boxes, colors, captions)
        self.draw_boxes(boxes[MAX_LABEL_COUNT:], colors[MAX_LABEL_COUNT:], width=1)
        return self.draw_boxes(
            boxes[:MAX_LABEL_COUNT], colors[:MAX_LABEL_COUNT], captions, width=1.5
        )

    def draw_grid(
        self,
        rows: int,
        columns: int,
        color: str = WHITE,
        *,
        extent: Numbers | None = None,
        opacity: float = 0.7,
    ) -> Self:
        """Divide the `xyxy` box `extent`, by default the image, into equal cells."""
        xs, ys = self._get_cell_edges(rows, columns, extent)
        lines = [(x, ys[0], x, ys[-1]) for x in xs] + [(xs[0], y, xs[-1], y) for y in ys]
        path = svg.trace_segments(self.to_screen(lines))
        return self.add_svg(svg.stroke_path(path, color, 1, opacity=opacity))

    def fill_cells(self, intensities: Numbers, color: str | Numbers = PREDICTION) -> Self:
        """Draw a heat map over the image.

        Args:
            intensities: (rows, columns), from 0 (transparent) to 1.
            color: One color, or (rows, columns) colors.
        """
        levels = np.round(np.asarray(intensities, dtype=np.float64).clip(0, 1), 1)
        colors = np.broadcast_to(np.asarray(color, dtype=str), levels.shape)
        xs, ys = self._get_cell_edges(levels.shape[0], levels.shape[1])
        groups: dict[tuple[str, float], list[Box]] = {}
        for row, column in np.argwhere(levels > 0).tolist():
            cell = (xs[column], ys[row], xs[column + 1], ys[row + 1])
            groups.setdefault((colors[row, column], levels[row, column]), []).append(cell)
        for (cell_color, level), cells in groups.items():
            self.fill_boxes(cells, cell_color, 0.85 * level)
        return self

    def add_cell_tooltips(
        self, rows: int, columns: int, describe: Callable[[int, int], str]
    ) -> Self:
        """Show `describe(row, column)` when the reader points at a cell of a grid on the image."""
        xs, ys = np.meshgrid(*self._get_cell_edges(rows, columns))
        cells = np.stack([xs[:-1, :-1], ys[:-1, :-1], xs[1:, 1:], ys[1:, 1:]], axis=-1)
        return self.add_tooltips(cells, lambda index: describe(*divmod(index, columns)))

    def render_svg(self) -> str:
        margin = self._label_margin
        visible = [
            (box - margin, text, color)
            for box, text, color in self._labels
            if text and (box[2:] >= 0).all() and (box[:2] <= (self.width, self.height)).all()
        ]
        positions = place_captions(
            np.reshape([box for box, _, _ in visible], (-1, 4)).clip(-1e4, 1e4).round().astype(int),
            [(round(svg.measure_label(text)), svg.LABEL_HEIGHT) for _, text, _ in visible],
            (round(self.height - margin), round(self.width - margin)),
        )
        return super().render_svg() + "".join(
            svg.render_label(position[0] + margin, position[1] + margin, text, color)
            for position, (_, text, color) in zip(positions, visible, strict=True)
            if position is not None
        )

    def _get_max_line_width(self, screen_boxes: Array) -> float:
        clipped = np.nan_to_num(screen_boxes).clip(0, [self.width, self.height] * 2)
        perimeter = 2 * float(np.abs(clipped[:, 2:] - clipped[:, :2]).sum())
        return _MAX_STROKE_COVERAGE * self.width * self.height / max(perimeter, 1)

    def _get_cell_edges(
        self, rows: int, columns: int, extent: Numbers | None = None
    ) -> tuple[list[float], list[float]]:
        x1, y1, x2, y2 = np.ravel(self._extent if extent is None else extent)
        return np.linspace(x1, x2, columns + 1).tolist(), np.linspace(y1, y2, rows + 1).tolist()
