import json
from pathlib import Path

import pytest

from yad2k_utils.cli import main
from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments import course as course_module
from yad2k_utils.publishing.assignments.spreadsheets import read_rows, write_rows
from yad2k_utils.publishing.assignments.submissions import (
    find_submissions,
    identify_student,
    store_submission,
)

NAME = "assignment1"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return course_module.create_course(tmp_path_factory.mktemp("course"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Ana Ruiz_4711_assignsubmission_file_/hw.ipynb", ("ana_ruiz_4711", "Ana Ruiz", "4711")),
        (
            "Ana Ruiz_4711_assignsubmission_file_a_1_234_.ipynb",
            ("ana_ruiz_4711", "Ana Ruiz", "4711"),
        ),
        (
            "Unit-A1/Participant_9_assignsubmission_file/a.ipynb",
            ("participant_9", "Participant", "9"),
        ),
        ("ruizana_340_208490_assignment1-2.ipynb", ("ruizana_340", "ruizana", "340")),
        ("submissions/ruizana_LATE_340_208490_a.ipynb", ("ruizana_340", "ruizana", "340")),
        ("Week 1_ar12_attempt_2027-01-09-10-11-12_a_b.ipynb", ("ar12", "ar12", "")),
        ("Zoe\u0308 Ng - Assignment 1 (2).ipynb", ("zoë_ng", "Zoë Ng", "")),
        ("प्रिया.ipynb.json", ("प्रिया", "प्रिया", "")),
        ("ana/final.ipynb", ("ana", "ana", "")),
        ("a.ruiz@example.org.ipynb", ("a_ruiz_example_org", "a.ruiz@example.org", "")),
        ("[ana]*.ipynb", ("ana", "[ana]*", "")),
        ("Copy of assignment1 - Copy (3).ipynb", ("", "", "")),
        ("Untitled2.ipynb", ("", "", "")),
    ],
)
def test_identify_student(path, expected):
    submission = identify_student(Path(path))
    assert (submission.student_id, submission.name, submission.lms_id) == expected


def test_find_submissions_ignores_clutter_beside_a_notebook(course, tmp_path):
    content = course.get_notebook_path("source", NAME).read_bytes()
    files = {
        "ana/a.ipynb": b"\xef\xbb\xbf" + content,
        "ana/report.pdf": b"%PDF",
        "ana/.ipynb_checkpoints/a-checkpoint.ipynb": content + b" ",
        "__MACOSX/ana/a.ipynb": b"\0",
        "ben.ipynb": content[:-100],
        "cy.ipynb": b"[" * 100_000,
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    problems = {s.student_id: s.problem for s in find_submissions(course, NAME, tmp_path)}
    assert problems == {"ana": ""} | dict.fromkeys(
        ["ben", "cy"], "not a notebook, or a damaged one"
    )


def test_a_repaired_notebook_is_stored_once(course, tmp_path):
    notebook = json.loads(course.get_notebook_path("source", NAME).read_bytes())
    del notebook["cells"][0]["id"]
    notebook["cells"][1]["source"] = "Half an emoji: \ud83d"
    notebook["cells"].append(notebook["cells"][-1])
    (path := tmp_path / "ana.ipynb").write_text(json.dumps(notebook))
    assert [store_submission(course, NAME, "ana", path) for _ in range(2)] == [False, False]
    assert len(course.read_notebook("submitted", NAME, "ana").cells) == len(notebook["cells"])


def test_each_course_has_its_own_seed(course, tmp_path):
    seed = course.read_seed()
    assert course_module.create_course(course.root).read_seed() == seed
    assert course_module.create_course(tmp_path).read_seed() != seed


@pytest.mark.parametrize("name", ["notes.txt", "nbgrader_config.py"])
def test_create_course_refuses_an_unrelated_directory(tmp_path, name):
    (tmp_path / name).write_text("# Mine")
    with pytest.raises(InputError, match="course"):
        course_module.create_course(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("command", [["assignments", "new"], ["grade", "new", NAME, "files"]])
def test_missing_nbgrader_is_named(command, monkeypatch, capsys):
    monkeypatch.setattr(course_module, "find_spec", lambda name: None)
    assert main(command) == 1
    assert ".[grading]" in capsys.readouterr().err


@pytest.mark.parametrize("delimiter", ",;\t")
def test_spreadsheet_formulas_are_escaped_and_read_back(tmp_path, delimiter):
    texts = ["=1+1", " @A1", "-2", "+2", "\t=1", 'a;"b",\n=c', "'quoted'", "Zoë"]
    rows = [{"key": "k", "text": text} for text in texts]
    write_rows(tmp_path / "a.csv", ["key", "text"], rows, delimiter)
    content = (tmp_path / "a.csv").read_text("utf-8")
    assert all(f'"\'{text}"' in content for text in texts[:5])
    assert read_rows(tmp_path / "a.csv", ["key", "text"]) == (rows, delimiter)
