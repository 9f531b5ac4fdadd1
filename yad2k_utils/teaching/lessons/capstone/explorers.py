"""The explorers of lesson 16."""

from collections.abc import Sequence

import numpy as np

from yad2k_utils.algorithm import area, iou
from yad2k_utils.algorithm.postprocess import ScoredBoxes
from yad2k_utils.algorithm.pyramid import create_anchor_points, decode_ltrb
from yad2k_utils.teaching import (
    Array,
    Chart,
    Choice,
    DraggableBox,
    Explorer,
    Function,
    Picture,
    Slider,
    Steps,
    style,
)
from yad2k_utils.teaching.lessons.capstone.ablations import RECIPES, load_runs
from yad2k_utils.teaching.lessons.capstone.dataset import CROP_SIZE, Sample, load_trees
from yad2k_utils.teaching.lessons.capstone.exercises import (
    BUILD_DENSE_TARGETS,
    CROP_SAMPLE,
    FLIP_SAMPLE,
)
from yad2k_utils.teaching.lessons.capstone.figures import (
    OUTCOME_LEGEND,
    draw_outcomes,
    draw_sample,
    draw_targets,
)

_FLIPS = {"none": (False, False), "horizontal": (True, False), "vertical": (False, True)}
_MAX_MENU_LENGTH = 200


def create_target_explorer(
    crop_sample: Function | None = None,
    flip_sample: Function | None = None,
    build_dense_targets: Function | None = None,
) -> Explorer:
    """Follow a window on the trees through cropping, flipping and label assignment."""
    crop = CROP_SAMPLE.select_implementation(crop_sample)
    flip = FLIP_SAMPLE.select_implementation(flip_sample)
    encode = BUILD_DENSE_TARGETS.select_implementation(build_dense_targets)
    meadow = load_trees().train[0]
    strip = CROP_SAMPLE.solution(meadow.image, meadow.boxes, meadow.classes, (560, 640, 784, 768))
    points, _ = create_anchor_points((CROP_SIZE, CROP_SIZE), [8])

    def draw(box: Array, flips: tuple[bool, bool], radius: float) -> Picture:
        window = tuple(box.round().astype(int).tolist())
        image, boxes, classes = map(np.asarray, crop(*strip, window))
        image, boxes = map(np.asarray, flip(image, boxes, *flips))
        class_targets, box_targets = map(np.asarray, encode(points, boxes, classes, 1, radius))
        is_positive = class_targets.any(axis=1)
        targets = decode_ltrb(box_targets[is_positive], points[is_positive])
        unassigned = boxes[~(iou(boxes, targets) > 0.99).any(axis=1)]
        canvas = draw_targets(image, boxes, points, class_targets, box_targets, 320)
        largest = np.sqrt(area(unassigned).max(initial=0))
        return Picture(
            draw_sample(strip[0], strip[1], 320)
            .draw_boxes(window, style.WHITE)
            .add_handle("box", box),
            canvas.fill_boxes(unassigned, style.BLUE, 0.6),
            alt="A window on the trees, and the crop with a red dot at each positive.",
            caption=f"{len(boxes)} boxes, and {is_positive.sum()} positives (red) among "
            f"{len(points)} points.\nBoxes with no positive (blue): {len(unassigned)}"
            + (f", up to {largest:.0f} pixels in size." if len(unassigned) else "."),
        )

    return Explorer(
        draw,
        uses=[crop, flip, encode],
        box=DraggableBox(
            "window",
            (48, 0, 48 + CROP_SIZE, CROP_SIZE),
            (0, 0, 96 + CROP_SIZE, CROP_SIZE),
            mode="move",
        ),
        flips=Choice("Flip", _FLIPS),
        radius=Slider("Radius", 1, 24, 8),
    )


def create_error_explorer(
    samples: Sequence[Sample] | None = None, detections: Sequence[ScoredBoxes] | None = None
) -> Explorer:
    """Show each image's ground truth beside its errors. Default: one image of a stored run."""
    if samples is None or detections is None:
        run = load_runs("baseline")[0]
        samples, detections = load_trees().val[:1], [run.get_detections(run.steps[-1])]
    pairs = list(zip(samples, detections, strict=True))[:_MAX_MENU_LENGTH]

    def draw(pair: tuple[Sample, ScoredBoxes], score_threshold: float) -> Picture:
        sample = pair[0]
        return Picture(
            draw_sample(sample.image, sample.boxes, 340, "Ground truth"),
            draw_outcomes(*pair, score_threshold, 340),
            alt="A validation image's ground truth, and the detector's errors in it.",
            caption=OUTCOME_LEGEND,
        )

    return Explorer(
        draw,
        pair=Choice("Image", dict(enumerate(pairs, start=1))),
        score_threshold=Slider("Score threshold", 0.05, 0.9, 0.3, step=0.05),
    )


def create_ablation_explorer() -> Explorer:
    """Compare the stored runs of one ablation with those of the full recipe."""
    sample, steps = load_trees().val[0], load_runs("baseline")[0].steps

    def draw(ablation: str, step: int) -> Picture:
        limits = (0, steps[-1]), (0, 1)
        chart = Chart(*limits, "Step", "Validation AP50", legend=True, width=400, height=280)
        canvases, lines = [], []
        for recipe, color, label in (
            ("baseline", style.BLUE, "recipe"),
            (ablation, style.RED, "ablation"),
        ):
            runs = load_runs(recipe)
            for seed, run in enumerate(runs):
                legend = "" if seed else label
                chart.draw_curve(run.steps, run.val_ap50, color, legend, dashed=recipe == ablation)
            detections = runs[0].get_detections(step)
            canvases.append(draw_outcomes(sample, detections, 0.3, 280, RECIPES[recipe]))
            values = ", ".join(f"{run.val_ap50[steps.index(step)]:.2f}" for run in runs)
            lines.append(f"{RECIPES[recipe]}: {values}.")
        return Picture(
            *canvases,
            chart.draw_vline(step, style.GRAY),
            alt="One image under two recipes, and their validation AP50 by step, a curve a seed.",
            caption=f"AP50 at step {step}. {' '.join(lines)}\n{OUTCOME_LEGEND}",
        )

    ablations = {title: name for name, title in RECIPES.items() if name != "baseline"}
    return Explorer(
        draw, ablation=Choice("Ablation", ablations), step=Steps("Step", steps, steps[-1])
    )
