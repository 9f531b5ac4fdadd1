# %% markdown
# # Assignment 2: overlap, anchors and scores
#
# **Lessons 03 to 05. 100 points: 68 for four tasks, and 32 for four written questions. Allow two to
# three hours.**
#
# The lessons gave each box one class, each object one anchor, and every box upright sides. They
# also took the scores as they came. Later detectors drop all four assumptions. You will write each
# replacement, and measure on real predictions what it changes.
#
# By the end you can:
#
# - filter boxes that may have several classes, and keep track of where each came from;
# - assign several positives to an object, and say which objects still get none;
# - compute the IoU of rotated boxes;
# - calibrate a detector's scores, and test the calibration fairly.
#
# The tasks are independent. Each is followed by an experiment, which runs once your function passes
# its check, and by a question about its result. Answer each question in at most 150 words.

# %% given imports
from IPython.display import display

from yad2k_utils.algorithm import area, corners_to_midpoint, iou
from yad2k_utils.assets import MODEL_DATA
from yad2k_utils.samples import list_sample_names
from yad2k_utils.teaching import Canvas, Chart, Picture, Table, scenes, style

# %% private
# isort: split
import numpy as np

from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake
from yad2k_utils.teaching.exercises.cases import sample_integers, sample_scores, sample_values

# %% markdown
# ## Task 1: more than one class for a box (12 points)
#
# Lesson 05 kept only each box's best class. **Multi-label filtering** treats every pair of a box
# and a class as a detection, whose score is the class score $p_c \, c_i$. A box can then be
# reported as a car and as a truck.
#
# 1. Keep the pairs with a score of at least `threshold`.
# 2. Sort them by descending score. Among equal scores, the lower (row, column, anchor index, class)
#    comes first, compared in that order.
# 3. Keep only the first `max_per_class` pairs of each class, so that a common class cannot crowd
#    out the others.


# %% answer select_class_scores
def select_class_scores(objectness, class_probs, threshold, max_per_class):
    """Select the best pairs of a box and a class.

    Args:
        objectness: (rows, columns, A, 1) probabilities.
        class_probs: (rows, columns, A, classes) probabilities.
        threshold: The lowest class score that is kept.
        max_per_class: A positive integer.

    Returns:
        (scores, indices): the (K,) class scores in order, and the (K, 4) integers (row, column,
        anchor index, class) of each. K may be 0.
    """
    # BEGIN SOLUTION
    class_scores = objectness * class_probs
    indices = np.argwhere(class_scores >= threshold)  # in ascending order of index
    scores = class_scores[tuple(indices.T)]
    order = np.argsort(-scores, kind="stable")
    scores, indices = scores[order], indices[order]
    keep = np.ones(len(scores), dtype=bool)
    for class_index in np.unique(indices[:, 3]):
        keep[np.flatnonzero(indices[:, 3] == class_index)[max_per_class:]] = False
    return scores[keep], indices[keep]
    # END SOLUTION


# %% check select_class_scores 12
def sample_prediction(rng, shape=(2, 3, 2, 3)):
    """Return objectness and class probabilities whose products are distinct and exact."""
    objectness = rng.choice([0.25, 0.5, 1], (*shape[:3], 1))
    # Distinct odd numerators stay distinct under any power of two.
    return objectness, (2 * rng.permutation(64)[: np.prod(shape)].reshape(shape) + 1) / 128


def generate_predictions(rng):
    yield Case("a small grid", *sample_prediction(rng), 0.25, 99)
    yield Case("more pairs than `max_per_class`", *sample_prediction(rng), 0.125, 2)
    objectness, class_probs = sample_prediction(rng, (3, 2, 1, 4))
    fifth_score = np.sort(objectness * class_probs, axis=None)[-5]
    yield Case("a score equal to the threshold", objectness, class_probs, fifth_score, 9)
    # All 24 pass: on some CPUs, NumPy's default sort keeps the ties of up to 16 values in order.
    yield Case("equal scores", objectness, rng.integers(1, 4, (3, 2, 1, 4)) / 4, 0.0625, 4)
    yield Case("no score that passes", objectness / 2, class_probs, 0.5, 3)


def select_best_classes(objectness, class_probs, *rest):
    is_best = class_probs == class_probs.max(axis=-1, keepdims=True)
    return select_class_scores(objectness, class_probs * is_best, *rest)


def select_overall_best(objectness, class_probs, threshold, max_count):
    scores, indices = select_class_scores(objectness, class_probs, threshold, 99)
    return scores[:max_count], indices[:max_count]


SELECT_CLASS_SCORES = Task(
    solution=select_class_scores,
    cases=[
        Case(
            "two boxes",
            np.array([[[[0.5]], [[1.0]]]]),
            np.array([[[[0.75, 0.25]], [[0.4375, 0.5625]]]]),
            0.25,
            9,
        )
    ],
    random_cases=generate_predictions,
    hint="`np.argwhere` lists indices in ascending order, and `np.argsort` keeps the order of "
    'equal values if you pass `kind="stable"`.',
    mistakes=[
        Mistake("It keeps only each box's best class. Every class may pass.", select_best_classes),
        Mistake("`max_per_class` limits each class, not the whole result.", select_overall_best),
        Mistake(
            "A score equal to `threshold` is kept.",
            lambda p, c, threshold, count: select_class_scores(p, c, threshold + 1e-9, count),
        ),
        Mistake(
            "A class score is the class probability times the objectness.",
            lambda objectness, *rest: select_class_scores(1, *rest),
        ),
    ],
)

# %% markdown
# ### Experiment: what do the other classes find?
#
# The ten sample images have 62 ground-truth boxes, which are model-labelled. An object is
# *detected* here if a kept pair has its class and an IoU of at least 0.5.

# %% demo
thresholds = 0.02, 0.1, 0.3, 0.6
counts = np.zeros((len(thresholds), 4), dtype=int)
for name in list_sample_names():
    objectness, _, _, class_probs = scenes.decode_prediction(name)
    candidates = scenes.get_candidates(name)  # each box with its best class, in grid order
    gt_boxes, gt_classes = scenes.get_ground_truth(name)
    for row, threshold in enumerate(thresholds):
        indices = np.reshape(
            select_class_scores(objectness, class_probs, threshold, 999)[1], (-1, 4)
        ).astype(int)
        boxes = candidates.boxes.reshape(19, 19, 5, 4)[tuple(indices[:, :3].T)]
        best = candidates[candidates.scores >= threshold]
        for column, kept in enumerate([(best.boxes, best.classes), (boxes, indices[:, 3])]):
            matches = (iou(kept[0], gt_boxes) >= 0.5) & (kept[1][:, None] == gt_classes)
            counts[row, [column, column + 2]] += len(matches), matches.any(axis=0).sum()
columns = "Kept, best class", "Kept, multi-label", "Detected, best class", "Detected, multi-label"
table = Table(counts, [f"score {value}" for value in thresholds], columns)
display(Picture(table, alt="Kept pairs and detected objects at four score thresholds."))

# %% markdown
# ### Question 1 (8 points)
#
# What does multi-label filtering gain at a threshold of 0.02, and what does it cost? This model's
# class probabilities come from a softmax. Prove that the two filters keep the same pairs at any
# threshold above 0.5, if `max_per_class` is not reached. Does your proof hold for a model with a
# sigmoid for each class?

# %% written multi_label 8
# **Model answer.** At 0.02 it detects 37 objects in place of 35, and keeps 553 pairs in place of
# 456: 97 more pairs for 2 more objects. The objectness is at most 1, so a class score above 0.5
# needs a class probability above 0.5. Softmax probabilities add up to 1, so at most one class of a
# box can exceed 0.5, and it is the best class. Separate sigmoids need not add up to 1: car and
# truck can both be 0.9, so the proof fails.
#
# **Rubric.**
#
# - 2: quotes the gain (2 objects) and the cost (97 pairs).
# - 2: a score above 0.5 needs a class probability above 0.5.
# - 2: only one softmax probability can exceed 0.5, and it is the largest.
# - 2: sigmoids have no such sum, so several classes can pass.

# %% markdown
# ## Task 2: several positives for an object (18 points)
#
# YOLOv2 gives an object one cell and one anchor. YOLOv5 gives it up to three cells, and in each of
# them every anchor that fits.
#
# - **Cells.** Take the cell that holds the center; a center on a grid line belongs to the cell
#   after it. Add its left neighbour if the center is in the cell's left half, or its right
#   neighbour if it is in the right half. Add the neighbour above or below in the same way. A center
#   exactly halfway across adds neither left nor right, and likewise halfway down. Leave out cells
#   beyond the grid.
# - **Anchors.** The **size ratio** of a box $(w, h)$ and an anchor $(a_w, a_h)$ is the largest of
#   $w / a_w$, $a_w / w$, $h / a_h$ and $a_h / h$. The anchor fits if that is less than `max_ratio`.
# - **Collisions.** YOLOv5 lets two objects share a prediction. Here it goes to the one with the
#   lower size ratio for that anchor, or to the lower index if the ratios are equal.


# %% answer assign_neighbor_cells
def assign_neighbor_cells(boxes, anchors, grid_shape, max_ratio):
    """Assign each object to the anchors that fit it, in up to three cells.

    Args:
        boxes: (N, 4) cxcywh in cells, with centers inside the grid. N may be 0.
        anchors: (A, 2) as (width, height) in cells.
        grid_shape: (rows, columns).
        max_ratio: Above 1.

    Returns:
        (rows, columns, A) integers: the index of each positive's box, and -1 for a negative.
    """
    # BEGIN SOLUTION
    owners = np.full((*grid_shape, len(anchors)), -1)
    best_ratios = np.full(owners.shape, float(max_ratio))
    for index, (x, y, width, height) in enumerate(boxes):
        shape = np.array([width, height])
        ratios = np.maximum(shape / anchors, anchors / shape).max(axis=1)
        row, column = int(y), int(x)
        row_step, column_step = int(np.sign(y - row - 0.5)), int(np.sign(x - column - 0.5))
        for cell in (row, column), (row + row_step, column), (row, column + column_step):
            if 0 <= cell[0] < grid_shape[0] and 0 <= cell[1] < grid_shape[1]:
                is_better = ratios < best_ratios[cell]
                owners[cell][is_better] = index
                best_ratios[cell][is_better] = ratios[is_better]
    return owners
    # END SOLUTION


# %% check assign_neighbor_cells 18
# Powers of two, so that every way to compute a size ratio rounds alike.
TEST_ANCHORS = np.array([[0.5, 1], [2, 1], [4, 8]])


def sample_objects(rng, *cells):
    """Return a cxcywh box in each (column, row) of `cells`, with no ratio at 3 or 4."""
    centers = np.add(cells, rng.choice([0.125, 0.375, 0.625, 0.875], (len(cells), 2)))
    return np.hstack([centers, rng.choice([0.625, 0.875, 1.25, 1.75, 3.5], (len(cells), 2))])


def generate_objects(rng):
    grid = TEST_ANCHORS, (4, 6), 4
    yield Case("two objects far apart", sample_objects(rng, (1, 1), (4, 2)), *grid)
    corners = sample_objects(rng, (0, 0), (5, 3), (0, 3), (5, 0))
    yield Case("objects in the grid's corners", corners, *grid)
    crowd = sample_objects(rng, (2, 1), (2, 1), (3, 1), (2, 2))
    yield Case("collisions", np.vstack([crowd, crowd[:1]]), *grid)
    boxes = sample_objects(rng, (1, 1), (4, 2))
    boxes[0, 0], boxes[1, 1], boxes[0, 2:] = 1.5, 2, (2, rng.choice([0.5, 1, 2]))
    yield Case("centers and ratios exactly on a limit", boxes, *grid)
    yield Case("one box or none", crowd[: rng.integers(2)], TEST_ANCHORS[:2], (3, 4), 3)


def assign_center_cells(boxes, *rest):
    return assign_neighbor_cells(np.hstack([np.floor(boxes[:, :2]) + 0.5, boxes[:, 2:]]), *rest)


def assign_last_box(boxes, anchors, grid_shape, max_ratio):
    owners = np.full((*grid_shape, len(anchors)), -1)
    for index, box in enumerate(boxes):
        owners[assign_neighbor_cells([box], anchors, grid_shape, max_ratio) == 0] = index
    return owners


ASSIGN_NEIGHBOR_CELLS = Task(
    solution=assign_neighbor_cells,
    cases=[Case("one object", np.array([[1.25, 0.75, 1, 1]]), TEST_ANCHORS[:1], (2, 3), 4)],
    random_cases=generate_objects,
    hint="Keep a second array, with the lowest size ratio so far of each prediction. NumPy reads "
    "an index of -1 as the last cell, so test the grid's edges yourself.",
    mistakes=[
        Mistake("It uses only the center's cell. Add the two neighbours.", assign_center_cells),
        Mistake("In a collision the lower size ratio wins, not the later box.", assign_last_box),
        Mistake(
            "An anchor whose size ratio equals `max_ratio` does not fit.",
            lambda *rest: assign_neighbor_cells(*rest[:3], rest[3] + 1e-9),
        ),
        Mistake(
            "The row comes from y and the column from x.",
            lambda boxes, *rest: assign_neighbor_cells(boxes[:, [1, 0, 2, 3]], *rest),
        ),
    ],
)

# %% markdown
# ### Experiment: who gets the positives?
#
# This assigns the sample images' objects to the course model's 19 × 19 grid and five anchors.
# Objects are small under 32 × 32 pixels of the image, and large over 96 × 96. The last column is
# the fraction of the positives at which the model's stored box has an IoU of at least 0.5 with the
# object.

# %% demo
rows, settings = [], (scenes.ANCHORS, (19, 19), 4)
for name in list_sample_names():
    gt_boxes, _ = scenes.get_ground_truth(name)
    boxes = 19 * corners_to_midpoint(gt_boxes) / np.tile(scenes.get_image(name).size, 2)
    owners = np.ravel(assign_neighbor_cells(boxes, *settings))
    for index, gt_box in enumerate(gt_boxes):
        ious = iou(gt_box, scenes.get_candidates(name).boxes[owners == index])
        rows.append((area(gt_box), len(ious), (ious >= 0.5).sum()))
        if not len(ious):
            print(f"No positive in {name}: {boxes[index, 2]:.3f} × {boxes[index, 3]:.3f} cells")
print("The smallest anchor is {:.3f} × {:.3f} cells.".format(*scenes.ANCHORS[0]))
areas, positive_counts, accurate_counts = np.transpose(rows)
masks = np.digitize(areas, (32**2, 96**2)) == np.arange(3)[:, None]
values = [
    (m.sum(), positive_counts[m].mean(), accurate_counts[m].sum() / positive_counts[m].sum())
    for m in masks
]
table = Table(
    values,
    ("small", "medium", "large"),
    ("Objects", "Mean positives", "IoU ≥ 0.5"),
    number_format=".2g",
)
display(Picture(table, alt="The number and accuracy of the positives, by object size."))

# %% markdown
# ### Question 2 (8 points)
#
# Five objects get no positive. Work out which of them fit no anchor, and say what happened to any
# other. Which sizes of object does this rule favour, and what would you change? Lesson 04 decodes a
# center as $\text{column} + \sigma(t_x)$. Why can that formula not be trained with this rule, and
# what range must its replacement cover?

# %% written neighbor_cells 8
# **Model answer.** The smallest anchor needs a width above 0.573 / 4 = 0.143 and a height above
# 0.677 / 4 = 0.169. Two objects are too narrow (0.126 and 0.141) and two too low (0.158). The
# fifth, 0.183 × 1.098, fits with a ratio of 3.1, but loses all its predictions in collisions. Large
# objects get 9.8 positives and small ones 2.4, so add smaller anchors on a finer grid. A
# neighbouring cell must predict a center outside itself, up to half a cell away, but a sigmoid
# stays between 0 and 1. The offset must cover −0.5 to 1.5, as YOLOv5's 2σ(t) − 0.5 does.
#
# **Rubric.**
#
# - 2: four objects fit no anchor, shown with the limits.
# - 1: the fifth loses in collisions.
# - 2: large objects are favoured, with figures (1); smaller anchors, a finer grid or a larger input
#   (1).
# - 3: the center lies outside a neighbouring cell (2), so the range is −0.5 to 1.5 (1).

# %% markdown
# ## Task 3: the IoU of rotated boxes (22 points)
#
# In aerial images, ships and cars lie at any angle. A **rotated box** is $(x, y, w, h, \theta)$: an
# upright box with that center and size, turned clockwise on the screen by $\theta$ degrees about
# its center. As y runs down, a corner at $(u, v)$ from the center moves to
#
# $$(x + u \cos\theta - v \sin\theta, \quad y + u \sin\theta + v \cos\theta)$$
#
# The intersection of two such boxes is a convex polygon, or empty. Three facts are enough to find
# its area. Write $p \times q$ for the number $p_x q_y - p_y q_x$.
#
# - The sign of $(e - s) \times (p - s)$ says on which side of the line from $s$ to $e$ the point
#   $p$ is. Its magnitude is proportional to the point's distance from the line.
# - To **clip** a polygon to one side of a line, go round it. Keep each vertex on that side, and add
#   a vertex wherever an edge crosses the line. Clipping one box to each side of the other is the
#   Sutherland–Hodgman algorithm.
# - The **shoelace formula** gives a polygon's area as
#   $\frac{1}{2} \left| \sum_i p_i \times p_{i+1} \right|$, where the last vertex is followed by the
#   first.
#
# The result must be within 0.0001 of the exact IoU, also when sides coincide.


# %% answer compute_rotated_iou
def compute_rotated_iou(a, b):
    """Compute the IoU of two rotated boxes.

    Args:
        a, b: Each (5,): center x, center y, width and height in pixels, then any angle in degrees.
            The widths and heights are positive.

    Returns:
        The IoU, from 0 to 1.
    """

    # BEGIN SOLUTION
    def get_corners(x, y, width, height, angle):
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        offsets = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)
        return [np.array([x + u * cos - v * sin, y + u * sin + v * cos]) for u, v in offsets]

    def cross(p, q):
        return p[0] * q[1] - p[1] * q[0]

    def list_edges(polygon):
        return zip(polygon, polygon[1:] + polygon[:1], strict=True)

    polygon = get_corners(*a)
    for start, end in list_edges(get_corners(*b)):
        clipped = []
        for p, q in list_edges(polygon):
            side_p, side_q = cross(end - start, p - start), cross(end - start, q - start)
            if side_p >= 0:
                clipped.append(p)
            if (side_p >= 0) != (side_q >= 0):
                clipped.append(p + (q - p) * side_p / (side_p - side_q))
        polygon = clipped
    overlap = abs(sum(cross(p, q) for p, q in list_edges(polygon))) / 2
    return overlap / (a[2] * a[3] + b[2] * b[3] - overlap)
    # END SOLUTION


# %% check compute_rotated_iou 22
def sample_rotated_box(rng):
    return np.r_[sample_values(rng, 9, 11, 2), sample_values(rng, 3, 9, 2), rng.integers(-180, 180)]


def generate_rotated_pairs(rng):
    a, b = sample_rotated_box(rng), sample_rotated_box(rng)
    yield Case("two boxes that overlap", a, b)
    yield Case("one box inside the other", np.r_[a[:2], a[2:4] / 8, b[4]], a)
    first, gap = np.array([0, 0, 20, 1, 45.0]), rng.integers(2, 5)
    yield Case("thin parallel boxes that are disjoint", first, np.array([gap, -gap, 20, 1, 45.0]))
    width, height = sample_integers(rng, 4, 12, 2)
    upright = np.array([[0.0, 0, width, height, 0], [rng.integers(1, 4), 0, height, width, 90]])
    yield Case("sides that lie on one line", *upright)
    yield Case("the same box, turned by 180 degrees", b, np.r_[b[:4], b[4] + 180])


def enclose_rotated_box(box):
    cos, sin = abs(np.cos(np.radians(box[4]))), abs(np.sin(np.radians(box[4])))
    return np.r_[box[:2], box[2] * cos + box[3] * sin, box[2] * sin + box[3] * cos, 0]


def scale_angles(factor):
    return lambda *boxes: compute_rotated_iou(*(np.r_[box[:4], factor * box[4]] for box in boxes))


COMPUTE_ROTATED_IOU = Task(
    solution=compute_rotated_iou,
    cases=[Case("a cross", np.array([0.0, 0, 6, 2, 0]), np.array([0.0, 0, 6, 2, 90]))],
    random_cases=generate_rotated_pairs,
    hint="Write and test one helper for each fact. If an edge's ends p and q have the signed "
    "distances d and e from a line, it crosses at p + (q - p) * d / (d - e).",
    mistakes=[
        Mistake("`np.cos` and `np.sin` take radians, not degrees.", scale_angles(180 / np.pi)),
        Mistake(
            "It turns the boxes the other way. Check the signs of the sines.", scale_angles(-1)
        ),
        Mistake(
            "This is the IoU of the upright boxes that enclose the rotated ones.",
            lambda a, b: compute_rotated_iou(enclose_rotated_box(a), enclose_rotated_box(b)),
        ),
    ],
)

# %% markdown
# ### Experiment: what does a wrong angle cost?
#
# Take the model's closest box to each of three objects, turn it, and compare it with the upright
# ground-truth box.

# %% demo
gt_boxes, gt_classes = scenes.get_ground_truth("person")
boxes, angles = scenes.get_candidates("person").boxes, np.arange(0, 181, 2)
canvas = Canvas(scenes.get_image("person"), width=400)
chart = Chart((0, 180), (0, 1), "Angle, in degrees", "IoU", legend=True, width=420)
for gt_box, gt_class, color in zip(gt_boxes, gt_classes, style.SERIES, strict=False):
    label, target = scenes.CLASS_NAMES[gt_class], np.r_[corners_to_midpoint(gt_box), 0]
    prediction = corners_to_midpoint(boxes[iou(gt_box, boxes).argmax()])
    ious = [compute_rotated_iou(np.r_[prediction, angle], target) for angle in angles]
    canvas.draw_boxes(gt_box, color, label)
    chart.draw_curve(angles, ious, color, label)
    print(f"{label}: {target[2]:.0f} × {target[3]:.0f} pixels, IoU {ious[45]:.2f} at 90°")
display(Picture(canvas, chart.draw_hline(0.5), alt="Three objects, and IoU against angle."))

# %% markdown
# ### Question 3 (8 points)
#
# At about which angle does each prediction stop being a true positive, at IoU 0.5? Derive the IoU
# of a box with itself turned by 90°, in terms of its long side $l$ and its short side $s$, and test
# your formula on the person. Use the curves to give two reasons why the squared error of the angle
# is a poor loss.

# %% written angle_error 8
# **Model answer.** The person fails at about 25°, the dog at about 65°, and the nearly square horse
# never does. At 90° the intersection is an s × s square and the union is 2ls − s², so the IoU is s
# / (2l − s). For the person that is 83 / 469 = 0.18, as measured. First, the same error of angle
# costs a long box much IoU and a square one little, but the squared error charges both alike.
# Second, 180° gives the same box again, where the squared error is large, so a correct box can have
# a high loss.
#
# **Rubric.**
#
# - 2: the person at 20° to 30°, the dog at 55° to 75°, and the horse never.
# - 2: derives s / (2l − s) (1), and gets 0.18 (1).
# - 2: the cost of an angle depends on the aspect ratio.
# - 2: the angle is periodic, so different angles describe one box.

# %% markdown
# ## Task 4: calibrate the scores (16 points)
#
# Lesson 05 measured calibration. **Isotonic regression** repairs it. It finds the non-decreasing
# function $f$ from score to probability that minimizes $\sum_i (f(\text{score}_i) - y_i)^2$, where
# $y_i$ is 1 for a correct box and 0 for a wrong one.
#
# The **pool-adjacent-violators algorithm** finds $f$ exactly. Start with one block of boxes for
# each distinct score, in ascending order. A block's value is the fraction of its boxes that are
# correct. While any block has a higher value than the next, merge the two. For the outcomes 0, 1,
# 0, 0, 1 the result is 0, ⅓, ⅓, ⅓, 1.


# %% answer fit_isotonic
def fit_isotonic(scores, is_correct):
    """Fit a non-decreasing map from score to the probability of being correct.

    Args:
        scores: (N,), in any order and possibly repeated. N is at least 1.
        is_correct: (N,) booleans.

    Returns:
        (distinct_scores, probabilities): the (K,) distinct scores in ascending order, and the
        (K,) value of f at each.
    """
    # BEGIN SOLUTION
    values, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    correct_counts = np.bincount(inverse, is_correct, len(values))
    blocks = []  # each is (correct boxes, boxes, distinct scores)
    for correct, total in zip(correct_counts, counts, strict=True):
        length = 1
        while blocks and blocks[-1][0] / blocks[-1][1] > correct / total:
            previous = blocks.pop()
            correct, total = correct + previous[0], total + previous[1]
            length += previous[2]
        blocks.append((correct, total, length))
    fitted = [correct / total for correct, total, length in blocks for _ in range(length)]
    return values, np.array(fitted)
    # END SOLUTION


# %% check fit_isotonic 16
def generate_outcomes(rng):
    scores = sample_scores(rng, 12)
    yield Case("distinct scores", scores, rng.random(12) < scores)
    is_correct = np.r_[np.arange(rng.integers(6, 10)) != rng.integers(1, 4), [False] * 9][:12]
    yield Case("a merge that must reach far back", np.sort(scores), is_correct)
    repeated = rng.choice(scores[:5], 20)
    yield Case("repeated scores", repeated, rng.random(20) < 0.5)
    yield Case("outcomes that are already in order", scores, scores > 0.5)
    yield Case("one box", scores[:1], rng.random(1) < 0.5)


def compute_fractions(scores, is_correct):
    values = np.unique(scores)
    return values, np.array([is_correct[scores == value].mean() for value in values])


def raise_to_running_maximum(scores, is_correct):
    values, fractions = compute_fractions(scores, is_correct)
    return values, np.maximum.accumulate(fractions)


FIT_ISOTONIC = Task(
    solution=fit_isotonic,
    cases=[Case("the example", np.arange(1, 6) / 10, np.array([0, 1, 0, 0, 1], dtype=bool))],
    random_cases=generate_outcomes,
    hint="Keep a stack of blocks, each with its numbers of boxes and of correct boxes. After a "
    "merge, the new block may be lower than the one before it.",
    mistakes=[
        Mistake("These are the starting blocks. Now merge those that fall.", compute_fractions),
        Mistake(
            "It raises each value to the highest before it. A merged block takes the fraction "
            "correct of all its boxes.",
            raise_to_running_maximum,
        ),
        Mistake(
            "Each distinct score has the same weight here. Weight it by its number of boxes.",
            lambda *arguments: fit_isotonic(*compute_fractions(*arguments)),
        ),
    ],
)

# %% markdown
# ### Experiment: how many images does calibration need?
#
# These are the detections of YOLOX-nano, a small detector, with scores from 0.05 on 200 COCO images
# that people labelled. Each object makes at most one detection correct. We fit $f$ on the first 5,
# 20 or 100 images, join its points with straight lines, and test it on the last 100. The table
# gives lesson 05's expected calibration error, with ten bins.


# %% demo
def measure_error(probabilities, is_correct):
    bins = np.minimum(10 * probabilities, 9).astype(int)
    return abs(np.bincount(bins, probabilities - is_correct)).sum() / len(bins)


matches = dict(np.load(MODEL_DATA / "coco_matches.npz"))  # outcome 0 is a true positive
keep = matches["scores"] >= 0.05
scores, is_correct = matches["scores"][keep].astype(float), matches["outcomes"][keep] == 0
image_indices = matches["image_indices"][keep]
is_test = image_indices >= 100
chart = Chart((0, 1), (0, 1), "Score", "f(score)", legend=True, width=400)
errors = {}
for count, color in zip((5, 20, 100), style.SERIES, strict=False):
    is_fitted = image_indices < count
    curve = fit_isotonic(scores[is_fitted], is_correct[is_fitted])
    calibrated = np.interp(scores, *curve)
    chart.draw_curve(*curve, color, f"{count} images")
    errors[f"{count} images"] = [
        measure_error(calibrated[mask], is_correct[mask]) for mask in (is_fitted, is_test)
    ]
errors["No calibration"] = ["–", measure_error(scores[is_test], is_correct[is_test])]
table = Table(list(errors.values()), list(errors), ("Fitted", "Test"), number_format=".3f")
chart.draw_line([(0, 0), (1, 1)], dashed=True)
display(Picture(chart, table, alt="Three calibration curves, and the error of each."))

# %% markdown
# ### Question 4 (8 points)
#
# Why is the error on the fitted images always 0? Which of the three fits would you use in place of
# the raw scores, and why do the others fail? Can calibration let a threshold keep more correct
# boxes with no more wrong ones than any threshold on the raw scores?

# %% written calibration 8
# **Model answer.** A block's value is its own fraction correct, and a whole block falls in one bin,
# so on the fitted boxes every gap is 0 by construction. Only the test column is evidence. The raw
# scores have an error of 0.032. The fit on 100 images lowers it to 0.012, but those on 20 and 5
# images raise it to 0.068 and 0.104: their blocks hold so few boxes that they fit noise.
# Calibration cannot improve the trade-off. As f never decreases, a threshold on f(score) keeps the
# same boxes as some threshold on the score.
#
# **Rubric.**
#
# - 2: each block's value equals its fraction correct on those same boxes.
# - 3: only the fit on 100 images beats the raw scores, with test figures (2); the others overfit
#   (1).
# - 3: no (1), because a non-decreasing map keeps the ranking (2).

# %% markdown
# ## Sources
#
# - Task 2 follows `build_targets` in [YOLOv5](https://github.com/ultralytics/yolov5), apart from
#   its rule for collisions.
# - The stored COCO results are on a recompressed subset of val2017, and are not comparable with
#   published figures. The labels are the COCO Consortium's (CC BY 4.0).
