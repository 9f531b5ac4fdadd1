"""Hidden cases from the lecturer's seed, and the share of a task's points that results earn."""

import builtins
import hashlib
import json
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from yad2k_utils.publishing.assignments.task import Task
from yad2k_utils.teaching.assignments.serialization import compress_value, decode_value
from yad2k_utils.teaching.exercises.cases import Case, generate_cases
from yad2k_utils.teaching.exercises.execution import Function, copy_arguments

HIDDEN_SEED_COUNT = 8
_ERROR_MESSAGES = {
    "blank": "not attempted",
    "crash": "killed the kernel",
    "forbidden_call": "called a function of the package that this task rules out",
    "invalid_result": "returned something other than numbers and arrays",
    "mutation": "changed one of its arguments",
    "submission_timeout": "not run, because the notebook had used up its time",
    "timeout": "timed out",
    "undefined": "the function is not defined",
}


class TaskScore(NamedTuple):
    fraction: float
    """From 0 to 1."""
    lines: list[str]
    """The feedback. It names kinds of case, and contains no value from the kernel."""
    errors: set[str]


def describe_error(error: str) -> str:
    """Return a phrase for an error from the kernel, whose own text could carry hidden cases."""
    name = error if error.endswith("Error") and hasattr(builtins, error) else "an exception"
    return _ERROR_MESSAGES.get(error, f"raised {name}")


def generate_hidden_cases(task: Task, seed: str) -> list[list[Case]]:
    """Return `HIDDEN_SEED_COUNT` cases of each kind. The cases do not reveal `seed`."""
    keys = (f"{seed}:{task.name}:{index}".encode() for index in range(HIDDEN_SEED_COUNT))
    seeds = [int.from_bytes(hashlib.sha256(key).digest()) for key in keys]
    cases = enumerate(generate_cases(task.random_cases, seeds))
    kinds = groupby(cases, lambda pair: pair[0] // HIDDEN_SEED_COUNT)
    return [[case for _, case in pairs] for _, pairs in kinds]


def score_task(task: Task, seed: str, send_request: Callable[[str], str]) -> TaskScore:
    """Score a student's function, with the comparison of the lessons' checker.

    Args:
        send_request: Runs `run_hidden_cases` in the student's kernel, and returns its reply.
    """
    kinds = generate_hidden_cases(task, seed)
    passed_count, lines, errors = 0, [], set()
    observed: list[tuple[Case, Any]] = []
    for cases in kinds:
        request = {
            "name": task.name,
            "calls": [case.arguments for case in cases],
            "forbidden_paths": task.forbidden_paths,
            "min_ndim": 2 if task.allows_elementwise_calls else 0,
            "timeout": task.timeout,
        }
        error, pairs = _parse_reply(send_request(compress_value(request)), cases)
        observed += pairs
        if error:
            errors.add(error)
            lines.append(f"✗ {cases[0].description}: {describe_error(error)}")
        elif _matches_function(task, task.solution, pairs):
            passed_count += 1
            lines.append(f"✓ {cases[0].description}")
        else:
            lines.append(f"✗ {cases[0].description}: wrong result")
        if error == "forbidden_call" or not passed_count:
            passed_count = 0
            lines.append("That leaves no points for this task.")
            break
    if not _matches_function(task, task.solution, observed):
        matches = (m for m in task.mistakes if _matches_function(task, m.example, observed))
        lines += [mistake.message for mistake in matches][:1]
    return TaskScore(passed_count / len(kinds), lines, errors)


def _parse_reply(reply: str, cases: list[Case]) -> tuple[str, list[tuple[Case, Any]]]:
    try:
        data = json.loads(reply)
        if "error" in data:
            return str(data["error"]) or "invalid_result", []
        return "", list(zip(cases, decode_value(data["results"]), strict=True))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return "invalid_result", []


def _matches_function(task: Task, function: Function, pairs: list[tuple[Case, Any]]) -> bool:
    def matches_case(case: Case, actual: Any) -> bool:
        results = (task.call(function, copy_arguments(v)) for v in case.iter_variants())
        return not all(task.compare(actual, expected, case) for expected in results)

    return all(matches_case(*pair) for pair in pairs)
