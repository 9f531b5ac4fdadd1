"""The solutions of assignments 2 to 6, against references that share no code with them."""

import itertools
import math
import os
from fractions import Fraction
from functools import cache

import cv2
import numpy as np
import pytest
from scipy import ndimage, optimize, signal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from yad2k_utils import assets
from yad2k_utils.algorithm import average_precision, precision_recall
from yad2k_utils.publishing.assignments import source
from yad2k_utils.teaching.exercises.cases import generate_cases
from yad2k_utils.teaching.exercises.execution import copy_arguments

SEEDS = range(100, 100 + int(os.environ.get("TASK_SEED_COUNT", "8")))
REFERENCES = {}


def register_reference(function):
    REFERENCES[function.__name__] = function
    return function


@cache
def load_tasks():
    paths = [assets.ASSIGNMENTS / f"assignment{number}.py" for number in range(2, 7)]
    groups = [source.load_tasks(source.build_source_notebook(path)) for path in paths]
    return {name: task for group in groups for name, task in group.items()}


def measure_area(x1, y1, x2, y2):
    return max(x2 - x1, 0) * max(y2 - y1, 0)


def measure_overlap(a, b):
    """Return the IoU and the GIoU of two boxes, in the arithmetic of their coordinates."""
    overlap = measure_area(*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))
    enclosing = measure_area(*map(min, a[:2], b[:2]), *map(max, a[2:], b[2:]))
    union = measure_area(*a) + measure_area(*b) - overlap
    return overlap / union, overlap / union - (enclosing - union) / enclosing


def measure_iou(a, b):
    return measure_overlap(a, b)[0]


@register_reference
def select_class_scores(objectness, class_probs, threshold, max_per_class):
    pairs = [(-objectness[i[:3]][0] * p, i) for i, p in np.ndenumerate(class_probs)]
    kept = []
    for score, index in sorted(pairs):
        if -score >= threshold and sum(i[3] == index[3] for _, i in kept) < max_per_class:
            kept.append((-score, index))
    return [score for score, _ in kept], [index for _, index in kept]


@register_reference
def assign_neighbor_cells(boxes, anchors, grid_shape, max_ratio):
    owners = np.full((*grid_shape, len(anchors)), -1)
    for row, column, anchor in np.ndindex(owners.shape):
        claims = [(max_ratio, -1)]
        for index, (x, y, *shape) in enumerate(boxes):
            in_row = row == math.floor(y) and abs(x - column - 0.5) < 1
            in_column = column == math.floor(x) and abs(y - row - 0.5) < 1
            ratios = shape / anchors[anchor]
            if in_row or in_column:
                claims.append((max(*ratios, *1 / ratios), index))
        owners[row, column, anchor] = min(claims)[1]
    return owners


@register_reference
def compute_rotated_iou(a, b):
    # OpenCV loses vertices where sides coincide, so one box grows by a hundred-thousandth.
    rectangles = (a[:2], a[2:4] * 1.00001, a[4]), (b[:2], b[2:4], b[4])
    polygons = [cv2.boxPoints((tuple(c), tuple(s), float(t))) for c, s, t in rectangles]
    overlap = cv2.intersectConvexConvex(*polygons)[0]
    return overlap / (a[2] * a[3] + b[2] * b[3] - overlap)


@register_reference
def fit_isotonic(scores, is_correct):
    values = sorted(set(scores))
    groups = [is_correct[scores == value] for value in values]
    fit = optimize.isotonic_regression([g.mean() for g in groups], weights=[*map(len, groups)])
    return values, fit.x


@register_reference
def apply_matrix_nms(scores, boxes, classes, sigma):
    def list_overlaps(j):
        higher = [i for i in range(len(scores)) if (-scores[i], i) < (-scores[j], j)]
        return {i: measure_iou(boxes[i], boxes[j]) for i in higher if classes[i] == classes[j]}

    overlaps = [list_overlaps(j) for j in range(len(scores))]
    highest = [max(row.values(), default=0) for row in overlaps]
    factors = [[math.exp((highest[i] ** 2 - u**2) / sigma) for i, u in r.items()] for r in overlaps]
    return [score * min(row, default=1) for score, row in zip(scores, factors, strict=True)]


@register_reference
def restore_boxes(boxes, image_shape, steps):
    matrix, (height, width) = np.eye(3), image_shape
    for step in steps:
        match step:
            case ("resize", new_height, new_width):
                rows = [new_width / width, 0, 0], [0, new_height / height, 0]
                height, width = new_height, new_width
            case ("crop", x1, y1, x2, y2):
                rows, height, width = ([1, 0, -x1], [0, 1, -y1]), y2 - y1, x2 - x1
            case ("flip",):
                rows = [-1, 0, width], [0, 1, 0]
            case _:
                rows, height, width = ([0, -1, height], [1, 0, 0]), width, height
        matrix = np.array([*rows, [0, 0, 1]]) @ matrix
    inverse = np.linalg.inv(matrix)
    corners = boxes.reshape(-1, 2, 2) @ inverse[:2, :2].T + inverse[:2, 2]
    return np.sort(corners, axis=1).clip(0, image_shape[::-1]).reshape(-1, 4)


@register_reference
def fuse_boxes(scores, boxes, classes, model_count, iou_threshold):
    sums = []  # Of each cluster: score, score times box, member count, and class.
    for score, box, label in sorted(zip(scores, boxes, classes, strict=True), key=lambda r: -r[0]):
        ious = [measure_iou(box, s[1] / s[0]) * (s[3] == label) for s in sums]
        index = np.argmax([*ious, iou_threshold])
        if index == len(sums):
            sums.append((0, 0, 0, label))
        total, weighted, count, _ = sums[index]
        sums[index] = total + score, weighted + score * box, count + 1, label
    fused_scores = [s[0] / max(s[2], model_count) for s in sums]
    return fused_scores, [s[1] / s[0] for s in sums], [s[3] for s in sums]


@register_reference
def find_best_sequence(scores, boxes, iou_threshold):
    nodes = [(frame, i) for frame, values in enumerate(scores) for i in range(len(values))]

    @cache
    def extend(frame, index):
        tails = [
            extend(f, i)
            for f, i in nodes
            if f == frame + 1 and measure_iou(boxes[frame][index], boxes[f][i]) > iou_threshold
        ]
        total, tail = max(tails, default=(0, []))
        return total + scores[frame][index], [(frame, index), *tail]

    return max(itertools.starmap(extend, nodes), default=(0, []))[1]


@register_reference
def compute_miss_rates(scores, true_positives, gt_count, image_count, fppi_limits):
    kept = [true_positives[scores >= threshold] for threshold in [*scores, np.inf]]
    rates = [
        min(1 - k.sum() / gt_count for k in kept if (~k).sum() <= limit * image_count)
        for limit in fppi_limits
    ]
    return rates, math.prod(max(rate, 1e-10) for rate in rates) ** (1 / len(rates))


@register_reference
def bootstrap_ap(scores, true_positives, image_indices, gt_counts, resamples):
    def compute_ap(resample):
        rows = [row for image in resample for row in np.flatnonzero(image_indices == image)]
        curve = precision_recall(scores[rows], true_positives[rows], gt_counts[resample].sum())
        return average_precision(*curve, "all-point")

    return [compute_ap(row) if gt_counts[row].any() else np.nan for row in resamples]


@register_reference
def compute_giou_gradient(box, gt_box):
    step = Fraction(1, 10**30)  # A finite difference in exact arithmetic.
    box, gt_box = (np.array([*map(Fraction, values)]) for values in (box, gt_box))
    moved = [measure_overlap(box + step * row, gt_box) for row in np.eye(4, dtype=object)]
    return tuple(((np.array(measure_overlap(box, gt_box)) - moved) / step).T.astype(float))


@register_reference
def align_region(features, box, output_shape, sample_count):
    rows, columns = output_shape
    ys = np.linspace(box[1], box[3], 2 * rows * sample_count + 1)[1::2] - 0.5
    xs = np.linspace(box[0], box[2], 2 * columns * sample_count + 1)[1::2] - 0.5
    grid = np.meshgrid(ys, xs, np.arange(features.shape[2]), indexing="ij")
    samples = ndimage.map_coordinates(features, grid, order=1, mode="nearest")
    return samples.reshape(rows, sample_count, columns, sample_count, -1).mean(axis=(1, 3))


@register_reference
def merge_branches(branches):
    """Measure the block's response to zeros, and to an impulse in each input channel."""

    def apply_block(x):
        total = 0
        for kernel, gamma, beta, mean, variance, epsilon in branches:
            z = x
            if kernel is not None:
                filters = kernel.transpose(3, 2, 0, 1)
                channels = x.transpose(2, 0, 1)
                maps = [sum(map(correlate, channels, weights)) for weights in filters]
                z = np.stack(maps, axis=-1)
            total = total + gamma * (z - mean) / np.sqrt(variance + epsilon) + beta
        return total

    def correlate(channel, weights):
        return signal.correlate2d(channel, weights, "same")

    shapes = [(1, 1, len(gamma)) if k is None else k.shape[:3] for k, gamma, *_ in branches]
    shape = np.max(shapes, axis=0)
    bias = apply_block(np.zeros(shape))[0, 0]
    impulses = [signal.unit_impulse(shape, (*shape[:2] // 2, i)) for i in range(shape[2])]
    return np.stack([apply_block(x)[::-1, ::-1] - bias for x in impulses], axis=2), bias


@register_reference
def find_pyramid_peaks(scores, input_shape, strides, threshold):
    order = sorted(range(len(scores)), key=lambda index: -scores[index])
    shapes = [np.floor_divide(input_shape, stride) for stride in strides]
    flat = np.split(np.argsort(order), np.cumsum([shape.prod() for shape in shapes])[:-1])
    ranks = [values.reshape(shape) for values, shape in zip(flat, shapes, strict=True)]
    best = [ndimage.minimum_filter(level, 3, mode="nearest") for level in ranks]
    for level, coarse in enumerate(ranks[1:]):
        children = ranks[level].reshape(len(coarse), 2, -1, 2).min(axis=(1, 3))
        from_fine = ndimage.minimum_filter(children, 3, mode="nearest")
        from_coarse = ndimage.minimum_filter(coarse, 3, mode="nearest")
        best[level] = np.minimum(best[level], np.kron(from_coarse, np.ones((2, 2))))
        best[level + 1] = np.minimum(best[level + 1], from_fine)
    is_peak = np.concatenate(best, axis=None) == np.concatenate(flat)
    return [index for index in order if is_peak[index] and scores[index] >= threshold]


@register_reference
def assign_atss(points, strides, gt_boxes, anchor_scale, top_k):
    claims, thresholds = [[(0, 1)] for _ in points], []
    for index, box in enumerate(gt_boxes):
        distances, ious = cdist(points, [(box[:2] + box[2:]) / 2])[:, 0], {}
        for stride in set(strides):
            half = stride * anchor_scale / 2
            for i in sorted(np.flatnonzero(strides == stride), key=distances.item)[:top_k]:
                ious[i] = measure_iou(box, [*points[i] - half, *points[i] + half])
        mean = sum(ious.values()) / len(ious)
        variance = sum((value - mean) ** 2 for value in ious.values()) / (len(ious) - 1)
        thresholds.append(mean + math.sqrt(variance))
        for i, value in ious.items():
            assert abs(value - thresholds[-1]) > 1e-9, "rounding must not decide a positive"
            if value >= thresholds[-1] and min(*points[i] - box[:2], *box[2:] - points[i]) > 0:
                claims[i].append((value, -index))
    return [-max(row)[1] for row in claims], thresholds


@register_reference
def group_similar_images(thumbnails, max_difference):
    pixel_count = math.prod(thumbnails.shape[1:])
    pixels = thumbnails.reshape(-1, pixel_count)
    return connected_components(cdist(pixels, pixels, "cityblock") <= max_difference * pixel_count)[
        1
    ]


@register_reference
def count_crossings(frames, track_ids, boxes, line_x, margin):
    centers, histories = boxes[:, ::2].mean(axis=1), []
    for track_id in set(track_ids) - {-1}:
        path = sorted(
            zip(frames[track_ids == track_id], centers[track_ids == track_id], strict=True)
        )
        histories.append(
            "".join(
                "L" * int(x < line_x - margin) + "R" * int(x > line_x + margin) for _, x in path
            )
        )
    return " ".join(histories).count("LR"), " ".join(histories).count("RL")


def test_every_task_has_a_reference():
    assert set(load_tasks()) == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_solution_matches_its_reference(name):
    task = load_tasks()[name]
    for case in [*task.all_cases, *generate_cases(task.random_cases, SEEDS)]:
        actual = REFERENCES[name](*copy_arguments(case.arguments))
        expected = task.solution(*copy_arguments(case.arguments))
        assert not task.compare(actual, expected, case), (case.description, case.arguments)


@pytest.mark.parametrize("name", REFERENCES)
def test_every_mistake_fails_hidden_cases(name):
    task = load_tasks()[name]
    for start in SEEDS[::8]:
        cases = generate_cases(task.random_cases, range(start, start + 8))
        for mistake in task.mistakes:
            assert any(
                task.compare(mistake.example(*c.arguments), task.solution(*c.arguments), c)
                for c in cases
            ), (start, mistake.message)
