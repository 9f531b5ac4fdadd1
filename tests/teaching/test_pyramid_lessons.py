"""Lessons 13 and 14: their solutions against references, and their prose against their data."""

import numpy as np
import pytest

from yad2k_utils import samples
from yad2k_utils.algorithm import area, average_precision, coco_map, iou, precision_recall
from yad2k_utils.algorithm.assignment import assign_task_aligned, find_points_inside
from yad2k_utils.algorithm.coco import IOU_THRESHOLDS, SIZES
from yad2k_utils.algorithm.pyramid import STRIDES, decode_ltrb
from yad2k_utils.teaching.lessons import assignment, pyramids
from yad2k_utils.teaching.lessons.assignment.exercises import get_fcos_ranges
from yad2k_utils.teaching.yolox import INPUT_SHAPE, load_yolox_scene

ONLY_32 = {"stride_8": False, "stride_16": False}
ONLY_8 = {"stride_16": False, "stride_32": False}
CLAIMS = [
    (pyramids.create_stride_explorer, {}, "small 5.8, medium 22.5, large 38.6, all 24.3"),
    (pyramids.create_stride_explorer, ONLY_32, "detect 0 of"),
    (pyramids.create_stride_explorer, ONLY_32, "small 0.4, medium 2.0"),
    (pyramids.create_stride_explorer, {**ONLY_8, "name": "person"}, "detect 0 of"),
    (pyramids.create_stride_explorer, ONLY_8, "large 8.1"),
    (pyramids.create_stride_explorer, {"name": "kite"}, "detect 7 of"),
    (pyramids.create_stride_explorer, {"name": "kite", "stride_8": False}, "845 cells detect 5"),
    (pyramids.create_stride_explorer, {"stride_8": False}, "all 21.6"),
    (pyramids.create_stride_explorer, {"stride_8": False, "stride_32": False}, "all 17.6"),
    (pyramids.create_stride_explorer, {**ONLY_8, "stride_8": False}, "0 cells detect 0"),
    (
        assignment.create_rule_explorer,
        {"box": (0.525, 0.45, 0.625, 0.55)},
        "FCOS 0, Task-aligned 1.",
    ),
    (assignment.create_rule_explorer, {"target": "dog"}, "FCOS 36, Task-aligned 10."),
    (assignment.create_rule_explorer, {"target": "small kite"}, "FCOS 2, Task-aligned 2."),
    (assignment.create_rule_explorer, {"box": (0.5, 0, 1.5, 1)}, "target is 0.69"),
    (assignment.create_focal_explorer, {"gamma": 2}, "make 0.2%"),
    (assignment.create_focal_explorer, {"gamma": 2, "score": "0.5"}, "make 100.0%"),
    (assignment.create_focal_explorer, {"score": "trained"}, "make 8.2%"),
    (assignment.create_top_k_explorer, {}, "6.6 boxes for each detected object; AP 23.7 with"),
    (assignment.create_top_k_explorer, {}, "has 27 boxes"),
    (assignment.create_top_k_explorer, {"top_k": 1}, "has 3 boxes"),
    (assignment.create_top_k_explorer, {"top_k": 1}, "1.3 boxes for each detected object"),
    (assignment.create_top_k_explorer, {"top_k": 1}, "AP 21.6 with NMS and 18.6 without"),
]


@pytest.mark.parametrize(("create_explorer", "settings", "claim"), CLAIMS)
def test_explorer_caption_matches_prose(create_explorer, settings, claim):
    assert claim in create_explorer()(**settings).caption


def test_third_key_press_moves_the_yolov2_positive_to_the_next_cell():
    explorer = assignment.create_rule_explorer()

    def describe_point(press_count):
        shift = 0.025 * press_count
        return explorer(box=(shift, 0, 1 + shift, 1)).panels[0].find_tooltip((304, 144)).text

    assert describe_point(2) == "Cell (4, 9): negative"
    assert describe_point(3) == "Cell (4, 9): anchor 0 is positive"


@pytest.mark.parametrize("seed", range(3))
def test_match_by_size_gives_coco_ap_by_size(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 30, (24, 2))
    gt_boxes = np.hstack([corners, corners + np.geomspace(20, 130, 24)[:, None]])
    boxes = gt_boxes[rng.integers(0, 24, 50)] + rng.normal(0, 2, (50, 4))
    scores = np.linspace(0.9, 0.1, 50)
    coco = coco_map([(scores, boxes, [0] * 50)], [(gt_boxes, [0] * 24)], 1)
    for size, (low, high) in SIZES.items():
        masks = [(low <= area(each)) & (area(each) <= high) for each in (boxes, gt_boxes)]
        aps = []
        for threshold in IOU_THRESHOLDS:
            outcomes = pyramids.MATCH_BY_SIZE.solution(iou(boxes, gt_boxes), *masks, threshold)
            tp_mask = [outcome == "TP" for outcome in outcomes if outcome != "ignored"]
            curve = precision_recall(scores[: len(tp_mask)], tp_mask, masks[1].sum())
            aps.append(average_precision(*curve))
        assert np.mean(aps) == pytest.approx(coco.ap_by_size[size])


def test_anchor_points_and_split_levels_follow_yolox_row_order():
    scene = load_yolox_scene()
    points, strides = assignment.BUILD_ANCHOR_POINTS.solution(INPUT_SHAPE, STRIDES)
    offsets = samples.read_yolox_output("road1").raw[:, :2]
    centers = (scene.candidates.boxes[:, :2] + scene.candidates.boxes[:, 2:]) / 2
    np.testing.assert_allclose(points + (offsets - 0.5) * strides[:, None], centers, atol=1e-3)
    levels = pyramids.SPLIT_LEVELS.solution(points, INPUT_SHAPE, STRIDES)
    assert [level[1, 2].tolist() for level in levels] == [[20, 12], [40, 24], [80, 48]]


@pytest.mark.parametrize("name", samples.YOLOX_SAMPLES)
def test_fcos_targets_decode_to_ground_truth(name):
    scene = load_yolox_scene(name)
    ranges = get_fcos_ranges(scene.strides)
    gt_indices, targets = assignment.ASSIGN_FCOS.solution(scene.points, ranges, scene.gt_boxes)
    positive = gt_indices >= 0
    decoded = decode_ltrb(targets[positive], scene.points[positive])
    assert positive.sum() > 30
    np.testing.assert_allclose(decoded, scene.gt_boxes[gt_indices[positive]], atol=1e-3)


@pytest.mark.parametrize("name", ["dog", "person"])
@pytest.mark.parametrize("top_k", [1, 10, 40])
def test_assign_top_k_equals_training_assignment(name, top_k):
    _, candidates, scores, points, _, gt_boxes, gt_classes = load_yolox_scene(name)
    scores = scores + 1e-6  # The exercise states that scores are above 0.
    expected = assign_task_aligned(scores, candidates.boxes, points, gt_boxes, gt_classes, top_k)
    ious, inside = iou(gt_boxes, candidates.boxes), find_points_inside(gt_boxes, points)
    actual = assignment.ASSIGN_TOP_K.solution(scores[:, gt_classes].T, ious, inside, top_k)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_focal_loss_equals_keras():
    from yad2k_utils.models.backend import keras

    rng = np.random.default_rng(0)
    logits, mask = rng.normal(0, 3, (50, 1)), rng.random((50, 1)) < 0.2
    terms = keras.losses.binary_focal_crossentropy(mask * 1.0, logits, True, from_logits=True)
    actual = assignment.COMPUTE_FOCAL_LOSS.solution(logits, mask, 2, 0.25)
    assert actual == pytest.approx(np.sum(terms) / mask.sum(), rel=1e-5)
