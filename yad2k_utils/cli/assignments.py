"""`yolo-course assignments`: write or update a lecturer's nbgrader course directory."""

import argparse
from pathlib import Path

from yad2k_utils.files import lock_directory
from yad2k_utils.publishing.assignments.course import create_course, require_nbgrader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory", type=Path, metavar="DIR", help="new, or one that this command wrote"
    )


def run(args: argparse.Namespace) -> int:
    require_nbgrader()
    from yad2k_utils.publishing.assignments.release import release_assignment

    course = create_course(args.directory)
    with lock_directory(course.root):
        for assignment in course.list_assignments():
            path = course.get_notebook_path("release", assignment)
            if release_assignment(course, assignment):
                print(path)
            else:
                print(f"{path} has your edits, and is kept. Delete it to release the source again.")
    print("Hand out these files. The rest of the directory has solutions and your seed.")
    return 0
