"""The layout of a lecturer's course directory."""

import secrets
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from yad2k_utils.errors import InputError
from yad2k_utils.files import read_text, write_atomically
from yad2k_utils.publishing.assignments.source import build_source_notebook, list_assignment_paths

_CONFIG = '''\
"""nbgrader's settings for this course. `yolo-course` never replaces this file."""

from yad2k_utils.publishing.assignments.config import configure_course

c = get_config()  # noqa: F821
configure_course(c, __file__)

c.StudentKernel.timeout = 30  # Seconds for one cell, or for one kind of hidden case.
c.StudentKernel.memory_bytes = 2 * 2**30
c.RunHiddenCases.timeout = 300  # Seconds for one submission.
'''


@dataclass(frozen=True)
class Course:
    root: Path
    """An absolute path."""

    @property
    def config_path(self) -> Path:
        return self.root / "nbgrader_config.py"

    @property
    def seed_path(self) -> Path:
        return self.root / "seed.txt"

    @property
    def gradebook_path(self) -> Path:
        return self.root / "gradebook.db"

    def list_private_paths(self) -> list[Path]:
        """Return what holds solutions, marks or other students' work."""
        names = ("source", "submitted", "autograded", "feedback", "results", "replaced")
        return [self.seed_path, self.gradebook_path, *(self.root / name for name in names)]

    def list_assignments(self) -> list[str]:
        """Return the names of the assignments in `source/`, a lecturer's own included."""
        names = sorted(path.name for path in (self.root / "source").iterdir())
        return [name for name in names if self.get_notebook_path("source", name).is_file()]

    def get_notebook_path(self, step: str, assignment: str, student_id: str = "") -> Path:
        """Return a notebook's path at an nbgrader step, such as "release" or "submitted"."""
        return self.root / step / student_id / assignment / f"{assignment}.ipynb"

    def read_notebook(self, step: str, assignment: str, student_id: str = "") -> NotebookNode:
        """Read the notebook at `get_notebook_path`."""
        path = self.get_notebook_path(step, assignment, student_id)
        try:
            notebook: NotebookNode = nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
        except (ValueError, nbformat.ValidationError) as error:
            raise InputError(f"{path} is not a valid notebook: {error}") from None
        return notebook

    def read_seed(self) -> str:
        """Return the lecturer's secret, from which every hidden case is derived."""
        if not (seed := read_text(self.seed_path, 10**6).strip()):
            raise InputError(f"{self.seed_path} is empty. Restore it, or delete it for a new seed.")
        return seed


def require_nbgrader() -> None:
    """Raise `InputError` if the optional dependency is missing."""
    if find_spec("nbgrader") is None:
        raise InputError(
            "This command needs nbgrader. In the course's repository, run: "
            'pip install -c constraints.txt ".[grading]"'
        )


def create_course(directory: Path) -> Course:
    """Write the configuration, a random seed and each source notebook, if it is missing."""
    course = Course(directory.resolve())
    if any(character in str(course.root) for character in "[*?"):
        raise InputError(f"{course.root}: nbgrader cannot use a path that contains [, * or ?.")
    if not course.config_path.exists():
        if course.root.is_dir() and any(not p.name.startswith(".") for p in course.root.iterdir()):
            raise InputError(f"{directory} is not empty, and is not a course directory.")
        course.root.mkdir(parents=True, exist_ok=True)
        course.root.chmod(0o700)
        write_atomically(course.config_path, _CONFIG.encode())
    elif "configure_course" not in course.config_path.read_text(encoding="utf-8"):
        raise InputError(f"{directory} is another nbgrader course. Choose a new directory.")
    if not course.seed_path.exists():
        write_atomically(course.seed_path, f"{secrets.token_hex(16)}\n".encode())
    for path in list_assignment_paths():
        if not (destination := course.get_notebook_path("source", path.stem)).exists():
            write_atomically(destination, nbformat.writes(build_source_notebook(path)).encode())
    return course


def open_course(directory: Path, assignment: str) -> Course:
    """Return the course in `directory`. Raise `InputError` unless it has `assignment`."""
    course = Course(directory.resolve())
    if not (course.config_path.is_file() and course.seed_path.is_file()):
        raise InputError(
            f"{directory} has no {course.config_path.name} or {course.seed_path.name}. "
            "Give the directory that `yolo-course assignments DIR` wrote."
        )
    if assignment not in (names := course.list_assignments()):
        raise InputError(f"No assignment is named {assignment!r}. Choose from {', '.join(names)}.")
    return course
