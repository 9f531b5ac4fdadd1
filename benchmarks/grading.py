"""Time `yolo-course grade` on a class of generated submissions of assignment 1."""

import argparse
import csv
import os
import tempfile
from collections import Counter
from pathlib import Path

import nbformat

from benchmarks.commands import time_command
from benchmarks.reporting import print_table
from tools.submissions import create_submission, find_cell
from yad2k_utils.publishing.assignments.course import Course

ASSIGNMENT, TASK = "assignment1", "find_coarsest_grid"
FAULTS = {
    "right": (10, "return 0", "return 0", "15.0"),
    "wrong": (8, "return size", "return size + 1", "0.0"),
    "endless loop": (1, "return size", "while True: pass", "0.0"),
    "crash": (1, "return size", "__import__('os')._exit(1)", "0.0"),
}
"""How many of 20 students, their edit to the solution of `TASK`, and the points that it earns."""


def write_submissions(course: Course, directory: Path, count: int) -> list[str]:
    """Write `count` notebooks, named as Moodle does, and return the fault of each."""
    cycle = list(Counter({name: fault[0] for name, fault in FAULTS.items()}).elements())
    faults = [cycle[index % len(cycle)] for index in range(count)]
    directory.mkdir()
    for index, fault in enumerate(faults):
        notebook = create_submission(course, ASSIGNMENT)
        cell = find_cell(notebook, f"{TASK}_answer")
        cell.source = cell.source.replace(*FAULTS[fault][1:3])
        nbformat.write(notebook, directory / f"Participant_{index}_assignsubmission_file_a.ipynb")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grading", description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=120, help="default: %(default)s")
    count = parser.parse_args().count
    rows = [("Command", "Wall time", "CPU time")]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name).resolve()

        def measure(label: str, *arguments: str) -> None:
            start = sum(os.times()[2:4])
            seconds = time_command(directory, *arguments)
            rows.append((label, f"{seconds:.0f} s", f"{sum(os.times()[2:4]) - start:.0f} s"))

        measure("`assignments`", "assignments", "course")
        faults = write_submissions(Course(directory / "course"), directory / "files", count)
        for label in (f"`grade`, {count} submissions", "`grade` again, with no new file"):
            measure(label, "grade", "course", ASSIGNMENT, "files", "--jobs", "2")
        marks = (directory / "course/results" / ASSIGNMENT / "marks.csv").read_text("utf-8-sig")
    points = {int(row["lms_id"]): row[TASK] for row in csv.DictReader(marks.splitlines())}
    if points != {index: FAULTS[fault][3] for index, fault in enumerate(faults)}:
        raise SystemExit(f"Unexpected points for {TASK}: {points}")
    print_table(rows)


if __name__ == "__main__":
    main()
