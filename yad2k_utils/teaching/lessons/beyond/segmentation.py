"""Segment an image by color, with Felzenszwalb and Huttenlocher's graph method."""

from typing import TYPE_CHECKING

import numpy as np

from yad2k_utils.teaching import Array

if TYPE_CHECKING:
    from PIL import Image


def find_adjacent_pairs(grid: Array) -> Array:
    """Return the (2, N) values of all 4-connected pairs of cells of a 2-D array."""
    horizontal, vertical = (grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:])
    return np.hstack([np.reshape(horizontal, (2, -1)), np.reshape(vertical, (2, -1))])


def segment_image(image: "Image.Image", scale: int) -> Array:
    """Return each pixel's (height, width) segment index. A segment has at least `scale` pixels.

    Edges merge segments in ascending order of color difference, unless that exceeds either
    segment's internal difference plus `scale / size`.
    """
    from PIL import ImageFilter

    bands = [np.asarray(band.filter(ImageFilter.GaussianBlur(0.8))) for band in image.split()]
    colors = np.stack(bands, axis=-1).reshape(-1, 3).astype(np.int32)
    pixel_count = len(colors)
    pairs = find_adjacent_pairs(np.arange(pixel_count).reshape(image.height, image.width))
    differences = np.linalg.norm(colors[pairs[0]] - colors[pairs[1]], axis=1)
    order = np.argsort(differences, kind="stable")
    parent, size = list(range(pixel_count)), [1] * pixel_count
    max_difference = [float(scale)] * pixel_count

    def find_root(pixel: int) -> int:
        while (parent_index := parent[pixel]) != pixel:
            parent[pixel] = parent[parent_index]
            pixel = parent_index
        return pixel

    def merge_roots(a: int, b: int, difference: float) -> None:
        if size[a] < size[b]:
            a, b = b, a
        parent[b] = a
        size[a] += size[b]
        max_difference[a] = difference + scale / size[a]

    boundary_edges = []
    for a, b, difference in zip(
        *pairs[:, order].tolist(), differences[order].tolist(), strict=True
    ):
        if (a := find_root(a)) != (b := find_root(b)):
            if difference <= max_difference[a] and difference <= max_difference[b]:
                merge_roots(a, b, difference)
            else:
                boundary_edges.append((a, b, difference))
    for a, b, difference in boundary_edges:
        if (a := find_root(a)) != (b := find_root(b)) and min(size[a], size[b]) < scale:
            merge_roots(a, b, difference)
    _, segment_indices = np.unique(
        [find_root(pixel) for pixel in range(pixel_count)], return_inverse=True
    )
    return segment_indices.reshape(image.height, image.width)
