# %% markdown
# # Assignment 1: windows, grids and a loss
#
# **Lessons 00 to 02. 100 points: 70 for four tasks, and 30 for three written questions. Allow two
# to three hours.**
#
# A team is designing a detector for a camera above a beach, where people are small and stand close
# together. You will work out what a sliding window would see, choose a grid, convert their labels
# to it, and write a loss that the empty cells cannot dominate.
#
# By the end you can:
#
# - reason about windows and cells with arithmetic, at the edges too;
# - convert a target tensor between grids, and say what is lost;
# - write a loss with its gradient, and explain which cells it trains.
#
# Boxes are `xyxy` in pixels. Shapes are (height, width) and (rows, columns). Answer each question
# in at most 150 words.

# %% private
import numpy as np

from yad2k_utils.algorithm import grid
from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake
from yad2k_utils.teaching.exercises.cases import sample_boxes, sample_integers, sample_values

# %% markdown
# ## Task 1: the windows that see a whole object (10 points)
#
# Square windows of `side` pixels start at (0, 0) and move by `stride`, across and down. As in
# lesson 00, a window must lie wholly inside the image. For each box, count the windows that contain
# all of it. A box may touch the window's edge.


# %% answer count_covering_windows
def count_covering_windows(boxes, image_shape, side, stride):
    """Count the windows that contain each box.

    Args:
        boxes: (N, 4), inside the image. N may be 0.
        image_shape: (height, width) in pixels.
        side, stride: Positive integers, in pixels.

    Returns:
        (N,) counts.
    """
    # BEGIN SOLUTION
    last_start = np.minimum(boxes[:, :2], np.array(image_shape[::-1]) - side)
    first_start = np.maximum(boxes[:, 2:] - side, 0)
    counts = np.floor(last_start / stride) - np.ceil(first_start / stride) + 1
    return np.maximum(counts, 0).prod(axis=1).astype(int)
    # END SOLUTION


# %% check count_covering_windows 10
def generate_windows(rng):
    shape = sample_integers(rng, 60, 70, 2)
    yield Case("boxes far from the edges", sample_boxes(rng, 4, 20, 30), shape, 16, 3)
    yield Case("boxes near the top left corner", sample_boxes(rng, 3, 0, 4), shape, 16, 2)
    corner = np.tile(shape[::-1], 2) - sample_boxes(rng, 3, 0, 4)[:, [2, 3, 0, 1]]
    yield Case("boxes near the bottom right corner", corner, shape, 16, 3)
    yield Case("boxes larger than a window", sample_boxes(rng, 4, 20, 30, 24), shape, 10, 2)
    yield Case("no boxes", np.empty((0, 4)), shape, 16, 4)


COUNT_COVERING_WINDOWS = Task(
    solution=count_covering_windows,
    cases=[Case("a box that touches windows' edges", np.array([[4.0, 2, 8, 4]]), (10, 14), 6, 2)],
    random_cases=generate_windows,
    hint="Treat x and y separately. Which is the first start that works, and which is the last?",
    mistakes=[
        Mistake(
            "`image_shape` is (height, width), but a box gives x first.",
            lambda boxes, shape, *rest: count_covering_windows(boxes, shape[::-1], *rest),
        ),
        Mistake(
            "It counts windows that cross the right or the bottom edge of the image.",
            lambda boxes, shape, *rest: count_covering_windows(boxes, (999, 999), *rest),
        ),
        Mistake(
            "A box that touches the window's edge is inside it.",
            lambda boxes, *rest: count_covering_windows(
                boxes + np.array([-1, -1, 1, 1]) / 9, *rest
            ),
        ),
    ],
)

# %% markdown
# ## Task 2: the coarsest grid with no collision (15 points)
#
# Find the smallest $S$ for which an $S \times S$ grid puts the center of every box in a different
# cell. A center on a grid line belongs to the cell after it. Do not call the package's grid
# functions.


# %% answer find_coarsest_grid
def find_coarsest_grid(boxes, image_shape, max_size):
    """Find the smallest square grid on which no two boxes collide.

    Args:
        boxes: (N, 4), inside the image and of positive size. N may be 0.
        image_shape: (height, width) in pixels.
        max_size: The largest S to consider.

    Returns:
        S, from 1 to max_size, or 0 if each of those grids has a collision.
    """
    # BEGIN SOLUTION
    centers = (boxes[:, :2] + boxes[:, 2:]) / 2
    for size in range(1, max_size + 1):
        cells = np.floor(centers * size / image_shape[::-1])
        if len(np.unique(cells, axis=0)) == len(boxes):
            return size
    return 0
    # END SOLUTION


# %% check find_coarsest_grid 15
def generate_crowds(rng):
    shape = (64, 128)
    # The quarter keeps each center off every grid line, so that no rounding decides a cell.
    crowd = sample_boxes(rng, 9, 0, 50) * [2, 1, 2, 1] + 0.25
    yield Case("a crowd", crowd, shape, 64)
    yield Case(
        "a limit that is just enough", crowd, shape, find_coarsest_grid(crowd, shape, 64) or 1
    )
    concentric = np.vstack([crowd[:2] + 2, crowd[0] + [1, 1, 3, 3]])
    yield Case("two boxes with one center", concentric, shape, 20)
    yield Case("one box or none", crowd[: rng.integers(2)], shape, 20)


FIND_COARSEST_GRID = Task(
    solution=find_coarsest_grid,
    cases=[Case("two neighbors", np.array([[30.0, 2, 42, 8], [40, 2, 56, 8]]), (64, 128), 8)],
    random_cases=generate_crowds,
    forbidden_functions=[grid.midpoint_in_cells],
    hint="Try each size in turn, and count the distinct cells.",
    mistakes=[
        Mistake(
            "`max_size` itself is allowed.",
            lambda boxes, shape, max_size: find_coarsest_grid(boxes, shape, max_size - 1),
        ),
        Mistake(
            "The center chooses the cell, not the top left corner.",
            lambda boxes, *rest: find_coarsest_grid(boxes[:, [0, 1, 0, 1]], *rest),
        ),
        Mistake(
            "Divide x by the width and y by the height: `image_shape` is (height, width).",
            lambda boxes, shape, max_size: find_coarsest_grid(boxes, shape[::-1], max_size),
        ),
    ],
)

# %% markdown
# ### Experiment: three sample images
#
# This runs once your function passes its check, on each image's ground-truth boxes.

# %% demo
from yad2k_utils.teaching import scenes

for name in ("dog", "road1", "kite"):
    gt_boxes, _ = scenes.get_ground_truth(name)
    size = find_coarsest_grid(gt_boxes, scenes.get_image_shape(name), 100)
    print(f"{name}: {len(gt_boxes)} objects need a grid of {size} × {size} cells")

# %% markdown
# ### Question 1 (10 points)
#
# A colleague wants to speed up task 2 with a binary search over $S$. Give two centers in a
# 100 × 100 image that show why it can return a wrong answer, with their cells on each grid that you
# use. For which sequences of grid sizes would a binary search be valid, and why?

# %% written binary_search 10
# **Model answer.** Binary search needs every grid finer than a collision-free one to be
# collision-free too. The centers (45, 10) and (55, 10) are in columns 0 and 1 for S = 2, but both
# are in column 1 for S = 3, because the line at x = 50 has gone. A search that tries 3 would
# discard 2. It is valid when each size divides the next, as in 1, 2, 4, 8: every line is then kept,
# so centers that are separated stay separated.
#
# **Rubric.**
#
# - 3: says that the search needs monotonicity, and that collisions are not monotonic in S.
# - 4: two centers, with correct cells on a coarser grid that separates them and a finer one that
#   does not.
# - 3: each size divides the next (2), because the grid lines are kept (1).

# %% markdown
# ## Task 3: move labels to a coarser grid (20 points)
#
# The team has lost its boxes and kept only the target tensors, with lesson 01's label vector
# $(p_c, b_x, b_y, b_h, b_w, c_1, \dots)$ in each cell. Merge each block of `factors` cells into one
# cell, and express the labels in the new cells' units.
#
# If a block has several objects, keep the one of the largest area; no two are equal. A negative
# cell of the input may hold anything after its $p_c$ of 0. A negative cell of the output is all
# zeros. Do not call the package's grid functions.


# %% answer coarsen_labels
def coarsen_labels(labels, factors):
    """Convert a target tensor to a coarser grid.

    Args:
        labels: (rows, columns, 5 + classes).
        factors: (rows, columns) of one block. They divide the grid's rows and columns.

    Returns:
        (rows / factors[0], columns / factors[1], 5 + classes).
    """
    # BEGIN SOLUTION
    block_rows, block_columns = factors
    rows, columns, length = labels.shape
    merged = np.zeros((rows // block_rows, columns // block_columns, length))
    for row, column in np.argwhere(labels[..., 0] == 1):
        label = labels[row, column].copy()
        label[1:3] += column % block_columns, row % block_rows
        label[1:5] /= block_columns, block_rows, block_rows, block_columns
        cell = row // block_rows, column // block_columns
        if label[3:5].prod() > merged[cell][3:5].prod():
            merged[cell] = label
    return merged
    # END SOLUTION


# %% check coarsen_labels 20
def sample_labels(rng, shape, cells, class_count=2):
    """Return a target tensor with objects of distinct areas in the flat indices `cells`."""
    labels = np.zeros((shape[0] * shape[1], 5 + class_count))
    for cell, area in zip(cells, sample_integers(rng, 1, 20, len(cells)), strict=True):
        height = rng.choice([0.5, 1, 2, 4])
        labels[cell, :5] = 1, *sample_values(rng, 0, 0.99, 2), height, area / 4 / height
        labels[cell, 5 + rng.integers(class_count)] = 1
    return labels.reshape(*shape, -1)


def generate_labels(rng):
    cells = [rng.choice([0, 1, 4, 5]), rng.choice([2, 3, 6, 7])]
    yield Case("one object in each block", sample_labels(rng, (2, 4), cells), (2, 2))
    yield Case("blocks that are not square", sample_labels(rng, (2, 6), cells, 3), (2, 3))
    yield Case("collisions", sample_labels(rng, (4, 4), rng.permutation(16)[:9]), (2, 2))
    labels = sample_labels(rng, (2, 4), cells[:1])
    labels[labels[..., 0] == 0, 1:] = sample_values(rng, 3, 9, 7, 6)
    yield Case("negative cells that hold other numbers", labels, (2, 2))


def keep_sizes(labels, factors):
    return coarsen_labels(labels, factors) * np.r_[1, 1, 1, factors, np.ones(labels.shape[2] - 5)]


COARSEN_LABELS = Task(
    solution=coarsen_labels,
    cases=[Case("two cells", np.array([[[0, 0, 0, 0, 0, 0], [1, 0.5, 0.25, 1, 3, 1]]]), (1, 2))],
    random_cases=generate_labels,
    forbidden_functions=[grid.midpoint_in_cells, grid.decode_label, grid.decode_labels],
    hint="Measure the center from the block's corner in old cells, then change the unit.",
    mistakes=[
        Mistake("The height and the width are in cells too, and the cells have grown.", keep_sizes),
        Mistake(
            "The label has the height before the width: divide entry 3 by the block's rows.",
            lambda labels, factors: coarsen_labels(
                labels[..., np.r_[:3, 4, 3, 5 : labels.shape[2]]], factors
            )[..., np.r_[:3, 4, 3, 5 : labels.shape[2]]],
        ),
    ],
)

# %% markdown
# ### Question 2 (10 points)
#
# The team converts its training labels from 38 × 38 to 19 × 19 cells, keeping the largest object in
# each collision. Describe two effects on the trained detector that its loss on those labels would
# not reveal. How would you measure the damage before training anything?

# %% written lost_objects 10
# **Model answer.** Each cell reports one object, so recall in crowds has a ceiling, and the loss
# cannot show it, as the dropped objects are not in the target. The rule is also biased: it always
# drops the smaller object, so the detector learns to ignore a child beside an adult, or a class of
# small objects. Before training, count the positives in the tensors before and after conversion,
# by class and size. Their ratio is the best recall that is possible.
#
# **Rubric.**
#
# - 3: a ceiling on recall where objects are close together.
# - 3: a bias against small objects or their classes.
# - 1: the loss is blind to both, because it compares with the converted labels.
# - 3: counts the objects that survive (2), by class or size (1).

# %% markdown
# ## Task 4: hard negative mining (25 points)
#
# Lesson 02 gave every negative cell a small weight. **Hard negative mining** instead keeps only the
# negatives with the largest loss. For each image of a batch, with $P$ positive cells:
#
# 1. Compute each cell's binary cross-entropy from its objectness logit. It must not overflow.
# 2. Keep every positive, and the `ratio` × max($P$, 1) negatives of that image with the largest
#    loss, or all of them if there are fewer. No two logits of an image are equal.
#
# The loss is the sum over the kept cells of all images, divided by the number of positives in the
# whole batch, or by 1 if there are none. Return its gradient too.


# %% answer compute_mined_loss
def compute_mined_loss(logits, targets, ratio):
    """Compute the objectness loss with hard negative mining.

    Args:
        logits: (images, rows, columns) raw outputs, before the sigmoid.
        targets: The same shape: 1.0 in a positive cell, and 0.0 in a negative one.
        ratio: A positive integer, the negatives kept for each positive.

    Returns:
        (loss, gradient): a number, and its derivative by each logit, in the shape of `logits`.
    """
    # BEGIN SOLUTION
    losses = np.logaddexp(0, logits) - targets * logits
    keep_mask = targets == 1
    for image_logits, image_mask in zip(logits, keep_mask, strict=True):
        negatives = np.flatnonzero(~image_mask)
        order = np.argsort(-image_logits.flat[negatives])
        image_mask.flat[negatives[order[: ratio * max(image_mask.sum(), 1)]]] = True
    weights = keep_mask / max(targets.sum(), 1)
    probabilities = np.exp(-np.logaddexp(0, -logits))
    return (weights * losses).sum(), weights * (probabilities - targets)
    # END SOLUTION


# %% check compute_mined_loss 25
def sample_batch(rng, *positive_counts):
    """Return the logits and targets of 2 x 4 cells, for an image with each count of positives."""
    logits = [np.divide(sample_integers(rng, -40, 40, 8), 10) for _ in positive_counts]
    targets = [rng.permutation(8) < count for count in positive_counts]
    return np.reshape(logits, (-1, 2, 4)), np.reshape(targets, (-1, 2, 4)).astype(float)


def generate_batches(rng):
    yield Case("one image", *sample_batch(rng, 2), 2)
    yield Case("images with different numbers of objects", *sample_batch(rng, 1, 2, 3), 1)
    yield Case("too few negatives", *sample_batch(rng, 3), 3)
    yield Case("images with no object", *sample_batch(rng, 0, 0), 3)
    logits, targets = sample_batch(rng, 2)
    yield Case("very large logits", (logits * 1000).round(), targets, 2)


def mine_whole_batch(logits, targets, ratio):
    loss, gradient = compute_mined_loss(logits[None], targets[None], ratio)
    return loss, gradient[0]


def skip_gradient_division(logits, targets, ratio):
    loss, gradient = compute_mined_loss(logits, targets, ratio)
    return loss, gradient * max(targets.sum(), 1)


COMPUTE_MINED_LOSS = Task(
    solution=compute_mined_loss,
    cases=[Case("three cells", np.array([[[0.0, 2, -1]]]), np.array([[[1.0, 0, 0]]]), 1)],
    random_cases=generate_batches,
    hint="Build a mask of the kept cells first. The gradient is 0 everywhere else.",
    mistakes=[
        Mistake("Choose the negatives in each image, not across the batch.", mine_whole_batch),
        Mistake("The gradient is divided by the number of positives too.", skip_gradient_division),
        Mistake(
            "It keeps every negative.",
            lambda logits, targets, ratio: compute_mined_loss(logits, targets, logits.size),
        ),
    ],
)

# %% markdown
# ### Question 3 (10 points)
#
# An image has 19 × 19 cells and 3 objects, and every logit is close to 0. Compare the negatives'
# share of the total absolute gradient under mining with `ratio` 3, and under binary cross-entropy
# with a weight of 0.5 on every negative. Then suppose that some people were never labelled. Which
# method suffers more late in training, and why?

# %% written mining_or_weights 10
# **Model answer.** At a logit of 0, each cell's gradient has the magnitude 0.5. Mining keeps 9
# negatives and 3 positives, so the negatives have 75%. With weights they have
# 179 / (179 + 3) = 98%, as 358 × 0.5 = 179. Late in training, an unlabelled person is a negative
# cell with a high logit, so mining always selects it, at full weight, and it displaces real
# background. With weights it counts half. Mining therefore pushes harder against correct
# detections.
#
# **Rubric.**
#
# - 2: every cell's gradient has the same magnitude.
# - 2: 75% with mining.
# - 2: about 98% with weights.
# - 4: unlabelled objects become the hardest negatives (2), so mining always selects them, at full
#   weight (2).
