import copy

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tools.submissions import find_cell
from yad2k_utils.publishing.assignments import source
from yad2k_utils.publishing.assignments.restoration import restore_cells

PLACEHOLDER = "YOUR ANSWER HERE"


@pytest.fixture
def released():
    notebook = source.build_source_notebook(source.list_assignment_paths()[0])
    for cell in notebook.cells:
        if source.get_role(cell) == "written":
            cell.source = PLACEHOLDER
    return notebook


@pytest.mark.parametrize(
    "edit",
    [
        lambda cell: [cell | {"source": "Mine"}],
        lambda cell: [cell | {"source": f"{PLACEHOLDER}\n\nMine"}],
        lambda cell: [cell | {"source": "Mine", "cell_type": "code", "outputs": []}],
        lambda cell: [cell, new_markdown_cell("Mine")],
        lambda cell: [new_markdown_cell("Mine"), cell],
        lambda cell: [new_markdown_cell("Mine")],
        lambda cell: [cell, cell | {"source": "Mine"}],
    ],
    ids=["in place", "appended", "as code", "below", "above", "cell deleted", "in a copy"],
)
def test_a_written_answer_is_found_wherever_it_was_typed(released, edit):
    submitted = copy.deepcopy(released)
    index = submitted.cells.index(cell := find_cell(submitted, "lost_objects"))
    submitted.cells[index : index + 1] = [type(cell)(new) for new in edit(cell)]
    cell_ids = [cell.id for cell in released.cells]
    restored = restore_cells(submitted, released)
    assert [cell.id for cell in restored.cells] == cell_ids
    assert find_cell(restored, "lost_objects").source == "Mine"
    assert find_cell(restored, "binary_search").source == PLACEHOLDER


def test_added_code_keeps_its_position_and_gains_no_role(released):
    submitted = copy.deepcopy(released)
    forged = {"tags": ["check"], "nbgrader": {"grade": True, "grade_id": "bonus", "points": 9}}
    submitted.cells.insert(5, new_code_cell("9", metadata=forged))
    cell = restore_cells(submitted, released).cells[5]
    assert (cell.source, source.get_role(cell), source.get_grade_id(cell)) == ("9", "", "")
