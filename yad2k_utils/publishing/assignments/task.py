"""A programming task: what an assignment declares, and the part of it that students get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from yad2k_utils.teaching.exercises.cases import Case, Mistake, generate_cases
from yad2k_utils.teaching.exercises.execution import copy_arguments
from yad2k_utils.teaching.exercises.runner import CaseRunner

VISIBLE_SEEDS = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Task(CaseRunner):
    """The solution and cases of `CaseRunner`, with advice. `normalize` is not supported.

    `random_cases` gives the visible cases with `VISIBLE_SEEDS`, and the hidden ones with the
    lecturer's seed. Its first kind of case is the ordinary one, without which nothing is earned.
    """

    hint: str
    mistakes: Sequence[Mistake]
    """Each example must return a result on every case. Students get only those results."""

    @cached_property
    def all_cases(self) -> list[Case]:
        return [*self.drawn_cases, *generate_cases(self.random_cases, VISIBLE_SEEDS)]

    @property
    def forbidden_paths(self) -> list[str]:
        return [f"{f.__module__}:{f.__qualname__}" for f in self.forbidden_functions]

    def export_visible_check(self) -> dict[str, Any]:
        """Return the data of a `VisibleCheck`: inputs, results and advice, and no code."""
        variants = [variant for case in self.all_cases for variant in case.iter_variants()]
        return {
            "name": self.name,
            "parameters": self.parameters,
            "cases": [
                {**vars(case), "results": results}
                for case, results in zip(self.all_cases, self.expected_results, strict=True)
            ],
            "mistakes": [
                (mistake.message, [mistake.example(*copy_arguments(v)) for v in variants])
                for mistake in self.mistakes
            ],
            "forbidden_functions": self.forbidden_paths,
            "allows_elementwise_calls": self.allows_elementwise_calls,
            "tolerance": self.tolerance,
            "timeout": self.timeout,
            "hint": self.hint,
        }
