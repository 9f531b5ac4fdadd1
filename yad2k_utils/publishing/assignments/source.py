"""An assignment's text file as an nbgrader source notebook, and the tasks that it defines."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments.task import Task

_HEADER = re.compile(r"^# %% *(.*)\n", re.MULTILINE)
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},  # The site's kernel is selected by this.
}
_MARKDOWN_ROLES = ("markdown", "written")
UNEXECUTED_ROLES = ("demo", "report")
"""Code cells that only the student runs. Grading keeps their saved outputs."""
_ROLES = (*_MARKDOWN_ROLES, *UNEXECUTED_ROLES, "private", "given", "answer", "check")

SETUP_ID = "setup"
_SETUP = """\
import numpy as np

from yad2k_utils.teaching import set_up

set_up()"""
_INSTRUCTIONS = """\
**How to work.** Run the cells in order. Replace each `...` with your code, and write each answer in
the cell that asks for it. You may add cells. Write the tasks with NumPy and the standard library.
Keep each function's name and parameters. A function that writes into an array or list that it was
given fails, even if its result is right, so work on a copy.

**Marks.** The check under a task gives advice. Your mark comes from other inputs of the same kinds:
nothing if the ordinary kind fails, and otherwise an equal share for each kind that passes. The
check cannot find every fault, so test each rule of the task yourself too.

**Hand in** this one file. Save it first; on the course's site, then choose *File > Download*."""


def list_assignment_paths() -> list[Path]:
    """Return the text file of each assignment, in order."""
    return sorted(assets.ASSIGNMENTS.glob("assignment*.py"))


def build_source_notebook(path: Path) -> NotebookNode:
    """Convert a file of `# %% ROLE [NAME] [POINTS]` cells, of which the first is the brief."""
    _, *parts = _HEADER.split(path.read_text(encoding="utf-8"))
    cells = [
        _create_cell(text.strip("\n"), *header.split())
        for header, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    cells[1:1] = [_create_cell(_INSTRUCTIONS, "markdown"), _create_cell(_SETUP, "given", SETUP_ID)]
    for index, cell in enumerate(cells):
        cell.id = f"{path.stem}-{index}"
        if "nbgrader" in cell.metadata:
            cell.metadata.nbgrader.setdefault("grade_id", f"{get_role(cell)}_{index}")
    notebook: NotebookNode = v4.new_notebook(cells=cells, metadata=_METADATA)
    return notebook


def get_role(cell: NotebookNode) -> str:
    """Return the role in the cell's tags, or "" if it has none."""
    return next((tag for tag in cell.metadata.get("tags", ()) if tag in _ROLES), "")


def get_grade_id(cell: NotebookNode) -> str:
    """Return the cell's nbgrader identifier, or "" if it has none."""
    metadata = cell.metadata.get("nbgrader")
    return str(metadata.get("grade_id", "")) if isinstance(metadata, dict) else ""


def load_tasks(notebook: NotebookNode) -> dict[str, Task]:
    """Run a source notebook's definitions. Return the `Task` of each check cell, by grade ID."""
    namespace: dict[str, Any] = {"__name__": "assignment"}
    tasks = {}
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type != "code" or get_role(cell) in ("", *UNEXECUTED_ROLES):
            continue
        try:
            exec(compile(cell.source, f"<cell {number}>", "exec"), namespace)
        except Exception as error:
            raise InputError(f"cell {number} raised {type(error).__name__}: {error}") from error
        if get_role(cell) == "check":
            grade_id = get_grade_id(cell)
            if not isinstance(task := namespace.get(grade_id.upper()), Task):
                raise InputError(f"cell {number} must define {grade_id.upper()} = Task(...)")
            tasks[grade_id] = task
    return tasks


def _create_cell(text: str, role: str, name: str = "", points: str = "") -> NotebookNode:
    if role not in _ROLES:
        raise InputError(f"the role of a cell must be one of {', '.join(_ROLES)}, not {role!r}")
    cell: NotebookNode
    if role in _MARKDOWN_ROLES:
        cell = v4.new_markdown_cell(re.sub(r"(?m)^# ?", "", text))
    else:
        cell = v4.new_code_cell(re.sub(r"(?m)^# (?=[!%]\w)", "", text))
    if role != "markdown":
        cell.metadata.tags = [role]
    if role in ("given", "answer", "check", "written"):
        cell.metadata.nbgrader = {
            "schema_version": 3,
            "grade": role in ("check", "written"),
            "solution": role in ("answer", "written"),
            "locked": role in ("given", "check"),
            "task": False,
        }
        if name:
            cell.metadata.nbgrader.grade_id = f"{name}_answer" if role == "answer" else name
        if cell.metadata.nbgrader.grade:
            cell.metadata.nbgrader.points = int(points)
    return cell
