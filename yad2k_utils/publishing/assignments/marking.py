"""The spreadsheet in which a lecturer marks written answers, and its import to the gradebook."""

import hashlib
import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.assignments.restoration import ADDED_TAG
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role
from yad2k_utils.publishing.assignments.spreadsheets import read_rows, write_rows

_COLUMNS = ["question", "student", "points", "out_of", "comment", "answer", "key"]
_MAX_EXCERPT_LENGTH = 2000


@dataclass(frozen=True)
class WrittenAnswer:
    student_id: str
    cell: NotebookNode
    evidence: list[NotebookNode]
    """The report cells, and the student's own cells, since the previous graded cell."""

    @property
    def question(self) -> str:
        return get_grade_id(self.cell)

    @cached_property
    def key(self) -> str:
        """Identifies this version of the answer. A spreadsheet takes it for no number or date."""
        cells = [self.cell, *self.evidence]
        work = [(cell.source, cell.get("attachments"), cell.get("outputs")) for cell in cells]
        content = [self.student_id, self.question, work]
        return "k" + hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def list_written_answers(student_id: str, notebook: NotebookNode) -> list[WrittenAnswer]:
    """Return the answers in an autograded notebook."""
    answers: list[WrittenAnswer] = []
    evidence: list[NotebookNode] = []
    is_after_answer = False
    for cell in notebook.cells:
        if ADDED_TAG in cell.metadata.get("tags", ()):
            (answers[-1].evidence if is_after_answer else evidence).append(cell)
            continue
        role = get_role(cell)
        if role == "report":
            evidence.append(cell)
        elif role == "written":
            answers.append(WrittenAnswer(student_id, cell, evidence))
        if role in ("written", "check"):
            evidence = []
        is_after_answer = role == "written"
    return answers


def synchronize_marks(
    path: Path, gradebook: Gradebook, assignment: str, answers: list[WrittenAnswer]
) -> None:
    """Import the rows of the sheet at `path` that have changed, and append a row for new answers.

    An unchanged row leaves the gradebook alone, so marks from nbgrader's formgrader stay. A mark
    is withdrawn if its answer has been replaced, and its row is kept.
    """
    required_columns = ["key", "points", "comment"]
    rows, delimiter = read_rows(path, required_columns) if path.exists() else ([], ",")
    numbered_rows: dict[str, tuple[int, dict[str, Any]]] = {}
    for number, row in enumerate(rows, 2):
        if row["key"] in numbered_rows and row["key"]:
            raise InputError(
                f"{path}, row {number}: the key {row['key']} is in an earlier row too."
            )
        numbered_rows[row["key"]] = number, row
    state_path = path.with_name(".imported.json")
    state = json.loads(state_path.read_bytes()) if state_path.exists() else {}
    new_rows = []
    for answer in answers:
        location = answer.question, assignment, assignment, answer.student_id
        grade, comment = gradebook.find_grade(*location), gradebook.find_comment(*location)
        state_key = f"{answer.student_id}/{answer.question}"
        previous_key, *imported = state.get(state_key, (answer.key, None, ""))
        if previous_key != answer.key:
            grade.manual_score, comment.manual_comment, imported = None, None, [None, ""]
            if previous_key in numbered_rows:
                numbered_rows[previous_key][1]["answer"] = "(replaced by a later submission)"
        if answer.key in numbered_rows:
            number, row = numbered_rows[answer.key]
            points = _parse_points(row["points"], grade.max_score, f"{path}, row {number}")
            if [points, row["comment"]] != imported:
                grade.manual_score, comment.manual_comment = points, row["comment"] or None
                imported = [points, row["comment"]]
        elif grade.auto_score is None:  # nbgrader has given a blank answer 0.
            imported = [grade.manual_score, comment.manual_comment or ""]
            excerpt = answer.cell.source[:_MAX_EXCERPT_LENGTH]
            values = answer.question, answer.student_id, imported[0], grade.max_score, imported[1]
            new_rows.append(dict(zip(_COLUMNS, (*values, excerpt, answer.key), strict=True)))
        grade.needs_manual_grade = grade.manual_score is None and grade.auto_score is None
        state[state_key] = [answer.key, *imported]
    gradebook.db.commit()
    if new_rows:
        columns = list(dict.fromkeys([*(rows[0] if rows else ()), *_COLUMNS]))
        write_rows(path, columns, rows + new_rows, delimiter)
    write_atomically(state_path, json.dumps(state).encode())


def _parse_points(text: str, maximum: float, location: str) -> float | None:
    if not text.strip():
        return None
    try:
        points = float(text.replace(",", "."))
    except ValueError:
        points = math.nan
    if not 0 <= points <= maximum:
        raise InputError(f"{location}: points must be from 0 to {maximum:g}, not {text!r}.")
    return points
