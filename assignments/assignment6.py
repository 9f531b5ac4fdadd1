# %% markdown
# # Assignment 6: your own detector
#
# **The project, after lessons 15 to 17. 100 points: 24 for two tasks, and 76 for a report in six
# parts.**
#
# Choose two or three classes of object that you can photograph. Label your own images, train a
# detector on them, and explain what it gets wrong. The marks are for the method and the
# explanation: a low AP that you can account for earns as much as a high one.
#
# By the end you can:
#
# - build a labelled dataset whose splits do not leak;
# - train a detector, and test one idea for improving it;
# - report a result honestly, and trace errors to their causes;
# - turn detections into a count, and say where the count fails.
#
# **Where to work.** The two tasks run anywhere. The report needs a local install or Colab, because
# it trains a network. On Colab, work in a directory of your Drive, so that your labels and models
# outlast the session. Allow an hour for the tasks, an hour for labelling and an hour for writing,
# besides the time that two training runs take.
#
# **What the marker sees.** Your models stay with you, and so do your images, except the one that
# the labelling cell opens at and those that you paste. The report's cells are not run again. The
# marker reads their *saved outputs* and your answers, so do not clear the outputs. To show a
# figure, copy it and paste it into the answer's cell, which stores it in this file. Keep each
# answer under 250 words. Photograph people only with their consent.

# %% private
import numpy as np

from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching import Case, Mistake

# %% markdown
# ## Task 1: groups of similar images (12 points)
#
# Two nearly equal images in different splits are leakage (lesson 16). Call two images *similar* if
# the mean absolute difference of their thumbnails' pixels is at most `max_difference`.
#
# In a slow video each frame is similar to the next, though the first and the last may differ
# greatly. So two images are in the same **group** if any chain of similar images joins them. A
# whole group must go to one split. Number the groups from 0, in the order of each group's first
# image.


# %% answer group_similar_images
def group_similar_images(thumbnails, max_difference):
    """Group the images that are joined by chains of similar thumbnails.

    Args:
        thumbnails: (N, height, width) gray levels from 0 to 255, as uint8. N may be 0.
        max_difference: In gray levels, at least 0.

    Returns:
        (N,) integers: each image's group.
    """
    # BEGIN SOLUTION
    pixels = thumbnails.astype(int)
    groups = np.arange(len(pixels))  # each group is named after its first image
    for thumbnail in pixels:
        is_similar = abs(pixels - thumbnail).mean(axis=(1, 2)) <= max_difference
        joined = groups[is_similar]
        groups[np.isin(groups, joined)] = joined.min()
    return np.unique(groups, return_inverse=True)[1]
    # END SOLUTION


# %% check group_similar_images 12
def create_thumbnails(rng, levels):
    """Return shuffled 2 x 2 thumbnails, of which each pair differs by its `levels`."""
    return (rng.integers(0, 30, (2, 2)) + rng.permutation(levels)[:, None, None]).astype(np.uint8)


def generate_thumbnails(rng):
    noise = rng.integers(0, 4, (8, 2, 2), dtype=np.uint8)
    yield Case("separate groups", create_thumbnails(rng, [0, 0, 1, 60, 61, 99, 99, 200]) + noise, 5)
    yield Case("chains", create_thumbnails(rng, [0, 4, 8, 12, 16, 20, 90, 94, 98]), 5)
    yield Case("differences equal to the limit", create_thumbnails(rng, [0, 8, 17, 25, 99]), 8)
    thumbnails = create_thumbnails(rng, [50] * 5)
    thumbnails[rng.permutation(5)[:2], 0] += np.array([[16, 0], [40, 0]], dtype=np.uint8)
    opposite = thumbnails[:1] + np.array([[30, -30], [-30, 30]])
    yield Case("uneven differences", np.vstack([thumbnails, opposite.astype(np.uint8)]), 5)
    yield Case("one image or none", thumbnails[: rng.integers(2)], 5)


def group_with_fault(fault):
    def group(thumbnails, max_difference):
        pixels = thumbnails if fault == "uint8" else thumbnails.astype(int)
        reduce = np.max if fault == "maximum" else np.mean
        is_similar = reduce(abs(pixels[:, None] - pixels), axis=(2, 3)) <= max_difference
        if fault != "chains":
            is_similar = np.linalg.matrix_power(is_similar | is_similar.T, len(pixels))
        return np.unique([row.argmax() for row in is_similar], return_inverse=True)[1]

    return group


GROUP_SIMILAR_IMAGES = Task(
    solution=group_similar_images,
    cases=[
        Case("a chain and an outlier", np.array([8, 99, 0, 4], np.uint8).reshape(4, 1, 1), 5),
        Case("differences of both signs", np.array([[[9, 11]], [[11, 9]]], np.uint8), 5),
    ],
    random_cases=generate_thumbnails,
    hint="Convert the pixels to a signed type first. One image can join two groups that were "
    "separate until then.",
    mistakes=[
        Mistake(
            "Follow whole chains, not only directly similar pairs.", group_with_fault("chains")
        ),
        Mistake("Subtracting uint8 values wraps round: 9 - 11 is 254.", group_with_fault("uint8")),
        Mistake("Compare the mean difference, not the largest.", group_with_fault("maximum")),
        Mistake(
            "A difference equal to `max_difference` is similar.",
            lambda thumbnails, limit: group_similar_images(thumbnails, limit - 1e-9),
        ),
    ],
)

# %% markdown
# ## Task 2: count the crossings (12 points)
#
# A counting camera reports how many objects cross the vertical line $x$ = `line_x`. A box that
# rests on the line jitters across it, so leave a margin. A box is *left* if its center's x is below
# `line_x - margin`, *right* if it is above `line_x + margin`, and otherwise neither.
#
# A track **crosses** to the right when one of its boxes is right, and its most recent box that was
# on either side was left; likewise to the left. A track may miss frames, and may cross many times.
# Ignore the rows whose track ID is −1, which lesson 17's tracker gives to a box with no track.


# %% answer count_crossings
def count_crossings(frames, track_ids, boxes, line_x, margin):
    """Count the crossings of a vertical line in each direction.

    Args:
        frames: (N,) frame indices, in any order. N may be 0.
        track_ids: (N,) integers. A track has at most one row in each frame.
        boxes: (N, 4) xyxy in pixels.
        line_x, margin: In pixels. The margin is at least 0.

    Returns:
        (rightward_count, leftward_count), over all tracks.
    """
    # BEGIN SOLUTION
    last_sides, counts = {}, {1: 0, -1: 0}
    for row in np.argsort(frames):
        offset = (boxes[row, 0] + boxes[row, 2]) / 2 - line_x
        if track_ids[row] >= 0 and abs(offset) > margin:
            side = 1 if offset > 0 else -1
            if last_sides.get(track_ids[row], side) != side:
                counts[side] += 1
            last_sides[track_ids[row]] = side
    return counts[1], counts[-1]
    # END SOLUTION


# %% check count_crossings 12
def sample_tracks(rng, ids, centers):
    """Return rows in frame order for tracks whose centers are drawn from `centers`."""
    frames, track_ids = np.arange(8).repeat(len(ids)), np.tile(ids, 8)
    x = rng.choice(centers, len(frames)).astype(float)
    return frames, track_ids, np.column_stack([x - 12, 0 * x, x + 12, 0 * x + 9])


def generate_tracks(rng):
    centers = [30, 42, 48, 52, 58, 70]
    yield Case("three tracks", *sample_tracks(rng, [1, 2, 5], centers), 50, 5)
    rows = rng.permutation(16)[:13]
    shuffled = [array[rows] for array in sample_tracks(rng, [1, 2], centers)]
    yield Case("rows in any order, with missed frames", *shuffled, 50, 5)
    yield Case("boxes with no track", *sample_tracks(rng, [-1, 3], centers), 50, 1)
    yield Case("centers on the margin's edge", *sample_tracks(rng, [1, 2], centers), 50, 8)
    count = rng.integers(2)
    yield Case("one row or none", *(array[:count] for array in shuffled), 50, 0)


COUNT_CROSSINGS = Task(
    solution=count_crossings,
    cases=[
        Case(
            "one track that hesitates on the line",
            np.arange(5),
            np.ones(5, int),
            np.array([[0.0, 0, 4, 4]]) + np.outer([0, 9, 7, 9, 16], [1, 0, 1, 0]),
            10,
            2,
        ),
        Case(
            "one track that turns back on each edge of the margin",
            np.arange(6),
            np.ones(6, int),
            np.array([[0.0, 0, 4, 4]]) + np.outer([0, 10, 0, 16, 6, 16], [1, 0, 1, 0]),
            10,
            2,
        ),
    ],
    random_cases=generate_tracks,
    hint="Go through the rows in order of frame, with a dict of each track's last side.",
    mistakes=[
        Mistake(
            "It ignores the margin, so jitter counts as crossings.",
            lambda *rest: count_crossings(*rest[:4], 0),
        ),
        Mistake(
            "The rows come in any order. Sort them by frame.",
            lambda frames, *rest: count_crossings(np.arange(len(frames)), *rest),
        ),
        Mistake(
            "The rows with the ID -1 are not a track.",
            lambda frames, track_ids, *rest: count_crossings(frames, track_ids + 1, *rest),
        ),
        Mistake(
            "A center exactly `margin` from the line is on neither side.",
            lambda *rest: count_crossings(*rest[:4], rest[4] - 1e-9),
        ),
    ],
)

# %% markdown
# ## The report
#
# Work in the directory of this notebook. You may edit the report's cells. Run them one at a time,
# and not with *Run All*, which would replace the outputs of finished runs. After a restart of the
# kernel, run this one again. It lets the others
# find the `yolo-course` command.

# %% report
import json
import os
import sysconfig
from pathlib import Path

from yad2k_utils import Detector
from yad2k_utils.data.images import read_image
from yad2k_utils.data.labels import load_labels
from yad2k_utils.evaluation import score_detections
from yad2k_utils.teaching import label_images

os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
SPLITS = "train", "val", "test"

# %% markdown
# ### Part 1: collect and label (16 points)
#
# 1. Take at least 60 images, in at least five different settings, with at least 40 objects of each
#    class. Include hard cases, and a few images with no object.
# 2. Put about 60% in `my_set/images/train`, 20% in `my_set/images/val` and 20% in
#    `my_set/images/test`. Keep all the images of one setting in one split.
# 3. Write down your labelling rules: how much of an object must show, how small it may be, and
#    whether a box includes hidden parts.
# 4. Name your classes in the next cell, and label every image. Each change is saved at once. For an
#    image with no object, choose *No objects*.

# %% report
label_images("my_set", classes=["mug", "spoon"])

# %% markdown
# Check the labels, and open `out/labels.html` to look at them. The cell after that uses your task 1
# to look for leakage. Repair what they find, and run both again.

# %% report
# !yolo-course labels my_set

# %% report
images = [
    (split, image.path) for split in SPLITS for image in load_labels("my_set", split=split).photos
]
thumbnails = np.array([read_image(path).convert("L").resize((16, 16)) for _, path in images])
groups = np.array(group_similar_images(thumbnails, 12))
print(f"{len(images)} images in {len(set(groups))} groups")
for group in np.unique(groups):
    members = [images[index] for index in np.flatnonzero(groups == group)]
    if len({split for split, _ in members}) > 1:
        print("In several splits:", *(f"{split}/{path.name}" for split, path in members))

# %% markdown
# State what your detector is for, your labelling rules, and how you made the splits. Paste a
# screenshot of some labelled images from `out/labels.html`. What did the checks find, and what did
# you change? What leakage could they both miss?

# %% written dataset 16
# **Model answer.** Each project differs. These answers use lesson 16's trees, `model_data/trees`,
# with one class and ten images, so they show the depth that is expected and not the size.
#
# The detector counts tree crowns in aerial images. The benchmark's own labellers drew the boxes,
# and a box that loses over half of its area at an image's edge is dropped. There are 564 boxes for
# training, 157 for validation and 112 for testing. The splits are separate regions of two images,
# so no tree is in two of them. `labels` reports no problem, and no group spans two splits. Both
# checks compare whole images, so they miss a crop, or one
# object seen from another angle. They also miss that all three splits share two sites and their
# light, so the test score says little about another forest.
#
# **Rubric.**
#
# - 4: the saved output shows at least 60 images in three splits (2), and two or more classes with
#   40 boxes each (2).
# - 3: rules for visibility, size and hidden parts.
# - 3: the screenshot shows tight boxes that follow those rules, with no object left out.
# - 3: splits by setting (2), and no group in several splits, or a reason for it (1).
# - 3: reports what the checks found (1), and a kind of leakage that they miss (2).

# %% markdown
# ### Part 2: train, and test one idea (14 points)
#
# Train a baseline. On a CPU, allow up to an hour for each run. If it is
# interrupted, add `--resume`. To replace a finished run, add `--overwrite`.

# %% report
# !yolo-course train my_set --out runs/baseline
# !yolo-course evaluate my_set --model runs/baseline --out out/baseline

# %% markdown
# Open `out/baseline/report.html`. Choose *one* change that its errors suggest, such as another
# `--size`, more `--epochs` (the default is 8) or `--views`, `--head-type grid`, or a change to the
# training images.
# Write down what you expect. Then
# put your change in place of the one below, and run it.

# %% report
# !yolo-course train my_set --out runs/changed --epochs 16
# !yolo-course evaluate my_set --model runs/changed --out out/changed

# %% markdown
# What did you change, why, and what did you expect? Compare the two runs on the validation split,
# and paste one run's `loss.png`, from its directory. Is the model underfitting or overfitting? Is
# the difference large enough to believe?

# %% written training 14
# **Model answer.** Both runs use `--views 70 --epochs 16`. The baseline's loss falls from 7.1 to
# 3.0, but its validation AP50 is only 9.2 (AP 1.9). The larger training image is 960 × 976 and the
# validation images are 208 × 256. All are resized to one input, so validation trees look several
# times larger than most training trees. I expected equal scales to help, so I cut the training
# images into tiles of 208 × 256; the default input size follows them. AP50 rose to 40.7 (AP 11.6).
# It peaks at 51.2 in epoch 6 and then falls while the loss keeps falling, which suggests
# overfitting to 70 samples. AP50 can move by 10 points between epochs on these four images, so I
# believe the gain of 31, but would not believe one of 5.
#
# **Rubric.**
#
# - 3: the saved outputs show two runs that differ in one thing.
# - 3: a prediction that follows from the baseline's errors or curves.
# - 2: compares AP50 and AP on the validation split, and not on the test split.
# - 3: reads the loss and the validation score by epoch correctly.
# - 3: weighs the difference against the number of validation images or the variation between runs.

# %% markdown
# ### Part 3: the test set, once (10 points)
#
# Choose your final model from the validation results alone, and name it below. Then score it on the
# test split, once.

# %% report
MODEL = "runs/baseline"

# %% report
# !yolo-course evaluate my_set --model {MODEL} --split test --out out/test

# %% markdown
# Write the two sentences in which you would report this result to someone who must decide whether
# to use the detector. Why does the test score differ from the validation score? Which score
# threshold would you ship, and from which split did you choose it?

# %% written test_result 10
# **Model answer.** "On 4 unseen images with 112 trees, the detector has an AP50 of 34 and an AP of
# 10, by COCO's method. They come from the same two sites as its training images, and it is untested
# on any other forest, season or altitude." The validation AP50 is 40.7. Four images are a small
# sample, and I chose the model on the validation split, which flatters that score. I would ship
# 0.22, where F1 is highest on the validation split. Its precision of 0.50 and recall of 0.48 nearly
# balance, which suits counting. The test split's best threshold, 0.18, must not be used.
#
# **Rubric.**
#
# - 4: the statement has the metric with its IoU (1), the numbers of images and objects (1), and the
#   conditions that it covers and does not (2).
# - 3: explains the gap by sampling, by different settings, or by selection on the validation split.
# - 3: a threshold from the validation split (2), justified by the costs of the errors (1).

# %% markdown
# ### Part 4: explain the errors (18 points)
#
# Open `out/test/report.html`, and copy its counts of errors by type into your answer. Paste three
# errors, of at least two types. For each, give a likely cause, and the evidence for it in your
# data. Say whether the model or the label is at fault. What one thing would you do next, and how
# would you know that it worked?

# %% written errors 18
# **Model answer.** There are 65 localization errors, 25 missed trees, 15 background errors and 1
# duplicate. For counting, the missed trees and the extra boxes on one crown matter most. In
# `meadow1.jpg`, a crown of about 40 pixels is missed though it stands alone: the median box is 20
# pixels, and under a tenth of the boxes exceed 32, so large crowns are rare in training. Another
# large crown has two small boxes on its sunlit side, which are localization errors of the same
# cause. A background error at the right edge is on a gray patch that may be a small or dead tree
# with no label; the image is too coarse to say, so the label may be at fault. I would add training
# samples with enlarged crowns, and compare the AP of medium objects on newly labelled images, since
# these ones suggested the change.
#
# **Rubric.**
#
# - 3: the counts by type (1), and which type matters most for the purpose (2).
# - 3: three pasted errors, each with its correct type.
# - 6: for each, a specific cause (1) with evidence from the images or the counts (1).
# - 2: considers faults in the labels.
# - 4: a next step that addresses the main error (2), with a test on images that did not suggest it
#   (2).

# %% markdown
# ### Part 5: does it need NMS? (8 points)
#
# This scores your model on the validation split at three IoU thresholds of NMS. A threshold of 1
# suppresses nothing.

# %% report
detector, dataset = Detector(MODEL), load_labels("my_set", split="val")
predictions = [detector.predict(image.path) for image in dataset.photos]
for iou_threshold in 0.3, 0.5, 1:
    detections = [prediction.detections(0.01, iou_threshold) for prediction in predictions]
    result = score_detections(dataset, detections, detections[0].class_names)
    box_count = sum((image.scores >= 0.3).sum() for image in detections)
    print(f"IoU {iou_threshold}: AP50 {result.ap50:.2f}, {box_count} boxes score 0.3 or more")

# %% markdown
# Explain the result from the way in which your model was trained. What would have to change for it
# to be NMS-free, as in lesson 15? For your own images, what would that gain?

# %% written without_nms 8
# **Model answer.** AP50 is 0.40 with NMS at 0.5 and 0.19 without it, and the boxes that score 0.3
# or more rise from 127 to 347. The pyramid head is trained by task-aligned assignment with up to
# ten positives for each object, so it is taught to report each one several times, and every
# duplicate is a false positive.
# To be NMS-free it needs one-to-one assignment, with a cost that includes the
# score, so that the other predictions learn to stay low. YOLOv10 trains such a head beside a
# one-to-many head. That would remove a threshold, and let two overlapping crowns both survive. It
# would save little time here, as the backbone takes nearly all of it.
#
# Two kinds of project differ. A grid head has one positive for each object, but its loss ignores
# the other predictions with an IoU above 0.6, so nothing teaches them to stay low: accept that for
# the second item below. For a class that the starting model knows, the frozen grid head's boxes may
# join the pyramid head's, and add duplicates of their own.
#
# **Rubric.**
#
# - 2: quotes the AP50 and the number of boxes, with NMS and without.
# - 2: one-to-many assignment teaches the duplicates.
# - 2: one-to-one assignment, which needs training again.
# - 2: a gain, or the lack of one, argued from the student's own scenes.

# %% markdown
# ### Part 6: count objects in a video (10 points)
#
# Record 5 to 10 seconds in which at least three of your objects cross the middle of the frame, and
# one stops on it for a moment. You may move the camera instead. Save it as `my_video.mp4`, and
# count the crossings by eye. These cells track the objects, and count with your task 2.

# %% report
# !yolo-course detect my_video.mp4 --model {MODEL} --track --out out/video

# %% report
frames = [json.loads(line) for line in Path("out/video/detections.jsonl").read_bytes().splitlines()]
rows = [
    (index, detection["track_id"] or -1, *detection["box"])
    for index, frame in enumerate(frames)
    for detection in frame["detections"]
]
rows, width = np.reshape(rows, (-1, 6)), frames[0]["width"]
line_x = width / 2
for margin in 0, width / 100, width / 10:
    counts = count_crossings(*rows[:, :2].T.astype(int), rows[:, 2:], line_x, margin)
    print(f"margin {margin:.0f} pixels: {counts[0]} to the right, {counts[1]} to the left")

# %% markdown
# Compare the counts with your own. Watch the annotated video in `out/video`, and trace each
# difference to the detector, the tracker or the margin. If there is none, say which of them would
# fail first, and in what scene. Which margin would you use? When does an identity switch change the
# count, and when does it not?

# %% written counting 10
# **Model answer.** The trees have no video, so this uses lesson 17's stored detections and default
# tracker. The white car crosses x = 1120 once, to the right. The program counts that at margins of
# 0 to 5 pixels, but not at 50, as the car starts only 38 pixels from the line. The black car rests
# on x = 880 and never crosses. At a margin of 0 its jitter counts as two crossings each way, and
# from 2 pixels as none. I would use 5. A switch loses a crossing if it falls between the object's
# last box on one
# side and its first on the other, as neither track then has both sides. Elsewhere a new ID changes
# nothing. An ID that jumps to an object on the other side adds a false crossing.
#
# **Rubric.**
#
# - 2: the counts by eye and by program, in both directions.
# - 3: traces each difference to its cause, or argues which part would fail first.
# - 2: a margin above the jitter, and small enough for tracks to reach both sides.
# - 3: a switch during the crossing loses it, or one across the line adds one (2); others are
#   harmless (1).
