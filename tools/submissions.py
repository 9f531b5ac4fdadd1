"""Generated submissions, for the grading tests and benchmark."""

import re

from nbformat import NotebookNode

from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role


def find_cell(notebook: NotebookNode, grade_id: str) -> NotebookNode:
    """Return the cell with an nbgrader ID."""
    return next(cell for cell in notebook.cells if get_grade_id(cell) == grade_id)


def create_submission(course: Course, assignment: str) -> NotebookNode:
    """Return the released notebook, with each solution and model answer filled in."""
    source, notebook = (course.read_notebook(step, assignment) for step in ("source", "release"))
    for cell in notebook.cells:
        if get_role(cell) in ("answer", "written"):
            text = find_cell(source, get_grade_id(cell)).source
            cell.source = re.sub(r"(?s)\*\*Rubric.*|\*\*Model answer\.\*\* ", "", text)
    return notebook
