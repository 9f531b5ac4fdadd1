# %% markdown
# # Assignment 4: metrics, gradients and regions
#
# **Lessons 09 to 11. 100 points: 68 for four tasks, and 32 for four written questions. Allow two to
# three hours.**
#
# AP does not say how often a driver will get a false warning, nor how far the figure itself can be
# trusted. You will write two measurements that do. Then you will open up two operations that
# frameworks hide: the gradient of a box loss, and the cropping of a region from a feature map.
#
# By the end you can:
#
# - report a detector's miss rate at a given rate of false positives;
# - put a confidence interval on an AP;
# - differentiate the IoU and GIoU losses, and say where each stops learning;
# - sample a feature map between its cells.
#
# The tasks are independent. Each is followed by an experiment, which runs once your function passes
# its check, and by a question about its result. Answer each question in at most 150 words.

# %% given imports
from IPython.display import display

from yad2k_utils.algorithm import average_precision, iou, precision_recall
from yad2k_utils.assets import MODEL_DATA
from yad2k_utils.teaching import Canvas, Chart, Picture, Table, scenes, style


def load_outcomes(class_name):
    """Return YOLOX-nano's results for one class on lesson 09's 200 COCO images, at IoU 0.5.

    They are each detection's score, whether it is a true positive, and its image's index; then
    each image's number of ground-truth boxes.
    """
    matches = dict(np.load(MODEL_DATA / "coco_matches.npz"))
    class_index = scenes.CLASS_NAMES.index(class_name)
    mask = matches["classes"] == class_index
    return (
        matches["scores"][mask].astype(float),
        matches["outcomes"][mask] == 0,
        matches["image_indices"][mask].astype(int),
        matches["gt_counts"][:, class_index].astype(int),
    )


# %% private
import numpy as np

from yad2k_utils.algorithm import giou
from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake
from yad2k_utils.teaching.exercises.cases import (
    sample_boxes,
    sample_integers,
    sample_scores,
    sample_values,
)

# %% markdown
# ## Task 1: the log-average miss rate (14 points)
#
# Pedestrian benchmarks plot the **miss rate**, 1 − recall, against the **false positives per
# image**, or **FPPI**. Each score threshold gives one point. A threshold keeps all the detections
# of one score or none of them, and a threshold above every score keeps nothing.
#
# For each limit in `fppi_limits`, find the lowest miss rate of any threshold whose FPPI is at most
# that limit. The **log-average miss rate** (Dollár and others, 2012) is the geometric mean of those
# miss rates: the exponential of the mean of their logarithms. For that mean only, raise any miss
# rate under $10^{-10}$ to $10^{-10}$.


# %% answer compute_miss_rates
def compute_miss_rates(scores, true_positives, gt_count, image_count, fppi_limits):
    """Compute the miss rate at each FPPI limit, and their log-average.

    Args:
        scores: (N,) from 0 to 1, pooled over the images, in any order and possibly repeated.
            N may be 0.
        true_positives: (N,) booleans.
        gt_count, image_count: The numbers of ground-truth boxes and of images, both positive.
        fppi_limits: (L,), none negative. L is at least 1.

    Returns:
        (miss_rates, log_average): (L,) values and one number, each from 0 to 1.
    """
    # BEGIN SOLUTION
    order = np.argsort(-scores)
    is_last = np.diff(scores[order], append=-1) != 0  # the last of each run of equal scores
    tp_counts = np.append(0, np.cumsum(true_positives[order])[is_last])
    fp_counts = np.append(0, np.cumsum(~true_positives[order])[is_last])
    points = np.searchsorted(fp_counts / image_count, fppi_limits, side="right") - 1
    miss_rates = 1 - tp_counts[points] / gt_count
    return miss_rates, np.exp(np.log(np.maximum(miss_rates, 1e-10)).mean())
    # END SOLUTION


# %% check compute_miss_rates 14
def generate_rankings(rng):
    scores, limits = sample_scores(rng, 12), np.array([0.15, 0.3, 0.55, 2])
    outcomes = (rng.permutation(12) < 6) | (scores == scores.max())
    yield Case("distinct scores", scores, outcomes, 9, 8, limits)
    yield Case("an FPPI equal to a limit", scores, outcomes, 9, 4, np.array([0, 0.25, 0.5, 1]))
    yield Case("equal scores", rng.choice(scores[:4], 12), outcomes, 9, 8, limits)
    late = outcomes & (scores < np.sort(scores)[-2])
    yield Case("false positives with the highest scores", scores, late, 9, 8, limits)
    yield Case("every object detected", scores, outcomes, int(outcomes.sum()), 8, limits)
    yield Case("no detections", scores[:0], outcomes[:0], int(rng.integers(1, 9)), 8, limits)


def average_arithmetically(*arguments):
    miss_rates = compute_miss_rates(*arguments)[0]
    return miss_rates, miss_rates.mean()


def split_equal_scores(scores, *rest):
    return compute_miss_rates(scores - 1e-9 * np.arange(len(scores)), *rest)


COMPUTE_MISS_RATES = Task(
    solution=compute_miss_rates,
    cases=[
        Case(
            "four detections",
            np.array([0.9, 0.8, 0.7, 0.6]),
            np.array([True, False, True, True]),
            4,
            2,
            np.array([0.1, 1]),
        )
    ],
    random_cases=generate_rankings,
    hint="List the points first: one for each distinct score, and one for keeping nothing.",
    mistakes=[
        Mistake("The log-average is a geometric mean, not the plain one.", average_arithmetically),
        Mistake("No threshold can separate detections with equal scores.", split_equal_scores),
        Mistake(
            "An FPPI equal to the limit is allowed.",
            lambda *rest: compute_miss_rates(*rest[:4], np.maximum(rest[4] - 1e-9, 0)),
        ),
        Mistake(
            "Divide the number of false positives by `image_count`.",
            lambda *rest: compute_miss_rates(*rest[:3], 1, rest[4]),
        ),
    ],
)

# %% markdown
# ### Experiment: people and cars
#
# These are YOLOX-nano's detections on lesson 09's 200 COCO images. The usual nine limits run from
# 0.01 to 1 FPPI, evenly spaced in the logarithm.

# %% demo
exponents, rows = np.linspace(-2, 0, 9), {}
chart = Chart((-2, 0), (0, 1), "log10 of FPPI", "Miss rate", legend=True, width=320)
for name, color in zip(("person", "car"), style.SERIES, strict=False):
    scores, true_positives, _, gt_counts = load_outcomes(name)
    miss_rates, log_average = compute_miss_rates(
        scores, true_positives, gt_counts.sum(), 200, 10**exponents
    )
    chart.draw_curve(exponents, miss_rates, color, name)
    ap = average_precision(*precision_recall(scores, true_positives, gt_counts.sum()))
    rows[name] = str(gt_counts.sum()), miss_rates[0], log_average, ap
columns = "Objects", "At 0.01", "Log-average", "AP50"
table = Table(list(rows.values()), list(rows), columns, number_format=".2f")
display(Picture(chart, table, alt="Miss rate against false positives per image, for two classes."))

# %% markdown
# ### Question 1 (8 points)
#
# A camera delivers 25 frames a second. At 0.01 FPPI, how often does a false positive occur, and
# what fraction of the people is missed? AP50 and the log-average miss rate rank these two classes
# in opposite orders: explain why. What happens to each metric if we add 200 images in which there
# is no object and the detector reports nothing?

# %% written miss_rate 8
# **Model answer.** There is one false positive in 100 frames, so one every 4 seconds, and 83% of
# the people are missed. AP50 prefers people (0.60 against 0.50), and the miss rate prefers cars
# (0.52 against 0.63). Precision compares false positives with true positives, but FPPI compares
# them with images. With 799 people and 77 cars, one FPPI limit demands a far higher precision for
# people. Empty images leave AP unchanged. They halve every threshold's FPPI, so each limit admits
# twice the false positives, and the log-average miss rate falls.
#
# **Rubric.**
#
# - 2: every 4 seconds (1), with 83% missed (1).
# - 3: precision is relative to the detections and FPPI to the images (2), and people are ten times
#   as common (1).
# - 3: AP is unchanged (1), and the miss rate falls because FPPI halves (2).

# %% markdown
# ## Task 2: a confidence interval for AP (16 points)
#
# Another 200 images would give another AP. The **bootstrap** estimates how different it would be,
# with no new images. A **resample** is a list of images drawn at random *with replacement*, so that
# some appear several times and some never. Compute the AP of many resamples. The middle 95% of the
# results is a 95% **confidence interval**.
#
# An image that appears $k$ times contributes each of its detections and ground-truth boxes $k$
# times. Each copy of a detection keeps its outcome, and no two original detections have the same
# score.
#
# Use lesson 09's all-point AP: the exact area under the interpolated precision. It is `np.nan` for
# a resample with no ground-truth box, and otherwise 0 for one with no detection. Compute it
# yourself, without `average_precision`.


# %% answer bootstrap_ap
def bootstrap_ap(scores, true_positives, image_indices, gt_counts, resamples):
    """Compute one class's all-point AP on each resample of the images.

    Args:
        scores: (N,), in any order. N may be 0.
        true_positives: (N,) booleans.
        image_indices: (N,) the image of each detection, from 0 to I - 1.
        gt_counts: (I,) the number of ground-truth boxes in each image.
        resamples: (R, I) image indices: one resample in each row.

    Returns:
        (R,) APs.
    """
    # BEGIN SOLUTION
    order = np.argsort(-scores, kind="stable")
    aps = []
    for resample in resamples:
        copies = np.bincount(resample, minlength=len(gt_counts))
        outcomes = np.repeat(true_positives[order], copies[image_indices[order]])
        gt_count = gt_counts[resample].sum()
        precision = np.cumsum(outcomes) / np.arange(1, len(outcomes) + 1)
        interpolated = np.maximum.accumulate(precision[::-1])[::-1]
        aps.append(interpolated[outcomes].sum() / gt_count if gt_count else np.nan)
    return np.array(aps)
    # END SOLUTION


# %% check bootstrap_ap 16
def generate_resamples(rng):
    scores, outcomes = sample_scores(rng, 14), rng.permutation(14) < 8
    images = rng.permutation(14) % 4
    gt_counts = np.bincount(images[outcomes], minlength=4) + rng.integers(1, 3, 4)
    detections, resamples = (scores, outcomes, images), rng.integers(0, 4, (4, 4))
    yield Case("four images", *detections, gt_counts, resamples)
    repeats = np.array([[0, 1, 2, 3, 4], [4, 4, 4, 4, 4], [4, 4, 1, 4, 1]])
    yield Case("an image with objects and no detection", *detections, np.r_[gt_counts, 2], repeats)
    background = scores, outcomes & (images > 0), images, gt_counts * [0, 1, 1, 1]
    yield Case("a resample with no object", *background, np.array([[0, 0, 0, 0], [0, 2, 0, 3]]))
    yield Case("no detections", scores[:0], outcomes[:0], images[:0], gt_counts, resamples)


def bootstrap_with_method(method):
    def bootstrap(scores, true_positives, image_indices, gt_counts, resamples):
        aps = []
        for resample in resamples:
            rows = np.concatenate([np.flatnonzero(image_indices == index) for index in resample])
            gt_count = gt_counts[resample].sum()
            precision, recall = precision_recall(scores[rows], true_positives[rows], gt_count)
            raw_area = precision @ np.diff(recall, prepend=0)
            ap = average_precision(precision, recall, method) if method else raw_area
            aps.append(ap if gt_count else np.nan)
        return np.array(aps)

    return bootstrap


BOOTSTRAP_AP = Task(
    solution=bootstrap_ap,
    cases=[
        Case(
            "two images",
            np.array([0.9, 0.8, 0.7]),
            np.array([True, False, True]),
            np.array([0, 1, 1]),
            np.array([1, 2]),
            np.array([[0, 1], [1, 1]]),
        )
    ],
    random_cases=generate_resamples,
    forbidden_functions=[average_precision],
    hint="`np.bincount` says how often each image was drawn, and `np.repeat` makes the copies. "
    "Recall rises by the same step at each true positive.",
    mistakes=[
        Mistake(
            "An image that is drawn twice counts twice. `np.isin` counts it once.",
            lambda *rest: bootstrap_ap(*rest[:4], [np.unique(row) for row in rest[4]]),
        ),
        Mistake("Interpolate the precision before taking the area.", bootstrap_with_method(None)),
        Mistake("This is the 101-point AP, not the all-point.", bootstrap_with_method("101-point")),
        Mistake(
            "A resample with no ground-truth box has an AP of `np.nan`, not 0.",
            lambda *arguments: np.nan_to_num(bootstrap_ap(*arguments)),
        ),
    ],
)

# %% markdown
# ### Experiment: how sure is each class's AP50?
#
# The same 200 images, resampled 200 times. *Images* counts those that hold the class.

# %% demo
resamples = np.random.default_rng(0).integers(0, 200, (200, 200))
rows = {}
for name in "person", "car", "chair", "dog":
    *detections, gt_counts = load_outcomes(name)
    (ap,) = bootstrap_ap(*detections, gt_counts, np.arange(200)[None])
    interval = np.nanpercentile(bootstrap_ap(*detections, gt_counts, resamples), (2.5, 97.5))
    rows[name] = str(gt_counts.sum()), str((gt_counts > 0).sum()), ap, *interval
columns = "Objects", "Images", "AP50", "95% from", "to"
table = Table(list(rows.values()), list(rows), columns, number_format=".2f")
display(Picture(table, alt="Four classes' AP50, each with its confidence interval."))

# %% markdown
# ### Question 2 (8 points)
#
# A report says: "YOLOX-nano is better on people than on cars, and better on people than on chairs."
# Which claims does the table support? Why do we resample images, and not single detections? You
# have two models' detections on these images, and their intervals overlap. Describe a better way to
# use `bootstrap_ap` to compare them.

# %% written confidence_intervals 8
# **Model answer.** The interval for people, 0.54 to 0.66, is far above that for chairs, 0.11 to
# 0.36, so the second claim holds. It lies inside that for cars, 0.29 to 0.68, which rests on 21
# images, so the first is not established. Images are what was sampled. Objects in one image share
# its light, distance and crowding, so treating them as independent gives too narrow an interval;
# and a missed object has no detection to resample. For two models, pass the same resamples to both,
# subtract their APs row by row, and see whether the interval of the difference excludes 0. Hard
# images lower both APs, so that shared variation cancels.
#
# **Rubric.**
#
# - 3: supports the claim about chairs (1) but not that about cars (1), with the intervals (1).
# - 2: objects in one image are not independent, or missed objects have no detection.
# - 3: the same resamples for both models (2), and an interval of the differences (1).

# %% markdown
# ## Task 3: the gradient of a box loss (20 points)
#
# Lesson 10's loss compares offsets. Later detectors train on the overlap itself, with the **IoU
# loss**, 1 − IoU, or the **GIoU loss**, 1 − GIoU. With $I$ the area of the intersection, $U$ that
# of the union and $C$ that of the smallest box that encloses both,
#
# $$\text{IoU} = \frac{I}{U} \qquad\qquad \text{GIoU} = \frac{I}{U} - \frac{C - U}{C}$$
#
# Return the gradient of each loss with respect to the predicted box's four coordinates. No
# coordinate of `box` equals one of `gt_box`, so both gradients exist. Derive them by hand: the
# check allows an error of $10^{-12}$, which finite differences do not reach. They are still a good
# way to test your algebra.


# %% answer compute_giou_gradient
def compute_giou_gradient(box, gt_box):
    """Differentiate the IoU loss and the GIoU loss.

    Args:
        box, gt_box: Each (4,) xyxy in pixels, with a positive width and height.

    Returns:
        (iou_gradient, giou_gradient): each (4,), the derivative of that loss by `box`'s x1, y1, x2
        and y2.
    """
    # BEGIN SOLUTION
    signs = np.array([-1, -1, 1, 1])  # the direction in which each side enlarges a box

    def differentiate_area(corners, follows_box):
        width, height = np.maximum(corners[2:] - corners[:2], 0)
        gradient = signs * follows_box * (height, width, height, width)
        return width * height, gradient * (width * height > 0)

    is_inner = signs * box < signs * gt_box
    own, d_own = differentiate_area(box, True)
    overlap, d_overlap = differentiate_area(np.where(is_inner, box, gt_box), is_inner)
    enclosing, d_enclosing = differentiate_area(np.where(is_inner, gt_box, box), ~is_inner)
    union, d_union = own + np.prod(gt_box[2:] - gt_box[:2]) - overlap, d_own - d_overlap
    d_iou = (d_overlap * union - overlap * d_union) / union**2
    d_filled = (d_union * enclosing - union * d_enclosing) / enclosing**2
    return -d_iou, -d_iou - d_filled
    # END SOLUTION


# %% check compute_giou_gradient 20
def generate_box_pairs(rng):
    gt_box = sample_boxes(rng, 1, max_side=12)[0] + np.array([0, 0, 1, 1])
    margins, outwards = (
        sample_values(rng, 0.1, 0.9, 4) + rng.integers(0, 3, 4),
        np.array([-1, -1, 1, 1]),
    )
    yield Case("boxes that partly overlap", gt_box + margins * rng.choice([-1, 1], 4), gt_box)
    yield Case("a box inside the ground truth", gt_box - outwards * margins, gt_box)
    yield Case("a box around the ground truth", gt_box + outwards * margins, gt_box)
    yield Case("boxes side by side", gt_box + margins + [20, 0, 20, 0], gt_box)
    yield Case("boxes apart in both x and y", gt_box + margins + [-20, 20, -20, 20], gt_box)


def omit_iou_term(box, gt_box):
    iou_gradient, giou_gradient = compute_giou_gradient(box, gt_box)
    return iou_gradient, giou_gradient - iou_gradient


def hold_enclosing_box_constant(box, gt_box):
    iou_gradient, giou_gradient = compute_giou_gradient(box, gt_box)
    outwards = np.array([-1, -1, 1, 1])
    is_outer = outwards * box > outwards * gt_box
    enclosing = np.where(is_outer, box, gt_box)
    filled = 1 + giou(box, gt_box) - iou(box, gt_box)
    sides = np.tile(enclosing[2:] - enclosing[:2], 2)
    return iou_gradient, giou_gradient - filled * outwards * is_outer / sides


COMPUTE_GIOU_GRADIENT = Task(
    solution=compute_giou_gradient,
    cases=[Case("two squares", np.array([0.0, 0, 4, 4]), np.array([1.0, 2, 5, 6]))],
    random_cases=generate_box_pairs,
    tolerance=1e-12,
    hint="Find the gradients of the box's area, of I and of C first. A side of `box` moves I only "
    "if it is the inner one, and C only if it is the outer one. Then use the quotient rule.",
    mistakes=[
        Mistake(
            "These are the gradients of IoU and GIoU. Each loss is 1 minus those.",
            lambda *boxes: tuple(-gradient for gradient in compute_giou_gradient(*boxes)),
        ),
        Mistake("The GIoU loss includes the IoU loss, and so does its gradient.", omit_iou_term),
        Mistake("C changes too, when an outer side of `box` moves.", hold_enclosing_box_constant),
    ],
)

# %% markdown
# ### Experiment: descend on each loss
#
# Take the course model's closest box to the black car in the road image, and move it right by half
# of its width, or by one and a half widths. For a far car, scale both boxes by 1/4. The table gives
# the length of each
# gradient there. The chart follows gradient descent on the GIoU loss from the first position, with
# a learning rate of 100.

# %% demo
chart = Chart((0, 200), (0, 1), "Step", "IoU", legend=True, width=420, title="Descent")
boxes, rows = scenes.get_candidates("road1").boxes.astype(float), {}
for name, scale, color in ("far car", 1 / 4, style.ORANGE), ("near car", 1, style.BLUE):
    gt_box = scale * np.array(scenes.BLACK_CAR, dtype=float)
    closest = scale * boxes[iou(scenes.BLACK_CAR, boxes).argmax()]
    shift = (closest[2] - closest[0]) * np.array([1, 0, 1, 0])
    for widths in 0.5, 1.5:
        gradients = compute_giou_gradient(closest + widths * shift, gt_box)
        rows[f"{name}, {widths}"] = np.linalg.norm(gradients, axis=1)
    path = [closest + 0.5 * shift]
    for _ in range(200):
        path.append(path[-1] - 100 * np.array(compute_giou_gradient(path[-1], gt_box)[1]))
    chart.draw_curve(np.arange(len(path)), iou(gt_box, path), color, name)
columns = "IoU loss", "GIoU loss"
table = Table(
    list(rows.values()), list(rows), columns, number_format=".4f", title="Gradient length"
)
display(Picture(chart, table, alt="IoU during gradient descent, for a large and a small car."))

# %% markdown
# ### Question 3 (8 points)
#
# Explain the two zeros in the table. Both losses are unchanged if both boxes are scaled by a factor
# $k$. What does that imply for the length of the gradient, and how does it explain the difference
# between the two curves? Why would a step on lesson 04's $t_w$, where $w = a_w e^{t_w}$, not have
# this problem?

# %% written box_gradients 8
# **Model answer.** Moved by 1.5 widths, the box is disjoint from the car. The IoU is 0 there and
# nearby, so its gradient is 0. GIoU still changes, through the enclosing box. If scaling by k
# leaves the loss unchanged, the gradient scales by 1 / k, and a step relative to the box's size by
# 1 / k². The far car is 4 times smaller, so its gradient is 4 times longer, and its relative steps
# are 16 times larger. It arrives within about 20 steps and then keeps overshooting, while the near
# car converges slowly and
# closely. By the chain rule, the derivative by t_w is w times that by w. The factors k and 1 / k
# cancel, so a step changes any width by the same fraction.
#
# **Rubric.**
#
# - 2: IoU is constant for disjoint boxes, so its gradient is 0.
# - 2: the gradient scales by 1 / k.
# - 2: the small box moves fast and oscillates, and the large one moves slowly.
# - 2: the chain rule multiplies by w, which cancels the scale.

# %% markdown
# ## Task 4: RoIAlign (18 points)
#
# Lesson 11's RoI pooling needs a box in whole cells. **RoIAlign** (He and others, 2017) rounds
# nothing. Cell (row $r$, column $c$) covers $c$ to $c + 1$ in x and $r$ to $r + 1$ in y, and its
# value belongs to its center, $(c + 0.5, r + 0.5)$.
#
# 1. Divide the box into `output_shape` equal bins, and each bin into
#    `sample_count` × `sample_count` equal parts. Take a sample at the center of each part.
# 2. A sample's value is the **bilinear interpolation** of the cell centers around it. A center at a
#    distance of $d_x$ and $d_y$, both under 1, has the weight $(1 - |d_x|)(1 - |d_y|)$. First move
#    any sample that is outside the rectangle of cell centers to the nearest point of that
#    rectangle.
# 3. A bin's result is the mean of its samples, in each channel.


# %% answer align_region
def align_region(features, box, output_shape, sample_count):
    """Crop a region of a feature map to a fixed size, by bilinear sampling.

    Args:
        features: (rows, columns, channels).
        box: (4,) xyxy in cells, with a positive size. It may extend beyond the map.
        output_shape: (rows, columns) of bins.
        sample_count: The number of samples along each side of a bin.

    Returns:
        (output_shape[0], output_shape[1], channels).
    """

    # BEGIN SOLUTION
    def get_weights(start, stop, bin_count, cell_count):
        # (bin_count, cell_count): each cell's weight in each bin, along one axis
        fractions = (np.arange(bin_count * sample_count) + 0.5) / (bin_count * sample_count)
        positions = np.clip(start + fractions * (stop - start) - 0.5, 0, cell_count - 1)
        weights = np.maximum(1 - abs(positions[:, None] - np.arange(cell_count)), 0)
        return weights.reshape(bin_count, sample_count, cell_count).mean(axis=1)

    row_weights = get_weights(box[1], box[3], output_shape[0], features.shape[0])
    column_weights = get_weights(box[0], box[2], output_shape[1], features.shape[1])
    return np.einsum("ir,jc,rcn->ijn", row_weights, column_weights, features)
    # END SOLUTION


# %% check align_region 18
def generate_regions(rng):
    features = rng.integers(0, 10, (5, 7, 2)).astype(float)
    box = np.r_[sample_values(rng, 0.6, 2, 2), sample_values(rng, 3, 4.4, 2)]
    yield Case("a box inside the map", features, box, (2, 2), 2)
    yield Case("an output that is not square", features, box, sample_integers(rng, 1, 4, 2), 3)
    yield Case("a box smaller than a cell", features, np.r_[box[:2], box[:2] + 0.5], (2, 2), 1)
    yield Case("samples exactly on cell centers", features, np.array([4.0, 3, 7, 5]), (2, 3), 1)
    yield Case(
        "a box that extends beyond the map", features, np.add(box, [-3, -3, 5, 3]), (3, 3), 2
    )


def align_with_zero_padding(features, box, *rest):
    return align_region(np.pad(features, [(9, 9), (9, 9), (0, 0)]), box + 9, *rest)


ALIGN_REGION = Task(
    solution=align_region,
    cases=[
        Case(
            "one sample",
            np.array([[[0.0], [4]], [[8], [12]]]),
            np.array([0.25, 0.5, 1.25, 1.5]),
            (1, 1),
            1,
        )
    ],
    random_cases=generate_regions,
    hint="Write a function for one sample first. Subtract 0.5 to turn a coordinate into a "
    "fractional index, then clip it. Take care with a sample on the last row or column.",
    mistakes=[
        Mistake(
            "It is off by half a cell. A cell's value belongs to its center, not to its corner.",
            lambda features, box, *rest: align_region(features, box + 0.5, *rest),
        ),
        Mistake(
            "It takes one sample in each bin. Average `sample_count` × `sample_count` of them.",
            lambda *rest: align_region(*rest[:3], 1),
        ),
        Mistake(
            "Move a sample that is beyond the map. Do not pad with 0.", align_with_zero_padding
        ),
        Mistake(
            "The box gives x first, and x selects the column.",
            lambda features, box, *rest: align_region(features, box[[1, 0, 3, 2]], *rest),
        ),
    ],
)

# %% markdown
# ### Experiment: slide a region
#
# As a feature map, take the course model's highest objectness in each of its 19 × 19 cells. Slide
# the black car's box sideways, and crop one number from it: once as it is, and once with its
# corners rounded to whole cells. A cell is 67 pixels wide in this image.

# %% demo
features = scenes.decode_prediction("road1")[0].max(axis=2).astype(float)  # (19, 19, 1)
shifts = np.arange(-60, 61)
boxes = (scenes.BLACK_CAR + shifts[:, None] * [1, 0, 1, 0]) * 19 / np.tile((1280, 720), 2)
chart = Chart((-60, 60), (0, 0.6), "Shift, in pixels", "Cropped value", legend=True, width=420)
for label, regions, color in ("exact", boxes, style.BLUE), ("rounded", boxes.round(), style.ORANGE):
    values = [np.ravel(align_region(features, region, (1, 1), 4))[0] for region in regions]
    chart.draw_curve(shifts, values, color, label)
    print(f"{label}: the largest change for one pixel is {abs(np.diff(values)).max():.3f}")
canvas = Canvas(scenes.get_image("road1"), view=(660, 300, 1100, 600), width=380)
canvas.fill_cells(features[..., 0]).draw_grid(19, 19).draw_boxes(
    scenes.BLACK_CAR, style.GROUND_TRUTH
)
display(Picture(canvas, chart, alt="Objectness near a car, and the value cropped at each shift."))

# %% markdown
# ### Question 4 (8 points)
#
# Describe how the two curves differ. A second stage must correct a proposal from its cropped
# features: why does rounding limit that? In this image, how many pixels can rounding move a
# vertical side, and what does it do to the far car, whose box is (776, 411, 794, 425)? Does
# RoIAlign give that car the detail that it lacks?

# %% written roi_align 8
# **Model answer.** The exact curve is continuous, and changes by at most 0.006 for a pixel. The
# rounded one is flat, and then jumps by up to 0.201. Along a flat part, different proposals give
# the
# same features, so the second stage cannot know what correction each needs. Rounding moves a side
# by up to half a cell, 34 pixels. The far car spans 11.52 to 11.79 cells in x and 10.85 to 11.22 in
# y, so both pairs of sides round to the same value, and the region is empty. RoIAlign gives it a
# valid crop, but every sample mixes the same few cells. Interpolation adds no detail; that takes a
# finer feature map.
#
# **Rubric.**
#
# - 2: continuous against flat with jumps.
# - 2: different proposals give the same features, but need different corrections.
# - 2: about 34 pixels (1), and the far car's region is empty (1).
# - 2: no, as interpolation adds no information.

# %% markdown
# ## Sources
#
# - Dollár, Wojek, Schiele and Perona, *Pedestrian detection: an evaluation of the state of the
#   art*, 2012.
# - He, Gkioxari, Dollár and Girshick, [Mask R-CNN](https://arxiv.org/abs/1703.06870), 2017:
#   RoIAlign.
# - The stored COCO results are on a recompressed subset of val2017, and are not comparable with
#   published figures. The labels are the COCO Consortium's (CC BY 4.0).
