"""`yolo-course lab`: open the lessons in JupyterLab."""

import argparse
from pathlib import Path

from yad2k_utils import assets
from yad2k_utils.publishing import lab

DEFAULT_DIRECTORY = Path("yolo-course")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        nargs="?",
        type=Path,
        metavar="DIR",
        help=f"for your copy of the course (default: the checkout, else {DEFAULT_DIRECTORY})",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="default: 8888, or the next free one")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.add_argument(
        "--update", action="store_true", help="replace changed files, and keep yours in DIR/backup"
    )


def get_default_directory() -> Path:
    if not assets.INSTALLED:
        return assets.ROOT
    # Someone already inside their copy wants that one, not a fresh one nested in it.
    for directory in (Path.cwd(), Path.cwd().parent):
        if (directory / lab.OVERVIEW).is_file():
            return directory
    return DEFAULT_DIRECTORY


def run(args: argparse.Namespace) -> int:
    directory = args.directory or get_default_directory()
    if args.update:
        for path, backup_path in lab.update_course(directory).items():
            print(f"Moved {path} to {backup_path}")
        print("Your copy is up to date. Your saved answers are unchanged.")
    elif kept := lab.copy_course(directory):
        if not (lab.is_current(directory) or lab.is_checkout(directory)):
            print("Your copy is from another version of the course. Add --update to update it.")
        for path in kept:
            print(f"Kept your {path}, which differs from the course's.")
    lab.trust_lessons()
    print(f"The course is in {directory.resolve()}", flush=True)
    if args.copy_only:
        return 0

    lab.disable_grading_extensions()
    from jupyterlab.labapp import LabApp

    arguments = lab.build_lab_arguments(directory)
    if args.no_browser:
        arguments.append("--no-browser")
    if args.port is not None:
        arguments.append(f"--port={args.port}")
    LabApp.launch_instance(arguments)
    return 0
