"""The static figures of lesson 00."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from yad2k_utils.algorithm import corners_to_midpoint, iou, yolo_eval
from yad2k_utils.data.detections import Detections
from yad2k_utils.teaching import Array, Canvas, Panel, Picture, scenes, style
from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.image_picker import PickedImage
from yad2k_utils.teaching.lessons.overview.windows import find_best_window, get_window_centers

SCORE_THRESHOLD = 0.4
_BLACK_CAR_VIEW = (750, 370, 1010, 540)


@cache
def get_detections(image: str | PickedImage) -> Detections:
    """Return the detections of a sample image or an upload, after filtering and NMS."""
    image = PickedImage(image) if isinstance(image, str) else image
    outputs, image_shape = image.outputs, image.drawable.size[::-1]
    scored_boxes = yolo_eval(outputs, image_shape, score_threshold=SCORE_THRESHOLD)
    return Detections(*scored_boxes, scenes.CLASS_NAMES)


def read_gray_patch() -> Array:
    """Return the black car as (12, 16) gray levels from 0 to 1, stored to need no JPEG decoder."""
    return np.loadtxt(Path(__file__).with_name("black_car.txt")) / 255


def show_detections(*names: str) -> Picture:
    """Draw the course model's detections on the sample images `names`, in one row."""
    images = [scenes.get_image(name) for name in names]
    height = min(380, (900 - 14 * len(names)) / sum(p.width / p.height for p in images))
    panels, counts = [], []
    for name, image in zip(names, images, strict=True):
        detections = get_detections(name)
        panels.append(Canvas(image, height=height).draw_detections(detections))
        class_counts = Counter(sorted(scenes.CLASS_NAMES[index] for index in detections.classes))
        counts.append(
            f"{name}.jpg: "
            + ", ".join(f"{class_name} × {n}" for class_name, n in class_counts.items())
        )
    return Picture(
        *panels,
        alt="Images with a box, a class and a score on each object that was detected.",
        caption="; ".join(counts) + ".",
    )


def show_three_tasks() -> Picture:
    """Draw image classification, localization and object detection side by side."""

    def create_panel(view: ArrayLike, title: str) -> Canvas:
        return Canvas(scenes.get_image(), view=view, height=175, title=title)

    one_car = (796, 380, 966, 510)
    return Picture(
        create_panel(one_car, "Image classification").draw_label(
            (880, 394), "car", style.GROUND_TRUTH
        ),
        create_panel(one_car, "Localization").draw_boxes(
            scenes.BLACK_CAR, style.GROUND_TRUTH, "car"
        ),
        create_panel((770, 335, 1280, 560), "Object detection").draw_boxes(
            [scenes.BLACK_CAR, scenes.WHITE_CAR, scenes.FAR_CAR], style.GROUND_TRUTH, ["car", "car"]
        ),
        alt="A car with a class; the car with a class and a bounding box; three cars, each with a "
        "box.",
    )


def show_box(box: ArrayLike) -> Picture:
    """Draw an `xyxy` box in pixels of the road image, by its corners and by its center."""
    x1, y1, x2, y2 = np.asarray(box).tolist()
    x, y, width, height = corners_to_midpoint(box).tolist()
    corners, center = (
        Canvas(scenes.get_image(), view=_BLACK_CAR_VIEW, height=250, title=title).draw_boxes(
            box, style.GROUND_TRUTH
        )
        for title in ("Corners", "Center and size")
    )
    corners.draw_points([x1, y1, x2, y2], style.RED)
    corners.draw_label((x1, y1 - 14), f"({x1}, {y1})").draw_label((x2, y2 + 14), f"({x2}, {y2})")
    center.draw_points((x, y), style.RED).draw_label((x, y - 14), f"({x:g}, {y:g})")
    center.draw_label((x, y2 + 12), f"{width:g} wide").draw_label((x2 + 26, y), f"{height:g} high")
    return Picture(
        corners, center, alt="The black car's box, by its corners and by its center and size."
    )


def show_crops() -> Picture:
    """Draw four neighboring windows, each with a classifier's expected output."""
    window, top = 160, 372
    outputs = {480: "no car", 640: "no car", 800: "car", 960: "part of a car"}
    boxes = [(left, top, left + window, top + window) for left in outputs]
    crops = [
        Canvas(scenes.get_image(), view=box, height=125, title=f"{number}: {output}")
        for number, (box, output) in enumerate(zip(boxes, outputs.values(), strict=True), start=1)
    ]
    return Picture(
        Canvas(scenes.get_image(), height=282, title="Slide a window")
        .draw_boxes(boxes, style.PREDICTION, list("1234"))
        .draw_arrow((480, 580), (1120, 580)),
        crops[::2],
        crops[1::2],
        alt="Four windows along the road, and the crop from each. The third holds a whole car.",
    )


def show_window_positions(image_shape: tuple[int, int], window: int, stride: int) -> Picture:
    """Mark each position of a `window` on a (height, width) `image_shape`, all in pixels."""
    xs, ys = get_window_centers(image_shape, window, stride)
    canvas = Canvas.from_grid(*image_shape[::-1], height=230)
    half = window / 2
    first, last = ((x - half, 0, x + half, window) for x in (xs[0], xs[-1]))
    canvas.fill_boxes(first, style.PREDICTION).draw_boxes(first).draw_boxes(last, dashed=True)
    canvas.draw_points([(x - half, y - half) for x in xs for y in ys], style.BLACK)
    return Picture(
        canvas,
        alt="A unit grid, with a dot at the top left corner of each window.",
        caption=f"A dot marks each window's top left corner: {len(xs)} across and {len(ys)} down. "
        "The row's last window is dashed.",
    )


def show_shared_features() -> Picture:
    """Draw a two-layer classifier on a row of pixels: window by window, then all at once."""
    names = Panel(95, 210)
    for y, name in zip(_LAYER_Y, ("pixels", "features", "outputs"), strict=True):
        names.draw_text((95, y), name, style.GRAY, anchor="end")
    per_window = Panel(510, 210, "One window at a time: 9 features")
    for window in range(3):
        _draw_layers(per_window, 22 + 170 * window, 30, [window])
    single_pass = Panel(250, 210, "One pass: 5 features")
    _draw_layers(single_pass, 22, 34, [0, 1, 2])
    return Picture(
        names,
        per_window,
        single_pass,
        alt="Three overlapping windows compute the features A B C, B C D and C D E. One pass over "
        "all seven pixels computes A to E once each, and gives the same three outputs.",
    )


_LAYER_Y = (20, 105, 190)


def _draw_layers(panel: Panel, left: float, spacing: float, windows: list[int]) -> None:
    count = len(windows)
    layers = ("1234567"[windows[0] :][: count + 4], "ABCDE"[windows[0] :][: count + 2])
    rows = [
        [(left + spacing * (depth + index), y) for index in range(count + 4 - 2 * depth)]
        for depth, y in enumerate(_LAYER_Y)
    ]
    for depth, colors in ((1, [style.GRAY] * 5), (2, [style.SERIES[w] for w in windows])):
        for index, node in enumerate(rows[depth]):
            for source in rows[depth - 1][index : index + 3]:
                panel.draw_line([source, node], colors[index], width=depth)
    for row, letters in zip(rows, layers, strict=False):
        for node, letter in zip(row, letters, strict=True):
            panel.draw_points(node, style.LIGHT_GRAY, radius=13).draw_text(node, letter)
    for node, window in zip(rows[2], windows, strict=True):
        panel.draw_points(node, style.SERIES[window], radius=13).draw_text(
            node, "xyz"[window], style.WHITE
        )


def show_output_comparison(patch: Array, per_window: ArrayLike, single_pass: Array) -> Picture:
    """Draw `patch` with its first window, and the grid of outputs from each method."""
    rows, columns = single_pass.shape
    window = len(patch) - rows + 1
    pixels = Canvas(view=(0, 0, *patch.shape[::-1]), height=190, title="The pixels, and one window")
    for (y, x), brightness in np.ndenumerate(patch):
        pixels.fill_boxes((x, y, x + 1, y + 1), style.BLACK, round(1 - brightness, 2))
    panels = [pixels.draw_boxes((0, 0, window, window), width=5)]
    for title, outputs in (("One window at a time", per_window), ("One pass", single_pass)):
        canvas = Canvas(view=(0, 0, columns, rows), width=305, title=title)
        canvas.fill_cells(np.subtract(outputs, single_pass.min()) / np.ptp(single_pass), style.BLUE)
        panels.append(canvas.draw_grid(rows, columns, style.GRAY).draw_boxes((0, 0, 1, 1), width=5))
    comparison = "are the same" if np.allclose(per_window, single_pass) else "differ"
    return Picture(
        *panels,
        alt="A coarse grey image of the black car, and two grids of outputs.",
        caption=f"Each blue square is one window's output. The two grids of {rows} × {columns} "
        f"{comparison}.",
    )


def show_window_and_prediction(window: int, stride: int) -> Picture:
    """Compare the white car's best `window` at `stride`, in pixels, with its predicted box."""
    boxes = get_detections("road1").boxes
    predictions = {
        f"The best window (side {window}, stride {stride})": find_best_window(
            scenes.WHITE_CAR, scenes.get_image_shape(), window, stride
        ),
        "The box that the network predicts": boxes[iou(boxes, scenes.WHITE_CAR).argmax()],
    }
    panels = [
        Canvas(scenes.get_image(), view=(960, 355, 1280, 555), height=260, title=title)
        .draw_boxes(scenes.WHITE_CAR, style.GROUND_TRUTH)
        .draw_boxes(prediction, dashed=True)
        for title, prediction in predictions.items()
    ]
    window_iou, predicted_iou = (
        iou(prediction, scenes.WHITE_CAR) for prediction in predictions.values()
    )
    return Picture(
        *panels,
        alt="The white car under a square window, and under a predicted box.",
        caption=f"IoU with the ground-truth box (solid blue): {window_iou:.2f} for the window, "
        f"{predicted_iou:.2f} for the prediction.",
    )


def show_network() -> Picture:
    """Draw the input, the five halvings and the output tensor."""
    image = Canvas(scenes.get_image().resize((608, 608)), height=230, title="(608, 608, 3)")
    image.draw_grid(19, 19, opacity=0.4).draw_boxes((416, 352, 448, 384))
    layers = Panel(290, 230, "Backbone: five halvings")
    for index, side in enumerate((304, 152, 76, 38, 19)):
        x, half = 28 + 58 * index, 90 * 0.66**index
        layers.fill_boxes((x - 13, 105 - half, x + 13, 105 + half), style.SKY, 0.8)
        layers.draw_text((x, 215), str(side))
        if index < 4:
            layers.draw_arrow((x + 17, 105), (x + 41, 105), style.GRAY)
    output = Canvas(view=(0, 0, 345, 230), height=230, title="Head: (19, 19, 5, 85)")
    output.draw_grid(19, 19, style.GRAY, extent=(1, 40, 134, 173))
    output.fill_boxes((92, 117, 99, 124), style.PREDICTION, 1)
    output.add_svg(
        svg.fill_path(svg.trace_polyline([(99, 120), (165, 40), (165, 173)]), style.PREDICTION, 0.3)
    )
    for y in 40 + 27.5 * np.arange(5):
        for (x1, x2), color, text in zip(
            ((165, 205), (207, 229), (231, 344)), style.SERIES[:3], ("4", "1", "80"), strict=True
        ):
            output.fill_boxes((x1, y, x2, y + 23), color, 0.4).draw_text(
                ((x1 + x2) / 2, y + 12), text
            )
    output.draw_text((67, 195), "19 × 19 cells").draw_text((255, 195), "one cell: 5 boxes")
    output.draw_text((255, 215), "of 85 values")
    return Picture(
        image,
        layers,
        output,
        alt="A square image passes through layers that halve its side five times. Each of the 19 "
        "by 19 cells of the output holds five boxes of 4 + 1 + 80 numbers.",
    )
