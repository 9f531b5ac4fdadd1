"""The explorers of lesson 14."""

from functools import cache, partial

import numpy as np

from yad2k_utils import samples
from yad2k_utils.algorithm import (
    corners_to_midpoint,
    find_slots,
    iou,
    log_loss,
    midpoint_to_corners,
)
from yad2k_utils.algorithm.assignment import assign_task_aligned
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
    scenes,
    style,
)
from yad2k_utils.teaching.close_up import get_cell_boxes
from yad2k_utils.teaching.drawing.canvas import describe_detection
from yad2k_utils.teaching.lessons.assignment.exercises import ASSIGN_FCOS, get_fcos_ranges
from yad2k_utils.teaching.lessons.assignment.figures import draw_anchor_points
from yad2k_utils.teaching.lessons.assignment.results import (
    TOP_KS,
    load_measurements,
    load_rescored_candidates,
)
from yad2k_utils.teaching.yolox import (
    INPUT_SHAPE,
    SCORE_THRESHOLD,
    load_yolox_scene,
    select_detections,
)

_OBJECTS = {"black car": ("road1", 0), "dog": ("dog", 0), "small kite": ("kite", 1)}
"""Each object's image, and its index in that image's ground truth."""
_GRID_STRIDE = 32


def create_rule_explorer(assign_fcos: Function | None = None) -> Explorer:
    """Move and resize a ground-truth box, and compare the positives of three rules."""
    fcos = ASSIGN_FCOS.select_implementation(assign_fcos)
    side = INPUT_SHAPE[0] // _GRID_STRIDE
    cell_boxes = get_cell_boxes(list(np.ndindex(side, side)), INPUT_SHAPE, (side, side))

    def draw(target: tuple[str, int], box: Array) -> Picture:
        """`box` is relative to the object's own box, which is (0, 0, 1, 1)."""
        scene, index = load_yolox_scene(target[0]), target[1]
        x, y, width, height = corners_to_midpoint(scene.gt_boxes[index])
        shifts = (box - (0, 0, 1, 1)) * np.tile((width, height), 2)
        gt_boxes = scene.gt_boxes[[index]] + shifts
        view_side = max(100, 1.5 * height)
        center = np.clip((x, y), view_side / 2, np.subtract(scene.image.size, view_side / 2))
        view = midpoint_to_corners([*center, view_side, view_side])

        ((row, column, anchor),) = find_slots(gt_boxes, INPUT_SHAPE, (side, side), scenes.ANCHORS)
        grid_mask = (scene.points == np.add((column, row), 0.5) * _GRID_STRIDE).all(axis=1)
        fcos_indices, _ = fcos(scene.points, get_fcos_ranges(scene.strides), gt_boxes)
        aligned = assign_task_aligned(
            scene.class_scores,
            scene.candidates.boxes,
            scene.points,
            gt_boxes,
            scene.gt_classes[[index]],
        )
        masks = {
            "YOLOv2": grid_mask,
            "FCOS": np.asarray(fcos_indices) >= 0,
            "Task-aligned": aligned.gt_indices >= 0,
        }

        def describe_point(title: str, point_index: int) -> str:
            point_x, point_y = scene.points[point_index]
            lines = [
                f"{'Positive' if masks[title][point_index] else 'Negative'} at ({point_x:g}, "
                f"{point_y:g}), stride {scene.strides[point_index]:g}"
            ]
            if title == "Task-aligned":
                score = scene.class_scores[point_index, scene.gt_classes[index]]
                overlap = iou(scene.candidates.boxes[point_index], gt_boxes[0])
                lines.append(f"Score {score:.2f}, IoU {overlap:.2f}")
                lines.append(f"Target {aligned.target_scores[point_index]:.2f}")
            return "\n".join(lines)

        def describe_cell(cell_index: int) -> str:
            cell = divmod(cell_index, side)
            role = f"anchor {anchor} is positive" if cell == (row, column) else "negative"
            return f"Cell {cell}: {role}"

        canvases, point_boxes = [], np.hstack([scene.points - 4, scene.points + 4])
        for title, mask in masks.items():
            canvas = Canvas(scene.image, view=view, width=290, title=title)
            canvas.draw_grid(side, side, extent=(0, 0, *INPUT_SHAPE), opacity=0.5)
            canvas.draw_boxes(gt_boxes, style.GROUND_TRUTH, width=2)
            canvas.add_handle("box", box, unit=scene.gt_boxes[index])
            if title == "YOLOv2":
                canvas.add_tooltips(cell_boxes, describe_cell)
            else:
                canvas.add_tooltips(point_boxes, partial(describe_point, title))
            canvases.append(draw_anchor_points(canvas, scene.points[mask], scene.strides[mask]))
        counts = ", ".join(f"{title} {mask.sum()}" for title, mask in masks.items())
        return Picture(
            *canvases,
            alt="One ground-truth box three times, with a dot at each positive of one rule.",
            caption=f"Positives: {counts}. A larger dot has a larger stride.\nYOLOv2 uses anchor "
            f"{anchor}. The highest task-aligned target is {aligned.target_scores.max():.2f}.",
        )

    return Explorer(
        draw,
        uses=fcos,
        target=Choice("Object", _OBJECTS),
        box=DraggableBox(
            "blue box",
            (0, 0, 1, 1),
            (-6, -6, 7, 7),
            step=0.025,
            min_size=(0.1, 0.1),
            reset_by="target",
        ),
    )


@cache
def _tabulate_outputs() -> tuple[Array, Array, Array]:
    """Return the road image's class scores: the positives', and the negatives' with counts."""
    scene = load_yolox_scene()
    gt_indices, _ = assign_task_aligned(
        scene.class_scores, scene.candidates.boxes, scene.points, scene.gt_boxes, scene.gt_classes
    )
    rows = np.flatnonzero(gt_indices >= 0)
    mask = np.zeros(scene.class_scores.shape, bool)
    mask[rows, scene.gt_classes[gt_indices[rows]]] = True
    negatives, counts = np.unique(scene.class_scores[~mask].round(6), return_counts=True)
    return scene.class_scores[mask], negatives, counts


def _compute_focal_terms(p_true: Array, gamma: float) -> Array:
    return np.asarray((1 - p_true) ** gamma * log_loss(p_true, 1))


def create_focal_explorer() -> Explorer:
    """Change gamma, and see how the road image's loss divides between positives and negatives."""
    p = np.geomspace(np.exp(-5), 1, 200)  # Cross-entropy reaches the y limit of 5.

    def draw(score: float | None, gamma: float) -> Picture:
        positives, negatives, counts = _tabulate_outputs()
        if score is not None:
            positives, negatives = np.full(len(positives), score), np.full(len(negatives), score)
        positive_loss = _compute_focal_terms(positives, gamma).sum()
        negative_loss = _compute_focal_terms(1 - negatives, gamma) @ counts
        share = negative_loss / (negative_loss + positive_loss)
        chart = Chart(
            (0, 1), (0, 5), "Probability of the right answer", "Loss", legend=True, width=450
        )
        chart.draw_curve(p, _compute_focal_terms(p, gamma), style.SKY, "focal loss")
        # Drawn last, so that both curves show where they coincide, at gamma 0.
        chart.draw_curve(p, _compute_focal_terms(p, 0), style.BLACK, "cross-entropy", dashed=True)
        shares = {f"{len(positives)} positives": 1 - share, f"{counts.sum():,} negatives": share}
        return Picture(
            chart,
            Bars(shares, 1, number_format=".1%", width=430, title="Share of the loss"),
            alt="The curves of cross-entropy and focal loss, and two bars of the loss's shares.",
            caption=f"With gamma {gamma:g}, the negatives make {share:.1%} of the loss.",
        )

    scores = {"0.5": 0.5, "0.1": 0.1, "0.01": 0.01, "trained": None}
    return Explorer(
        draw,
        score=Steps("Every score", scores, "0.01"),
        gamma=Slider("Gamma", 0, 5, 0, step=0.5),
    )


def create_top_k_explorer() -> Explorer:
    """Choose the `top_k` with which a score head was trained, and see its duplicates and AP."""
    results = load_measurements()

    def draw(top_k: int, name: str, nms: bool) -> Picture:
        candidates, column = load_rescored_candidates(name, top_k), TOP_KS.index(top_k)
        detections = candidates[select_detections(candidates, 0.5 if nms else 1)]
        canvas = Canvas(load_yolox_scene(name).image, width=540, height=310)
        chart = Chart((0, 11), (0, 30), "k", "AP on COCO", legend=True, width=350, height=310)
        for key, label, color in (
            ("ap_with_nms", "NMS", style.BLUE),
            ("ap_without_nms", "no NMS", style.RED),
        ):
            chart.draw_curve(TOP_KS, results[key], color, label, dashed=label != "NMS")
            chart.draw_points((top_k, results[key][column]), color)
        row = {key: values[column] for key, values in results.items()}
        canvas.add_tooltips(detections.boxes, partial(describe_detection, detections))
        return Picture(
            canvas.draw_boxes(detections.boxes, width=1.5),
            chart,
            alt="The boxes of a head trained with k positives, and its AP with and without NMS.",
            caption=f"This image has {len(detections)} boxes that score at least {SCORE_THRESHOLD}."
            f"\nOn COCO: {row['boxes_per_object']:.1f} boxes for each detected object; AP "
            f"{row['ap_with_nms']} with NMS and {row['ap_without_nms']} without.",
        )

    return Explorer(
        draw,
        top_k=Steps("Positives (k)", TOP_KS, 10),
        name=Choice("Image", samples.YOLOX_SAMPLES, "person"),
        nms=Toggle("NMS"),
    )
