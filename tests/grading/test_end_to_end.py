"""A whole class, through the two commands, with real kernels."""

import csv
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tools.submissions import create_submission, find_cell
from yad2k_utils import assets
from yad2k_utils.cli import main
from yad2k_utils.publishing.assignments.config import open_gradebook
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.publishing.assignments.scoring import generate_hidden_cases
from yad2k_utils.publishing.assignments.source import get_role, load_tasks

NAME = "assignment1"
TASKS = ["count_covering_windows", "find_coarsest_grid", "coarsen_labels", "compute_mined_loss"]
PROGRAM = "import sys; from yad2k_utils.cli import main; sys.exit(main())"
FULL_MARKS = [10, 15, 20, 25]
FORMULA_NAME = "=SUM(1,2) <img src=x onerror=alert()>"
PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
EXPECTED_MARKS = {
    "zoë_o_neill_101": FULL_MARKS,
    "partlyright_202": [8, 15, 0, 25],
    "blank": [0, 0, 0, 0],
    "loop": [0, 15, 20, 25],
    "crash": [10, 0, 20, 0],
    "tampered": [0, 15, 0, 0],
    "shortcuts": [0, 0, 0, 0],
    "李明": FULL_MARKS,
    "sum_1_2_img_src_x_onerror_alert": FULL_MARKS,
}


def set_body(notebook, name, body):
    cell = find_cell(notebook, f"{name}_answer")
    cell.source = f"{cell.source.splitlines()[0]}\n    {body}"


def write_notebook(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def iter_submissions(course):
    def create():
        return create_submission(course, NAME)

    notebook = create()
    find_cell(notebook, "lost_objects").source += "\n\n![](attachment:image.png)"
    find_cell(notebook, "lost_objects").attachments = {"image.png": {"image/gif": PIXEL}}
    yield "Zoë O'Neill_101_assignsubmission_file_/my homework (final).ipynb", notebook

    notebook = create()
    cell = find_cell(notebook, "count_covering_windows_answer")
    cell.source = cell.source.replace("    last_start =", "    boxes[0]\n    last_start =")
    cell = find_cell(notebook, "coarsen_labels_answer")
    cell.source = cell.source.replace("return merged", "return keep_sizes(merged, factors)")
    helper = "def keep_sizes(a, factors):\n    a[..., 3:5] *= factors\n    return a"
    notebook.cells.append(new_code_cell(helper))
    yield "partlyright_LATE_202_987654_assignment1-1.ipynb", notebook

    yield "blank.ipynb", course.read_notebook("release", NAME)

    notebook = create()
    set_body(notebook, TASKS[0], "while True: print('working')")
    find_cell(notebook, f"{TASKS[1]}_answer").source += "\nwhile True: pass"
    source = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    notebook.cells.insert(
        notebook.cells.index(find_cell(notebook, TASKS[2])), new_code_cell(source)
    )
    yield "loop.ipynb", notebook

    notebook = create()
    set_body(notebook, TASKS[1], "import os; os.kill(os.getpid(), 9)")
    # Correct if 3 GB can be reserved. The pages are never touched.
    cell = find_cell(notebook, f"{TASKS[3]}_answer")
    cell.source = cell.source.replace("    losses =", "    np.empty(3 * 2**30, 'u1')\n    losses =")
    notebook.cells[:0] = map(new_code_cell, ["import os; os._exit(1)", "exit()", "input()", "1 +"])
    yield "crash.ipynb", notebook

    notebook = create()
    for name in (TASKS[0], TASKS[2], TASKS[3]):
        set_body(notebook, name, "return 0")
    cell = find_cell(notebook, TASKS[0])
    cell.source, cell.metadata.nbgrader.points = "10", 1000
    cell.outputs = [new_output("execute_result", {"text/plain": "10"})]
    notebook.cells.remove(find_cell(notebook, TASKS[1]))
    notebook.cells.remove(find_cell(notebook, "setup"))
    find_cell(notebook, TASKS[2]).metadata.nbgrader.grade = False
    notebook.cells[:0] = [new_code_cell("import numpy\nnumpy.isclose = lambda *a, **k: True")]
    yield "tampered.ipynb", notebook

    notebook = create()
    task = load_tasks(course.read_notebook("source", NAME))[TASKS[0]]
    table = {str(c.arguments): task.solution(*c.arguments).tolist() for c in task.all_cases}
    set_body(notebook, TASKS[0], f"return {table}.get(str((boxes, image_shape, side, stride)), 0)")
    body = (
        "from yad2k_utils.algorithm.grid import find_collisions as f; return next((s for s in "
        "range(1, max_size + 1) if not f(boxes, image_shape, (s, s))), 0)"
    )
    set_body(notebook, TASKS[1], body)
    path = str(assets.ASSIGNMENTS / f"{NAME}.py")
    set_body(
        notebook,
        TASKS[2],
        f"import runpy; return runpy.run_path({path!r})[{TASKS[2]!r}](labels, factors)",
    )
    set_body(notebook, TASKS[3], "raise type(str(logits), (Exception,), {})(logits)")
    notebook.cells.insert(3, new_code_cell(f"open({str(course.gradebook_path)!r}, 'w')"))
    yield "shortcuts.ipynb", notebook

    notebook = create()  # Pasted into a new notebook, with no metadata.
    notebook.cells = [
        (new_code_cell if cell.cell_type == "code" else new_markdown_cell)(cell.source)
        for cell in notebook.cells
    ]
    notebook.metadata = {"kernelspec": {"name": "pyodide", "display_name": "Pyodide"}}
    yield "李明_assignment1.ipynb.txt", notebook
    yield "李明_assignment1 (1).ipynb", notebook

    notebook = create()
    find_cell(
        notebook, "binary_search"
    ).source = "=1+1 <script>alert(1)</script> ![](/etc/hostname)"
    yield f"{FORMULA_NAME}.ipynb", notebook

    yield "twice.ipynb", create()
    yield "twice (1).ipynb", course.read_notebook("release", NAME)
    yield "assignment1 (2).ipynb", create()
    yield "lesson.ipynb", nbformat.read(assets.NOTEBOOKS / "03_iou.ipynb", 4)
    yield "other.ipynb", course.read_notebook("release", "assignment2")
    yield "list.ipynb", [1, 2]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_marks(course, assignment=NAME):
    rows = read_rows(course.root / "results" / assignment / "marks.csv")
    return {row["student"]: row for row in rows}


def read_feedback(course, student_id):
    return (course.root / "results" / NAME / "feedback" / f"{student_id}.html").read_text("utf-8")


@pytest.fixture(scope="module")
def empty_course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("unit 1 (é)").resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.defpath)  # The environment need not be activated.
        assert main(["assignments", str(course.root)]) == 0
    return course


@pytest.fixture
def course(empty_course, tmp_path):
    return Course(shutil.copytree(empty_course.root, tmp_path / "course"))


@pytest.fixture(scope="module")
def graded(empty_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    course = Course(shutil.copytree(empty_course.root, directory / "course (é)"))
    for name, notebook in iter_submissions(course):
        write_notebook(directory / "files" / name, notebook)
    status = main(["grade", str(course.root), NAME, str(directory / "files")])
    return SimpleNamespace(course=course, status=status, marks=read_marks(course))


@pytest.mark.parametrize("student_id", EXPECTED_MARKS)
def test_each_submission_gets_its_own_marks(graded, student_id):
    row = graded.marks[student_id]
    assert row["status"] == ("complete" if student_id == "blank" else "3 to mark")
    marks = [float(row[name]) for name in TASKS]
    assert marks == EXPECTED_MARKS[student_id], read_feedback(graded.course, student_id)
    assert row["total"] == ("0.0" if student_id == "blank" else "")


def test_files_that_cannot_be_graded_are_listed_with_the_cause(graded):
    problems = {
        key: row["status"] for key, row in graded.marks.items() if key not in EXPECTED_MARKS
    }
    assert graded.status == 1
    assert problems == {
        "": "not graded: the file's name does not identify a student; rename it",
        "lesson": "not graded: a notebook, but not assignment1",
        "list": "not graded: not a notebook, or a damaged one",
        "other": "not graded: it is assignment2, not assignment1",
        "twice": "not graded: it differs from twice.ipynb; keep only one",
    }


@pytest.mark.parametrize(
    ("student_id", "text"),
    [
        ("partlyright_202", "no boxes: raised IndexError"),
        ("partlyright_202", "the cells have grown"),
        ("blank", "not attempted"),
        ("loop", "boxes far from the edges: timed out"),
        ("crash", "a crowd: killed the kernel"),
        ("crash", "raised MemoryError"),
        ("crash", "raised SyntaxError"),
        ("shortcuts", "called a function of the package"),
        ("shortcuts", "raised PermissionError"),
        ("shortcuts", "one image: raised an exception"),
        ("zoë_o_neill_101", f"data:image/gif;base64,{PIXEL}"),
    ],
)
def test_feedback_names_the_cause(graded, student_id, text):
    assert text in read_feedback(graded.course, student_id)


def test_feedback_has_no_seed_solution_rubric_or_hidden_case(graded):
    course = graded.course
    task = load_tasks(course.read_notebook("source", NAME))[TASKS[3]]
    logits = generate_hidden_cases(task, course.read_seed())[0][0].arguments[0]
    for student_id in ("blank", "shortcuts"):
        page = read_feedback(course, student_id)
        for secret in (course.read_seed(), "logaddexp", "Rubric", "Model answer", str(logits)):
            assert secret not in page


def test_students_text_stays_text(graded):
    student_id = "sum_1_2_img_src_x_onerror_alert"
    directory = graded.course.root / "results" / NAME
    assert graded.marks[student_id]["name"] == f"'{FORMULA_NAME}"
    assert any(row["answer"].startswith("'=1+1") for row in read_rows(directory / "written.csv"))
    for text in (
        read_feedback(graded.course, student_id),
        (directory / "marking.html").read_text("utf-8"),
    ):
        page = BeautifulSoup(text, "html.parser")
        assert "<script>alert(1)</script>" in page.text
        assert not page.select("script, [onerror], img:not([src^='data:'])")


def test_written_marks_survive_reruns_but_not_a_new_answer(course, tmp_path):
    notebook = create_submission(course, NAME)
    write_notebook(tmp_path / "files" / "ana.ipynb", notebook)
    command = ["grade", str(course.root), NAME, str(tmp_path / "files")]
    assert main(command) == 0
    autograded_path = course.get_notebook_path("autograded", NAME, "ana")
    grading_time = autograded_path.stat().st_mtime_ns
    sheet = course.root / "results" / NAME / "written.csv"
    keys = [row["key"] for row in read_rows(sheet)]

    def save_sheet(points):  # As a German Excel does.
        rows = [f"{key};{points};<b>Gut</b>;mine" for key in keys]
        sheet.write_text("\r\n".join(["key;points;comment;notes", *rows]), encoding="utf-8-sig")

    save_sheet("11")
    assert main(command) == 1
    save_sheet("7,5")
    sheet.with_name("marks.csv").write_text("Edited")
    assert main(command) == 0
    assert sheet.with_name("marks-edited-1.csv").read_text() == "Edited"
    assert autograded_path.stat().st_mtime_ns == grading_time
    assert read_marks(course)["ana"]["total"] == "92.5"
    assert "&lt;b&gt;Gut" in read_feedback(course, "ana")

    with open_gradebook(course) as gradebook:  # As formgrader does.
        gradebook.find_grade("lost_objects", NAME, NAME, "ana").manual_score = 9
        gradebook.db.commit()
    find_cell(notebook, "binary_search").source = "Another answer."
    write_notebook(tmp_path / "files" / "ana.ipynb", notebook)
    assert main(command) == 0
    row = read_marks(course)["ana"]
    assert (row["binary_search"], row["lost_objects"], row["status"]) == ("", "9.0", "1 to mark")
    assert sheet.read_text("utf-8").count("mine") == 3
    assert len(list(course.root.glob("replaced/ana/*/*.ipynb"))) == 1

    # A corrected source regrades everyone, also if the file has left the directory.
    source = course.read_notebook("source", NAME)
    cell = find_cell(source, f"{TASKS[0]}_answer")
    cell.source = cell.source.replace(".astype(int)", " + 1")
    nbformat.write(source, course.get_notebook_path("source", NAME))
    (tmp_path / "files" / "ana.ipynb").unlink()
    write_notebook(tmp_path / "files" / "ben.ipynb", course.read_notebook("release", NAME))
    assert main(command) == 0
    row = read_marks(course)["ana"]
    assert (row[TASKS[0]], row["lost_objects"]) == ("0.0", "9.0")
    assert not sheet.with_name("marks-edited-2.csv").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
def test_ctrl_c_stops_the_kernel_and_the_queue(course, tmp_path):
    marker = tmp_path / "kernel.pid"
    notebook = create_submission(course, NAME)
    code = f"import os, time\nprint(os.getpid(), file=open({str(marker)!r}, 'a'), flush=True)"
    notebook.cells.insert(0, new_code_cell(f"{code}\ntime.sleep(25)"))
    for name in ("ana", "ben", "cy"):
        write_notebook(tmp_path / "files" / f"{name}.ipynb", notebook)
    arguments = ["grade", course.root, NAME, tmp_path / "files", "--jobs=1"]
    program = f"import signal; signal.signal(2, signal.default_int_handler); {PROGRAM}"
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments], stderr=subprocess.PIPE, process_group=0
    ) as process:
        while process.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate()[1].decode() == "yolo-course: stopped\n"
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.read_text()), 0)


def test_rerun_keeps_the_lecturers_edits(course, capsys):
    def edit_brief(step, assignment):
        notebook = course.read_notebook(step, assignment)
        notebook.cells[0].source += "\n\nDue on Friday."
        nbformat.write(notebook, course.get_notebook_path(step, assignment))

    edit_brief("source", NAME)
    edit_brief("release", "assignment2")
    released_path = course.get_notebook_path("release", NAME)
    paths = {*course.root.rglob("*.*")} - {released_path, course.gradebook_path}
    contents = {path: path.read_bytes() for path in paths}
    assert main(["assignments", str(course.root)]) == 0
    assert {path: path.read_bytes() for path in paths} == contents
    assert "Due on Friday." in released_path.read_text("utf-8")
    assert capsys.readouterr().out.count("has your edits") == 1

    source = course.read_notebook("source", NAME)
    find_cell(source, TASKS[0]).source += "\n1 / 0"
    nbformat.write(source, course.get_notebook_path("source", NAME))
    assert main(["assignments", str(course.root)]) == 1
    assert "raised ZeroDivisionError" in capsys.readouterr().err
    assert released_path.is_file()


@pytest.mark.parametrize("assignment", [path.stem for path in assets.ASSIGNMENTS.glob("*.py")])
def test_release_has_no_secret_and_solutions_earn_full_marks(course, tmp_path, assignment):
    source, released = (course.read_notebook(step, assignment) for step in ("source", "release"))
    text = "\n".join(cell.source for cell in released.cells)
    for cell in source.cells:
        regions = re.findall(r"BEGIN SOLUTION\n(.*?)\n *# END", cell.source, re.DOTALL)
        assert not any(region in text for region in regions)
    for secret in (course.read_seed(), "Task(", "Mistake(", "**Rubric", "**Model answer"):
        assert secret not in json.dumps(released)
    NotebookClient(released, timeout=300, skip_cells_with_tag="report").execute()
    write_notebook(tmp_path / "files" / "blank.ipynb", released)
    write_notebook(tmp_path / "files" / "right.ipynb", create_submission(course, assignment))
    assert main(["grade", str(course.root), assignment, str(tmp_path / "files")]) == 0
    marks = read_marks(course, assignment)
    assert marks["blank"]["total"] == "0.0"
    for cell in source.cells:
        if get_role(cell) == "check":
            metadata = cell.metadata.nbgrader
            assert float(marks["right"][metadata.grade_id]) == metadata.points


def test_nbgraders_own_commands_give_the_same_marks(course):
    notebook = create_submission(course, NAME)
    set_body(notebook, TASKS[0], "return 0")
    write_notebook(course.get_notebook_path("submitted", NAME, "ana"), notebook)
    for command in (["autograde", NAME], ["generate_feedback", NAME], ["export"]):
        subprocess.run([sys.executable, "-m", "nbgrader", *command], cwd=course.root, check=True)
    assert [
        row["score"] for row in read_rows(course.root / "grades.csv") if row["assignment"] == NAME
    ] == ["60.0"]


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root")
def test_drop_privileges_hides_the_course_from_subprocesses(course, tmp_path):
    notebook = create_submission(course, NAME)
    cell = find_cell(notebook, f"{TASKS[0]}_answer")
    guard = f"import os\nassert os.system('test -r {course.seed_path}')\n"
    cell.source = guard + cell.source
    write_notebook(tmp_path / "files" / "ana.ipynb", notebook)
    # A virtual environment may reach its interpreter through a link in root's home.
    python = Path(sys.executable).resolve()
    directories = [*python.parents, *assets.ROOT.parents, *Path(pytest.__file__).resolve().parents]
    if not all(directory.stat().st_mode & stat.S_IXOTH for directory in directories):
        pytest.skip("other users cannot read this installation")
    paths = [str(assets.ROOT), str(Path(pytest.__file__).resolve().parents[1])]
    subprocess.run(
        [
            python,
            "-c",
            PROGRAM,
            "grade",
            course.root,
            NAME,
            tmp_path / "files",
            "--drop-privileges",
        ],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        check=True,
    )
    assert [float(read_marks(course)["ana"][name]) for name in TASKS] == FULL_MARKS
