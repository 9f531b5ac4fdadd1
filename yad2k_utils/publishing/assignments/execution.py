"""The nbgrader preprocessor that runs a submission, and writes each check cell's partial credit."""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Integer

from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.kernel import StudentKernel, format_call
from yad2k_utils.publishing.assignments.restoration import defines_function
from yad2k_utils.publishing.assignments.scoring import TaskScore, describe_error, score_task
from yad2k_utils.publishing.assignments.source import (
    SETUP_ID,
    UNEXECUTED_ROLES,
    get_grade_id,
    get_role,
    load_tasks,
)

NOTE_KEY = "grading_note"
"""In a cell's metadata: what went wrong when grading ran it."""


class RunHiddenCases(NbGraderPreprocessor):  # type: ignore[misc]
    """Run the cells in order, with each task's hidden cases at the position of its check."""

    timeout = Integer(300, help="Seconds after which nothing more is run.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        course = Course(Path(self.config.CourseDirectory.root))
        self.tasks = load_tasks(course.read_notebook("source", resources["nbgrader"]["assignment"]))
        self.seed, self.deadline = course.read_seed(), time.monotonic() + self.timeout
        with closing(StudentKernel(course, parent=self, log=self.log)) as self.kernel:
            self._run_notebook([cell for cell in nb.cells if cell.cell_type == "code"])
        return nb, resources

    def _run_notebook(self, cells: list[NotebookNode]) -> None:
        check_indices = [index for index, cell in enumerate(cells) if get_role(cell) == "check"]
        end = max(check_indices, default=-1) + 1
        retries = []
        for index, cell in enumerate(cells[:end]):
            if index in check_indices:
                score = self._score_cell(cell)
                _write_score(cell, score)
                is_redefined = any(defines_function(c, get_grade_id(cell)) for c in cells[index:])
                lacks_name = score.errors & {"NameError", "undefined"}
                if score.fraction < 1 and (lacks_name or is_redefined):
                    retries.append((cell, score))
            elif get_role(cell) not in UNEXECUTED_ROLES:
                self._run_cell(cell)
                if index == 0 and get_grade_id(cell) == SETUP_ID and NOTE_KEY in cell.metadata:
                    raise InputError(f"the assignment's set-up cell {cell.metadata[NOTE_KEY]}")
        # A student may have run the cells out of order, or used a name that a demo imported.
        if retries:
            for index, cell in enumerate(cells):
                if get_role(cell) == "demo" or (index >= end and get_role(cell) != "report"):
                    self._run_cell(cell)
        for cell, first_score in retries:
            if (score := self._score_cell(cell)).fraction >= first_score.fraction:
                _write_score(cell, score)

    def _run_cell(self, cell: NotebookNode) -> None:
        is_late = time.monotonic() > self.deadline
        if error := "submission_timeout" if is_late else self.kernel.run_cell(cell.source):
            cell.metadata[NOTE_KEY] = describe_error(error)

    def _score_cell(self, cell: NotebookNode) -> TaskScore:
        return score_task(self.tasks[get_grade_id(cell)], self.seed, self._send_request)

    def _send_request(self, request: str) -> str:
        if time.monotonic() > self.deadline:
            return json.dumps({"error": "submission_timeout"})
        error = self.kernel.run_code(format_call("run_hidden_cases", request))
        return json.dumps({"error": error}) if error else self.kernel.reply


def _write_score(cell: NotebookNode, score: TaskScore) -> None:
    """nbgrader reads a test cell's result as its partial credit."""
    points = round(score.fraction * cell.metadata.nbgrader.points, 2)
    cell.outputs = [
        v4.new_output("stream", text="\n".join(score.lines)),
        v4.new_output("execute_result", {"text/plain": str(points)}),
    ]
