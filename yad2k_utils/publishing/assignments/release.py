"""Make the students' notebook from the lecturer's, with nbgrader."""

import hashlib
import json
import tempfile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment

from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.assignments.config import run_converter
from yad2k_utils.publishing.assignments.course import Course

_DIGEST_KEY = "yolo_course_digest"


def release_assignment(course: Course, assignment: str) -> bool:
    """Update the gradebook and `release/` from the source notebook.

    Returns:
        False if the released notebook has been edited, and is therefore kept.
    """
    # nbgrader empties its destination first, and deletes it after an error.
    with tempfile.TemporaryDirectory(dir=course.root, prefix=".release-") as directory:
        step = Path(directory).name
        settings = {
            "assignment_id": assignment,
            "notebook_id": assignment,
            "release_directory": step,
        }
        try:
            run_converter(GenerateAssignment, course, CourseDirectory=settings)
        except InputError as error:
            raise InputError(f"{course.get_notebook_path('source', assignment)}: {error}") from None
        notebook = course.read_notebook(step, assignment)
    notebook.metadata[_DIGEST_KEY] = _hash_cells(notebook)
    path = course.get_notebook_path("release", assignment)
    if path.exists():
        previous = course.read_notebook("release", assignment)
        if _hash_cells(previous) == notebook.metadata[_DIGEST_KEY]:
            return True
        if _hash_cells(previous) != previous.metadata.get(_DIGEST_KEY):
            return False
    write_atomically(path, nbformat.writes(notebook).encode())
    return True


def _hash_cells(notebook: NotebookNode) -> str:
    cells = [
        (cell.source, cell.metadata.get("nbgrader"), cell.get("attachments") or None)
        for cell in notebook.cells
    ]
    return hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()
