"""YOLO text: rows of `class cx cy w h`, or of a class and a polygon, in normalized coordinates."""

import math
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from yad2k_utils.data.labels.documents import MAX_TEXT_BYTES
from yad2k_utils.data.labels.fields import locate_errors, parse_number
from yad2k_utils.data.labels.geometry import convert_cxcywh, enclose_points
from yad2k_utils.data.labels.records import Annotation, ImageRecord, ParsedFile
from yad2k_utils.errors import InputError
from yad2k_utils.files import read_text

_TOLERANCE = 0.01


class _Row(NamedTuple):
    location: str
    class_index: float
    values: list[float]
    ends_with_integer: bool


def read_yolo(paths: Sequence[Path]) -> list[ParsedFile]:
    rows_by_file = [_read_rows(path) for path in paths]
    _check_polygons([row for rows in rows_by_file for row in rows if len(row.values) > 5])
    return [
        ParsedFile([ImageRecord(path.name, list(map(_parse_row, rows)), is_normalized=True)])
        for path, rows in zip(paths, rows_by_file, strict=True)
    ]


def _read_rows(path: Path) -> list[_Row]:
    rows = []
    for line_number, line in enumerate(read_text(path, MAX_TEXT_BYTES).splitlines(), start=1):
        if tokens := split_tokens(line.partition("#")[0]):
            with locate_errors(location := f"{path}, line {line_number}"):
                class_index, *values = map(parse_number, tokens)
            rows.append(_Row(location, class_index, values, tokens[-1].isdecimal()))
    return rows


def split_tokens(line: str) -> list[str]:
    tokens = line.replace(";", " ").split()
    if len(tokens) >= 5 and "." not in line:  # A comma inside a number is a decimal separator.
        return [token.strip(",").replace(",", ".") for token in tokens]
    return " ".join(tokens).replace(",", " ").split()


def _parse_row(row: _Row) -> Annotation:
    # CVAT's track formats append an integer track id.
    has_track_id = len(row.values) > 4 and len(row.values) % 2 and row.ends_with_integer
    values = row.values[:-1] if has_track_id else row.values
    with locate_errors(row.location):
        if len(values) < 4 or len(values) % 2:
            raise ValueError(
                "expected 5 numbers (class cx cy w h) or a class and a polygon, got "
                f"{len(values) + 1}; remove any score column"
            )
        if max(values) > 2:
            raise ValueError(
                f"{max(values):g} is not a normalized coordinate; "
                "divide pixels by the image's width and height"
            )
        if not row.class_index.is_integer():
            raise ValueError(f"the class index {row.class_index:g} is not an integer")
    is_polygon = len(values) > 4
    box = enclose_points(batched(values, 2, strict=True)) if is_polygon else convert_cxcywh(*values)
    return Annotation(row.location, int(row.class_index), box)


def _check_polygons(rows: list[_Row]) -> None:
    """Refuse rows that are a box with extra columns. One row can be ambiguous, so all are used."""
    if not rows:
        return
    lengths = {len(row.values) for row in rows}
    if lengths == {6} and all(any(map(float.is_integer, row.values[4:])) for row in rows):
        raise InputError(
            f"{rows[0].location}: the row has extra columns (class cx cy w h score id), as in "
            "a tracker's output. Keep only the first 5 columns."
        )
    has_keypoints = all(map(_has_visibility_flags, rows)) or (
        len(lengths) == 1
        and (len(rows) > 1 or lengths != {6})
        and not all(map(_is_parallelogram, rows))
        and any(
            sum(_has_points_in_box(row, stride) for row in rows) >= 0.9 * len(rows)
            for stride in (2, 3)
        )
    )
    for row in rows:
        if has_keypoints or (_has_visibility_flags(row) and 2 in row.values[6:-1:3]):
            raise InputError(
                f"{row.location}: the row is a box followed by keypoints. "
                "Keep only the first 5 columns, or export a detection format."
            )


def _has_visibility_flags(row: _Row) -> bool:
    return len(row.values) % 3 == 1 and set(row.values[6::3]) <= {0, 1, 2}


def _is_parallelogram(row: _Row) -> bool:
    """Return whether the row has 4 points whose diagonals bisect, as an oriented box does."""
    if len(row.values) not in (8, 9):
        return False
    x1, y1, x2, y2, x3, y3, x4, y4 = row.values[:8]
    return math.hypot(x1 + x3 - x2 - x4, y1 + y3 - y2 - y4) < _TOLERANCE


def _has_points_in_box(row: _Row, stride: int) -> bool:
    """Return whether the row is a `cxcywh` box in the image, followed by points inside that box."""
    x1, y1, x2, y2 = convert_cxcywh(*row.values[:4])
    if (len(row.values) - 4) % stride or min(x1, y1, 1 - x2, 1 - y2) < -_TOLERANCE:
        return False
    return all(
        max(x, y) <= 0 or min(x - x1, y - y1, x2 - x, y2 - y) > -_TOLERANCE  # (0, 0) is unlabelled.
        for x, y in zip(row.values[4::stride], row.values[5::stride], strict=True)
    )
