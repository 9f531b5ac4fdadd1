"""The random cases of lesson 07."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from yad2k_utils.data.imaging import Image
from yad2k_utils.teaching import Case
from yad2k_utils.teaching.exercises.cases import (
    sample_boxes,
    sample_integers,
    sample_values,
)


def generate_prepare_photo(rng: Generator) -> Iterator[Case]:
    # All resampling filters agree on a single color, so these cases can have a tight tolerance.
    for color in (sample_integers(rng, 0, 120, 3), sample_integers(rng, 200, 255, 3)):
        image = Image.new("RGB", sample_integers(rng, 1, 150, 2), color)
        size = tuple(32 * count for count in sample_integers(rng, 1, 4, 2))
        yield Case(f"an image of the single color {color}", image, size, tolerance=1e-3)


def generate_to_pixels(rng: Generator) -> Iterator[Case]:
    for description, box_count, low, high in (
        ("one box", 1, 0, 10),
        ("four boxes", 4, 0, 10),
        ("boxes that cross the top and left edges", 2, -4, -1),
        ("boxes that cross the bottom and right edges", 2, 17, 19),
        ("more than ten boxes", 12, 0, 10),
    ):
        boxes = sample_boxes(rng, box_count, low, high) / 20
        yield Case(description, boxes, sample_integers(rng, 50, 2000, 2))


def generate_find_objects(rng: Generator) -> Iterator[Case]:
    for description, shape, center_range, size_range in (
        ("one box that extends beyond the image", (1, 1, 1), (0, 1), (2, 3)),
        ("overlapping boxes of two classes", (1, 2, 2), (0.48, 0.52), (0.5, 0.6)),
        ("a crowd of boxes", (2, 2, 3), (0.3, 0.7), (0.3, 0.6)),
        ("more than ten objects", (3, 3, 2), (0, 1), (0.05, 0.15)),
        ("more than 100 objects", (7, 9, 3), (0, 1), (0.02, 0.06)),
    ):
        box_count = int(np.prod(shape))
        objectness = 0.98 - rng.permutation(box_count).reshape(*shape, 1) / box_count / 2
        centers, sizes = (sample_values(rng, *r, *shape, 2) for r in (center_range, size_range))
        probabilities = np.array([(0.93, 0.07), (0.19, 0.81)])[rng.integers(2, size=shape)]
        outputs = objectness.round(4), centers, sizes, probabilities
        # No IoU or score equals a threshold with this many digits.
        thresholds = (sample_values(rng, 0.3, 0.5, 2) + 0.001237).round(6).tolist()
        yield Case(description, outputs, sample_integers(rng, 50, 2000, 2), *thresholds)
