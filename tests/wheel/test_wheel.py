"""Build the wheel, install it in a new environment, and use it away from the checkout."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from yad2k_utils import assets
from yad2k_utils.teaching.manifest import list_lesson_paths

BUNDLED = "yad2k_utils/bundled/"
PYODIDE_MODULES = ("comm", "js", "pyodide", "pyodide_js", "pyodide_kernel")
READERS_OWN = [
    "images/holiday.jpg",
    "model_data/yolo.h5",
    "model_data/yolov2.weights",
    "model_data/variables/variables.index",
    "model_data/course/checkpoint.npz",
    "notebooks/.ipynb_checkpoints/03_iou-checkpoint.ipynb",
    "notebooks/03_iou-Copy1.ipynb",
    "notebooks/my_work/iou.py",
]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """The project's files. An unpacked archive has no index, so there it is all but the ignored."""
    if (assets.ROOT / ".git").exists():
        return run("git", "ls-files", cwd=assets.ROOT).splitlines()
    empty = tmp_path_factory.mktemp("repository")
    run("git", "init", cwd=empty)
    listing = ("ls-files", "--others", "--exclude-standard")
    return run("git", f"--git-dir={empty / '.git'}", *listing, cwd=assets.ROOT).splitlines()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, tracked):
    """Built from a copy of the checkout in which a reader has left files of their own."""
    source = tmp_path_factory.mktemp("source")
    for name in tracked + READERS_OWN:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        if name in tracked:
            shutil.copy(assets.ROOT / name, source / name)
        else:
            (source / name).write_text("private")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory, wheel):
    """Finds a program of the new environment, which borrows this one's large dependencies."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(home), "platbase": str(home)})
    python = shutil.which("python", path=paths["scripts"])
    run(sys.executable, "-m", "uv", "pip", "install", "-p", python, "--no-deps", wheel, cwd=home)
    # A directory named in a .pth file has its own .pth files ignored, so the checkout stays unseen.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    where = run(python, "-c", "from yad2k_utils import assets; print(assets.ROOT)", cwd=home)
    assert Path(where.strip()).is_relative_to(home.resolve())
    return lambda name: shutil.which(name, path=paths["scripts"])


def test_holds_the_whole_course_and_nothing_of_the_readers(wheel, tracked):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.removeprefix(BUNDLED) for name in archive.namelist()}
    directories = ("yad2k_utils/", "notebooks/", "assignments/", "images/", "model_data/")
    course = {
        name for name in tracked if name.startswith(directories) or Path(name).match("docs/*.md")
    }
    shipped = {name for name in names if ".dist-info/" not in name}
    assert shipped == course, "see `include` in pyproject.toml"


def test_every_library_that_the_package_imports_is_a_dependency():
    """The borrowed environment has the development tools too, and would hide a missing one."""
    project = tomllib.loads((assets.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["grading"], *extras["site"]]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    imported = set()
    for path in (assets.ROOT / "yad2k_utils").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    providers = packages_distributions()
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names - {"yad2k_utils", *PYODIDE_MODULES}
        if not declared & {name.lower().replace("_", "-") for name in providers[module]}
    ]
    assert undeclared == []


def test_detect_finds_the_dog(installed, tmp_path):
    shutil.copy(assets.IMAGES / "dog.jpg", tmp_path)
    run(installed("yolo-course"), "detect", "dog.jpg", cwd=tmp_path)
    result = json.loads((tmp_path / "out" / "detections.jsonl").read_text(encoding="utf-8"))
    assert "dog" in {entry["label"] for entry in result["detections"]}


def test_slides_exports_every_lesson(installed, tmp_path):
    run(installed("yolo-course"), "slides", cwd=tmp_path)
    decks = {path.stem for path in (tmp_path / "slides").glob("*.html")}
    assert decks == {"index", *(path.stem for path in list_lesson_paths())}


def test_assignments_releases_every_assignment(installed, tmp_path):
    run(installed("yolo-course"), "assignments", "unit", cwd=tmp_path)
    released = {path.stem for path in tmp_path.glob("unit/release/*/*.ipynb")}
    assert released and released == {path.stem for path in assets.ASSIGNMENTS.glob("*.py")}


def test_a_copied_lesson_gives_its_stored_outputs(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    run(installed("yolo-course"), "lab", "--copy-only", cwd=tmp_path)
    (tmp_path / "tests").mkdir()
    for setting in ("conftest.py", "tests/timings.cfg"):
        shutil.copy(assets.ROOT / setting, tmp_path / setting)
    lesson = "yolo-course/notebooks/09_evaluation.ipynb"  # It reads the most of the bundled files.
    run(installed("python"), "-m", "pytest", "--nbval", "--nbval-current-env", lesson, cwd=tmp_path)
