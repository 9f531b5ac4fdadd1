"""Each lesson's *Run All* in a new kernel, and lesson 09's on the reader's own labels."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import nbformat

from benchmarks.commands import write_dataset
from benchmarks.timing import measure_median_seconds
from tools.store_outputs import run_notebook
from yad2k_utils.teaching.manifest import list_lesson_paths, select_lesson_paths


def time_lesson(path: Path, directory: Path, labels: str | None = None) -> float:
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("LABELS = None", f"LABELS = {labels!r}")
    return measure_median_seconds(partial(run_notebook, notebook, directory), rounds=1)[0]


def measure_lessons() -> Iterator[tuple[str, float]]:
    """(lesson, its seconds)."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for path in list_lesson_paths():
            yield path.stem, time_lesson(path, directory)
        (path,) = select_lesson_paths(["09"])
        for count in 10, 100:
            labels = str(write_dataset(directory, count))
            yield f"{path.stem}, {count} images", time_lesson(path, directory, labels)
