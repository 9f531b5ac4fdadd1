"""The explorers of lesson 15."""

import numpy as np

from yad2k_utils.algorithm import ciou, compute_dfl, encode_distances, nms_indices, softmax
from yad2k_utils.algorithm.dfl import BIN_COUNT
from yad2k_utils.algorithm.pyramid import STRIDES, encode_ltrb
from yad2k_utils.teaching import (
    Array,
    Canvas,
    Chart,
    Choice,
    Explorer,
    Function,
    LinkedBox,
    Picture,
    Slider,
    Steps,
    Toggle,
    get_class_color,
    scenes,
    style,
)
from yad2k_utils.teaching.explorers.draggable import Settings
from yad2k_utils.teaching.lessons.modern.box_exercises import DECODE_DFL_BOXES
from yad2k_utils.teaching.lessons.modern.letterbox import Letterbox
from yad2k_utils.teaching.lessons.modern.predictions import IMAGE_NAMES, MODELS, get_candidates

_SIDES = ("Left", "Top", "Right", "Bottom")


def create_nms_explorer() -> Explorer:
    """Show one image through two one-to-many heads and a one-to-one head, with NMS on or off."""

    def draw(name: str, use_nms: bool, score_threshold: float, iou_threshold: float) -> Picture:
        panels, counts = [], []
        for model in MODELS:
            candidates = get_candidates(model, name)
            shown = candidates[candidates.scores >= score_threshold]
            if use_nms:
                shown = shown[nms_indices(shown.scores, shown.boxes, shown.classes, iou_threshold)]
            canvas = Canvas(scenes.get_image(name), width=292, height=219, title=model)
            colors = [get_class_color(index) for index in shown.classes.tolist()]
            panels.append(canvas.draw_boxes(shown.boxes, colors, width=2))
            counts.append(f"{model} {len(shown)}")
        return Picture(
            *panels,
            alt="The boxes of three models on one image, coloured by class.",
            caption=f"Boxes with NMS {'on' if use_nms else 'off'}: {', '.join(counts)}.",
        )

    return Explorer(
        draw,
        name=Choice("Image", IMAGE_NAMES, "dog"),
        use_nms=Toggle("NMS", True),
        score_threshold=Slider("Score threshold", 0.05, 0.95, 0.5, step=0.05),
        iou_threshold=Slider("IoU threshold", 0.1, 0.9, 0.5, step=0.05),
    )


def create_dfl_explorer(decode_dfl_boxes: Function | None = None) -> Explorer:
    """Set four distributions, and see their box and losses on the dog in a 640 × 640 input."""
    decode = DECODE_DFL_BOXES.select_implementation(decode_dfl_boxes)
    letterbox, bins = Letterbox.create("dog", 640), np.arange(BIN_COUNT)
    gt_box = letterbox.to_input(scenes.get_ground_truth("dog")[0][0])
    edges = np.arange(BIN_COUNT + 1) - 0.5

    def draw(
        left: float, top: float, right: float, bottom: float, spread: float, stride: int
    ) -> Picture:
        point = ((gt_box[:2] + gt_box[2:]) / 2 // stride + 0.5) * stride
        gt_distances = encode_ltrb(gt_box, point) / stride
        logits = -(((bins - np.array([[left], [top], [right], [bottom]])) / spread) ** 2) / 2
        box = np.reshape(decode(logits.reshape(1, -1), point[None], np.array([stride])), 4)
        canvas = Canvas(
            scenes.get_image("dog"), view=(0, 96, 480, 576), height=310, title="The decoded box"
        )
        canvas.draw_boxes(letterbox.to_image(gt_box), style.GROUND_TRUTH, dashed=True)
        canvas.draw_boxes(letterbox.to_image(box))
        canvas.draw_points(letterbox.to_image(np.tile(point, 2))[:2], style.PREDICTION)
        unit = letterbox.to_image(np.concatenate([point, point + stride]))
        canvas.add_handle("box", (-left, -top, right, bottom), unit)
        charts, targets = [], encode_distances(gt_distances)
        for index, probabilities in enumerate(softmax(logits)):
            title = f"{_SIDES[index]}: {probabilities @ bins:.1f}, true {gt_distances[index]:.1f}"
            chart = Chart(
                (-0.5, 15.5), (0, 1.05), "Strides", "p", width=280, height=140, title=title
            )
            chart.draw_histogram(probabilities, edges, style.PREDICTION)
            target_points = np.column_stack([bins, targets[index]])[targets[index] > 0]
            charts.append(chart.draw_points(target_points, style.BLUE, radius=4))
        return Picture(
            canvas,
            charts[:2],
            charts[2:],
            alt="A box around the dog, and the distribution of each side's distance.",
            caption="Orange is the prediction. Blue dots are the targets, and the dashed box is "
            f"the ground truth.\nCIoU {ciou(box, gt_box):z.2f}, "
            f"mean DFL {compute_dfl(logits, gt_distances).mean():.2f}.",
        )

    def encode_peaks(box: Array, _settings: Settings) -> Settings:
        return dict(zip(peaks, (box * (-1, -1, 1, 1)).round(1).tolist(), strict=True))

    peaks = {
        side.lower(): Slider(f"{side} peak", 0, BIN_COUNT - 1, start, step=0.1)
        for side, start in zip(_SIDES, (3, 6, 7, 5), strict=True)
    }
    return Explorer(
        draw,
        uses=decode,
        **peaks,
        box=LinkedBox("orange box", encode_peaks, np.repeat((-1, 1), 2) * BIN_COUNT, step=0.1),
        spread=Slider("Spread", 0.2, 3, 0.6, step=0.1),
        stride=Steps("Stride", STRIDES, 16),
    )
