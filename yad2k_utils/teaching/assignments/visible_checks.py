"""The lessons' checker, run on stored results instead of a solution and example mistakes."""

import inspect
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

from yad2k_utils.teaching.assignments.serialization import decompress_value, serialize_value
from yad2k_utils.teaching.drawing.panel import Panel
from yad2k_utils.teaching.exercises.cases import Case, Mistake
from yad2k_utils.teaching.exercises.execution import Function, suppress_output
from yad2k_utils.teaching.exercises.exercise import Exercise
from yad2k_utils.teaching.exercises.result import CheckResult
from yad2k_utils.teaching.markup import format_details


@dataclass(frozen=True, eq=False, kw_only=True)
class VisibleCheck(Exercise):
    """An exercise whose `solution` is only a name and a signature."""

    stored_cases: list[Case]
    stored_results: list[list[Any]]

    @cached_property
    def all_cases(self) -> list[Case]:
        return self.stored_cases

    @cached_property
    def expected_results(self) -> list[list[Any]]:
        return self.stored_results

    def check(self, function: Function) -> CheckResult:
        """Run `function` on the visible cases. Nothing is saved.

        Raises:
            AssertionError: If it fails under nbgrader, which takes only an error as a failure.
        """
        result = self.run_cases(function)
        if result.status != "passed" and "NBGRADER_EXECUTION" in os.environ:
            raise AssertionError(str(result))
        evidence = result.evidence.replace("(*lesson.", "(*tasks.")
        hint = "" if result.status == "passed" else format_details("Hint", self.hint)
        return replace(result, evidence=evidence, picture=None, help=hint)


class VisibleChecks(SimpleNamespace):
    """Each task's `VisibleCheck`, under its function's name in capitals."""

    def are_passing(self, **functions: Function) -> bool:
        """Return whether each named task's function passes. If one does not, print its name."""
        for name, function in functions.items():
            with suppress_output():
                result = getattr(self, name.upper()).run_cases(function)
            if result.status != "passed":
                print(f"This cell runs once {name} passes its check.")
                return False
        return True


def load_checks(data: str) -> VisibleChecks:
    """Return an assignment's checks.

    Args:
        data: The compressed list of `Task.export_visible_check` results.
    """
    checks = [_create_check(**fields) for fields in decompress_value(data)]
    return VisibleChecks({check.name.upper(): check for check in checks})


def _create_check(
    name: str,
    parameters: list[str],
    cases: list[dict[str, Any]],
    mistakes: list[tuple[str, list[Any]]],
    forbidden_functions: list[str],
    **fields: Any,
) -> VisibleCheck:
    def placeholder() -> None: ...

    placeholder.__name__ = name
    placeholder.__dict__["__signature__"] = inspect.Signature(
        [inspect.Parameter(p, inspect.Parameter.POSITIONAL_OR_KEYWORD) for p in parameters]
    )
    stored_cases = [
        Case(case["description"], *case["arguments"], tolerance=case["tolerance"], tie=case["tie"])
        for case in cases
    ]
    keys = [serialize_value(variant) for case in stored_cases for variant in case.iter_variants()]

    def create_lookup(results: list[Any]) -> Function:
        table = dict(zip(keys, results, strict=True))
        return lambda *arguments: table[serialize_value(arguments)]

    return VisibleCheck(
        solution=placeholder,
        cases=(),
        random_cases=lambda rng: (),
        stored_cases=stored_cases,
        stored_results=[case["results"] for case in cases],
        mistakes=[Mistake(message, create_lookup(results)) for message, results in mistakes],
        forbidden_functions=[resolve_name(path) for path in forbidden_functions],
        explanation="",
        draw=lambda *values: Panel(1, 1),
        **fields,
    )
