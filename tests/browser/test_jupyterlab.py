"""Every lesson, run in JupyterLab and used as a reader and a lecturer would."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from tools.explorer_checks import find_deck_mode_problems, find_explorer_problems
from tools.live_notebook import open_notebook, write_notebook
from yad2k_utils.assets import IMAGES
from yad2k_utils.teaching.manifest import list_lesson_paths

FAULTY_EXPLORER = """
import ipywidgets as widgets

picture = widgets.HTML("start").add_class("yc-picture")
faults = {"dead": "start", "tall": "<br>" * 9, "broken": "<p class='yc-error'>Oh no</p>"}
sliders = [widgets.IntSlider(description=name) for name in faults]

def draw(change):
    picture.value = faults[change.owner.description] if change.new else "start"

for slider in sliders:
    slider.observe(draw, "value")
widgets.VBox([*sliders, picture]).add_class("yc-explorer")
"""
DETECTOR_EXPLORER = """
from yad2k_utils.teaching.lessons.inference import create_detector_explorer

create_detector_explorer()
"""


def explorers_asked_for(lesson):
    cells = nbformat.read(lesson, as_version=4).cells
    return sum(cell.cell_type == "code" and "_explorer(" in cell.source for cell in cells)


# The late lessons are the slow ones. Started first, they leave short ones to even out the workers.
@pytest.mark.parametrize("lesson", list_lesson_paths()[::-1], ids=lambda path: path.stem)
def test_lesson_runs_explores_and_presents(browser, server, lesson):
    with open_notebook(browser, server, lesson.name) as notebook:
        assert notebook.is_trusted(), "stored outputs would be stripped on first opening"
        notebook.run_all()
        assert notebook.get_errors() == []
        assert notebook.explorers.count() == explorers_asked_for(lesson) > 0
        problems = find_explorer_problems(notebook) + find_deck_mode_problems(notebook)
    assert not problems, "\n".join(problems)


def test_the_checks_notice_each_fault(browser, server):
    cells = [new_code_cell(FAULTY_EXPLORER), new_markdown_cell("A line.\n\n" * 40)]
    write_notebook(server, "faulty.ipynb", *cells)
    with open_notebook(browser, server, "faulty.ipynb") as notebook:
        notebook.run_all()
        report = "\n".join(find_explorer_problems(notebook) + find_deck_mode_problems(notebook))
    assert "'dead' does not change the picture" in report
    assert "'tall' moves the height" in report
    assert "'broken' shows an error: Oh no" in report
    assert "overflows" in report
    assert "dragging the first slider changes nothing" in report


def test_an_uploaded_photo_is_detected_and_a_bad_file_is_named(browser, server, tmp_path):
    (tmp_path / "notes.jpg").write_text("Not an image")
    write_notebook(server, "upload.ipynb", new_code_cell(DETECTOR_EXPLORER))
    with open_notebook(browser, server, "upload.ipynb") as notebook:
        notebook.run_all()
        picture = notebook.explorers.locator(".yc-picture")
        expect(picture).not_to_contain_text("horse")
        for file, shown in (tmp_path / "notes.jpg", "notes.jpg"), (IMAGES / "horses.jpg", "horse"):
            with notebook.page.expect_file_chooser() as chooser:
                notebook.explorers.locator(".widget-upload").click()
            chooser.value.set_files(file)
            expect(picture).to_contain_text(shown, timeout=60_000)
        assert notebook.get_errors() == []
