"""The static figures of lesson 11."""

from collections.abc import Mapping

import numpy as np

from yad2k_utils.algorithm import find_cell, iou
from yad2k_utils.teaching import Array, Bars, Canvas, Panel, Picture, Table, scenes, style
from yad2k_utils.teaching.lessons.beyond.segmentation import segment_image

CARS = np.array([scenes.BLACK_CAR, scenes.WHITE_CAR, scenes.FAR_CAR], dtype=float)
_MAX_DRAWN_COUNT = 300
FEATURES = (np.arange(54) * 23 % 54).reshape(6, 9)
"""A small map whose numbers all differ, so a bin with a wrong edge soon has a wrong maximum."""

# Each step, and whether it runs once for every region.
_DESIGNS = {
    "R-CNN": [("Selective search", False), ("Crop", True), ("Backbone", True), ("Classify", True)],
    "Fast R-CNN": [
        *[("Selective search", False), ("Backbone", False)],
        *[("RoI pooling", True), ("Classify", True)],
    ],
    "Faster R-CNN": [
        *[("Backbone", False), ("RPN", False)],
        *[("RoI pooling", True), ("Classify", True)],
    ],
    "YOLO": [("Backbone", False), ("YOLO head", False)],
}


def draw_proposals(canvas: Canvas, proposals: Array, gt_boxes: Array) -> Canvas:
    """Draw the first proposals, each ground-truth box, and its best proposal if that matches."""
    ious = iou(proposals, gt_boxes)
    is_matched = ious.max(axis=0, initial=0) >= 0.5
    canvas.draw_boxes(proposals[:_MAX_DRAWN_COUNT], style.YELLOW, width=1, opacity=0.6)
    canvas.draw_boxes(gt_boxes[is_matched], style.GROUND_TRUTH)
    canvas.draw_boxes(
        gt_boxes[~is_matched], style.RED, ["missed"] * min(3, int((~is_matched).sum()))
    )
    if is_matched.any():
        canvas.draw_boxes(proposals[ious.argmax(axis=0)[is_matched]], style.PREDICTION, dashed=True)
    return canvas


def show_segments() -> Picture:
    """Show selective search's initial segmentation, and a coarser one."""
    from PIL import Image

    crop = scenes.read_image().crop((770, 290, 1280, 600)).resize((290, 176))
    pixels, panels = np.asarray(crop), [Canvas(crop, width=290, title="Part of the image")]
    for scale, title in ((100, "Small segments"), (700, "Larger segments")):
        segments = segment_image(crop, scale)
        sums = [
            np.bincount(segments.ravel(), channel.ravel()) for channel in pixels.transpose(2, 0, 1)
        ]
        means = np.column_stack(sums) / np.bincount(segments.ravel())[:, None]
        mean_image = means.astype(np.uint8)[segments]
        edges = (np.diff(segments, axis=0, prepend=segments[:1]) != 0) | (
            np.diff(segments, axis=1, prepend=segments[:, :1]) != 0
        )
        mean_image[edges] = (240, 228, 66)
        panels.append(Canvas(Image.fromarray(mean_image), width=290, title=title))
    return Picture(*panels, alt="Two cars, cut into small and then larger segments of like colour.")


def show_proposals(proposals: Array) -> Picture:
    best = ", ".join(f"{overlap:.2f}" for overlap in iou(proposals, CARS).max(axis=0, initial=0))
    drawn = "all" if len(proposals) <= _MAX_DRAWN_COUNT else _MAX_DRAWN_COUNT
    return Picture(
        draw_proposals(Canvas(scenes.get_image(), height=290), proposals, CARS),
        draw_proposals(
            Canvas(scenes.get_image(), view=(740, 300, 1110, 590), height=290), proposals, CARS
        ),
        alt="Proposals over the road image, and a closer view of the cars.",
        caption=f"{len(proposals):,} proposals, {drawn} drawn in yellow. Ground-truth boxes are "
        "solid, and their best matches are dashed.\n"
        f"Best IoU for the black, the white and the far car: {best}.",
    )


def show_crops(proposals: Array) -> Picture:
    """Show each near car's best proposal and some others, resized as R-CNN's inputs."""
    best = iou(proposals, CARS[:2]).argmax(axis=0).tolist()
    ranks = sorted({*best, *np.linspace(0, len(proposals) - 1, 4).astype(int).tolist()})
    panels = [
        Canvas(
            scenes.read_image().resize((224, 224), box=tuple(proposals[rank])),
            width=138,
            title=f"proposals[{rank}]",
        )
        for rank in ranks
    ]
    return Picture(*panels, alt="Proposals cropped and resized to squares. Two are cars.")


def draw_bins(features: Array, box: Array, size: int, height: int, title: str) -> Canvas:
    """Draw a (rows, columns) feature map with an `xyxy` box divided into `size` x `size` bins."""
    rows, columns = features.shape
    canvas = Canvas.from_grid(columns, rows, height=height, title=title)
    canvas.fill_boxes(box, style.PREDICTION, 0.25).draw_grid(
        size, size, style.BLACK, extent=box, opacity=1
    )
    for row, column in np.ndindex(rows, columns):
        canvas.draw_text((column + 0.5, row + 0.5), f"{features[row, column]:g}", size=height / 15)
    return canvas.draw_boxes(box)


def show_pooling() -> Picture:
    bins = FEATURES[2:6, 1:7].reshape(2, 2, 2, 3)
    return Picture(
        draw_bins(FEATURES, np.array([1, 2, 7, 6]), 2, 250, "One channel of the feature map"),
        Table(bins.max(axis=(1, 3)), intensities=0.25, color=style.PREDICTION, title="Pooled"),
        alt="A box on a map of numbers is cut into four bins. Each gives its largest number.",
    )


def show_designs() -> Picture:
    panel = Panel(880, 250)
    for row, (name, steps) in enumerate(_DESIGNS.items()):
        y = 34 + 62 * row
        panel.draw_text((112, y), name, anchor="end")
        for column, (step, for_each_region) in enumerate(steps):
            x = 130 + 188 * column
            for depth in (8, 4, 0) if for_each_region else (0,):
                card = (x + depth, y - 19 - depth, x + 150 + depth, y + 19 - depth)
                panel.fill_boxes(card, style.WHITE, 1)
                panel.fill_boxes(
                    card, style.ORANGE if for_each_region else style.SKY, 0.6 - depth / 20
                )
            panel.draw_text((x + 75, y), step)
            if column:
                panel.draw_arrow((x - 27, y), (x - 3, y))
    return Picture(
        panel,
        alt="The steps of R-CNN, Fast R-CNN, Faster R-CNN and YOLO, one row each.",
        caption="A single blue card runs once for the image. An orange stack runs once for "
        "every region.",
    )


def show_latencies(seconds: Mapping[str, float]) -> Picture:
    slowest, *others = sorted(seconds, key=seconds.__getitem__, reverse=True)
    rest = {name: value for name, value in seconds.items() if name in others}
    return Picture(
        Bars(seconds, seconds[slowest], width=440, height=160, title="CPU seconds per image"),
        Bars(rest, max(rest.values()), width=440, height=120, title="Without the slowest"),
        alt="Bars for the time that each design takes on one image.",
        caption=", ".join(f"{name} {value:.2f} s" for name, value in seconds.items()) + ".",
    )


def show_three_grids() -> Picture:
    panels, image_shape = [], scenes.get_image_shape()
    for cells in (19, 38, 76):
        title = f"{cells} × {cells}"
        canvas = Canvas(scenes.get_image(), view=(730, 370, 960, 520), width=290, title=title)
        marked = np.zeros((cells, cells))
        marked[tuple(find_cell(scenes.FAR_CAR, image_shape, (cells, cells)))] = 0.5
        panels.append(
            canvas.draw_grid(cells, cells)
            .fill_cells(marked)
            .draw_boxes(CARS, style.GROUND_TRUTH, width=2)
        )
    return Picture(
        *panels,
        alt="A near car and a far car under three grids, each twice as fine as the last.",
        caption="The far car's cell is tinted. On the finest grid, it is about the car's own size.",
    )
