# %% markdown
# # Assignment 3: from many boxes to one
#
# **Lessons 06 to 08. 100 points: 68 for four tasks, and 32 for four written questions. Allow two to
# three hours.**
#
# Greedy NMS sees one model's boxes for one image, and handles them one at a time. A team that
# builds a dash-cam wants more: suppression that runs in parallel, several models that agree on one
# answer, and evidence from the neighbouring frames. You will build each, and find out what it is
# worth.
#
# By the end you can:
#
# - decay duplicates' scores with no sequential loop;
# - take boxes back through any chain of preprocessing;
# - fuse the detections of several models;
# - link boxes across frames by dynamic programming, and say what that costs a moving car.
#
# Boxes are `xyxy` in pixels, and shapes are (height, width). You may use `iou` in any task. The
# tasks are independent. Each is followed by an experiment, which runs once your function passes its
# check, and by a question about its result. Answer each question in at most 150 words.

# %% given imports
from IPython.display import display

from yad2k_utils.algorithm import coco_map, iou, soft_nms, yolo_non_max_suppression
from yad2k_utils.samples import YOLOX_SAMPLES, list_sample_names, read_yolox_output
from yad2k_utils.teaching import Canvas, Chart, Picture, Table, scenes, style
from yad2k_utils.teaching.lessons.modern.predictions import MODELS, get_candidates
from yad2k_utils.teaching.lessons.tracking import load_detections


def filter_candidates(candidates):
    """Return the (scores, boxes, classes) with a score of at least 0.05."""
    kept = candidates[candidates.scores >= 0.05]
    return kept.scores, kept.boxes, kept.classes


def show_outcomes(methods, names):
    """Tabulate {method: each image's (scores, boxes, classes)} on the sample images `names`."""
    rows = []
    for detections in methods.values():
        result = coco_map(detections, [scenes.get_ground_truth(name) for name in names], 80)
        is_correct = result.true_positives[result.scores >= 0.3]
        rows.append((is_correct.sum(), (~is_correct).sum(), f"{result.ap50:.2f}"))
    table = Table(rows, list(methods), ("True positives", "False positives", "AP50"))
    display(Picture(table, alt="Each method's outcomes at a score threshold of 0.3, and its AP50."))


# %% private
import numpy as np

from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake
from yad2k_utils.teaching.exercises.cases import (
    sample_boxes,
    sample_integers,
    sample_scores,
    sample_values,
)

# %% markdown
# ## Task 1: Matrix NMS (16 points)
#
# Soft-NMS must finish with one box before it can choose the next. **Matrix NMS** (Wang and others,
# 2020) decays every score at once. Say that box $i$ *outranks* box $j$ if they have the same class
# and $i$ has the higher score, or an equal score and the lower index.
#
# Let $m_i$ be the highest IoU of box $i$ with any box that outranks it, or 0 if there is none. A
# high $m_i$ means that $i$ is probably a duplicate itself, so it should do less harm to others.
# Each score is multiplied by one factor:
#
# $$\text{decay}_j = \min_{i \text{ outranks } j}
# \exp\left(-\frac{\text{IoU}_{ij}^2 - m_i^2}{\sigma}\right)$$
#
# A box that nothing outranks keeps its score. The ranks come from the original scores, and no box
# is removed.


# %% answer apply_matrix_nms
def apply_matrix_nms(scores, boxes, classes, sigma):
    """Decay the scores of overlapping boxes of one class.

    Args:
        scores: (N,), in any order. N may be 0.
        boxes: (N, 4).
        classes: (N,) class indices.
        sigma: Above 0.

    Returns:
        (N,) decayed scores, in the order of the arguments.
    """
    # BEGIN SOLUTION
    order = np.argsort(-scores, kind="stable")
    ious = iou(boxes[order], boxes[order])
    can_decay = np.triu(classes[order, None] == classes[order], 1)  # [i, j]: i can decay j
    ious = np.where(can_decay, ious, 0)
    highest_ious = ious.max(axis=0, initial=0)
    decays = np.exp(-(ious**2 - highest_ious[:, None] ** 2) / sigma)
    decayed = np.zeros(len(scores))
    decayed[order] = scores[order] * decays.min(axis=0, initial=1)
    return decayed
    # END SOLUTION


# %% check apply_matrix_nms 16
def generate_duplicates(rng):
    scores, boxes, one_class = sample_scores(rng, 7), sample_boxes(rng, 7, 0, 4), np.zeros(7, int)
    yield Case("one class", scores, boxes, one_class, 0.5)
    yield Case("three classes", scores, boxes, rng.choice([0, 2, 7], 7), 0.25)
    # Over 16 values: on some CPUs, NumPy's default sort keeps the ties of a shorter array in order.
    crowd = rng.choice(scores[:2], 24), sample_boxes(rng, 24, 0, 4), np.zeros(24, int)
    yield Case("equal scores", *crowd, 0.5)
    yield Case("identical boxes", scores, boxes[[0, 1, 0, 2, 1, 0, 3]], one_class, 1.0)
    count = rng.integers(2)
    yield Case("one box or none", scores[:count], boxes[:count], one_class[:count], 0.5)


def decay_without_compensation(combine):
    def decay_scores(scores, boxes, classes, sigma):
        ranks = np.argsort(np.argsort(-scores, kind="stable"))
        ious = iou(boxes, boxes) * (ranks[:, None] < ranks) * (classes[:, None] == classes)
        return scores * combine(np.exp(-(ious**2) / sigma), axis=0, initial=1)

    return decay_scores


def decay_in_rank_order(scores, *rest):
    return apply_matrix_nms(scores, *rest)[np.argsort(-scores, kind="stable")]


APPLY_MATRIX_NMS = Task(
    solution=apply_matrix_nms,
    cases=[
        Case(
            "a chain of three boxes",
            np.array([0.9, 0.8, 0.7]),
            np.array([[0.0, 0, 6, 4], [2, 0, 8, 4], [4, 0, 10, 4]]),
            np.zeros(3, int),
            0.5,
        )
    ],
    random_cases=generate_duplicates,
    hint="Build an (N, N) mask of which box outranks which. m belongs to the outranking box, so "
    "take care over the axis along which it is broadcast. If you sort, `np.argsort` keeps ties in "
    'order only with `kind="stable"`.',
    mistakes=[
        Mistake("The term in m is missing from the exponent.", decay_without_compensation(np.min)),
        Mistake(
            "It multiplies the factors, as Soft-NMS does. Take their minimum, with the term in m.",
            decay_without_compensation(np.prod),
        ),
        Mistake("Return the scores in the order of the arguments.", decay_in_rank_order),
        Mistake(
            "Only a box of the same class can outrank another.",
            lambda s, boxes, classes, sigma: apply_matrix_nms(s, boxes, 0 * classes, sigma),
        ),
    ],
)

# %% markdown
# ### Experiment: four ways to treat duplicates
#
# These are the course model's boxes on the ten sample images, whose 62 ground-truth boxes are
# model-labelled. The counts are at a score threshold of 0.3, and a duplicate is a false positive.
# AP50 is lesson 08's summary of all thresholds.

# %% demo
names = list_sample_names()
images = [filter_candidates(scenes.get_candidates(name)) for name in names]
methods = {
    "No suppression": images,
    "Greedy NMS": [yolo_non_max_suppression(*image, iou_threshold=0.5) for image in images],
    "Soft-NMS, σ = 0.5": [soft_nms(*image, sigma=0.5) for image in images],
}
for sigma in 2, 0.5, 0.1:
    decayed = [(apply_matrix_nms(*image, sigma), *image[1:]) for image in images]
    methods[f"Matrix NMS, σ = {sigma}"] = decayed
show_outcomes(methods, names)

# %% markdown
# ### Question 1 (8 points)
#
# Ten identical boxes of one class all score 0.9. What are their scores after Soft-NMS and after
# Matrix NMS, in terms of $\sigma$? Use that to explain the false positives of Matrix NMS at
# $\sigma = 2$, and to find the largest $\sigma$ that takes such duplicates under 0.3. Does the
# table give a reason to prefer Matrix NMS to greedy NMS? What else might?

# %% written matrix_nms 8
# **Model answer.** Both keep the first at 0.9. Soft-NMS decays a box once for each box before it,
# so the k-th duplicate gets 0.9 exp(−k / σ). Matrix NMS applies only the strongest factor, so all
# nine get 0.9 exp(−1 / σ). At σ = 2 that is 0.55, above the threshold, and 185 false positives
# remain. It is under 0.3 for σ < 1 / ln 3 = 0.91. The table gives no reason: at σ = 0.5 there are
# 30 true and 9 false positives, against 30 and 7 for greedy NMS, and ten images cannot separate
# those. The gain is in speed on parallel hardware, as no step waits for another box's result.
#
# **Rubric.**
#
# - 3: Soft-NMS's factors accumulate (1), and Matrix NMS gives each duplicate 0.9 exp(−1 / σ) (2).
# - 2: 0.55 passes the threshold at σ = 2 (1), and the limit is 0.91 (1).
# - 2: the accuracy is about the same, with figures.
# - 1: it runs in parallel.

# %% markdown
# ## Task 2: back through any preprocessing (14 points)
#
# Lesson 07 undid one resize. A real pipeline applies a list of steps, each to the result of the one
# before:
#
# | Step | Effect on the image |
# |:--|:--|
# | `("resize", height, width)` | Stretches it to this shape |
# | `("crop", x1, y1, x2, y2)` | Keeps this window, with padding where it leaves the image |
# | `("flip",)` | Mirrors it, left to right |
# | `("rotate",)` | Turns it 90° clockwise, so that its top left corner becomes the top right |
#
# Given boxes on the final image, return them on the original. Coordinates are continuous: an image
# of width $W$ spans 0 to $W$. Clip the result to the original image, once, at the end.


# %% answer restore_boxes
def restore_boxes(boxes, image_shape, steps):
    """Map boxes from a preprocessed image to the original.

    Args:
        boxes: (N, 4) in pixels of the image after the last step. N may be 0.
        image_shape: The original (height, width).
        steps: A list of the tuples above, in the order in which they were applied. It may be empty.

    Returns:
        (N, 4) in pixels of the original, with x1 <= x2 and y1 <= y2.
    """
    # BEGIN SOLUTION
    shapes = [image_shape]  # the shape before each step
    for name, *values in steps:
        height, width = shapes[-1]
        if name == "resize":
            height, width = values
        elif name == "crop":
            height, width = values[3] - values[1], values[2] - values[0]
        elif name == "rotate":
            height, width = width, height
        shapes.append((height, width))
    x1, y1, x2, y2 = boxes.T
    for (name, *values), (height, width) in zip(steps[::-1], shapes[-2::-1], strict=True):
        if name == "resize":
            x_scale, y_scale = width / values[1], height / values[0]
            x1, y1, x2, y2 = x1 * x_scale, y1 * y_scale, x2 * x_scale, y2 * y_scale
        elif name == "crop":
            x1, y1, x2, y2 = x1 + values[0], y1 + values[1], x2 + values[0], y2 + values[1]
        elif name == "flip":
            x1, x2 = width - x2, width - x1
        else:
            x1, y1, x2, y2 = y1, height - x2, y2, height - x1
    return np.clip(np.column_stack([x1, y1, x2, y2]), 0, np.tile(image_shape[::-1], 2))
    # END SOLUTION


# %% check restore_boxes 14
def generate_pipelines(rng):
    shape, boxes = sample_integers(rng, 40, 80, 2), sample_boxes(rng, 3, 1, 9)
    resize = "resize", *sample_integers(rng, 24, 36, 2)
    crop = "crop", *sample_integers(rng, 1, 4, 2), *sample_integers(rng, 21, 24, 2)
    yield Case("a resize, then a crop", boxes, shape, [resize, crop])
    yield Case("a flip between other steps", boxes, shape, [resize, ("flip",), crop, ("flip",)])
    yield Case("a rotation", boxes, shape, [("rotate",), resize])
    steps = [resize, crop, ("flip",), ("rotate",), ("rotate",), ("rotate",)]
    yield Case("six steps", boxes, shape, [steps[index] for index in rng.permutation(6)])
    letterbox = [("resize", 6, 12), ("crop", -2, -5, 14, 11)]
    yield Case("boxes that reach into the padding", boxes, shape, letterbox)
    yield Case("no steps, and one box or none", boxes[: rng.integers(2)], shape, [])


def replace_step(name, *replacements):
    def restore(boxes, shape, steps):
        steps = [new for step in steps for new in (replacements if step[0] == name else [step])]
        return restore_boxes(boxes, shape, steps)

    return restore


def restore_without_clipping(boxes, shape, steps):
    crop = "crop", 999, 999, 999 + shape[1], 999 + shape[0]
    return restore_boxes(boxes, (9999, 9999), [crop, *steps]) - 999


RESTORE_BOXES = Task(
    solution=restore_boxes,
    cases=[Case("one rotation", np.array([[0.0, 1, 1, 3]]), (4, 6), [("rotate",)])],
    random_cases=generate_pipelines,
    hint="Go forwards once, to record the image's shape before each step. Then undo the steps from "
    "the last to the first. A flip and a rotation change which corner is the top left.",
    mistakes=[
        Mistake("It undoes an anticlockwise turn.", replace_step("rotate", *[("rotate",)] * 3)),
        Mistake("Clip the result to the original image.", restore_without_clipping),
        Mistake(
            "A flip mirrors x, and leaves y as it is.",
            replace_step("flip", ("flip",), ("rotate",), ("rotate",)),
        ),
    ],
)

# %% markdown
# ### Experiment: the wrong inverse
#
# YOLOX-nano, a small detector, scales a 1280 × 720 image to 416 × 234 and pads it below to
# 416 × 416. Here are its best boxes on two cars, restored with those steps and with two plausible
# wrong lists.

# %% demo
pipelines = {
    "Padded below": [("resize", 234, 416), ("crop", 0, 0, 416, 416)],
    "Padded equally": [("resize", 234, 416), ("crop", 0, -91, 416, 325)],
    "Stretched": [("resize", 416, 416)],
}
_, input_boxes, _ = read_yolox_output("road1").decode()
gt_boxes = scenes.get_ground_truth("road1")[0][:2]
best_boxes = input_boxes[iou(gt_boxes * 416 / 1280, input_boxes).argmax(axis=1)]
canvas, rows = Canvas(scenes.get_image("road1"), width=520), []
for (label, steps), color in zip(pipelines.items(), style.SERIES, strict=False):
    boxes = restore_boxes(best_boxes, (720, 1280), steps)
    canvas.draw_boxes(boxes, color, [label, ""])
    rows.append(iou(boxes, gt_boxes).diagonal())
table = Table(rows, list(pipelines), ("Black car", "White car"), number_format=".2f", title="IoU")
display(Picture(canvas, table, alt="Two cars' boxes, restored in three ways."))

# %% markdown
# ### Question 2 (8 points)
#
# For each wrong list, give the restored $y$ as a formula in the correct $y$, before clipping. A
# colleague tests their inverse only on square images. Would that expose either fault? Design a test
# that would, and that needs neither a network nor labels.

# %% written wrong_inverse 8
# **Model answer.** Both leave x correct. Equal padding subtracts 91 input pixels, which are
# 91 × 720 / 234 = 280 of the image's, so it gives y − 280. Stretching multiplies by 720 / 416 in
# place of 720 / 234, so it gives 0.5625 y. Both take the IoU with each car to 0. A square image
# needs no padding, so all three lists are the same on it, and the test exposes neither. Instead,
# paint a white rectangle off center on a black, non-square image. Run the real preprocessing, find
# the rectangle's extent in the result, restore it, and compare it with what was painted, to within
# the resize's rounding.
#
# **Rubric.**
#
# - 2: y − 280.
# - 2: 0.5625 y.
# - 1: neither, because a square image has no padding.
# - 3: a round trip through the real preprocessing (2), on a non-square image (1).

# %% markdown
# ## Task 3: weighted boxes fusion (18 points)
#
# **Weighted boxes fusion** (Solovyev and others, 2021) combines the detections of several models.
# It groups them into clusters, each of one class. A cluster's **fused box** is the mean of its
# members' boxes, weighted by their scores.
#
# Take the boxes in descending order of score; no two scores are equal. For each:
#
# 1. Among the clusters of its class, find the one whose *current fused box* has the highest IoU
#    with it. There are no ties.
# 2. If that IoU is above `iou_threshold`, add the box to that cluster and recompute the fused box.
#    Otherwise, start a new cluster.
#
# At the end, a cluster with $n$ members gets their mean score times $\min(n, M) / M$, where $M$ is
# `model_count`. Unlike lesson 06's box voting, this moves a box while the clusters form, and it
# changes the scores.


# %% answer fuse_boxes
def fuse_boxes(scores, boxes, classes, model_count, iou_threshold):
    """Fuse the pooled detections of several models on one image.

    Args:
        scores: (N,), positive, distinct and in any order. N may be 0.
        boxes: (N, 4).
        classes: (N,) class indices.
        model_count: The number of models.
        iou_threshold: From 0 to 1.

    Returns:
        (scores, boxes, classes) of the K clusters: (K,), (K, 4) and (K,), in the order in which
        the clusters were started.
    """
    # BEGIN SOLUTION
    clusters, fused = [], np.empty((0, 4))
    for index in np.argsort(-scores, kind="stable"):
        same_class = [classes[members[0]] == classes[index] for members in clusters]
        ious = iou(boxes[index], fused) * same_class
        if ious.max(initial=0) > iou_threshold:
            best = ious.argmax()
            members = clusters[best] = [*clusters[best], index]
            fused[best] = np.average(boxes[members], axis=0, weights=scores[members])
        else:
            clusters.append([index])
            fused = np.vstack([fused, boxes[index]])
    fused_scores = [scores[m].mean() * min(len(m), model_count) / model_count for m in clusters]
    return np.array(fused_scores), fused, classes[[members[0] for members in clusters]]
    # END SOLUTION


# %% check fuse_boxes 18
def generate_ensembles(rng):
    def add_noise(boxes):
        return (boxes + sample_values(rng, -0.3, 0.3, len(boxes), 4)).round(2)

    objects = sample_boxes(rng, 3, max_side=12) + np.array([[0], [20], [40]])
    scores, one_class = sample_scores(rng, 6), np.zeros(6, int)
    # No IoU of these boxes is within rounding error of a threshold with so many digits.
    settings = 3, 0.550137
    yield Case(
        "three objects", scores, add_noise(objects[[0, 1, 0, 2, 1, 0]]), one_class, *settings
    )
    stacked = add_noise(objects[[0] * 6])
    yield Case("two classes on one object", scores, stacked, rng.choice([2, 7], 6), *settings)
    yield Case("more members than models", scores, stacked, one_class, 2, settings[1])
    ranked = np.array([0.9, 0.8, 0.7]) + sample_values(rng, 0, 0.05, 3)
    for description, lefts in (
        ("a box that matches only after the fused box moves", [[0], [8], [14]]),
        ("a box that overlaps two clusters", [[0], [14], [9]]),
    ):
        row = add_noise(np.array([0, 0, 40, 40]) + np.multiply(lefts, [1, 0, 1, 0]))
        yield Case(description, ranked, row, one_class[:3], *settings)
    count = rng.integers(2)
    yield Case("one box or none", scores[:count], stacked[:count], one_class[:count], *settings)


def fuse_with_fault(fault):
    def fuse(scores, boxes, classes, model_count, iou_threshold):
        def get_box(members):
            return np.average(boxes[members], 0, None if fault == "mean" else scores[members])

        clusters = []
        for index in np.argsort(-scores):
            own = [members for members in clusters if classes[members[0]] == classes[index]]
            ious = [iou(boxes[index], get_box(m[:1] if fault == "fixed" else m)) for m in own]
            if max(ious, default=0) <= iou_threshold:
                clusters.append([index])
            else:
                ranking = np.greater(ious, iou_threshold) if fault == "first" else ious
                own[np.argmax(ranking)].append(index)
        counts = [len(m) if fault == "count" else min(len(m), model_count) for m in clusters]
        return (
            np.multiply([scores[m].mean() for m in clusters], counts) / model_count,
            np.array([get_box(m) for m in clusters]),
            classes[[m[0] for m in clusters]],
        )

    return fuse


FUSE_BOXES = Task(
    solution=fuse_boxes,
    cases=[
        Case(
            "two boxes that agree, and one alone",
            np.array([0.3, 0.9, 0.6]),
            np.array([[0.0, 0, 8, 8], [0, 0, 12, 8], [20, 0, 28, 8]]),
            np.zeros(3, int),
            2,
            0.55,
        )
    ],
    random_cases=generate_ensembles,
    hint="Keep a list of member indices for each cluster, and a list of the fused boxes.",
    mistakes=[
        Mistake("Weight the members' boxes by their scores.", fuse_with_fault("mean")),
        Mistake(
            "It compares with each cluster's first box. Compare with its current fused box.",
            fuse_with_fault("fixed"),
        ),
        Mistake(
            "It joins the first cluster that overlaps enough. Choose the highest IoU.",
            fuse_with_fault("first"),
        ),
        Mistake("The score's factor stops at 1: use min(n, M).", fuse_with_fault("count")),
    ],
)

# %% markdown
# ### Experiment: three models
#
# Four sample images, with 33 ground-truth boxes, have stored predictions from the course model's
# grid head, from YOLOX-nano and from DETR, whose backbone the course model uses. Each model's boxes
# go through NMS. We then pool them, and either run NMS again or fuse them. The counts are at a
# score threshold of 0.3.

# %% demo
methods = {
    model: [
        yolo_non_max_suppression(*filter_candidates(get_candidates(model, name)), iou_threshold=0.5)
        for name in YOLOX_SAMPLES
    ]
    for model in MODELS
}
pooled = [
    [np.concatenate(arrays) for arrays in zip(*image, strict=True)]
    for image in zip(*methods.values(), strict=True)
]
methods["Pooled, NMS"] = [yolo_non_max_suppression(*p, iou_threshold=0.55) for p in pooled]
methods["Pooled, fused"] = [fuse_boxes(*image, len(MODELS), 0.55) for image in pooled]
show_outcomes(methods, YOLOX_SAMPLES)

# %% markdown
# ### Question 3 (8 points)
#
# Compare the last two rows, and explain the difference from the formula for a cluster's score. What
# score does a box need to survive the threshold if only one model reports it? Why must each model's
# boxes go through NMS before they are fused? Would you put this ensemble in a car, on this
# evidence?

# %% written fusion 8
# **Model answer.** NMS keeps every model's mistakes: 24 true and 27 false positives. Fusion has 22
# and 6, because it divides the score of a box that only one model reports by 3. Such a box needs
# 0.9 to survive. The formula counts members, not models, so without NMS three duplicates from one
# model would pass for three models that agree. I would not: AP50 is 0.71 for the ensemble and 0.70
# for the grid head alone, four images cannot establish such a gap, and running three networks adds
# latency.
#
# **Rubric.**
#
# - 3: quotes both rows (1), and explains that boxes without agreement lose score (2).
# - 1: 0.9.
# - 2: one model's duplicates would count as agreement.
# - 2: weighs the small gain or the small sample (1) against the latency (1).

# %% markdown
# ## Task 4: the best sequence of boxes (20 points)
#
# A weak detection is more credible if the neighbouring frames have a strong one in the same
# position. **Seq-NMS** (Han and others, 2016) uses that. Two boxes in consecutive frames are
# *linked* if their IoU is above `iou_threshold`. A **sequence** has one box in each of one or more
# consecutive frames, each linked to the next. It may start and end in any frame.
#
# Find the sequence with the highest total score. There are no ties. A clip has far too many
# sequences to list, so use **dynamic programming**: solve the problem for the sequences that end at
# each box of one frame, and reuse those results for the next frame.


# %% answer find_best_sequence
def find_best_sequence(scores, boxes, iou_threshold):
    """Find the linked sequence of boxes with the highest total score.

    Args:
        scores: A list with an (N,) array of positive scores for each frame. N varies, and may be 0.
        boxes: A list with the (N, 4) boxes of each frame.
        iou_threshold: From 0 to 1.

    Returns:
        (L, 2) integers: (frame index, index within that frame), in ascending order of frame.
        L is 0 if no frame has a box.
    """
    # BEGIN SOLUTION
    best_total, best_sequence = 0, []
    totals, sequences = np.zeros(0), []  # the best that ends at each box of the last frame
    for frame, frame_scores in enumerate(scores):
        new_totals, new_sequences = np.array(frame_scores, dtype=float), []
        for index, box in enumerate(boxes[frame]):
            links = np.flatnonzero(iou(box, boxes[frame - 1]) > iou_threshold) if frame else []
            sequence = [(frame, index)]
            if len(links):
                previous = links[totals[links].argmax()]
                new_totals[index] += totals[previous]
                sequence = sequences[previous] + sequence
            new_sequences.append(sequence)
            if new_totals[index] > best_total:
                best_total, best_sequence = new_totals[index], sequence
        totals, sequences = new_totals, new_sequences
    return np.array(best_sequence, dtype=int).reshape(-1, 2)
    # END SOLUTION


# %% check find_best_sequence 20
def sample_clip(rng, box_counts, spread):
    """Return a clip's arguments. The scores are not rounded, so that no two totals are equal."""
    scores = [rng.uniform(0.05, 1, count) for count in box_counts]
    return scores, [sample_boxes(rng, count, 0, spread) for count in box_counts], 0.300137


def generate_clips(rng):
    yield Case("five frames", *sample_clip(rng, [3, 2, 3, 3, 2], 3))
    scores, boxes, threshold = sample_clip(rng, [2, 2, 3, 3, 3, 2], 1)
    boxes[1] += 50
    boxes[5] += 50
    yield Case("a sequence in the middle of the clip", scores, boxes, threshold)
    yield Case("an empty frame", *sample_clip(rng, rng.permutation([2, 2, 0, 3, 2]), 1))
    yield Case("a long clip", *sample_clip(rng, [4] * 24, 1))
    yield Case("at most one box", *sample_clip(rng, [0, rng.integers(2), 0], 1))


def follow_best_links(scores, boxes, iou_threshold):
    def follow(frame, index):
        ious = iou(boxes[frame][index], boxes[frame + 1]) if frame + 1 < len(boxes) else np.zeros(0)
        if not (ious > iou_threshold).any():
            return [(frame, index)]
        best = (scores[frame + 1] * (ious > iou_threshold)).argmax()
        return [(frame, index), *follow(frame + 1, best)]

    sequences = [follow(f, i) for f, values in enumerate(scores) for i in range(len(values))]
    return np.array(max(sequences, key=lambda s: sum(scores[f][i] for f, i in s), default=[]))


def end_in_last_frame(scores, *rest):
    return find_best_sequence([*scores[:-1], scores[-1] + 999], *rest)


FIND_BEST_SEQUENCE = Task(
    solution=find_best_sequence,
    cases=[
        Case(
            "a weak box that leads to a strong one",
            [np.array([0.5]), np.array([0.6, 0.2]), np.array([0.9])],
            [
                np.array([[4.0, 0, 10, 4]]),
                np.array([[2.0, 0, 8, 4], [6, 0, 12, 4]]),
                np.array([[8.0, 0, 14, 4]]),
            ],
            0.3,
        )
    ],
    random_cases=generate_clips,
    hint="For each box, store the best total of a sequence that ends there, and the box before it "
    "in that sequence. Then follow those back from the highest total in any frame.",
    mistakes=[
        Mistake(
            "It follows the link with the highest score. A weaker box may lead to a better total.",
            follow_best_links,
        ),
        Mistake("The best sequence may end before the last frame.", end_in_last_frame),
        Mistake(
            "Return the sequence from its first frame to its last.",
            lambda *arguments: find_best_sequence(*arguments)[::-1],
        ),
    ],
)

# %% markdown
# ### Experiment: rescore the clip
#
# These are the road users in lesson 08's clip of 100 frames, at 25 frames a second, with scores
# from 0.1. We take the best sequence, remove its boxes, and repeat. Seq-NMS gives each box its
# sequence's mean score. The last two columns count the boxes that pass a threshold of 0.3, before
# and after that.

# %% demo
scores = [frame.scores for frame in load_detections()]
boxes = [frame.boxes for frame in load_detections()]
chart, rows = Chart((0, 100), (0, 1), "Frame", "Score", legend=True, width=440), []
for label, color in zip("ABCDE", style.SERIES, strict=False):
    sequence = np.array(find_best_sequence(scores, boxes, 0.3), dtype=int)
    values = np.array([scores[frame][index] for frame, index in sequence])
    for frame, index in sequence:
        scores[frame] = np.delete(scores[frame], index)
        boxes[frame] = np.delete(boxes[frame], index, axis=0)
    chart.draw_curve(sequence[:, 0], values, color, label)
    passed_counts = (values >= 0.3).sum(), len(values) * (values.mean() >= 0.3)
    rows.append((f"{sequence[0, 0]}–{sequence[-1, 0]}", f"{values.mean():.2f}", *passed_counts))
table = Table(rows, list("ABCDE"), ("Frames", "Mean", "Before", "After"))
display(Picture(chart, table, alt="The scores of the five best sequences, frame by frame."))

# %% markdown
# ### Question 4 (8 points)
#
# Sequence C is an oncoming car, and D follows distant traffic ahead. What does rescoring do to
# each, and to flicker? A car must act on each frame as it arrives. How long would it wait for the
# new score of C's first box, and how far would it travel at 30 metres a second? Propose a rule that
# needs no future frame, and say what it gives up.

# %% written rescoring 8
# **Model answer.** C has a mean of 0.53, so all its 22 boxes pass, where 19 did. D has a mean of
# 0.23, so none passes, where 6 did. Flicker within a sequence ends, but a weak, real object can
# vanish altogether. C's mean is not known before frame 99, which is 21 frames or 0.84 seconds after
# its first box. The car travels 25 metres in that time. Instead, give each box the mean score of
# its sequence so far. That adds no wait, but the first weak boxes of an approaching object cannot
# borrow from its later ones, so it is reported later.
#
# **Rubric.**
#
# - 3: C gains 3 boxes (1) and D loses 6 (1); flicker ends, for better or worse (1).
# - 2: about 0.84 seconds (1) and 25 metres (1).
# - 3: a rule that uses only past frames (2), and its cost (1).

# %% markdown
# ## Sources
#
# - Wang and others, [SOLOv2](https://arxiv.org/abs/2003.10152), 2020: Matrix NMS, there for masks.
# - Solovyev, Wang and Gabruseva, [Weighted boxes fusion](https://arxiv.org/abs/1910.13302), 2021.
# - Han and others, [Seq-NMS for video object detection](https://arxiv.org/abs/1602.08465), 2016. It
#   also suppresses the boxes that overlap each sequence.
