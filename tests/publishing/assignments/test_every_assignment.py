"""What every file in assignments/ must satisfy. No kernel is started."""

import inspect
import re
from contextlib import suppress
from functools import cache

import nbformat
import pytest

from yad2k_utils.publishing.assignments import source
from yad2k_utils.teaching.assignments import load_checks
from yad2k_utils.teaching.assignments.serialization import compress_value, serialize_value
from yad2k_utils.teaching.exercises.cases import generate_cases
from yad2k_utils.teaching.exercises.execution import (
    LearnerError,
    call_function,
    copy_arguments,
    suppress_output,
)
from yad2k_utils.teaching.manifest import LESSONS

pytestmark = pytest.mark.parametrize("path", source.list_assignment_paths(), ids=lambda p: p.stem)


@cache
def load_assignment(path):
    notebook = source.build_source_notebook(path)
    tasks = source.load_tasks(notebook)
    data = compress_value([task.export_visible_check() for task in tasks.values()])
    return notebook, tasks, data


def list_cells(notebook, *roles):
    return [cell for cell in notebook.cells if source.get_role(cell) in roles]


def run_cells(sources):
    namespace = {"__name__": "student"}
    for text in sources:
        exec(text, namespace)
    return namespace


def test_notebook_is_valid_and_states_its_points(path):
    notebook, tasks, _ = load_assignment(path)
    nbformat.validate(notebook)
    stated_points, total = None, 0
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and not source.get_role(cell):
            stated_points = re.findall(r"(?m)^#.*\((\d+) points\)$", cell.source) or stated_points
        if source.get_role(cell) in ("check", "written"):
            assert [str(cell.metadata.nbgrader.points)] == stated_points
            total += cell.metadata.nbgrader.points
    assert f"{total} points" in notebook.cells[0].source
    assert not set(tasks) & {name for lesson in LESSONS for name in lesson.exercises}


def test_rubrics_add_up(path):
    cells = list_cells(load_assignment(path)[0], "written")
    assert cells
    for cell in cells:
        answer, rubric = cell.source.split("**Rubric.**")
        assert answer.startswith("**Model answer.**")
        assert sum(map(int, re.findall(r"(?m)^- (\d+):", rubric))) == cell.metadata.nbgrader.points


def test_solutions_pass_and_demos_run_without_private_cells(path):
    notebook, tasks, data = load_assignment(path)
    namespace = run_cells(cell.source for cell in list_cells(notebook, "given", "answer", "demo"))
    assert len(data) < 100_000
    for name in tasks:
        result = getattr(load_checks(data), name.upper()).check(namespace[name])
        assert result.status == "passed", str(result)


def test_blanks_fail(path):
    notebook, tasks, data = load_assignment(path)
    region = re.compile(r"# BEGIN SOLUTION.*?# END SOLUTION", re.DOTALL)
    cells = list_cells(notebook, "given", "answer")
    namespace = run_cells(region.sub("return ...", cell.source) for cell in cells)
    for name in tasks:
        assert getattr(load_checks(data), name.upper()).check(namespace[name]).status != "passed"


def test_each_mistake_gets_its_own_advice(path):
    _, tasks, data = load_assignment(path)
    for name, task in tasks.items():
        assert len(task.mistakes) >= 2
        assert task.normalize is inspect.signature(type(task)).parameters["normalize"].default
        for mistake in task.mistakes:
            check = getattr(load_checks(data), name.upper())
            result = check.check(lambda *arguments, mistake=mistake: mistake.example(*arguments))
            assert (result.status, result.message) == ("failed", mistake.message)


def test_ordinary_hidden_cases_cannot_be_guessed(path):
    for task in load_assignment(path)[1].values():
        cases = generate_cases(task.random_cases, range(100, 108))
        assert len({case.description for case in cases}) == len(cases) // 8 >= 3
        results = [task.solution(*copy_arguments(case.arguments)) for case in cases]
        assert len(set(map(serialize_value, results[:8]))) >= 4, task.name
        visible = {serialize_value(case.arguments) for case in task.all_cases}
        assert not visible & {serialize_value(case.arguments) for case in cases[:8]}, task.name


def iter_mutants(text):
    """Yield `text` with the strictness of one comparison inverted, or with one unstable sort."""
    replacements = {" < ": " <= ", " <= ": " < ", " > ": " >= ", " >= ": " > "}
    replacements |= {'kind="stable"': 'kind="quicksort"'}
    for match in re.compile("|".join(replacements)).finditer(text, text.index("# BEGIN SOLUTION")):
        yield text[: match.start()] + replacements[match[0]] + text[match.end() :]


def test_visible_check_finds_the_boundary_faults_that_lose_points(path):
    notebook, tasks, _ = load_assignment(path)
    namespace = run_cells(cell.source for cell in list_cells(notebook, "given"))
    for cell, task in zip(list_cells(notebook, "answer"), tasks.values(), strict=True):
        hidden_cases = generate_cases(task.random_cases, range(100, 108))
        for text in iter_mutants(cell.source):
            exec(text, namespace)
            mutant = namespace[task.name]
            if passes_cases(task, mutant, task.all_cases):
                assert passes_cases(task, mutant, hidden_cases), text


def passes_cases(task, function, cases):
    with suppress(LearnerError), suppress_output():
        return not any(
            task.compare(
                call_function(function, task.name, copy_arguments(case.arguments), 0.5),
                task.solution(*copy_arguments(case.arguments)),
                case,
            )
            for case in cases
        )
    return False
