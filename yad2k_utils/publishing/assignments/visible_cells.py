"""The nbgrader preprocessor that replaces a source notebook's tasks with their visible checks."""

import re
import textwrap
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments.source import SETUP_ID, get_grade_id, get_role, load_tasks
from yad2k_utils.teaching.assignments.serialization import compress_value

_LOAD_CHECKS = """
from yad2k_utils.teaching.assignments import load_checks

tasks = load_checks("{}")"""


class WriteVisibleChecks(NbGraderPreprocessor):  # type: ignore[misc]
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        tasks = load_tasks(nb)
        if tasks and SETUP_ID not in map(get_grade_id, nb.cells):
            raise InputError(f"the cell with the nbgrader ID {SETUP_ID!r} is missing")
        nb.cells = [cell for cell in nb.cells if get_role(cell) != "private"]
        for cell in nb.cells:
            role, grade_id = get_role(cell), get_grade_id(cell)
            if grade_id and not role:
                raise InputError(f"tag the cell {grade_id!r} as given, answer, check or written")
            if role == "check":
                cell.source = f"tasks.{grade_id.upper()}.check({grade_id})"
            elif grade_id == SETUP_ID:
                data = compress_value([task.export_visible_check() for task in tasks.values()])
                cell.source = f"# Run this cell first.\n{cell.source}\n{_LOAD_CHECKS.format(data)}"
                cell.metadata.jupyter = {"source_hidden": True}
            elif role == "demo":
                if names := [name for name in tasks if re.search(rf"\b{name}\b", cell.source)]:
                    arguments = ", ".join(f"{name}={name}" for name in names)
                    body = textwrap.indent(cell.source, "    ")
                    cell.source = f"if tasks.are_passing({arguments}):\n{body}"
            elif cell.cell_type == "markdown" and not role:
                cell.metadata.update(editable=False, deletable=False)
        return nb, resources
