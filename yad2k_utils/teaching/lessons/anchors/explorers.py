"""The explorers of lesson 04."""

import numpy as np

from yad2k_utils.algorithm import (
    corners_to_midpoint,
    decode_box,
    iou,
    kmeans_anchors,
    logit,
    mean_iou,
    shape_iou,
    sigmoid,
)
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Chart,
    DraggableBox,
    Explorer,
    Function,
    LinkedBox,
    Picture,
    Slider,
    Toggle,
    scenes,
    style,
)
from yad2k_utils.teaching.close_up import get_cell_boxes
from yad2k_utils.teaching.explorers.draggable import Settings
from yad2k_utils.teaching.lessons.anchors.examples import GRID, get_sample_shapes
from yad2k_utils.teaching.lessons.anchors.exercises import CHOOSE_ANCHOR
from yad2k_utils.teaching.lessons.anchors.figures import draw_black_car_cell, draw_exp, draw_sigmoid
from yad2k_utils.teaching.lessons.anchors.shapes import center_shapes, draw_clusters

_MAX_ANCHORS = 12
_SEED_COUNT = 4
_BLACK_CAR_CELL = (11, 13)


def create_shape_explorer(choose_anchor: Function | None = None) -> Explorer:
    """Resize an object among YOLOv2's anchors. `choose_anchor` selects the best one."""
    choose = CHOOSE_ANCHOR.select_implementation(choose_anchor)
    names = [f"{n}: {w:.1f} × {h:.1f}" for n, (w, h) in enumerate(scenes.ANCHORS)]

    def draw(box: Array) -> Picture:
        width, height = shape = (box[2:] - box[:2]).round(6)
        anchor_index, ious = int(choose(shape, scenes.ANCHORS)), shape_iou(shape, scenes.ANCHORS)
        canvas = Canvas(view=(-7.5, -6.5, 7.5, 6.5), title="One square is one cell")
        canvas.draw_grid(13, 15, style.LIGHT_GRAY).fill_boxes(
            center_shapes(shape), style.GROUND_TRUTH, 0.55
        )
        canvas.draw_boxes(center_shapes(scenes.ANCHORS), style.GRAY, width=1.5)
        canvas.draw_boxes(
            center_shapes(scenes.ANCHORS[anchor_index]),
            captions=f"anchor {anchor_index}",
            dashed=True,
        )
        canvas.add_handle("box", box).add_tooltips(
            center_shapes(scenes.ANCHORS), lambda n: f"Anchor {names[n]} cells\nIoU {ious[n]:.2f}"
        )
        colors = [style.PREDICTION if n == anchor_index else style.GRAY for n in range(len(names))]
        title = "IoU with each anchor"
        bars = Bars(
            dict(zip(names, ious, strict=True)), 1, colors, width=380, height=200, title=title
        )
        return Picture(
            canvas,
            bars,
            alt="An object's shape in blue over the five anchors, and its IoU with each.",
            caption=f"An object of {width:g} × {height:g} cells is assigned to "
            f"anchor {anchor_index}, with IoU {ious[anchor_index]:.2f}.",
        )

    return Explorer(
        draw,
        uses=choose,
        box=DraggableBox("object", (-1.5, -2, 1.5, 2), (-6, -6, 6, 6), step=0.1, mode="centered"),
    )


def create_kmeans_explorer() -> Explorer:
    """Fit k anchors to the ground-truth boxes of the sample images."""
    shapes = get_sample_shapes()
    counts = range(1, _MAX_ANCHORS + 1)
    anchor_sets = [_fit_anchors(shapes, k) for k in counts]
    mean_ious = [mean_iou(shapes, anchors) for anchors in anchor_sets]
    coco_mean_iou = mean_iou(shapes, scenes.ANCHORS)

    def draw(k: int, coco: bool) -> Picture:
        anchors, fit = (
            (scenes.ANCHORS, coco_mean_iou) if coco else (anchor_sets[k - 1], mean_ious[k - 1])
        )
        chart = Chart(
            (0, _MAX_ANCHORS), (0, 1), "Number of anchors, k", "Mean IoU", legend=True, width=440
        )
        chart.draw_curve(counts, mean_ious, label="k-means on these shapes")
        return Picture(
            draw_clusters(shapes, anchors, 320),
            chart.draw_points((len(anchors), fit), style.PREDICTION, radius=6),
            alt="Shapes joined to their best anchors, and mean IoU against the number of anchors.",
            caption=f"{'With the COCO anchors' if coco else f'With k = {k}'}, mean IoU is "
            f"{fit:.2f}. The network predicts {GRID[0] * GRID[1] * len(anchors):,} boxes.",
        )

    return Explorer(
        draw, k=Slider("Anchors, k", 1, _MAX_ANCHORS, 3), coco=Toggle("Use COCO's five")
    )


def create_decoding_explorer() -> Explorer:
    """Set the four offsets of a prediction in the black car's cell, or drag its box."""
    row, column = _BLACK_CAR_CELL
    cell_box = get_cell_boxes(_BLACK_CAR_CELL, scenes.get_image_shape(), GRID)

    def encode_offsets(box: Array, settings: Settings) -> Settings:
        """`box` is in cells, from the cell's corner. The results are on the sliders' steps."""
        center, size = corners_to_midpoint(box).reshape(2, 2)
        tx, ty = logit(center).round(1).tolist()
        tw, th = np.log(size / scenes.ANCHORS[settings["anchor"]]).round(2).tolist()
        return {"tx": tx, "ty": ty, "tw": tw, "th": th}

    def draw(tx: float, ty: float, tw: float, th: float, anchor: int) -> Picture:
        t, shape = np.array([tx, ty, tw, th]), scenes.ANCHORS[anchor]
        box = decode_box(t, _BLACK_CAR_CELL, shape, scenes.get_image_shape(), GRID)
        offset, factor = sigmoid(t[:2]), np.exp(t[2:])
        charts = [draw_sigmoid(350, 148), draw_exp(350, 148)]
        for chart, xs, ys, names in zip(
            charts, (t[:2], t[2:]), (offset, factor), ("xy", "wh"), strict=True
        ):
            for x, y, name in zip(xs, ys, names, strict=True):
                chart.draw_points((x, y), style.PREDICTION, radius=8).draw_text(
                    (x, y), name, size=13
                )
        canvas = draw_black_car_cell(row, column, shape, box, 530)
        canvas.add_handle("box", center_shapes(shape * factor, offset), unit=cell_box)
        return Picture(
            canvas.draw_boxes(scenes.BLACK_CAR, style.GROUND_TRUTH, width=1.9),
            charts,
            alt="A box decoded from four offsets, over the black car and its ground truth in blue.",
            caption=f"Center ({column} + {offset[0]:.2f}, {row} + {offset[1]:.2f}). Size "
            f"({shape[0]:.2f} × {factor[0]:.2f}, {shape[1]:.2f} × {factor[1]:.2f}) cells. "
            f"IoU with the car: {iou(box, scenes.BLACK_CAR):.2f}.",
        )

    return Explorer(
        draw,
        tx=Slider("tx", -6, 6, 1, step=0.1),
        ty=Slider("ty", -6, 6, -1, step=0.1),
        tw=Slider("tw", -1.5, 1.5, 0.5, step=0.01),
        th=Slider("th", -1.5, 1.5, -0.3, step=0.01),
        anchor=Slider("Anchor", 0, len(scenes.ANCHORS) - 1, 1),
        box=LinkedBox(
            "orange box", encode_offsets, (-30, -30, 30, 30), step=0.05, center_region=(0, 0, 1, 1)
        ),
    )


def _fit_anchors(shapes: Array, k: int) -> Array:
    """Return the best anchors of several seeds, because k-means finds only a local optimum."""
    results = [kmeans_anchors(shapes, k, seed) for seed in range(_SEED_COUNT)]
    return max(results, key=lambda anchors: round(mean_iou(shapes, anchors), 6))
