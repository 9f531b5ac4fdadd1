"""Handouts, and the links from an exported page to its live lesson."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from yad2k_utils.cli import main
from yad2k_utils.slides import export_handouts
from yad2k_utils.teaching import Exercise, Quiz
from yad2k_utils.teaching.lessons import iou
from yad2k_utils.teaching.manifest import LESSONS

IOU_NOTEBOOK = LESSONS[3].notebook_path


def normalize(text):
    return re.sub(r"[`\s]", "", text)


def read_page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def export_cells(directory, *cells):
    nbformat.write(new_notebook(cells=list(cells)), directory / "talk.ipynb")
    indices = export_handouts(directory, [directory / "talk.ipynb"])
    return [read_page(index.with_stem("talk")).main.get_text() for index in indices]


def test_only_the_version_with_answers_has_replies_and_solutions(tmp_path):
    assert main(["slides", "03", "--handout", "--out", str(tmp_path)]) == 0
    pages = [
        read_page(tmp_path / name / "03_iou.html") for name in ("handouts", "handouts-with-answers")
    ]
    without, with_answers = (normalize(page.get_text()) for page in pages)
    items = vars(iou).values()
    questions = [q for item in items if isinstance(item, Quiz) for q in item.questions]
    exercises = [item for item in items if isinstance(item, Exercise)]
    assert len(questions) >= 4 and len(exercises) == 4
    answers = [f".{reply}" for q in questions for reply in q.options.values()]
    answers += [e.get_solution_source() for e in exercises] + [e.explanation for e in exercises]
    for answer in map(normalize, [*answers, "What you should see", "def intersection(", "✓ Yes"]):
        assert answer in with_answers and answer not in without
    for text in [e.hint for e in exercises] + [option for q in questions for option in q.options]:
        assert normalize(text) in without
    assert not any(page.select("details, template, script") for page in pages)
    assert "Clickananswer" not in without
    assert without.count("Solveitinthelivelesson.") == 4
    options = pages[0].select(".option")
    assert len({re.sub(">.*?<", "", re.sub("</?code>", "", str(o))) for o in options}) == 1


@pytest.mark.parametrize("body", ["return box[..., 7]", "return box[7", "return helper(7)"])
def test_a_completed_exercise_becomes_a_stub(tmp_path, body):
    source = f"def helper(x):\n    return x + 7\ndef f(box):\n    {body}\nlesson.F.check(f)"
    without, with_answers = export_cells(tmp_path, new_code_cell(source))
    assert "7" in with_answers and "7" not in without
    assert "def f(" in without and "lesson.F.check(f)" in without


def test_any_collapsed_content_but_a_hint_is_an_answer(tmp_path):
    source = (
        "<details><summary>Hint</summary>Keep<details><summary>More</summary>X</details></details>"
        "\n\n<DETAILS open>Y</DETAILS>"
    )
    without, with_answers = export_cells(tmp_path, new_markdown_cell(source))
    assert normalize(without) == "HintKeep"
    assert normalize(with_answers) == "HintKeepMoreXY"


@pytest.mark.parametrize("site_url", [None, "https://example.org/course/index.html"])
def test_stills_and_instructions_link_to_the_live_lesson(tmp_path, site_url):
    still = [new_output("display_data", {"image/png": "AAAA"})]
    cells = [
        new_markdown_cell("Run this cell again. `run the cell`"),
        new_code_cell("lesson.create_iou_explorer()", outputs=still, id="explorer"),
        new_markdown_cell("**Try this.** Drag the box."),
        new_code_cell("lesson.show_figure()", outputs=still),
    ]
    nbformat.write(new_notebook(cells=cells), path := tmp_path / IOU_NOTEBOOK.name)
    options = ["--site-url", site_url] if site_url else []
    assert main(["slides", str(path), "--out", str(tmp_path), *options]) == 0
    page = read_page(path.with_suffix(".html"))
    text = page.main.get_text()
    assert "Run this cell again in the live lesson. run the cell\n" in text
    assert "Try this in the live lesson. Drag the box." in text
    assert ("run yolo-course lab and open 03_iou.ipynb" in text) == (site_url is None)
    url = "https://example.org/course/lab/index.html?path=notebooks/03_iou.ipynb&cell=explorer"
    assert [a["href"] for a in page.select("a.live")] == [
        url if site_url else "index.html#live"
    ] * 3
    assert read_page(tmp_path / "index.html").select("#live")


def test_site_url_needs_a_scheme(capsys):
    with pytest.raises(SystemExit):
        main(["slides", "--site-url", "example.org"])
    assert "expected an http:// or https:// URL" in capsys.readouterr().err
