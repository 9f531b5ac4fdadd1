"""The nbgrader preprocessor that puts a student's work back into the released notebook's cells.

nbgrader's `OverwriteCells` needs each cell's metadata to be intact. This makes it so, whatever the
student has deleted, duplicated, moved or converted.
"""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.preprocessors import NbGraderPreprocessor

from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.source import UNEXECUTED_ROLES, get_grade_id, get_role

ADDED_TAG = "added-by-student"


class RestoreCells(NbGraderPreprocessor):  # type: ignore[misc]
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        course = Course(Path(self.config.CourseDirectory.root))
        released = course.read_notebook("release", resources["nbgrader"]["assignment"])
        return restore_cells(nb, released), resources


def restore_cells(submitted: NotebookNode, released: NotebookNode) -> NotebookNode:
    """Fill `released` in place with the answers, added cells and saved outputs of `submitted`.

    An added cell stays after the cell that it followed. Text that was added between a question
    and the next released cell becomes part of the written answer.
    """
    cells = released.cells
    matches: dict[int, NotebookNode] = {}
    additions: defaultdict[int, list[NotebookNode]] = defaultdict(list)
    anchor = -1
    for cell in submitted.cells:
        index = _find_released_index(cell, cells, anchor)
        anchor = anchor if index is None else index
        role = "" if index is None else get_role(cells[index])
        if role in ("answer", "written", *UNEXECUTED_ROLES) and anchor not in matches:
            matches[anchor] = cell
        elif role not in ("given", "check") and (
            index is None or cell.source != cells[index].source
        ):
            additions[anchor].append(cell)
    for index, cell in enumerate(cells):
        if get_role(cell) == "written":
            parts = [matches[index]] if index in matches else []
            for key in (index - 1, index):
                parts += [added for added in additions[key] if added.cell_type != "code"]
                additions[key] = [added for added in additions[key] if added.cell_type == "code"]
            _merge_text(cell, parts)
        elif get_role(cell) == "answer" and matches.get(index, cell).source == cell.source:
            name = get_grade_id(cell).removesuffix("_answer")
            if any(defines_function(added, name) for added in chain(*additions.values())):
                cell.source = f"# {name} is in another cell."  # The stub would redefine it.
        elif index in matches:
            cell.update(source=matches[index].source, outputs=matches[index].get("outputs", []))
    released.cells = [_copy_added_cell(added) for added in additions[-1]]
    for index, cell in enumerate(cells):
        released.cells += [cell, *map(_copy_added_cell, additions[index])]
    return released


def defines_function(cell: NotebookNode, name: str) -> bool:
    """Return whether `cell` is code with a top-level `def name`."""
    return cell.cell_type == "code" and bool(re.search(rf"(?m)^def {name}\b", cell.source))


def _find_released_index(cell: NotebookNode, cells: list[NotebookNode], anchor: int) -> int | None:
    """Match by nbgrader's ID, the cell's ID or the text, preferring cells after `anchor`."""
    indices: list[int] = [*range(anchor + 1, len(cells)), *range(anchor + 1)]
    for get_key in (get_grade_id, lambda c: c.get("id"), lambda c: c.source):
        if key := get_key(cell):
            for index in indices:
                if get_key(cells[index]) == key:
                    return index
    return None


def _merge_text(cell: NotebookNode, parts: list[NotebookNode]) -> None:
    """Replace the placeholder in `cell`, unless `parts` adds nothing to it."""
    texts = []
    for number, part in enumerate(parts):
        text = part.source.replace(cell.source, "")
        for name, bundle in part.get("attachments", {}).items():
            # Every pasted screenshot is called image.png.
            text = text.replace(f"attachment:{name}", f"attachment:{number}-{name}")
            cell.setdefault("attachments", {})[f"{number}-{name}"] = bundle
        texts.append(text.strip())
    cell.source = "\n\n".join(filter(None, texts)) or cell.source


def _copy_added_cell(cell: NotebookNode) -> NotebookNode:
    copy: NotebookNode
    if cell.cell_type == "code":
        copy = v4.new_code_cell(cell.source, outputs=cell.outputs)
    else:
        copy = v4.new_markdown_cell(cell.source, attachments=cell.get("attachments", {}))
    copy.metadata.tags = [ADDED_TAG]
    return copy
