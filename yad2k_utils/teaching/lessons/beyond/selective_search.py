"""A short form of selective search (Uijlings, van de Sande, Gevers and Smeulders, 2013)."""

import heapq
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from yad2k_utils.algorithm import scale_boxes
from yad2k_utils.teaching import Array
from yad2k_utils.teaching.lessons.beyond.segmentation import find_adjacent_pairs, segment_image

if TYPE_CHECKING:
    from PIL import Image

MAX_PROPOSALS = 2000
_SEARCH_SIZE = (500, 500)
_SETTINGS = tuple(product(("HSV", "YCbCr"), (50, 100)))
"""The color space and the `scale` of each initial segmentation."""
_COLOR_BINS, _ORIENTATION_BINS, _MAGNITUDE_EDGES = 25, 8, (2, 6, 18)

Pair = tuple[int, int]


class Segment(NamedTuple):
    area: float
    """As a fraction of the image."""
    box: tuple[float, ...]
    """Normalized `xyxy`."""
    histograms: Array
    """The color and texture histograms, concatenated. Each sums to 1."""


def selective_search(image: "Image.Image") -> Array:
    """Return (N, 4) `xyxy` proposals in pixels. Late merges tend to come first."""
    from PIL import ImageOps

    resized, rng = ImageOps.contain(image, _SEARCH_SIZE), np.random.default_rng(0)
    boxes, ranks = [], []
    for mode, scale in _SETTINGS:
        converted = resized.convert(mode)
        segment_indices = segment_image(converted, scale)
        initial = _describe_segments(converted, segment_indices)
        segments = merge_all(initial, _find_adjacent_segments(segment_indices))
        boxes += [segment.box for segment in segments]
        # Without the shuffle, the first proposals would all be large.
        ranks += (np.arange(len(segments), 0, -1) * rng.random(len(segments))).tolist()
    distinct = list(dict.fromkeys(boxes[index] for index in np.argsort(ranks)))
    return scale_boxes(np.array(distinct[:MAX_PROPOSALS]), (image.height, image.width))


def merge_all(initial: list[Segment], adjacent_pairs: set[Pair]) -> list[Segment]:
    """Return the `initial` segments, then each merged one, until one covers the image."""
    segments = list(initial)
    neighbors: dict[int, set[int]] = {index: set() for index in range(len(segments))}
    queue: list[tuple[float, int, int]] = []

    def add_edge(a: int, b: int) -> None:
        neighbors[a].add(b)
        neighbors[b].add(a)
        heapq.heappush(queue, (-compute_similarity(segments[a], segments[b]), a, b))

    for pair in adjacent_pairs:
        add_edge(*pair)
    while queue:
        _, a, b = heapq.heappop(queue)
        if a in neighbors and b in neighbors:  # Otherwise one has been merged since.
            segments.append(merge_pair(segments[a], segments[b]))
            adjacent, new_index = neighbors.pop(a) | neighbors.pop(b), len(segments) - 1
            neighbors[new_index] = set()
            for other in adjacent & neighbors.keys():
                add_edge(other, new_index)
    return segments


def compute_similarity(a: Segment, b: Segment) -> float:
    """Return a value that is high for small, similar segments that fill their enclosing box."""
    x1, y1, x2, y2 = _enclose_boxes(a, b)
    appearance = np.minimum(a.histograms, b.histograms).sum()
    size = 1 - (a.area + b.area)
    fill = 1 - ((x2 - x1) * (y2 - y1) - a.area - b.area)
    return float(appearance + size + fill)


def merge_pair(a: Segment, b: Segment) -> Segment:
    area = a.area + b.area
    return Segment(
        area, _enclose_boxes(a, b), (a.area * a.histograms + b.area * b.histograms) / area
    )


def _enclose_boxes(a: Segment, b: Segment) -> tuple[float, ...]:
    return (*map(min, a.box[:2], b.box[:2]), *map(max, a.box[2:], b.box[2:]))


def _find_adjacent_segments(segment_indices: Array) -> set[Pair]:
    low, high = np.sort(find_adjacent_pairs(segment_indices), axis=0)
    return set(zip(low[low < high].tolist(), high[low < high].tolist(), strict=True))


def _describe_segments(image: "Image.Image", segment_indices: Array) -> list[Segment]:
    pixels, sizes = np.asarray(image, np.intp), np.bincount(segment_indices.ravel())

    def compute_histogram(values: Array, bins: int) -> Array:
        counts = np.bincount((segment_indices * bins + values).ravel(), minlength=len(sizes) * bins)
        return np.asarray(counts.reshape(-1, bins) / sizes[:, None])

    colors = [
        compute_histogram(pixels[..., c] * _COLOR_BINS // 256, _COLOR_BINS) / 3 for c in range(3)
    ]
    mean = pixels.mean(axis=-1)
    dy, dx = (np.roll(mean, -1, axis) - mean for axis in (0, 1))
    orientation = np.rint(np.arctan2(dy, dx) / (2 * np.pi) * _ORIENTATION_BINS).astype(int)
    magnitude = np.digitize(np.hypot(dy, dx), _MAGNITUDE_EDGES)
    texture = compute_histogram(
        magnitude * _ORIENTATION_BINS + orientation % _ORIENTATION_BINS,
        (len(_MAGNITUDE_EDGES) + 1) * _ORIENTATION_BINS,
    )

    y, x = np.indices(segment_indices.shape)
    coordinates = np.column_stack([x.ravel(), y.ravel()])[np.argsort(segment_indices.ravel())]
    starts = np.cumsum(sizes) - sizes
    bounds = np.minimum.reduceat(coordinates, starts), np.maximum.reduceat(coordinates, starts) + 1
    boxes = map(tuple, (np.hstack(bounds) / (image.size * 2)).tolist())
    return list(
        map(Segment, (sizes / segment_indices.size).tolist(), boxes, np.hstack([*colors, texture]))
    )
