"""Saved answers: saving, history, migration, loading and the progress table."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from yad2k_utils import assets
from yad2k_utils.teaching import show_progress
from yad2k_utils.teaching.catalogue import get_exercise
from yad2k_utils.teaching.lessons.iou import BOX_IOU

ANSWER = """import math as maths
from numpy import prod as product
FLOOR = np.zeros(2)
UNUSED = object()
def size(box):
    return product(np.maximum(box[2:] - box[:2], FLOOR))  # my comment
def mine(a, b):
    both = size(np.array([f(p, q) for f, p, q in zip((max, max, min, min), a, b)]))
    return both / maths.fsum([size(a), size(b), -both])
box_iou = mine"""


# As version 4e1d0aa wrote it, under the name lesson03_box_iou.py.
LEGACY_ANSWER = b'''"""Your answer to box_iou, from lesson 03."""

from yad2k_utils.algorithm.boxes import area


def overlap_area(a, b):
    return area([max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])])


def box_iou(a, b):
    shared = overlap_area(a, b)
    return shared / (area(a) + area(b) - shared)
'''


def read_history(my_work):
    return {path.read_bytes() for path in (my_work / "history").iterdir()}


@pytest.fixture
def answer_path(written, my_work):
    assert "saved as `my_work/box_iou.py`" in BOX_IOU.check(written(ANSWER)).message
    return my_work / "box_iou.py"


def test_an_answer_is_saved_with_its_dependencies(answer_path):
    assert "# my comment" in answer_path.read_text() and "UNUSED" not in answer_path.read_text()
    assert BOX_IOU.run_cases(runpy.run_path(answer_path)["box_iou"]).status == "passed"
    assert BOX_IOU.load_saved_answer().is_learners
    assert "**✓ box_iou**" in show_progress().source


@pytest.mark.parametrize(
    "source",
    [
        "def box_iou(a, b):\n    return 0",
        "from yad2k_utils.algorithm import iou\ndef box_iou(a, b):\n    return iou(a, b)",
        BOX_IOU.get_solution_source(),
        BOX_IOU.get_solution_source().replace("(a, b):\n", '(a, b):\n    """Stub."""  # pasted\n'),
        ANSWER,
    ],
    ids=["wrong", "package function", "solution", "solution under a docstring", "same answer"],
)
def test_a_later_check_leaves_the_saved_answer_unchanged(written, answer_path, my_work, source):
    content = answer_path.read_bytes()
    BOX_IOU.check(written(source))
    assert answer_path.read_bytes() == content and read_history(my_work) == {content}


def test_a_new_answer_names_the_history_file_of_the_previous_one(written, answer_path, my_work):
    content = answer_path.read_bytes()
    message = BOX_IOU.check(written(ANSWER.replace("my comment", "second version"))).message
    assert "second version" in answer_path.read_text()
    assert (my_work.parent / message.split("`")[-2]).read_bytes() == content


@pytest.mark.parametrize("edited_content", [b"# notes", b"\xff\x00"])
def test_an_edited_file_and_its_original_are_kept(written, answer_path, my_work, edited_content):
    content = answer_path.read_bytes()
    answer_path.write_bytes(edited_content)
    assert read_history(my_work) == {content}
    BOX_IOU.check(written(BOX_IOU.get_solution_source()))
    assert read_history(my_work) == {content, edited_content, answer_path.read_bytes()}
    assert BOX_IOU.load_saved_answer().is_learners


def test_an_edited_history_file_is_kept(written, answer_path, my_work):
    (history_path,) = (my_work / "history").iterdir()
    history_path.write_bytes(b"# notes")
    BOX_IOU.check(written(ANSWER))
    assert read_history(my_work) == {b"# notes", answer_path.read_bytes()}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\x00",
        b"\x00",
        b"def box_iou(",
        b"box_iou = 1",
        b"def box_iou(a, b): return 0",
        b"from yad2k_utils.algorithm import iou as box_iou",
        b"import sys; sys.exit()",
        b"import sys\ndef box_iou(a, b): sys.exit()",
        b"while True: pass",
        b"def box_iou(a, b):\n    while True: pass",
    ],
)
def test_an_invalid_file_is_reported_and_not_counted(my_work, monkeypatch, content):
    exercise = replace(BOX_IOU, timeout=0.05)
    monkeypatch.setattr("yad2k_utils.teaching.lessons.iou.BOX_IOU", exercise)
    my_work.mkdir()
    (my_work / "box_iou.py").write_bytes(content)
    answer = exercise.load_saved_answer()
    assert not answer.is_learners and "box_iou.py is not usable" in answer.note
    table = show_progress().source
    assert "passed 0 of" in table and "✓" not in table and "is not usable" in table
    assert (my_work / "box_iou.py").read_bytes() == content


def test_a_legacy_file_is_migrated_unchanged(my_work):
    my_work.mkdir()
    (my_work / "lesson03_box_iou.py").write_bytes(LEGACY_ANSWER)
    assert "**✓ box_iou**" in show_progress().source
    assert {p.name: p.read_bytes() for p in my_work.glob("*.py")} == {"box_iou.py": LEGACY_ANSWER}


def test_every_answer_saved_by_release_1_0_0_passes_unchanged(my_work):
    """That release wrote the archive's files, by checking a copy of each of its solutions."""
    shutil.unpack_archive(Path(__file__).with_name("my_work_1.0.0.zip"), my_work)
    contents = {path.stem.partition("_")[2]: path.read_bytes() for path in my_work.iterdir()}
    assert len(contents) == 36
    for name, content in contents.items():
        answer = get_exercise(name).load_saved_answer()
        assert answer.is_learners, answer.note
        assert (my_work / f"{name}.py").read_bytes() == content


def test_a_legacy_file_does_not_replace_a_current_one(answer_path, my_work):
    content = answer_path.read_bytes()
    (my_work / "lesson03_box_iou.py").write_bytes(LEGACY_ANSWER)
    assert BOX_IOU.load_saved_answer().is_learners
    assert answer_path.read_bytes() == content and LEGACY_ANSWER in read_history(my_work)


def test_a_legacy_file_loads_if_it_cannot_be_renamed(my_work, monkeypatch):
    def deny_rename(*_):
        raise PermissionError

    my_work.mkdir()
    (my_work / "lesson03_box_iou.py").write_bytes(LEGACY_ANSWER)
    monkeypatch.setattr(Path, "rename", deny_rename)
    assert BOX_IOU.load_saved_answer().is_learners


def test_a_file_with_a_bom_and_crlf_loads(answer_path):
    answer_path.write_text(answer_path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert BOX_IOU.load_saved_answer().is_learners


def test_an_unserializable_answer_passes_and_reports_the_cause(written, my_work):
    result = BOX_IOU.check(written(ANSWER.replace("both = ", "UNUSED; both = ")))
    assert result.status == "passed" and "it uses UNUSED" in result.message
    assert not my_work.exists()


def test_an_unwritable_directory_is_reported(written, my_work):
    my_work.write_text("a file, not a directory")
    assert "could not be saved" in BOX_IOU.check(written(ANSWER)).message


def test_off_neither_reads_nor_writes(written, my_work, monkeypatch):
    monkeypatch.chdir(my_work.parent)
    monkeypatch.delenv("YOLO_COURSE_PROGRESS")
    BOX_IOU.check(written(ANSWER))
    assert BOX_IOU.load_saved_answer().is_learners
    monkeypatch.setenv("YOLO_COURSE_PROGRESS", "off")
    BOX_IOU.check(written(ANSWER))
    assert not BOX_IOU.load_saved_answer().is_learners and "✓" not in show_progress().source
    assert list(my_work.parent.iterdir()) == [my_work]


def test_the_progress_cell_runs_without_any_other_cell(answer_path):
    cells = nbformat.read(assets.NOTEBOOKS / "00_overview.ipynb", as_version=4).cells
    (source,) = [cell.source for cell in cells if "show_progress()" in cell.source]
    *statements, expression = source.splitlines()
    namespace = {}
    exec("\n".join(statements), namespace)
    assert eval(expression, namespace).summary.startswith("You have passed 1 of")
