"""`yolo-course grade`: from a directory of submitted notebooks to marks and feedback."""

import argparse
import os
import sys
from pathlib import Path

from yad2k_utils.errors import InputError
from yad2k_utils.files import lock_directory
from yad2k_utils.publishing.assignments.course import open_course, require_nbgrader
from yad2k_utils.publishing.assignments.submissions import find_submissions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "This runs the students' code. docs/assignments.md says how to isolate it."
    parser.add_argument("directory", type=Path, metavar="DIR", help="the course directory")
    parser.add_argument("assignment", metavar="ASSIGNMENT", help="such as assignment1")
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="the students' files")
    parser.add_argument(
        "--jobs",
        type=int,
        default=min(os.process_cpu_count() or 1, 4),
        metavar="N",
        help="notebooks to run at once (default: %(default)s)",
    )
    parser.add_argument(
        "--drop-privileges",
        action="store_true",
        help="as root in a container, run students' code as users who cannot read DIR",
    )


def run(args: argparse.Namespace) -> int:
    require_nbgrader()
    from yad2k_utils.publishing.assignments.grading import grade_submissions
    from yad2k_utils.publishing.assignments.release import release_assignment
    from yad2k_utils.publishing.assignments.results import get_results_directory, write_results

    if args.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {args.jobs}.")
    if args.drop_privileges and (sys.platform != "linux" or os.geteuid() != 0):
        raise InputError("--drop-privileges needs root on Linux, as in a container.")
    course = open_course(args.directory, args.assignment)
    with lock_directory(course.root):
        submissions = find_submissions(course, args.assignment, args.submissions)
        release_assignment(course, args.assignment)
        submissions = grade_submissions(
            course,
            args.assignment,
            args.submissions,
            submissions,
            job_count=args.jobs,
            drop_privileges=args.drop_privileges,
        )
        results = write_results(course, args.assignment, submissions)
    problems = [submission for submission in submissions if submission.problem]
    for submission in problems:
        print(f"Not graded: {str(submission.path)!r}: {submission.problem}", file=sys.stderr)
    directory = get_results_directory(course, args.assignment)
    print(f"Graded: {len(results)}. Not graded: {len(problems)}.")
    print(f"Marks: {directory / 'marks.csv'}\nFeedback: {directory / 'feedback'}")
    if count := sum(result.unmarked_count for result in results.values()):
        print(f"Written answers to mark: {count}. Read {directory / 'marking.html'},")
        print(f"enter the points in {directory / 'written.csv'}, and run this command again.")
    return 1 if problems else 0
