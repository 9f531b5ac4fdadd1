"""The explorers of lesson 03."""

import numpy as np

from yad2k_utils.algorithm import (
    area,
    corners_to_midpoint,
    giou,
    intersection,
    iou,
    union,
)
from yad2k_utils.teaching import (
    Array,
    Bars,
    Canvas,
    Chart,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    scenes,
    style,
)
from yad2k_utils.teaching.lessons.iou.exercises import BOX_IOU
from yad2k_utils.teaching.lessons.iou.figures import (
    INTERSECTION_COLOR,
    draw_overlap,
    get_enclosing_box,
)

_GT_BOX = np.array(scenes.BLACK_CAR, dtype=float)
_NAMES = ("ground truth", "prediction")


def create_overlap_explorer(box_iou: Function | None = None) -> Explorer:
    """Move and resize a prediction of the black car. `box_iou` computes the IoU that is shown."""
    compute_iou = BOX_IOU.select_implementation(box_iou)
    view, shifts = (620, 300, 1140, 604), np.arange(-260, 261, 2)

    def draw(prediction: Array) -> Picture:
        right = _get_shift(prediction)
        current_iou = float(compute_iou(_GT_BOX, prediction))
        intersection_area = float(intersection(_GT_BOX, prediction))
        union_area = float(union(_GT_BOX, prediction))
        canvas = Canvas(scenes.get_image(), view=view, height=300)
        canvas.add_handle("prediction", prediction)
        areas = Bars(
            {"intersection": intersection_area, "union": union_area},
            max(5 * float(area(_GT_BOX)), union_area),
            [INTERSECTION_COLOR, style.YELLOW],
            number_format=",.0f",
            width=370,
            height=64,
        )
        shifted_boxes = prediction + np.outer(shifts - right, (1, 0, 1, 0))
        chart = Chart((-260, 260), (0, 1), "Pixels to the right", "IoU", width=370, height=228)
        chart.draw_hline(0.5, style.GRAY).draw_curve(shifts, iou(shifted_boxes, _GT_BOX))
        return Picture(
            draw_overlap(canvas, _GT_BOX, prediction, _NAMES),
            [areas, chart.draw_points((right, current_iou), style.PREDICTION, radius=6)],
            alt="A prediction over the black car, with the intersection and the union shaded.",
            caption=f"{_describe_offset(prediction)}\n"
            f"Intersection {intersection_area:,.0f}, union {union_area:,.0f}: IoU "
            f"{current_iou:.3f}. That is {'at least' if current_iou >= 0.5 else 'under'} 0.5.",
        )

    start = np.add(_GT_BOX, (20, 10, 20, 10))
    return Explorer(
        draw, uses=compute_iou, prediction=DraggableBox("prediction", start, view, step=2)
    )


def create_giou_explorer() -> Explorer:
    """Drag a prediction away from the black car, and watch IoU and GIoU."""
    view, shifts = (290, 270, 980, 660), np.arange(-100, 601, 4)

    def draw(prediction: Array) -> Picture:
        left = -_get_shift(prediction)
        enclosing_box = get_enclosing_box(prediction, _GT_BOX)
        canvas = Canvas(scenes.get_image(), view=view, height=300)
        canvas.add_handle("prediction", prediction)
        draw_overlap(canvas, _GT_BOX, prediction, _NAMES).draw_boxes(
            enclosing_box, style.WHITE, width=2, dashed=True
        )
        shifted_boxes = prediction - np.outer(shifts - left, (1, 0, 1, 0))
        chart = Chart(
            (-100, 600),
            (-1, 1),
            "Pixels to the left",
            "IoU or GIoU",
            legend=True,
            width=350,
            height=300,
        )
        chart.draw_curve(shifts, iou(shifted_boxes, _GT_BOX), style.BLUE, "IoU")
        chart.draw_curve(shifts, giou(shifted_boxes, _GT_BOX), style.RED, "GIoU", dashed=True)
        current_iou, current_giou = iou(prediction, _GT_BOX), giou(prediction, _GT_BOX)
        chart.draw_points((left, current_iou), style.BLUE).draw_points(
            (left, current_giou), style.RED
        )
        return Picture(
            canvas,
            chart,
            alt="A prediction to the left of the black car, and how IoU and GIoU fall with "
            "distance.",
            caption=f"{_describe_offset(prediction)}\n"
            f"IoU is {current_iou:.2f}. The empty fraction of the enclosing box is "
            f"{abs(current_iou - current_giou):.2f}, so GIoU is "
            f"{current_giou:.2f}.".replace("-", "−"),
        )

    start = np.add(_GT_BOX, (-200, 30, -200, 30))
    return Explorer(draw, prediction=DraggableBox("prediction", start, view, step=2))


def _describe_offset(box: Array) -> str:
    right, down, _, _ = corners_to_midpoint(box) - corners_to_midpoint(_GT_BOX)
    width, height = box[2:] - box[:2]
    return (
        f"The prediction is {width:g} × {height:g} pixels, {abs(right):g} to the "
        f"{'left' if right < 0 else 'right'} of the car and {abs(down):g} "
        f"{'up' if down < 0 else 'down'}."
    )


def _get_shift(box: Array) -> float:
    """Return how far the center of `box` is to the right of the ground truth's, in pixels."""
    return float((box - _GT_BOX)[::2].mean())
