"""The exercises of lesson 11."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from yad2k_utils.algorithm import iou
from yad2k_utils.teaching import (
    CHECK_HEIGHT,
    Array,
    Canvas,
    Case,
    Exercise,
    Function,
    Mistake,
    Panel,
    Table,
    scenes,
    style,
)
from yad2k_utils.teaching.lessons.beyond import random_cases
from yad2k_utils.teaching.lessons.beyond.figures import CARS, FEATURES, draw_bins, draw_proposals
from yad2k_utils.teaching.lessons.beyond.proposals import load_stored_proposals
from yad2k_utils.teaching.lessons.beyond.segmentation import find_adjacent_pairs, segment_image


def merge_segments(pixels: Array, segments: Array) -> Any:
    segments, proposals = segments.copy(), []
    while len(indices := np.unique(segments)) > 1:
        means = {index: pixels[segments == index].mean() for index in indices}
        pairs = set(zip(segments[:, :-1].flat, segments[:, 1:].flat, strict=True))
        pairs |= set(zip(segments[:-1].flat, segments[1:].flat, strict=True))
        differences = {(a, b): abs(means[a] - means[b]) for a, b in pairs if a != b}
        kept, absorbed = min(differences, key=lambda pair: differences[pair])
        segments[segments == absorbed] = kept
        rows, columns = np.nonzero(segments == kept)
        proposals.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    return np.array(proposals)


def proposal_recall(proposals: Array, gt_boxes: Array) -> Any:
    best_ious = iou(proposals, gt_boxes).max(axis=0)  # for each ground-truth box
    return (best_ious >= 0.5).mean()


def roi_pool(features: Array, box: Array, size: int) -> Any:
    x1, y1, x2, y2 = box
    region = features[y1:y2, x1:x2]
    height, width = region.shape
    pooled = np.zeros((size, size))
    for i, j in np.ndindex(size, size):
        rows = slice(math.floor(i * height / size), math.ceil((i + 1) * height / size))
        columns = slice(math.floor(j * width / size), math.ceil((j + 1) * width / size))
        pooled[i, j] = region[rows, columns].max()
    return pooled


def most_regions(fps: float, shared_ms: float, region_ms: float) -> Any:
    remaining_ms = 1000 / fps - shared_ms
    return max(math.floor(remaining_ms / region_ms), 0)


def _merge_with_options(
    pixels: Array, segments: Array, *, any_pair: bool = False, update: Function | None = None
) -> Array:
    """Merge with optional errors: `any_pair` ignores adjacency, and `update` combines two means."""
    segments, boxes = segments.copy(), []
    means = {index: pixels[segments == index].mean() for index in np.unique(segments)}
    while len(means) > 1:
        pairs = combinations(means, 2) if any_pair else np.sort(find_adjacent_pairs(segments).T)
        _, a, b = min((abs(means[a] - means[b]), a, b) for a, b in pairs if a != b)
        mask = np.isin(segments, (a, b))
        segments[mask], absorbed_mean = a, means.pop(b)
        means[a] = update(means[a], absorbed_mean) if update else pixels[mask].mean()
        points = np.argwhere(mask)[:, ::-1]
        boxes.append([*points.min(axis=0), *points.max(axis=0) + 1])
    return np.array(boxes)


def _create_merge_cases() -> list[Case]:
    crop = scenes.read_image().crop((780, 380, 990, 520)).resize((60, 40))
    segments = np.array([[0, 0, 1, 2, 2], [0, 0, 1, 2, 2], [0, 0, 3, 3, 3]])
    return [
        Case("four segments", np.array([60.0, 220, 190, 150])[segments], segments),
        Case("the black car", np.asarray(crop.convert("L"), float), segment_image(crop, 150)),
    ]


def _draw_merges(proposals: Any, pixels: Array, segments: Array) -> Panel:
    from PIL import Image

    image = Image.fromarray(pixels.astype(np.uint8)).resize((300, 200), Image.Resampling.NEAREST)
    boxes = np.reshape(proposals, (-1, 4))
    title = _format_matrix(boxes[:3]) + (" / ..." if len(boxes) > 3 else "")
    canvas = Canvas(image, view=(-12, -12, 312, 212), height=CHECK_HEIGHT, title=title)
    # Each box is drawn a little outside the last, so that shared sides stay visible.
    margins = np.outer(np.linspace(-6, 6, len(boxes)), (-1, -1, 1, 1))
    scale = np.tile(np.divide(image.size, pixels.shape[::-1]), 2)
    colors = np.resize(style.SERIES, len(boxes)).tolist()
    return canvas.draw_boxes(boxes * scale + margins, colors)


MERGE_SEGMENTS = Exercise(
    solution=merge_segments,
    cases=_create_merge_cases,
    random_cases=random_cases.generate_merge_segments,
    draw=_draw_merges,
    hint="`zip(segments[:, :-1].flat, segments[:, 1:].flat)` pairs each pixel's segment with that "
    "of the pixel to its right. To merge, give one segment's pixels the other's index.",
    explanation="N segments take N − 1 merges, and the last box is the whole image. Each merge "
    "changes a mean and some neighbours, so this computes both again. The course's search keeps "
    "them in a priority queue instead.",
    mistakes=[
        Mistake(
            "Segments that do not touch were merged. Compare only neighbours.",
            lambda pixels, segments: _merge_with_options(pixels, segments, any_pair=True),
        ),
        Mistake(
            "The mean of two means is wrong when the areas differ. Average the merged pixels.",
            lambda pixels, segments: _merge_with_options(
                pixels, segments, update=lambda a, b: (a + b) / 2
            ),
        ),
        Mistake(
            "x and y are swapped. `np.nonzero` gives the rows, y, first.",
            lambda pixels, segments: _merge_with_options(pixels, segments)[:, [1, 0, 3, 2]],
        ),
        Mistake(
            "Each box is a pixel too small. `x2` and `y2` are one past the last column and row.",
            lambda pixels, segments: _merge_with_options(pixels, segments) - (0, 0, 1, 1),
        ),
    ],
)


def _create_recall_cases() -> list[Case]:
    proposals, (x1, y1, x2, y2) = load_stored_proposals(), scenes.BLACK_CAR
    on_one_car = np.array([(x1, y1, x2, y2), (x1 + 9, y1, x2, y2), (x1, y1 - 9, x2, y2)], float)
    return [
        Case("300 proposals and three cars", proposals[:300], CARS),
        Case("five proposals and three cars", proposals[:5], CARS),
        Case("three proposals on one of two cars", on_one_car, CARS[:2]),
        Case("a proposal with IoU of exactly 0.5", np.array([(x1, y1, 880.0, y2)]), CARS[:1]),
    ]


def _draw_recall(recall: Any, proposals: Array, gt_boxes: Array) -> Panel:
    view, title = (740, 350, 1280, 560), f"{float(recall):.2f}"
    canvas = Canvas(scenes.get_image(), view=view, width=440, height=CHECK_HEIGHT, title=title)
    return draw_proposals(canvas, proposals, gt_boxes)


PROPOSAL_RECALL = Exercise(
    solution=proposal_recall,
    cases=_create_recall_cases,
    random_cases=random_cases.generate_proposal_recall,
    draw=_draw_recall,
    hint="`iou(proposals, gt_boxes)` has a column for each ground-truth box. Take each column's "
    "maximum.",
    explanation="Recall asks of each ground-truth box: does any proposal match it? Further "
    "matches add nothing, and wrong proposals take nothing away. They only cost time.",
    mistakes=[
        Mistake(
            "That is the fraction of the proposals that match. Recall is a fraction of the "
            "ground-truth boxes, so take the maximum down each column: `axis=0`.",
            lambda proposals, gt_boxes: (iou(proposals, gt_boxes).max(axis=1) >= 0.5).mean(),
        ),
        Mistake(
            "A ground-truth box with several matches is counted several times. Count it once.",
            lambda proposals, gt_boxes: (iou(proposals, gt_boxes) >= 0.5).sum() / len(gt_boxes),
        ),
        Mistake(
            "That is the mean of the best IoUs. Compare each with 0.5 first.",
            lambda proposals, gt_boxes: iou(proposals, gt_boxes).max(axis=0).mean(),
        ),
        Mistake(
            "That is the number of ground-truth boxes matched. Divide by how many there are.",
            lambda proposals, gt_boxes: (iou(proposals, gt_boxes).max(axis=0) >= 0.5).sum(),
        ),
        Mistake(
            "An IoU of exactly 0.5 is a match: use `>=`.",
            lambda proposals, gt_boxes: (iou(proposals, gt_boxes).max(axis=0) > 0.5).mean(),
        ),
    ],
)


def _pool_region(
    features: Array,
    box: Array,
    size: int,
    *,
    pool: Callable[[Array], Any] = np.max,
    end: Callable[[float], int] = math.ceil,
) -> Array:
    """Apply RoI pooling with a replaceable `pool` function and rounding of each bin's `end`."""
    region = features[box[1] : box[3], box[0] : box[2]]
    rows, columns = (
        [slice(i * side // size, end((i + 1) * side / size)) for i in range(size)]
        for side in region.shape
    )
    return np.array([[pool(region[row, column]) for column in columns] for row in rows])


def _format_matrix(pooled: Array) -> str:
    return " / ".join(" ".join(f"{value:.3g}" for value in row) for row in pooled)


ROI_POOL = Exercise(
    solution=roi_pool,
    cases=[
        Case("a box of 6 × 4 cells, pooled to 2 × 2", FEATURES, np.array([0, 1, 6, 5]), 2),
        Case("a box of 5 × 3 cells, whose bins overlap", FEATURES, np.array([1, 0, 6, 3]), 2),
        Case("a box of 7 × 5 cells, pooled to 3 × 3", FEATURES, np.array([2, 1, 9, 6]), 3),
        Case("a box of 2 × 1 cells, pooled to 3 × 3", FEATURES, np.array([3, 2, 5, 3]), 3),
    ],
    random_cases=random_cases.generate_roi_pool,
    forbidden_functions=[_pool_region],
    draw=lambda pooled, features, box, size: draw_bins(
        features, box, size, CHECK_HEIGHT, _format_matrix(pooled)
    ),
    hint="The region is `features[y1:y2, x1:x2]`. If it is `height` rows high, row i of the result "
    "covers its rows from `i * height // size` up to `int(np.ceil((i + 1) * height / size))`.",
    explanation="Rounding each start down and each end up leaves no cell out and no bin empty. "
    "A region smaller than the output simply repeats its cells.",
    mistakes=[
        Mistake(
            "x and y are swapped. A box has x first, but an array has its rows, y, first.",
            lambda features, box, size: _pool_region(features, box[[1, 0, 3, 2]], size),
        ),
        Mistake(
            "That is each bin's mean. RoI pooling takes its maximum.",
            lambda features, box, size: _pool_region(features, box, size, pool=np.mean),
        ),
        Mistake(
            "The end of each bin is rounded down. Round it up, or a small box has empty bins.",
            lambda features, box, size: _pool_region(features, box, size, end=math.floor),
        ),
        Mistake(
            "The region is a cell too large. It stops short of `x2` and `y2`, as a slice does.",
            lambda features, box, size: _pool_region(features, np.add(box, (0, 0, 1, 1)), size),
        ),
        Mistake(
            "The bins start at the map's corner, not the box's. Cut out the region first.",
            lambda features, box, size: _pool_region(features, box - np.tile(box[:2], 2), size),
        ),
    ],
)

MOST_REGIONS = Exercise(
    solution=most_regions,
    cases=[
        Case("10 frames a second", 10, 60, 0.25),
        Case("time for 6.67 regions", 25, 20, 3),
        Case("time for 2.5 regions", 2, 375, 50),
        Case("shared work that alone overruns the frame", 25, 2000, 0.5),
    ],
    random_cases=random_cases.generate_most_regions,
    draw=lambda regions, *arguments: Table(
        [[*arguments, regions]],
        columns=["fps", "shared_ms", "region_ms", "regions"],
        number_format="g",
    ),
    hint="A frame lasts `1000 / fps` milliseconds. Pay for the shared work first.",
    explanation="Only what is left after the shared work can be spent on regions. If nothing is "
    "left, no cut in the number of regions can help: that was Fast R-CNN's position.",
    mistakes=[
        Mistake(
            "The shared work is left out. Take it from the frame's time first.",
            lambda fps, shared_ms, region_ms: 1000 / fps // region_ms,
        ),
        Mistake(
            "`1 / fps` is in seconds, and the costs are in milliseconds.",
            lambda fps, shared_ms, region_ms: max((1 / fps - shared_ms) // region_ms, 0),
        ),
        Mistake(
            "Part of a region is no use. Round down.",
            lambda fps, shared_ms, region_ms: max((1000 / fps - shared_ms) / region_ms, 0),
        ),
        Mistake(
            "Rounding up overruns the frame. Round down.",
            lambda fps, shared_ms, region_ms: max(round((1000 / fps - shared_ms) / region_ms), 0),
        ),
        Mistake(
            "When the shared work overruns the frame, the answer is 0, not a negative number.",
            lambda fps, shared_ms, region_ms: (1000 / fps - shared_ms) // region_ms,
        ),
    ],
)
