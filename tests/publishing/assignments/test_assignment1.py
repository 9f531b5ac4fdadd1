"""Assignment 1's solutions against brute force, the package and finite differences."""

from itertools import product

import numpy as np
import pytest

from yad2k_utils.algorithm import grid
from yad2k_utils.algorithm.boxes import area
from yad2k_utils.publishing.assignments import source
from yad2k_utils.publishing.assignments.scoring import generate_hidden_cases


def count_covering_windows(boxes, image_shape, side, stride):
    ys, xs = (range(0, length - side + 1, stride) for length in image_shape)
    return [
        sum(x <= x1 and y <= y1 and x2 <= x + side and y2 <= y + side for x, y in product(xs, ys))
        for x1, y1, x2, y2 in boxes.tolist()
    ]


def find_coarsest_grid(boxes, image_shape, max_size):
    centers = (boxes[:, :2] + boxes[:, 2:]) / 2
    for size in range(1, max_size + 1):
        cells = centers // (np.array(image_shape[::-1]) / size)
        if len(set(map(tuple, cells))) == len(boxes):
            return size
    return 0


def coarsen_labels(labels, factors):
    rows, columns, length = labels.shape
    boxes, classes = grid.decode_labels(labels, (rows, columns))
    grid_shape = rows // factors[0], columns // factors[1]
    merged = np.zeros((*grid_shape, length))
    boxes = boxes + 1e-9  # A center on a grid line stays in the cell after it.
    for index in np.argsort(area(boxes)):
        arguments = (rows, columns), grid_shape
        cell = tuple(grid.find_cell(boxes[index], *arguments))
        merged[cell] = grid.encode_label(boxes[index], classes[index], *arguments, length - 5)
    return merged


def compute_mined_loss(logits, targets, ratio):
    def compute_loss(values):
        total = 0
        for image, labels in zip(values, targets, strict=True):
            negatives = sorted(np.logaddexp(0, image[labels == 0]), reverse=True)
            total += sum(negatives[: ratio * max(int(labels.sum()), 1)])
            total += np.logaddexp(0, -image[labels == 1]).sum()
        return total / max(targets.sum(), 1)

    steps = 1e-5 * np.eye(logits.size).reshape(-1, *logits.shape)
    slopes = [(compute_loss(logits + step) - compute_loss(logits - step)) / 2e-5 for step in steps]
    return compute_loss(logits), np.reshape(slopes, logits.shape)


@pytest.mark.parametrize(
    "reference", [count_covering_windows, find_coarsest_grid, coarsen_labels, compute_mined_loss]
)
def test_solution_agrees_with_reference(reference):
    notebook = source.build_source_notebook(source.list_assignment_paths()[0])
    task = source.load_tasks(notebook)[reference.__name__]
    for cases in generate_hidden_cases(task, "any seed"):
        for case in cases:
            expected = reference(*case.arguments)
            assert task.compare(task.solution(*case.arguments), expected, case) == ""
