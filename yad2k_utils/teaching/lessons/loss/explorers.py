"""The explorers of lesson 02."""

from functools import cache

import numpy as np

from yad2k_utils.algorithm import (
    corners_to_midpoint,
    decode_label,
    encode_labels,
    squared_loss,
    squared_loss_gradient,
    squared_terms,
    weighted_terms,
)
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Chart,
    Choice,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    Slider,
    Steps,
    Toggle,
    close_up,
    scenes,
    style,
)
from yad2k_utils.teaching.close_up import CAR, ENTRIES, ENTRY_COLORS, GRID, SHAPE
from yad2k_utils.teaching.lessons.loss.exercises import CELL_LOSS
from yad2k_utils.teaching.lessons.loss.figures import (
    LABEL,
    NEAR_CARS,
    NEGATIVE_CELL,
    NEGATIVE_COLOR,
    POSITIVE_CELL,
    draw_prediction,
)

_VIEW = (60, 20, 540, 300)
_STEP_COUNT = 30
_INITIAL_PREDICTION = np.array([0.2, 0.7, 0.25, 1.2, 1.0, 0.5, 0.1, 0.4])


def create_cell_explorer(cell_loss: Function | None = None) -> Explorer:
    """Drag one cell's prediction, with a bar for each term. `cell_loss` gives the total."""
    compute_loss = CELL_LOSS.select_implementation(cell_loss)

    def draw(box: Array, pc: float, cell: tuple[int, int]) -> Picture:
        bx, by, bw, bh = corners_to_midpoint(box).round(6)  # In cells, from the cell's corner.
        prediction = np.array([pc, bx, by, bh, bw, 0.1, 0.7, 0.2])
        label = LABEL if cell == POSITIVE_CELL else np.zeros(len(LABEL))
        terms = dict(zip(ENTRIES, squared_terms(prediction, label), strict=True))
        label_text = ", ".join(f"{value:g}" for value in LABEL) if label[0] else "0" + ", ?" * 7
        canvas = Canvas(close_up.get_image(), view=_VIEW, height=300)
        canvas.add_handle("box", box, unit=close_up.get_cell_boxes(cell))
        return Picture(
            draw_prediction(canvas, prediction, cell),
            Bars(
                terms,
                max(0.25, *terms.values()),
                ENTRY_COLORS,
                number_format=".3f",
                width=350,
                height=300,
            ),
            alt="A predicted box near the black car, and a bar for each of the eight terms.",
            caption=f"The prediction is ({', '.join(f'{value:zg}' for value in prediction)}).\n"
            f"The label is ({label_text}). The loss is "
            f"{float(compute_loss(prediction, label)):.3f}.",
        )

    return Explorer(
        draw,
        uses=compute_loss,
        box=DraggableBox(
            "prediction",
            (-0.2, 0.25, 0.7, 0.95),
            (-1, -1, 2, 2),
            step=0.05,
            max_size=(1.6, 1.8),
            center_region=(0, 0, 1, 1),
        ),
        pc=Slider("Objectness pc", 0, 1, 0.8, step=0.05),
        cell=Choice("Cell", {"positive (1, 1)": POSITIVE_CELL, "negative (2, 1)": NEGATIVE_CELL}),
    )


def create_weights_explorer() -> Explorer:
    """Split the loss of a whole grid into its parts."""

    def draw(
        grid_size: int,
        negative_objectness: float,
        box_weight: float,
        empty_weight: float,
        width_error: int,
        square_roots: bool,
    ) -> Picture:
        labels = _encode_road_labels(grid_size)
        positive_mask = labels[..., 0] == 1
        prediction = labels.copy()
        prediction[..., 0] = np.where(positive_mask, 0.7, negative_objectness)
        prediction[positive_mask, 1] += 0.2
        prediction[positive_mask, 4] += width_error * grid_size / scenes.get_image().width
        prediction[positive_mask, 5:] = (0.1, 0.7, 0.2)
        terms = weighted_terms(prediction, labels, box_weight, empty_weight, square_roots)
        parts = {
            "centers": terms[..., 1:3].sum(),
            "sizes": terms[..., 3:5].sum(),
            "classes": terms[..., 5:].sum(),
            "pc, positives": terms[positive_mask, 0].sum(),
            "pc, negatives": terms[~positive_mask, 0].sum(),
        }
        canvas = Canvas(scenes.get_image(), height=290).fill_cells(
            prediction[..., 0] ** 0.5, style.YELLOW
        )
        canvas.draw_grid(grid_size, grid_size, opacity=0.5).draw_boxes(
            NEAR_CARS, style.GROUND_TRUTH, width=2
        )
        for cell in np.argwhere(positive_mask):
            box = decode_label(
                prediction[tuple(cell)], cell, scenes.get_image_shape(), (grid_size, grid_size)
            )
            canvas.draw_boxes(box, width=2, dashed=True)
        colors = (style.BLUE, style.BLUE, style.GREEN, style.ORANGE, NEGATIVE_COLOR)
        return Picture(
            canvas,
            Bars(parts, max(4, *parts.values()), colors, width=370, height=290),
            alt="A prediction for the whole road image, and a bar for each part of its loss.",
            caption=f"The loss is {terms.sum():.2f}. The {(~positive_mask).sum()} negative cells "
            f"make {parts['pc, negatives'] / terms.sum():.0%} of it, and the two boxes "
            f"{terms[..., 1:5].sum() / terms.sum():.0%}.",
        )

    return Explorer(
        draw,
        grid_size=Steps("Grid size", [5, 7, 13, 19], start=19),
        negative_objectness=Slider("pc of negatives", 0, 0.5, 0.1, step=0.01),
        box_weight=Slider("Box weight", 0, 10, 1, step=0.5),
        empty_weight=Slider("No-object weight", 0, 1, 1, step=0.05),
        width_error=Slider("Too wide by (px)", 0, 100, 30, step=2),
        square_roots=Toggle("Square roots"),
    )


def create_descent_explorer() -> Explorer:
    """Step through gradient descent on one cell's eight numbers."""

    def draw(step: int, learning_rate: float) -> Picture:
        predictions = [_INITIAL_PREDICTION]
        for _ in range(_STEP_COUNT):
            predictions.append(
                predictions[-1] - learning_rate * squared_loss_gradient(predictions[-1], LABEL)
            )
        losses = np.array([squared_loss(prediction, LABEL) for prediction in predictions])
        canvas = Canvas(close_up.get_image(), view=_VIEW)
        boxes = np.array(
            [decode_label(p, POSITIVE_CELL, SHAPE, GRID) for p in predictions[: step + 1]]
        )
        canvas.draw_boxes(boxes[:-1], style.WHITE, width=1, opacity=0.7)
        chart = Chart((0, _STEP_COUNT), (0, 5), "Step", "Loss", width=335)
        chart.draw_curve(range(_STEP_COUNT + 1), losses)
        return Picture(
            draw_prediction(canvas, predictions[step]),
            chart.draw_points((step, min(losses[step], 5)), style.PREDICTION, radius=6),
            alt="A predicted box on its way to the black car, and the loss at each step.",
            caption=f"Step {step}: the loss is {losses[step]:.3f}. Earlier boxes are white.\nEach "
            f"step multiplies every error by {1 - 2 * learning_rate:.2f}.".replace("-", "−"),
        )

    return Explorer(
        draw,
        step=Slider("Step", 0, _STEP_COUNT, 3),
        learning_rate=Slider("Learning rate", 0.01, 1.05, 0.1, step=0.01),
    )


@cache
def _encode_road_labels(grid_size: int) -> Array:
    return encode_labels(NEAR_CARS, [CAR, CAR], scenes.get_image_shape(), (grid_size, grid_size))
