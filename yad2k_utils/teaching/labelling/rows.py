"""A YOLO label file as rows of text, so that an edit leaves every other row as it was."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from yad2k_utils.data.labels.documents import MAX_TEXT_BYTES
from yad2k_utils.data.labels.readers.yolo import read_yolo, split_tokens
from yad2k_utils.data.labels.records import Box
from yad2k_utils.files import read_text


class Row(NamedTuple):
    text: str
    class_index: int = -1
    box: Box | None = None
    """Normalized `xyxy`, or None for a comment or a blank line."""
    is_editable: bool = False
    """False for a polygon, a box with a track id, or an unknown class."""


class ImageLabels(NamedTuple):
    """The rows of one image. A draft began as predictions, and is not part of the dataset."""

    status: Literal["unlabelled", "draft", "labelled"]
    rows: tuple[Row, ...] = ()

    @property
    def text(self) -> str:
        return "".join(f"{row.text}\n" for row in self.rows)

    def matches(self, other: "ImageLabels") -> bool:
        return (self.status, self.text) == (other.status, other.text)


def read_rows(path: Path, class_count: int) -> tuple[Row, ...]:
    """Return every line of `path`. Raise `InputError` if the label reader refuses the file."""
    annotations = {a.location: a for a in read_yolo([path])[0].records[0].annotations or ()}
    rows = []
    for number, text in enumerate(read_text(path, MAX_TEXT_BYTES).splitlines(), start=1):
        annotation = annotations.get(f"{path}, line {number}")
        if annotation is None or annotation.xyxy is None:
            rows.append(Row(text))
            continue
        class_index = int(annotation.label)
        is_plain_box = len(split_tokens(text.partition("#")[0])) == 5
        rows.append(
            Row(text, class_index, annotation.xyxy, is_plain_box and 0 <= class_index < class_count)
        )
    return tuple(rows)


def create_row(class_index: int, box: Sequence[float], replaced_text: str = "") -> Row:
    """Return the row for a normalized `xyxy` box, with any comment of the row that it replaces."""
    x1, y1, x2, y2 = map(float, box)
    values = (x1 + x2) / 2, (y1 + y2) / 2, abs(x2 - x1), abs(y2 - y1)
    comment = "".join(replaced_text.partition("#")[1:])
    text = " ".join([str(class_index), *(f"{value:.6f}" for value in values), comment]).rstrip()
    return Row(text, class_index, (x1, y1, x2, y2), is_editable=True)
