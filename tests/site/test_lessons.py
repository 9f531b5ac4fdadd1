"""Every lesson runs on the site, with the outputs that it has natively."""

import configparser
import re
from pathlib import Path

import nbformat
import pytest

from tools.explorer_checks import find_explorer_problems
from tools.live_site import open_site_notebook
from yad2k_utils.teaching.browser_kernel.stored_outputs import get_requirement
from yad2k_utils.teaching.manifest import LESSONS

TIMINGS = configparser.ConfigParser(interpolation=None)
TIMINGS.read(Path(__file__).parents[1] / "timings.cfg")
NOTE = re.compile(r"Not run: this cell needs (\w+), [^\n]+? output\.")


def get_text(cell):
    """What the cell printed, and the plain text of its outputs, which has each caption."""
    parts = (o.get("text") or o.get("data", {}).get("text/plain", "") for o in cell.outputs)
    text = "".join(part for part in parts if not part.startswith("<IPython"))
    return re.sub(TIMINGS["durations and rates"]["regex"], " TIMING", text)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.notebook_path.stem)
def test_lesson_runs_with_its_stored_outputs(page, site, lesson):
    notebook = open_site_notebook(page, site, lesson.notebook_path.name)
    assert notebook.is_trusted(), "stored outputs would be hidden until the cells run"
    notebook.run_all()
    assert notebook.get_errors() == []

    explorer_count, differences = 0, []
    stored_cells = nbformat.read(lesson.notebook_path, as_version=4).cells
    for stored, cell in zip(stored_cells, notebook.read_cells(), strict=True):
        assert cell.source == stored.source
        if cell.cell_type == "code":
            requirement = get_requirement(stored.metadata)
            if lesson.runtime == "tensorflow":
                requirement = requirement or "TensorFlow"
            text = get_text(cell)
            assert NOTE.findall(text) == ([requirement] if requirement else []), cell.source
            explorer_count += "_explorer(" in cell.source and not requirement
            # The network's last digits differ between runtimes: test_detector.py bounds that.
            is_exact = requirement or lesson.runtime == "numpy"
            if is_exact and NOTE.sub("", text) != get_text(stored):
                differences.append((text, get_text(stored)))
    assert differences == []
    assert notebook.explorers.count() >= explorer_count
    if lesson.runtime == "numpy":
        assert find_explorer_problems(notebook) == []
