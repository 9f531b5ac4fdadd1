"""Find each student's notebook among the files that a learning management system exported."""

import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from yad2k_utils.errors import InputError
from yad2k_utils.files import hash_file, read_bytes, write_atomically
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role

MAX_NOTEBOOK_BYTES = 50 * 10**6
_MAX_FILE_COUNT = 10_000
_LMS_NAMES = [
    re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_"),  # Moodle
    re.compile(r".*?_(?P<name>[^_]+)_attempt_\d{4}(-\d\d){5}(?P<id>)"),  # Blackboard
    re.compile(r"(?P<name>[^_\s]*)_(?:LATE_|late_)?(?P<id>\d+)_\d{3,}_"),  # Canvas
]
_NOT_A_NAME = re.compile(
    r"\.(ipynb|json|txt|html|pdf|py|zip|docx)\b|\(\d\d?\)|-Copy\d+|(?<= )- Copy\b|^Copy of "
    r"|assignment[ _-]?\d+|^Untitled\d*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Submission:
    student_id: str
    """Safe as a file name. Empty if the file's name does not identify a student."""
    name: str
    lms_id: str
    path: Path
    """Relative to the directory of submissions."""
    problem: str = ""
    """Why it cannot be graded."""


def identify_student(path: Path) -> Submission:
    """Return the student that a relative `path` names, by an LMS's convention or as it stands."""
    parts = [unicodedata.normalize("NFC", part) for part in path.parts]
    matches = (pattern.match(part) for pattern in _LMS_NAMES for part in parts)
    if match := next(filter(None, matches), None):
        name, lms_id = match["name"], match["id"]
    else:
        name, lms_id = _NOT_A_NAME.sub("", parts[0]).strip(" _-"), ""
    name = name.encode(errors="backslashreplace").decode()  # A path need not be valid Unicode.
    characters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in name.lower()[:50])
    student_id = "_".join(f"{''.join(characters)} {lms_id}".split())
    return Submission(student_id, name, lms_id, path)


def find_submissions(course: Course, assignment: str, directory: Path) -> list[Submission]:
    """Return one submission for each student in `directory`, and one for each unnamed file."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a directory. If it is an archive, unpack it first.")
    if course.root.is_relative_to(directory.resolve()):
        raise InputError(f"{directory} contains the course. Give a directory of submissions only.")
    markers = {
        name: _list_markers(course.read_notebook("source", name), is_source=True)
        for name in course.list_assignments()
    }
    groups: defaultdict[str | Path, list[Submission]] = defaultdict(list)
    for path in _list_files(directory):
        submission = identify_student(path)
        problem = _describe_problem(directory / path, assignment, markers)
        if not (problem or submission.student_id):
            problem = "the file's name does not identify a student; rename it"
        groups[submission.student_id or path].append(replace(submission, problem=problem))
    return [_select_submission(group, directory) for group in groups.values()]


def store_submission(course: Course, assignment: str, student_id: str, path: Path) -> bool:
    """Copy a notebook to `submitted/`. Return whether an earlier one was moved to `replaced/`."""
    notebook = _read_notebook(path)
    content = json.dumps(notebook, indent=1).encode()
    destination = course.get_notebook_path("submitted", assignment, student_id)
    if is_replaced := destination.exists():
        if destination.read_bytes() == content:
            return False
        backup = course.get_notebook_path("replaced", assignment, student_id)
        write_atomically(backup.with_stem(hash_file(destination)[:12]), destination.read_bytes())
    write_atomically(destination, content)
    return is_replaced


def _list_files(directory: Path) -> list[Path]:
    paths: list[Path] = []
    for parent, directory_names, file_names in directory.walk():
        directory_names[:] = [n for n in directory_names if not n.startswith((".", "__MACOSX"))]
        names = set(file_names) - {"Thumbs.db", "desktop.ini"}
        paths += [parent / n for n in names if not n.startswith(".") and (parent / n).is_file()]
        if len(paths) > _MAX_FILE_COUNT:
            raise InputError(f"{directory} exceeds the limit of {_MAX_FILE_COUNT:,} files.")
    if not paths:
        raise InputError(f"{directory} contains no files.")
    return sorted(path.relative_to(directory) for path in paths)


def _read_notebook(path: Path) -> NotebookNode:
    """Return a valid notebook, whatever the file's extension, or raise `InputError`."""
    content = read_bytes(path, MAX_NOTEBOOK_BYTES)
    try:
        # A lone surrogate, from an emoji that was cut in half, could not be saved as UTF-8.
        text = json.dumps(json.loads(content), ensure_ascii=False).encode(errors="replace").decode()
        notebook: NotebookNode = nbformat.reader.reads(text)
        notebook.nbformat_minor, cell_ids = 5, set[str | None]({None})
        for index, cell in enumerate(notebook.cells):
            # nbformat would repair an ID at random, and the file would then seem to be a new one.
            if cell.get("id") in cell_ids:
                cell.id = f"cell-{index}"
            cell_ids.add(cell.id)
        nbformat.validate(notebook, relax_add_props=True)
    except Exception:  # nbformat raises whatever the malformed structure happens to cause.
        raise InputError("not a notebook, or a damaged one") from None
    return notebook


def _list_markers(notebook: NotebookNode, *, is_source: bool = False) -> set[str]:
    """Return the title, and the names of tasks and questions, which tell assignments apart."""
    markers = set()
    for cell in notebook.cells:
        if not is_source or get_role(cell) in ("check", "written"):
            markers.add(get_grade_id(cell))
        if cell.cell_type == "markdown":
            markers.update(re.findall(r"\A# .+", cell.source))
        elif not is_source:
            markers.update(re.findall(r"(?m)^def (\w+)", cell.source))
    return markers - {""}


def _describe_problem(path: Path, assignment: str, markers: dict[str, set[str]]) -> str:
    try:
        own_markers = _list_markers(_read_notebook(path))
    except InputError as error:
        return str(error)
    counts = {name: len(own_markers & expected) for name, expected in markers.items()}
    closest = max(counts, key=lambda name: (counts[name], name == assignment))
    if not counts[closest]:
        return f"a notebook, but not {assignment}"
    return "" if closest == assignment else f"it is {closest}, not {assignment}"


def _select_submission(group: list[Submission], directory: Path) -> Submission:
    candidates = [submission for submission in group if not submission.problem]
    if len({hash_file(directory / submission.path) for submission in candidates}) > 1:
        others = ", ".join(str(submission.path) for submission in candidates[1:])
        return replace(candidates[0], problem=f"it differs from {others}; keep only one")
    if candidates:
        return candidates[0]
    return min(group, key=lambda submission: submission.path.suffix != ".ipynb")
