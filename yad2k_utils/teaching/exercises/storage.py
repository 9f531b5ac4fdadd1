"""Saved answers: one Python file per exercise, and a history from which nothing is deleted."""

import hashlib
import linecache
import os
import re
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from yad2k_utils.files import write_atomically
from yad2k_utils.teaching.exercises.execution import (
    TIMEOUT,
    Function,
    Implementation,
    LearnerError,
    call_function,
    suppress_output,
)
from yad2k_utils.teaching.exercises.runner import CaseRunner
from yad2k_utils.teaching.exercises.source import (
    SourceError,
    build_standalone_source,
    has_same_body,
)


def get_answer_path(name: str) -> Path | None:
    """Return the path for the answer to the exercise `name`: `my_work/NAME.py`.

    `YOLO_COURSE_PROGRESS` names another directory. If it is "off", the result is None.
    """
    directory = os.environ.get("YOLO_COURSE_PROGRESS") or "my_work"
    return None if directory == "off" else Path(directory, f"{name}.py")


def find_saved_answer(name: str) -> Path | None:
    """Return the file that holds the answer to `name`, after migrating `lessonNN_NAME.py`."""
    path = get_answer_path(name)
    if path is None:
        return None
    legacy_paths = sorted(path.parent.glob(f"lesson[0-9][0-9]_{name}.py"))
    with suppress(OSError):  # In a read-only directory, the file is used under its legacy name.
        for legacy_path in legacy_paths:
            _archive_version(path, legacy_path.read_bytes())
            if path.exists():
                legacy_path.unlink()
            else:
                legacy_path.rename(path)
    return next(filter(os.path.isfile, [path, *legacy_paths]), None)


def filter_saved_names(names: list[str]) -> list[str]:
    """Return those of `names` that have an answer. It lists the directory once, for a slow disk."""
    path = get_answer_path("*")
    stems = {saved.stem for saved in path.parent.glob(path.name)} if path else set()
    saved_names = {re.sub(r"^lesson\d\d_", "", stem) for stem in stems}
    return [name for name in names if name in saved_names]


def load_answer(runner: CaseRunner) -> Implementation:
    """Return the saved answer if it passes now; else the solution, with the reason."""
    reason = "yours has not passed its check yet"
    if path := find_saved_answer(runner.name):
        try:
            function = _load_and_verify(runner, decode_source(path.read_bytes()), str(path))
            return Implementation(runner.name, function, is_learners=True)
        except (LearnerError, OSError, SyntaxError, UnicodeError) as error:
            reason = f"{path.name} is not usable: {error}"
    return Implementation(runner.name, runner.solution, False, reason)


def save_answer(runner: CaseRunner, function: Function) -> str:
    """Save a function that has passed, and return a sentence that says where."""
    path = get_answer_path(runner.name)
    if path is None:
        return ""
    try:
        heading = f'"""Your answer to {runner.name}."""\n\n'
        source = heading + build_standalone_source(function, runner.name)
        _load_and_verify(runner, source, str(path))
        saved_path = find_saved_answer(runner.name)
        is_solution = has_same_body(source, runner.get_solution_source(), runner.name)
        if is_solution and saved_path and load_answer(runner).is_learners:
            location = f"{path.parent.name}/{saved_path.name}"
            return f"This is the course's solution, so your answer in `{location}` is kept."
        previous_path = _write_version(path, source.encode())
    except (SourceError, LearnerError, OSError, SyntaxError) as error:
        return f"It could not be saved for later lessons: {error}."
    message = f"It is saved as `{path.parent.name}/{path.name}`."
    if previous_path:
        location = previous_path.relative_to(path.parent.parent).as_posix()
        message += f" The previous version is in `{location}`."
    return message


def _load_and_verify(runner: CaseRunner, source: str, filename: str) -> Function:
    """Return the function that `source` defines, or raise `LearnerError` unless it passes."""
    # The cases load first: those that need TensorFlow import it without its log messages.
    runner.get_arguments(1)
    with suppress_output():
        function: Function = load_function(source, runner.name, filename, runner.timeout)
        if runner.find_failure(function):
            raise LearnerError("it does not pass the check by itself")
    return function


def _write_version(path: Path, content: bytes) -> Path | None:
    """Write `content` to `path`, and copy it and the file's previous content to the history.

    Returns:
        The history file of the previous content, or None if no different content was replaced.
    """
    previous_content = path.read_bytes() if path.exists() else content
    previous_path = _archive_version(path, previous_content)
    _archive_version(path, content)
    write_atomically(path, content)
    return None if previous_content == content else previous_path


def load_function(source: str, name: str, filename: str, timeout: float = TIMEOUT) -> Any:
    """Execute `source` as the file `filename`, and return the value that it defines as `name`.

    Raises:
        LearnerError: If `source` raises, exits, exceeds `timeout` or does not define `name`.
    """
    # Error messages quote the learner's lines from this cache, whether or not the file exists.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace: dict[str, Any] = {}
    call_function(lambda: exec(compile(source, filename, "exec"), namespace), "file", (), timeout)
    if name not in namespace:
        raise LearnerError(f"it does not define {name}")
    return namespace[name]


def _archive_version(path: Path, content: bytes) -> Path:
    """Store `content` under a name derived from its hash, so that no version replaces another."""
    digest = hashlib.sha256(content).hexdigest()[:10]
    archive_path = path.parent / "history" / f"{path.stem}_{digest}.py"
    # A history file that the learner has edited is a version too.
    while archive_path.exists() and archive_path.read_bytes() != content:
        archive_path = archive_path.with_stem(f"{archive_path.stem}_")
    if not archive_path.exists():
        write_atomically(archive_path, content)
    return archive_path
