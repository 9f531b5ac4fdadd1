"""From the gradebook to `results/ASSIGNMENT/`: marks, feedback pages and the marking page."""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.api import Gradebook

from yad2k_utils.files import hash_file, write_atomically
from yad2k_utils.publishing.assignments.config import open_gradebook
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.marking import list_written_answers, synchronize_marks
from yad2k_utils.publishing.assignments.rendering import write_page
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role
from yad2k_utils.publishing.assignments.spreadsheets import write_rows
from yad2k_utils.publishing.assignments.submissions import Submission


class Mark(NamedTuple):
    points: float | None
    """None until the lecturer has marked it."""
    out_of: float


@dataclass(frozen=True)
class StudentResult:
    name: str
    lms_id: str
    marks: dict[str, Mark]
    comments: dict[str, str | None]
    total: float
    out_of: float

    @property
    def unmarked_count(self) -> int:
        return sum(mark.points is None for mark in self.marks.values())


def get_results_directory(course: Course, assignment: str) -> Path:
    """Return where `write_results` writes."""
    return course.root / "results" / assignment


def write_results(
    course: Course, assignment: str, submissions: list[Submission]
) -> dict[str, StudentResult]:
    """Import `written.csv`, then write `marks.csv`, `marking.html` and `feedback/`.

    A student whose file has a problem gets a row with no marks, and no feedback page.

    Returns:
        The result of each graded student, by ID.
    """
    directory = get_results_directory(course, assignment)
    source_cells = course.read_notebook("source", assignment).cells
    graded_cells = [cell for cell in source_cells if get_role(cell) in ("check", "written")]
    parts = [get_grade_id(cell) for cell in graded_cells]
    problems = [submission for submission in submissions if submission.problem]
    graded = {s.student_id: s for s in submissions if not s.problem}
    notebooks = {key: course.read_notebook("autograded", assignment, key) for key in sorted(graded)}
    with open_gradebook(course) as gradebook:
        answers = [a for pair in notebooks.items() for a in list_written_answers(*pair)]
        answers.sort(key=lambda answer: parts.index(answer.question))
        synchronize_marks(directory / "written.csv", gradebook, assignment, answers)
        results = {key: _read_result(gradebook, assignment, key, parts) for key in notebooks}
    for student_id, result in results.items():
        context = {"assignment": assignment, "result": result, "notebook": notebooks[student_id]}
        write_page(directory / "feedback" / f"{student_id}.html", "feedback.html", **context)
    for submission in problems:
        (directory / "feedback" / f"{submission.student_id}.html").unlink(missing_ok=True)
    write_page(
        directory / "marking.html",
        "marking.html",
        assignment=assignment,
        questions=_list_questions(source_cells),
        answers=[
            a for a in answers if results[a.student_id].comments[a.question] != "No response."
        ],
    )
    rows = [_create_row(key, result, str(graded[key].path)) for key, result in results.items()]
    rows += [
        {"student": s.student_id, "name": s.name, "lms_id": s.lms_id, "file": str(s.path)}
        | {"status": f"not graded: {s.problem}"}
        for s in problems
    ]
    columns = ["student", "name", "lms_id", "total", "out_of", "status", *parts, "file"]
    _write_marks(directory / "marks.csv", columns, rows)
    return results


def _write_marks(path: Path, columns: list[str], rows: list[dict[str, Any]]) -> None:
    """Replace the file at `path`, after renaming it if the lecturer has edited it."""
    digest_path = path.with_name(".marks.sha256")
    if path.exists() and not (digest_path.exists() and digest_path.read_text() == hash_file(path)):
        backups = (path.with_stem(f"marks-edited-{number}") for number in itertools.count(1))
        backup_path = path.rename(next(backup for backup in backups if not backup.exists()))
        print(f"Your edited {path.name} is now {backup_path}.", file=sys.stderr)
    write_rows(path, columns, rows)
    write_atomically(digest_path, hash_file(path).encode())


def _list_questions(cells: list[Any]) -> list[tuple[Any, Any]]:
    """Pair each model answer with the last prose before it."""
    text_cells = (cell for cell in cells if cell.cell_type == "markdown")
    return [pair for pair in itertools.pairwise(text_cells) if get_role(pair[1]) == "written"]


def _read_result(
    gradebook: Gradebook, assignment: str, student_id: str, parts: list[str]
) -> StudentResult:
    student = gradebook.find_student(student_id)
    notebook = gradebook.find_submission_notebook(assignment, assignment, student_id)
    marks = {
        grade.name: Mark(
            None if grade.manual_score is None and grade.auto_score is None else grade.score,
            grade.max_score,
        )
        for grade in notebook.grades
    }
    return StudentResult(
        name=student.first_name or student_id,
        lms_id=student.lms_user_id or "",
        marks={name: marks[name] for name in parts},
        comments={comment.name: comment.comment for comment in notebook.comments},
        total=round(notebook.score - (notebook.late_submission_penalty or 0), 2),
        out_of=notebook.max_score,
    )


def _create_row(student_id: str, result: StudentResult, path: str) -> dict[str, Any]:
    count = result.unmarked_count
    return {
        "student": student_id,
        "name": result.name,
        "lms_id": result.lms_id,
        "total": None if count else result.total,
        "out_of": result.out_of,
        "status": f"{count} to mark" if count else "complete",
        **{name: mark.points for name, mark in result.marks.items()},
        "file": path,
    }
