"""Autograde an assignment's submissions in parallel, each with its own nbgrader run."""

import hashlib
import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from nbgrader.converters import Autograde
from tqdm import tqdm

from yad2k_utils.files import hash_file, write_atomically
from yad2k_utils.publishing.assignments.config import open_gradebook, run_converter
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.submissions import Submission, store_submission


def grade_submissions(
    course: Course,
    assignment: str,
    directory: Path,
    submissions: list[Submission],
    *,
    job_count: int,
    drop_privileges: bool = False,
    log: Callable[[str], None] = print,
) -> list[Submission]:
    """Grade each submission that has no problem, unless nothing has changed since it was graded.

    Returns:
        `submissions` and those of earlier runs, with a problem where nbgrader failed.
    """
    with open_gradebook(course) as gradebook:
        students = {s.student_id: s.student for s in gradebook.assignment_submissions(assignment)}
        for submission in (s for s in submissions if not s.problem):
            student_id = submission.student_id
            if store_submission(course, assignment, student_id, directory / submission.path):
                log(f"{student_id}: a new version. The earlier one is in replaced/.")
            gradebook.update_or_create_student(
                student_id, first_name=submission.name, lms_user_id=submission.lms_id
            )
        submissions = submissions.copy()
        for student_id in sorted(students.keys() - {s.student_id for s in submissions}):
            if (path := course.get_notebook_path("submitted", assignment, student_id)).is_file():
                name, lms_id = students[student_id].first_name, students[student_id].lms_user_id
                submissions.append(Submission(student_id, name or student_id, lms_id or "", path))
    pending = [
        s.student_id
        for s in submissions
        if not s.problem
        and not (s.student_id in students and _is_current(course, assignment, s.student_id))
    ]
    # nbgrader changes the working directory and the environment, so threads would not do.
    executor = ProcessPoolExecutor(job_count, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        futures = {
            student_id: executor.submit(_autograde, course, assignment, student_id, drop_privileges)
            for student_id in pending
        }
        progress = tqdm(futures.items(), desc="Grading", unit=" notebooks", disable=None)
        errors = {student_id: future.exception() for student_id, future in progress}
    except KeyboardInterrupt:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)
    return [
        replace(submission, problem=f"grading failed: {error}")
        if (error := errors.get(submission.student_id))
        else submission
        for submission in submissions
    ]


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides, and sends SIGTERM.
    logging.getLogger("asyncio").disabled = True  # It reports the tasks of each killed kernel.


def _autograde(course: Course, assignment: str, student_id: str, drop_privileges: bool) -> None:
    digest = _hash_inputs(course, assignment, student_id)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_converter(
            Autograde,
            course,
            CourseDirectory={"assignment_id": assignment, "student_id": student_id},
            StudentKernel={"drop_privileges": True} if drop_privileges else {},
        )
    except KeyboardInterrupt:
        os._exit(1)  # The kernel is gone. The pool would give this worker another submission.
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    write_atomically(_get_digest_path(course, assignment, student_id), digest)


def _is_current(course: Course, assignment: str, student_id: str) -> bool:
    path = _get_digest_path(course, assignment, student_id)
    return path.is_file() and path.read_bytes() == _hash_inputs(course, assignment, student_id)


def _get_digest_path(course: Course, assignment: str, student_id: str) -> Path:
    return course.get_notebook_path("autograded", assignment, student_id).with_name(".inputs")


def _hash_inputs(course: Course, assignment: str, student_id: str) -> bytes:
    paths = [
        course.get_notebook_path("submitted", assignment, student_id),
        course.get_notebook_path("source", assignment),
        course.seed_path,
        course.config_path,
    ]
    return hashlib.sha256("".join(map(hash_file, paths)).encode()).hexdigest().encode()
