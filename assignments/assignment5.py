# %% markdown
# # Assignment 5: inside a modern detector
#
# **Lessons 12 to 14. 100 points: 67 for three tasks, and 33 for three written questions. Allow two
# to three hours.**
#
# You will change one part at each end of a detector, and one in its training. You will merge a
# block's branches into a single convolution, remove duplicates by their positions in the feature
# pyramid, and write a rule of label assignment that sets its own thresholds.
#
# By the end you can:
#
# - use the linearity of convolution to make a trained network cheaper;
# - find a cell's neighbours across the levels of a flattened pyramid;
# - implement an assignment rule from its description, and find the objects on which it fails.
#
# The tasks are independent. Each is followed by an experiment, which runs once your function passes
# its check, and by a question about its result. Answer each question in at most 200 words.

# %% given imports
from IPython.display import display

from yad2k_utils.algorithm import area, iou, match_detections
from yad2k_utils.algorithm.assignment import assign_task_aligned
from yad2k_utils.samples import PREDICTIONS, YOLOX_SAMPLES
from yad2k_utils.teaching import Canvas, Picture, Table, style
from yad2k_utils.teaching.yolox import STRIDE_COLORS, load_yolox_scene, select_detections

# %% private
# isort: split
import numpy as np

from yad2k_utils.algorithm.pyramid import create_anchor_points
from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake
from yad2k_utils.teaching.exercises.cases import sample_boxes, sample_values

# %% markdown
# ## Task 1: merge a block's branches (17 points)
#
# RepVGG (Ding and others, 2021) trains blocks with several parallel branches, and adds their
# outputs before the activation. For inference it replaces them with one convolution that gives the
# same result. That is **structural re-parameterization**.
#
# Each branch is lesson 12's layer, `(kernel, gamma, beta, mean, variance, epsilon)`: a convolution
# $z$, and then the batch norm
# $\gamma \, (z - \text{mean}) / \sqrt{\text{variance} + \epsilon} + \beta$.
#
# - A kernel is (height, width, inputs, outputs). Its height and width are odd, and may differ from
#   each other and between branches. It is centered on each cell, with zero padding and a stride of
#   1.
# - A kernel of `None` is an **identity branch**: $z$ is the input itself. The block then has as
#   many inputs as outputs.
#
# Find the kernel and the bias of the one convolution that equals the sum of the branches, for every
# input.


# %% answer merge_branches
def merge_branches(branches):
    """Merge parallel branches, each with its batch norm, into one convolution.

    Args:
        branches: A list of at least one (kernel, gamma, beta, mean, variance, epsilon). The four
            in the middle are each (outputs,), and epsilon is a number.

    Returns:
        (kernel, bias): (height, width, inputs, outputs) and (outputs,). The height and the width
        are each the largest of any branch, where an identity branch counts as 1 x 1.
    """
    # BEGIN SOLUTION
    identity = np.eye(len(branches[0][1]))[None, None]
    kernels = [identity if kernel is None else kernel for kernel, *_ in branches]
    shape = np.max([kernel.shape for kernel in kernels], axis=0)
    merged_kernel, merged_bias = 0, 0
    for kernel, (_, gamma, beta, mean, variance, epsilon) in zip(kernels, branches, strict=True):
        padded = np.pad(kernel, [(margin, margin) for margin in (shape - kernel.shape) // 2])
        scale = gamma / np.sqrt(variance + epsilon)
        merged_kernel = merged_kernel + padded * scale
        merged_bias = merged_bias + beta - mean * scale
    return merged_kernel, merged_bias
    # END SOLUTION


# %% check merge_branches 17
def sample_branches(rng, input_count, output_count, *shapes):
    """Return a branch for each kernel (height, width) in `shapes`; None is the identity."""
    return [
        (
            shape and rng.integers(-3, 4, (*shape, input_count, output_count)).astype(float),
            *sample_values(rng, -2, 2, 3, output_count),
            sample_values(rng, 0.05, 2, output_count),
            float(rng.choice([0.01, 0.1])),
        )
        for shape in shapes
    ]


def generate_blocks(rng):
    yield Case("a 3 × 3 and a 1 × 1 branch", sample_branches(rng, 2, 3, (3, 3), (1, 1)))
    yield Case("an identity branch", sample_branches(rng, 2, 2, (3, 3), (1, 1), None))
    yield Case("kernels that are not square", sample_branches(rng, 2, 1, (1, 5), (3, 1), (3, 3)))
    yield Case("only an identity branch", sample_branches(rng, 3, 3, None))


def change_branches(change):
    return lambda branches: merge_branches([change(*branch) for branch in branches])


def fill_identity(kernel, gamma, *rest):
    return np.ones((1, 1, len(gamma), len(gamma))) if kernel is None else kernel, gamma, *rest


def merge_at_corner(branches):
    merged, bias = merge_branches(branches)
    merged = 0 * merged
    for branch in branches:
        kernel = merge_branches([branch])[0]
        merged[: kernel.shape[0], : kernel.shape[1]] += kernel
    return merged, bias


MERGE_BRANCHES = Task(
    solution=merge_branches,
    cases=[
        Case(
            "one channel",
            [
                (kernel, *np.array([[2.0], [1], [3], [0.75]]), 0.25)
                for kernel in (np.ones((1, 3, 1, 1)), None)
            ],
        )
    ],
    random_cases=generate_blocks,
    hint="Which 1 × 1 kernel changes nothing? And how can you enlarge a kernel without changing "
    "what it computes? Fold each branch's batch norm before you add.",
    mistakes=[
        Mistake("A smaller kernel belongs in the center, not in a corner.", merge_at_corner),
        Mistake(
            "The identity maps each channel to itself alone. A kernel of ones mixes them.",
            change_branches(fill_identity),
        ),
        Mistake(
            "Add `epsilon` to the variance.", change_branches(lambda *branch: (*branch[:5], 0))
        ),
    ],
)

# %% markdown
# ### Experiment: is it the same block?
#
# The input is 32 channels of a stored feature map of the course model. The block has random
# weights, and a 3 × 3, a 1 × 1 and an identity branch. We compare the merged convolution with the
# block, and with a variant that has a ReLU at the end of each branch.


# %% demo
def convolve(x, kernel):
    height, width = kernel.shape[:2]
    padded = np.pad(x, [(height // 2,) * 2, (width // 2,) * 2, (0, 0)])
    return sum(
        padded[i:, j:][: len(x), : x.shape[1]] @ kernel[i, j] for i, j in np.ndindex(height, width)
    )


with np.load(PREDICTIONS / "probes.npz") as stored:
    features = stored["small_features"][..., :32].astype(float)
rng, branches, outputs = np.random.default_rng(0), [], []
for size in 3, 1, None:
    kernel = size and rng.normal(0, 0.1, (size, size, 32, 32))
    z = convolve(features, kernel) if size else features
    gamma, beta = rng.normal(1, 0.2, 32), rng.normal(0, 0.2, 32)
    mean, variance = z.mean(axis=(0, 1)), z.var(axis=(0, 1))
    branches.append((kernel, gamma, beta, mean, variance, 1e-3))
    outputs.append(gamma * (z - mean) / np.sqrt(variance + 1e-3) + beta)
kernel, bias = merge_branches(branches)
merged = np.maximum(convolve(features, np.asarray(kernel)) + bias, 0)
blocks = {
    "ReLU after the sum": np.maximum(sum(outputs), 0),
    "ReLU in each branch": sum(np.maximum(output, 0) for output in outputs),
}
rows = [(output.max(), abs(output - merged).max()) for output in blocks.values()]
table = Table(rows, list(blocks), ("Largest output", "Largest difference"), number_format=".2f")
display(Picture(table, alt="How far the merged convolution is from two blocks."))

# %% markdown
# ### Question 1 (11 points)
#
# Explain both rows. Could lesson 12's bottleneck be merged in this way? For a block with 32
# channels, count the multiply-accumulates for each cell before and after merging, leaving out batch
# norm; why may the saving in time be larger than that? Why can the block not be merged before
# training, and trained in that form with the same result?

# %% written merged_block 11
# **Model answer.** At inference, each branch is a linear map plus a constant, and so is their sum:
# the difference is 0.00. A ReLU in each branch is not linear, so no single convolution equals that
# block, and the difference reaches 3.32. The bottleneck has ReLUs between its convolutions, so it
# cannot
# be merged. The branches take (9 + 1) × 32 × 32 = 10,240 multiply-accumulates and the merged kernel
# 9,216, which is 10% fewer. Time also goes on memory traffic: three branches each read the input
# and write a map, which must then be normalized and added. In training, each batch norm uses its
# own branch's statistics on the current batch, so the factors are not constants that can be folded.
# Gradient descent on separate branches also takes different steps from descent on their sum.
#
# **Rubric.**
#
# - 3: sums of linear maps are linear (2), and a ReLU in a branch breaks that (1).
# - 1: the bottleneck has activations inside its branch.
# - 2: 10,240 and 9,216.
# - 2: less memory traffic, or fewer operations to launch.
# - 3: batch statistics differ by branch and batch, or the gradient steps differ.

# %% markdown
# ## Task 2: peaks in a pyramid (24 points)
#
# An object's duplicates come from nearby cells, so we can look for them without comparing any
# boxes. CenterNet keeps the local maxima of one score map. DeFCN (Wang and others, 2021) extends
# the comparison to the adjacent levels. Here is a simple rule of that kind.
#
# The scores are flattened as in lesson 13: finest level first, and each level row by row. Each
# stride is twice the one before, so the **parent** of the cell (row, column) is (row // 2, column
# // 2) on the next level. Two different cells are *neighbours* if:
#
# - they are on one level, and their rows and their columns each differ by at most 1; or
# - they are on adjacent levels, and the finer cell's parent is the coarser cell or one of its
#   neighbours on that level.
#
# A **peak** is a cell with a score of at least `threshold` that no neighbour outranks, whether or
# not that neighbour is a peak itself. A higher score outranks a lower one; between equal scores,
# the lower index in `scores` does.


# %% answer find_pyramid_peaks
def find_pyramid_peaks(scores, input_shape, strides, threshold):
    """Find the cells whose scores are local maxima across positions and levels.

    Args:
        scores: (N,), one for each cell of each level.
        input_shape: (height, width) in pixels, a multiple of every stride.
        strides: One or more, such as (8, 16, 32).
        threshold: The lowest score of a peak.

    Returns:
        (K,) indices into `scores`, in order of rank: the highest score first. K may be 0.
    """
    # BEGIN SOLUTION
    shapes = [(input_shape[0] // stride, input_shape[1] // stride) for stride in strides]
    cells = [(level, *cell) for level, shape in enumerate(shapes) for cell in np.ndindex(shape)]
    indices = np.flatnonzero(scores >= threshold)  # a lower score cannot outrank these
    indices = indices[np.argsort(-scores[indices], kind="stable")]
    ranked, peaks = np.array(cells)[indices], []
    for rank, cell in enumerate(ranked):
        levels, positions = ranked[:rank, :1], ranked[:rank, 1:]
        # Compare each pair on the grid of its coarser member.
        own = np.where(levels > cell[0], cell[1:] // 2, cell[1:])
        others = np.where(levels < cell[0], positions // 2, positions)
        is_neighbor = (abs(levels - cell[0]) <= 1) & (abs(own - others) <= 1)
        if not is_neighbor.all(axis=1).any():
            peaks.append(indices[rank])
    return np.array(peaks, dtype=int)
    # END SOLUTION


# %% check find_pyramid_peaks 24
def generate_pyramids(rng):
    def sample_sparse_scores(cell_count, count):
        scores = np.zeros(cell_count)
        scores[rng.permutation(cell_count)[:count]] = (rng.permutation(49)[:count] + 50) / 100
        return scores

    shape = (64, 128) if rng.random() < 0.5 else (128, 64)
    yield Case("two levels", sample_sparse_scores(160, 20), shape, (8, 16), 0.555)
    yield Case("one level", rng.permutation(24) / 32, (64, 96), (16,), 0.3)
    scores = sample_sparse_scores(168, 12)
    scores[160 + rng.integers(8)] = 0.99
    yield Case("three levels", scores, shape, (8, 16, 32), 0.3)
    tied = np.ceil(sample_sparse_scores(160, 16) * 2 - 0.5) / 4 + 0.25
    yield Case("equal scores, some at the threshold", tied, shape, (8, 16), 0.5)
    yield Case("no score that passes", scores / 4, shape, (8, 16, 32), 0.3)


def find_peaks_by_level(scores, input_shape, strides, threshold):
    point_strides, peaks = create_anchor_points(input_shape, strides)[1], []
    for stride in strides:
        indices = np.flatnonzero(point_strides == stride)
        peaks += [*indices[find_pyramid_peaks(scores[indices], input_shape, [stride], threshold)]]
    return np.array(sorted(peaks, key=lambda index: (-scores[index], index)))


def suppress_greedily(scores, *settings):
    kept = np.zeros(0, dtype=int)
    for index in np.argsort(-scores, kind="stable")[: (scores >= settings[-1]).sum()]:
        trial = np.where(np.isin(np.arange(len(scores)), [*kept, index]), scores, -1)
        kept = find_pyramid_peaks(trial, *settings)
    return kept


FIND_PYRAMID_PEAKS = Task(
    solution=find_pyramid_peaks,
    cases=[Case("one row of cells", np.array([0.5, 0.7, 0.9, 0.1, 0.6]), (8, 40), (8,), 0.3)],
    random_cases=generate_pyramids,
    hint="Give each index its (level, row, column). Only a cell that passes the threshold can "
    "outrank another that does. Compare each pair on the grid of its coarser member.",
    mistakes=[
        Mistake("Cells on adjacent levels are neighbours too.", find_peaks_by_level),
        Mistake(
            "As in greedy NMS, only kept cells suppress others here. Every neighbour counts.",
            suppress_greedily,
        ),
        Mistake(
            "Return the peaks by descending score, not by index.",
            lambda *arguments: np.sort(find_pyramid_peaks(*arguments)),
        ),
        Mistake(
            "`input_shape` is (height, width), so a row has width / stride cells.",
            lambda scores, shape, *rest: find_pyramid_peaks(scores, shape[::-1], *rest),
        ),
        Mistake(
            "A score equal to `threshold` can be a peak.",
            lambda *rest: find_pyramid_peaks(*rest[:3], rest[3] + 1e-9),
        ),
    ],
)

# %% markdown
# ### Experiment: peaks in place of NMS
#
# These are YOLOX-nano's predictions for four sample images, with 33 model-labelled objects, at a
# score threshold of 0.3. A cell's score is that of its best class. The picture shows one image's
# peaks, and the detections that only NMS keeps.

# %% demo
counts = {}
for name in YOLOX_SAMPLES:
    scene, level_peaks = load_yolox_scene(name), []
    scores = scene.candidates.scores.astype(float)
    for stride in 8, 16, 32:
        indices = np.flatnonzero(scene.strides == stride)
        level_peaks += [
            indices[int(i)] for i in find_pyramid_peaks(scores[indices], (416, 416), (stride,), 0.3)
        ]
    peaks = np.array(find_pyramid_peaks(scores, (416, 416), (8, 16, 32), 0.3), dtype=int)
    methods = {
        "Threshold only": np.flatnonzero(scores >= 0.3),
        "Peaks of each level": np.array(level_peaks),
        "Peaks of the pyramid": peaks,
        "NMS": select_detections(scene.candidates),
    }
    for label, indices in methods.items():
        kept = scene.candidates[indices]
        matches = match_detections(
            kept.scores, kept.boxes, kept.classes, scene.gt_boxes, scene.gt_classes
        )
        counts[label] = np.add(counts.get(label, 0), [(matches >= 0).sum(), (matches < 0).sum()])
    if name == "dog":
        canvas = Canvas(scene.image, width=400)
        for indices, color in (
            (peaks, style.GREEN),
            (np.setdiff1d(methods["NMS"], peaks), style.PINK),
        ):
            kept = scene.candidates[indices]
            captions = [
                f"{label}, {s:.0f}"
                for label, s in zip(kept.labels, scene.strides[indices], strict=True)
            ]
            canvas.draw_boxes(kept.boxes, color, captions)
table = Table(list(counts.values()), list(counts), ("TP", "FP"))
caption = "Green: peaks. Pink: kept only by NMS. Each label gives the class and the stride."
display(Picture(canvas, table, alt="Peaks against NMS.", caption=caption))

# %% markdown
# ### Question 2 (11 points)
#
# How many duplicates or other false positives does each of the two comparisons remove, within
# levels and across them? Use lesson 14 to explain why duplicates appear on more than one level.
# Which correct detection do the peaks lose, and why? Propose a change that would keep it, and
# describe a scene in which your changed rule would still lose an object that NMS keeps.

# %% written pyramid_peaks 11
# **Model answer.** The threshold leaves 126 false positives. Peaks within each level remove 116,
# and comparing across levels removes 7 more, which leaves 3; NMS leaves 4. YOLOX's assignment is
# one-to-many and has no regression ranges, so an object of an intermediate size gets positives on
# two levels, and each learns to report it. The peaks lose the pick-up's label of truck: a cell of
# stride 32 reports that, but a neighbour of stride 16 calls the same vehicle a car, with a higher
# score. The rule sees neither classes nor boxes. Finding the
# peaks of each class's scores separately would keep it. Two small people who stand side by side,
# with centers in adjacent cells, would still give one peak, though their boxes may not overlap at
# all and NMS keeps both.
#
# **Rubric.**
#
# - 2: 116 within levels, and 7 more across them.
# - 3: one-to-many assignment (1) can choose positives on several levels (2).
# - 3: the truck (1), which a neighbouring cell of another class outranks (2).
# - 3: a change that works, such as peaks for each class (1), and a scene that defeats it (2).

# %% markdown
# ## Task 3: adaptive training sample selection (26 points)
#
# FCOS needs a regression range for each level. **ATSS** (Zhang and others, 2020) lets each object's
# own statistics choose the level. Each anchor point has one square anchor, centered on it, with a
# side of `anchor_scale` × its stride. For each ground-truth box:
#
# 1. On *each level*, take the `top_k` points nearest to the box's center, by Euclidean distance, or
#    all of them if the level has fewer. Between equal distances, take the lower index. Together
#    these are the box's candidates.
# 2. Compute the IoU of the box with each candidate's anchor. The box's threshold is the mean of
#    these IoUs plus their sample standard deviation, which divides by $n - 1$.
# 3. The box selects each candidate whose IoU is at least the threshold, and whose point is strictly
#    inside the box.
#
# A point that several boxes select goes to the one with which its anchor has the highest IoU, or to
# the lower index if those are equal. You may use `iou`.


# %% answer assign_atss
def assign_atss(points, strides, gt_boxes, anchor_scale, top_k):
    """Assign anchor points to ground-truth boxes by ATSS.

    Args:
        points: (N, 2) as (x, y) in pixels, from at least two levels.
        strides: (N,) the stride of each point, which identifies its level.
        gt_boxes: (G, 4) xyxy in pixels. G may be 0.
        anchor_scale: An anchor's side, in strides.
        top_k: The number of candidates on each level, at least 2.

    Returns:
        (gt_indices, thresholds): the (N,) index of each positive's box, with -1 for a negative,
        and the (G,) IoU threshold of each box.
    """
    # BEGIN SOLUTION
    half_sides = anchor_scale * strides[:, None] / 2
    anchors = np.hstack([points - half_sides, points + half_sides])
    gt_indices, best_ious = np.full(len(points), -1), np.zeros(len(points))
    thresholds = np.zeros(len(gt_boxes))
    for index, box in enumerate(gt_boxes):
        distances = ((points - (box[:2] + box[2:]) / 2) ** 2).sum(axis=1)
        order = np.argsort(distances, kind="stable")
        candidates = np.concatenate([order[strides[order] == s][:top_k] for s in set(strides)])
        ious = iou(box, anchors[candidates])
        thresholds[index] = ious.mean() + ious.std(ddof=1)
        inside = ((points[candidates] > box[:2]) & (points[candidates] < box[2:])).all(axis=1)
        wins = (ious >= thresholds[index]) & inside & (ious > best_ious[candidates])
        gt_indices[candidates[wins]], best_ious[candidates[wins]] = index, ious[wins]
    return gt_indices, thresholds
    # END SOLUTION


# %% check assign_atss 26
def generate_scenes(rng):
    pyramid = [array.astype(float) for array in create_anchor_points((64, 96))]
    # Exact in binary. It leaves no two nearby points equally far from a center.
    offset = np.tile([0.25, 0.0625], 2)
    small, large = sample_boxes(rng, 1, 2, 12, 24), sample_boxes(rng, 1, 2, 12, 48)
    apart = np.vstack([small, large + np.array([36, 0, 36, 0])]) + offset
    yield Case("two boxes apart", *pyramid, apart, 3, 5)
    crowd = sample_boxes(rng, 3, 16, 24, 36) + offset
    yield Case("boxes that compete for points", *pyramid, crowd[[0, 1, 2, 0]], 3, 5)
    yield Case("a level with fewer than `top_k` points", *pyramid, apart, 2, 9)
    # Several boxes, so that the order in which an unstable sort leaves ties changes a result.
    corners = 8 * rng.integers(0, (9, 4), (8, 2)) + 4
    aligned = np.hstack([corners, corners + 8 * rng.integers(2, (3, 5), (8, 2))]).astype(float)
    yield Case("equal distances, and points on a box's edge", *pyramid, aligned, 4, 7)
    tiny = sample_boxes(rng, rng.integers(2), 8, 40, 4) + offset
    yield Case("a tiny box or none", *pyramid, tiny, 4, 5)


def assign_with_fault(fault):
    def assign(points, strides, gt_boxes, anchor_scale, top_k):
        anchors = np.tile(points, 2) + np.outer(strides, [-1, -1, 1, 1]) * anchor_scale / 2
        ious, thresholds = iou(gt_boxes, anchors), []
        selected = np.zeros(ious.shape, dtype=bool)
        for index, box in enumerate(gt_boxes):
            distances = np.linalg.norm(points - (box[:2] + box[2:]) / 2, axis=1)
            tie_order = np.arange(len(points)) * (-1 if fault == "tie" else 1)
            order = np.lexsort((tie_order, distances))
            rows = np.concatenate([order[strides[order] == s][:top_k] for s in set(strides)])
            rows = order[:top_k] if fault == "levels" else rows
            values = ious[index, rows]
            thresholds.append(values.mean() + values.std(ddof=int(fault != "deviation")))
            margins = np.hstack([points[rows] - box[:2], box[2:] - points[rows]]).min(axis=1)
            inside = margins > {"edge": -1e-9, "inside": -np.inf}.get(fault, 0)
            selected[index, rows] = inside & (values >= thresholds[-1])
        priorities = np.arange(1, len(ious) + 1)[:, None] if fault == "last" else ious
        priorities = np.vstack([np.zeros(len(points)), selected * priorities])
        return priorities.argmax(axis=0) - 1, np.array(thresholds)

    return assign


ASSIGN_ATSS = Task(
    solution=assign_atss,
    cases=[
        Case(
            "four points and their parent",
            np.array([[4.0, 4], [12, 4], [4, 12], [12, 12], [8, 8]]),
            np.array([8.0, 8, 8, 8, 16]),
            np.array([[0.0, 0, 9, 10]]),
            1,
            3,
        )
    ],
    random_cases=generate_scenes,
    hint="Loop over the boxes, and keep each point's highest IoU so far. Compute a box's threshold "
    "from all its candidates, before you test which are inside. `np.argsort` keeps ties in order "
    'only with `kind="stable"`.',
    mistakes=[
        Mistake("`np.std` divides by n unless you pass `ddof=1`.", assign_with_fault("deviation")),
        Mistake("Take `top_k` candidates on each level, not in all.", assign_with_fault("levels")),
        Mistake("A point on the box's edge is not strictly inside it.", assign_with_fault("edge")),
        Mistake("Between equal distances, take the lower index.", assign_with_fault("tie")),
        Mistake("A positive's point must be inside its box.", assign_with_fault("inside")),
        Mistake(
            "A shared point goes to the box with the highest IoU, not to the last.",
            assign_with_fault("last"),
        ),
    ],
)

# %% markdown
# ### Experiment: which objects get positives?
#
# The same 33 objects, in pixels of YOLOX's 416 × 416 input. An object's size is the square root of
# its area. ATSS uses its paper's `top_k` of 9 and `anchor_scale` of 8, and then a scale of 4.
# Task-aligned assignment uses YOLOX's predictions. The table gives the mean number of positives,
# and in brackets the number of objects with none.

# %% demo
rules = {"ATSS, 8": [], "ATSS, 4": [], "Task-aligned": []}
sizes, canvases = [], []
for name in YOLOX_SAMPLES:
    scene = load_yolox_scene(name)
    points, strides, gt_boxes = scene.points.astype(float), scene.strides, scene.gt_boxes
    results = [assign_atss(points, strides, gt_boxes, scale, 9) for scale in (8, 4)]
    results.append(
        assign_task_aligned(
            scene.class_scores, scene.candidates.boxes, points, gt_boxes, scene.gt_classes
        )
    )
    sizes += list(np.sqrt(area(gt_boxes)))
    for (label, counts), (owners, thresholds) in zip(rules.items(), results, strict=True):
        counts += [np.sum(np.equal(owners, index)) for index in range(len(gt_boxes))]
        if name == "person" and label.startswith("ATSS"):
            canvas = Canvas(scene.image, width=400, title=label).draw_boxes(
                gt_boxes, style.GROUND_TRUTH
            )
            for stride, color in STRIDE_COLORS.items():
                canvas.draw_points(
                    points[np.greater_equal(owners, 0) & (strides == stride)], color, radius=4
                )
            canvases.append(canvas)
            width, height = gt_boxes[0, 2:] - gt_boxes[0, :2]
            print(f"{label}: person {width:.0f} × {height:.0f}, threshold {thresholds[0]:.3f}")
caption = "Positives of stride 8 are orange, of stride 16 pink, and of stride 32 green."
display(Picture(*canvases, alt="ATSS's positives at two anchor scales.", caption=caption))
masks = np.digitize(sizes, (8, 32)) == np.arange(3)[:, None]
rows = [
    [
        str(mask.sum()),
        *(f"{c[mask].mean():.1f} ({(c[mask] == 0).sum()})" for c in map(np.array, rules.values())),
    ]
    for mask in masks
]
table = Table(rows, ("Size under 8", "8 to 32", "32 and over"), ("Objects", *rules))
display(Picture(table, alt="Positives for each object, by size and rule."))

# %% markdown
# ### Question 3 (11 points)
#
# At a scale of 8, the person gets no positive, though it is large and in plain view. Compute the
# highest IoU that it can have with an anchor of each level, and explain. Many of the smallest
# objects get none at either scale: which step of ATSS rejects them, and why does task-aligned
# assignment lose fewer? Is ATSS static or dynamic, in lesson 14's sense, and what does that mean
# for an object with no positive as training goes on?

# %% written atss 11
# **Model answer.** The person is 54 × 179. Its best IoUs with squares of side 64, 128 and 256 are
# 0.335, 0.361 and 0.147. Two levels fit it about equally, and sliding a square along so tall a
# box changes little, so most candidates are near the top of the range. The mean plus the standard
# deviation, 0.370, then exceeds them all. Of the 15 objects under 8 pixels, 11 get no positive.
# Most contain no anchor point, so step 3 rejects every candidate, whatever the scale. The package's
# task-aligned assignment widens
# such a box to 8 pixels for that test. ATSS is static: it reads anchors and labels, and never
# predictions. So unless augmentation moves or rescales the object, it has no positive in any epoch,
# and it is trained as background.
#
# **Rubric.**
#
# - 3: about 0.335, 0.36 and 0.15, a point for each.
# - 2: many candidates have similar IoUs near the maximum, so the threshold exceeds it.
# - 3: no point is inside the box (2), and task-aligned assignment widens the box (1).
# - 3: static (1), so the object stays background unless augmentation changes it (2).

# %% markdown
# ## Sources
#
# - Ding and others, [RepVGG](https://arxiv.org/abs/2101.03697), 2021.
# - Wang and others, [DeFCN](https://arxiv.org/abs/2012.03544), 2021, whose filter is a trained part
#   of the network.
# - Zhang and others, [ATSS](https://arxiv.org/abs/1912.02424), 2020.
