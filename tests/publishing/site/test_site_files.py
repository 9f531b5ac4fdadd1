"""The site's builder, without downloads: what it publishes, and what it leaves alone."""

import json
import re
import shutil
import tomllib
import zipfile

import nbformat
import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION
from packaging.requirements import Requirement

from yad2k_utils import assets
from yad2k_utils.cli import main
from yad2k_utils.errors import InputError
from yad2k_utils.publishing.site import build, course_files, downloads, notebooks, output_directory
from yad2k_utils.publishing.site.output_directory import MANIFEST_NAME, publish_files
from yad2k_utils.publishing.site.python_runtime import RUNTIME_DIRECTORY, write_course_package
from yad2k_utils.teaching.browser_kernel.stored_outputs import get_outputs_name, get_requirement
from yad2k_utils.teaching.manifest import LESSONS


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def test_rebuild_removes_only_unedited_files_of_the_site(tmp_path):
    out = write_files(tmp_path / "out", {"CNAME": "mine", "a/notes": "mine"})
    publish_files(write_files(tmp_path / "1", dict.fromkeys(["a/old", "edited", "x"], "1")), out)
    write_files(out, {"edited": "mine"})
    publish_files(write_files(tmp_path / "2", {"x": "2"}), out)
    assert read_files(out) == {"CNAME": "mine", "a/notes": "mine", "edited": "mine", "x": "2"}


@pytest.mark.parametrize("was_built", [False, True])
def test_users_file_is_never_replaced(tmp_path, was_built):
    out = tmp_path / "out"
    if was_built:
        publish_files(write_files(tmp_path / "1", {"index.html": "1"}), out)
    write_files(out, {"index.html": "mine"})
    with pytest.raises(InputError, match=r"index\.html is not a file of the site"):
        publish_files(write_files(tmp_path / "2", {"a": "2", "index.html": "2"}), out)
    assert read_files(out) == {"index.html": "mine"}


def test_build_after_an_interrupted_one_succeeds(tmp_path, monkeypatch):
    out, write = tmp_path / "out", output_directory.write_atomically
    versions = [write_files(tmp_path / n, dict.fromkeys("abc", n)) for n in "123"]
    publish_files(versions[0], out)

    def write_until_b(path, content):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(output_directory, "write_atomically", write_until_b)
        publish_files(versions[1], out)
    publish_files(versions[2], out)
    assert read_files(out) == dict.fromkeys("abc", "3")


def test_manifest_cannot_name_a_file_outside_the_directory(tmp_path):
    out = tmp_path / "out"
    publish_files(write_files(tmp_path / "1", {"a": "1"}), out)
    digests = json.loads((out / MANIFEST_NAME).read_text())["a"]
    write_files(out, {MANIFEST_NAME: json.dumps({"../1/a": digests})})
    publish_files(write_files(tmp_path / "2", {"b": "2"}), out)
    assert (tmp_path / "1" / "a").exists()


@pytest.mark.parametrize("is_installed", [False, True], ids=["checkout", "wheel"])
def test_kernel_gets_no_assignment_and_no_private_file(tmp_path, monkeypatch, is_installed):
    package = tmp_path / "source" / "yad2k_utils"
    root = package / "bundled" if is_installed else package.parent
    write_files(package, {"teaching/kit.py": "", "publishing/assignments/task.py": "private"})
    write_files(root, {"assignments/assignment1.py": "private", "images/CREDITS.md": "x" * 10**5})
    if not is_installed:
        shutil.copy(assets.ROOT / "pyproject.toml", root)
        names = ["images/holiday.jpg", "model_data/mine.onnx", "model_data/course/checkpoint.npz"]
        write_files(root, dict.fromkeys(names, "private"))
    monkeypatch.setattr(course_files, "PACKAGE", package)
    paths = {"ROOT": root, "IMAGES": root / "images", "MODEL_DATA": root / "model_data"}
    for name, value in {"INSTALLED": is_installed, **paths}.items():
        monkeypatch.setattr(assets, name, value)

    lock = {f"{RUNTIME_DIRECTORY}/pyodide-lock.json": '{"packages": {}}'}
    write_course_package(site := write_files(tmp_path / "site", lock))
    with zipfile.ZipFile(*site.rglob("*.zip")) as archive:
        assert "yad2k_utils/teaching/kit.py" in archive.namelist()
        assert not any(b"private" in archive.read(name) for name in archive.namelist())
    assert list(read_files(site / "data").values()) == ["x" * 10**5]


def test_served_lessons_have_the_same_cells_and_outputs(tmp_path):
    notebooks.write_lessons(tmp_path / "files", tmp_path)
    for lesson in LESSONS:
        served, source = (
            nbformat.read(path, as_version=4)
            for path in (
                tmp_path / "files/notebooks" / lesson.notebook_path.name,
                lesson.notebook_path,
            )
        )
        for cell in served.cells:
            if get_requirement(cell.metadata):
                path = tmp_path / "data" / get_outputs_name(cell.metadata, cell.source)
                assert json.loads(path.read_bytes()) == cell.outputs
        for cell in served.cells + source.cells:
            del cell["metadata"]
        assert served.cells == source.cells


def test_pins_match_the_kernel_and_the_dependencies():
    assert downloads.PYODIDE.version == PYODIDE_VERSION
    assert downloads.PYTHON_VERSION == PYODIDE_PYTHON_VERSION
    lines = downloads.REQUIREMENTS.read_text().splitlines()[1:]
    pins = dict(re.fullmatch(r"(\S+)==(\S+) --hash=sha256:\w{64}", x).groups() for x in lines)
    project = tomllib.loads((assets.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    for dependency in map(Requirement, project["project"]["dependencies"]):
        if not dependency.marker or dependency.marker.evaluate({"sys_platform": "emscripten"}):
            assert pins[dependency.name] in dependency.specifier


def test_missing_builder_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(build, "find_spec", lambda name: name != "jupyterlite_core")
    assert main(["site", "--out", str(tmp_path / "out")]) == 1
    assert re.search(r"needs jupyterlite_core.*\[site\]", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()
