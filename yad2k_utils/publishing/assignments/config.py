"""nbgrader's settings for a course directory, and its converters and gradebook under them."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

from alembic.script import ScriptDirectory
from nbgrader import api, dbutil
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import Config, PyFileConfigLoader

from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments.course import Course

_COURSE_ID = "default_course"  # nbgrader's preprocessors open the gradebook with this one.


def configure_course(config: Config, config_path: str) -> None:
    """Set the defaults of a course, so that nbgrader's own commands work in it too."""
    course = Course(Path(config_path).resolve().parent)
    # To create a gradebook, nbgrader would run `alembic`, which may not be on the PATH.
    api.get_alembic_version = ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.course_id = _COURSE_ID
    config.CourseDirectory.db_url = _get_database_url(course)
    config.ClearSolutions.code_stub = {"python": "return ..."}
    config.GenerateAssignment.preprocessors = [
        f"{__package__}.visible_cells.WriteVisibleChecks",
        *GenerateAssignment.preprocessors.default(),
    ]
    config.Autograde.sanitize_preprocessors = [
        f"{__package__}.restoration.RestoreCells",
        "nbgrader.preprocessors.OverwriteCells",
    ]
    config.Autograde.autograde_preprocessors = [
        f"{__package__}.execution.RunHiddenCases",
        "nbgrader.preprocessors.LimitOutput",
        "nbgrader.preprocessors.SaveAutoGrades",
        "nbgrader.preprocessors.AssignLatePenalties",
    ]


def open_gradebook(course: Course) -> Gradebook:
    """Return the course's gradebook, to be used as a context manager."""
    return Gradebook(_get_database_url(course), _COURSE_ID)


def run_converter(converter_class: Any, course: Course, **sections: dict[str, Any]) -> None:
    """Run an nbgrader converter with `nbgrader_config.py`, and then the settings in `sections`.

    Raises:
        InputError: With the cause that nbgrader logged.
    """
    try:
        config = PyFileConfigLoader(str(course.config_path)).load_config()
    except Exception as error:
        raise InputError(f"{course.config_path}: {type(error).__name__}: {error}") from None
    config.merge(Config(sections))
    logger = _CauseLogger()
    directory = CourseDirectory(config=config, log=logger)
    try:
        with warnings.catch_warnings():
            # nbgrader reads a new submission's relations before it adds it to the session.
            warnings.filterwarnings("ignore", "Object of type <Submitted.* not in session")
            converter_class(coursedir=directory, config=config, log=logger, force=True).start()
    except NbGraderException as error:
        raise InputError(logger.cause or str(error)) from None


def _get_database_url(course: Course) -> str:
    return f"sqlite:///{course.gradebook_path}?timeout=120"  # Workers wait for each other's writes.


class _CauseLogger(logging.Logger):
    """Prints nothing, and keeps the exception that a converter logs instead of raising."""

    def __init__(self) -> None:
        super().__init__("nbgrader", logging.ERROR)
        self.cause = ""

    def handle(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()).startswith("Traceback"):
            self.cause = self.cause or str(sys.exception() or message)
