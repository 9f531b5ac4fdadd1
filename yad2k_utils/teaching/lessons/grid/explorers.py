"""The explorers of lesson 01."""

from collections import Counter

import numpy as np

from yad2k_utils.algorithm import (
    corners_to_midpoint,
    encode_label,
    find_cell,
    find_collisions,
)
from yad2k_utils.data.dataset import format_count
from yad2k_utils.teaching import (
    Array,
    Canvas,
    Chart,
    Choice,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    Slider,
    Table,
    scenes,
    style,
)
from yad2k_utils.teaching.close_up import (
    CAR,
    CARS,
    CLASSES,
    ENTRIES,
    SHAPE,
    create_grid_canvas,
    draw_objects,
)
from yad2k_utils.teaching.lessons.grid.exercises import MAKE_LABEL
from yad2k_utils.teaching.lessons.grid.figures import COLLISION_COLOR, draw_positive_cells

_NAMES = ("new", "black", "white")
_TABLE_WIDTH = 270


def create_label_explorer(make_label: Function | None = None) -> Explorer:
    """Drag a third object among the two cars. `make_label` gives its column of the table."""
    encode = MAKE_LABEL.select_implementation(make_label)

    def draw(new_box: Array, grid_size: int, class_name: str) -> Picture:
        grid, (x, y, _, _) = (grid_size, grid_size), corners_to_midpoint(new_box)
        boxes = np.array([new_box, *CARS])
        labels = [np.asarray(encode(new_box, CLASSES.index(class_name), SHAPE, grid), dtype=float)]
        labels += [encode_label(car, CAR, SHAPE, grid) for car in CARS]
        cells = find_cell(boxes, SHAPE, grid)
        colliding_indices = [
            n for box_indices in find_collisions(boxes, SHAPE, grid).values() for n in box_indices
        ]
        table = Table(
            np.column_stack([cells, labels]).T.round(2),
            ["row", "column", *ENTRIES],
            _NAMES,
            intensities=0.5 * np.isin(range(3), colliding_indices),
            color=COLLISION_COLOR,
        )
        table.draw_line([(0, 84), (table.width, 84)], width=1.5)
        table.width = _TABLE_WIDTH  # so that the image does not move as the numbers change
        canvas = draw_objects(
            draw_positive_cells(create_grid_canvas(grid, width=616), boxes, SHAPE, grid), CARS
        )
        canvas.draw_boxes(new_box, style.PINK, f"new {class_name}").draw_points((x, y), style.PINK)
        canvas.add_handle("new_box", new_box)
        canvas.add_cell_tooltips(*grid, lambda *cell: _describe_cell(cell, cells, labels))
        row, column = cells[0]
        outcome = "Every object has a cell to itself."
        if colliding_indices:
            outcome = f"Collision: {len(colliding_indices)} objects share a cell that holds one."
        return Picture(
            canvas,
            table,
            alt="A new object among the two cars, and the cell and label of each.",
            caption=f"The new {class_name}, with center ({x:g}, {y:g}), is assigned to cell "
            f"({row}, {column}).\n{outcome} The target has shape ({grid_size}, {grid_size}, 8).",
        )

    return Explorer(
        draw,
        uses=encode,
        new_box=DraggableBox("new object", (50, 160, 90, 280), (0, 0, *SHAPE[::-1]), step=5),
        grid_size=Slider("Grid size", 1, 19, 3),
        class_name=Choice("Class", CLASSES),
    )


def _describe_cell(cell: tuple[int, ...], object_cells: Array, labels: list[Array]) -> str:
    """Return the label of `cell`, or the labels that collide in it."""
    lines = [
        f"{_NAMES[index]}: ({', '.join(f'{value:g}' for value in labels[index].round(2))})"
        for index in np.flatnonzero((object_cells == cell).all(axis=1))
    ]
    return "\n".join([f"Cell {cell}", *(lines or [f"negative: (0{', ?' * 7})"])])


def create_crowd_explorer() -> Explorer:
    """Count the people on the beach who are not assigned a cell, at each grid size."""
    view, shape, grid_sizes = (0, 450, 620, 880), scenes.get_image_shape("kite"), range(1, 41)
    boxes, classes = scenes.get_ground_truth("kite")
    people = boxes[(classes == scenes.CLASS_NAMES.index("person")) & (boxes[:, 2] < view[2])]
    lost_counts = {
        n: len(people) - len(np.unique(find_cell(people, shape, (n, n)), axis=0))
        for n in grid_sizes
    }

    def draw(grid_size: int) -> Picture:
        grid_shape = grid_size, grid_size
        canvas = Canvas(scenes.get_image("kite"), view=view, height=350)
        canvas.draw_grid(*grid_shape, style.BLACK, opacity=0.5)
        draw_positive_cells(canvas, people, shape, grid_shape)
        canvas.draw_boxes(people, style.BLUE, width=1.9)
        canvas.draw_points(corners_to_midpoint(people)[:, :2], style.BLACK, radius=2.5)
        centers = Counter(map(tuple, find_cell(people, shape, grid_shape).tolist()))
        canvas.add_cell_tooltips(
            *grid_shape, lambda *cell: f"Cell {cell}\n{format_count(centers[cell], 'center')}"
        )
        chart = Chart((0, 41), (0, len(people)), "Grid size", "People lost", width=380, height=350)
        chart.draw_histogram(list(lost_counts.values()), np.arange(0.5, 41), style.SKY)
        return Picture(
            canvas,
            chart.draw_points((grid_size, lost_counts[grid_size]), COLLISION_COLOR),
            alt="People on a beach under a grid, and how many are lost at each grid size.",
            caption=f"With {grid_size} × {grid_size} cells over the whole image, collisions lose "
            f"{lost_counts[grid_size]} of these {len(people)} people.",
        )

    return Explorer(draw, grid_size=Slider("Grid size", grid_sizes[0], grid_sizes[-1], 7))
