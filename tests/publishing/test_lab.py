from pathlib import Path

import nbformat
import pytest
from jupyter_core.paths import jupyter_config_path
from nbformat.sign import NotebookNotary

from yad2k_utils import assets
from yad2k_utils.cli import main
from yad2k_utils.cli.lab import get_default_directory
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.lab import (
    build_lab_arguments,
    copy_course,
    disable_grading_extensions,
    list_course_files,
)
from yad2k_utils.teaching.manifest import list_lesson_paths

LESSON = "notebooks/03_iou.ipynb"


@pytest.fixture(autouse=True)
def isolate_jupyter_data(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))


def test_lab_copies_lessons_and_assets(tmp_path):
    directory = tmp_path / "my course"
    assert main(["lab", str(directory), "--copy-only"]) == 0
    for name in (LESSON, "images/clip/highway.mp4", "model_data/coco_classes.txt"):
        assert (directory / name).read_bytes() == (assets.ROOT / name).read_bytes()
    assert sum(path.is_file() for path in directory.rglob("*")) == len(list_course_files()) + 1


def test_lab_keeps_modified_files_and_restores_deleted_ones(tmp_path, capsys):
    copy_course(tmp_path)
    (tmp_path / LESSON).write_text("my answers")
    (tmp_path / "images/dog.jpg").unlink()
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    assert (tmp_path / LESSON).read_text() == "my answers"
    assert (tmp_path / "images/dog.jpg").is_file()
    report = capsys.readouterr().out
    assert report.count("Kept your") == 1 and str(tmp_path / LESSON) in report
    assert "--update" not in report


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("version", [None, "another digest"])  # Release 1.0 wrote no version.
def test_update_backs_up_changed_files_and_keeps_all_others(tmp_path, capsys, version):
    copy_course(tmp_path)
    current = read_files(tmp_path)
    (tmp_path / ".course-version").unlink()
    if version:
        (tmp_path / ".course-version").write_text(version)
    changed = {LESSON: b"my answers", "docs/teaching.md": b"an earlier page"}
    own = {"notebooks/my_work/lesson03_box_iou.py": b"pass", "notebooks/03_iou-Copy1.ipynb": b"{}"}
    for name, content in (changed | own).items():
        write_atomically(tmp_path / name, content)
    command = ["lab", str(tmp_path), "--copy-only"]

    assert main(command) == 0 and "--update" in capsys.readouterr().out
    assert main([*command, "--update"]) == 0
    assert str(tmp_path / "backup/1" / LESSON) in capsys.readouterr().out
    expected = current | own | {f"backup/1/{name}": content for name, content in changed.items()}
    assert read_files(tmp_path) == expected
    assert main([*command, "--update"]) == 0 and read_files(tmp_path) == expected

    (tmp_path / LESSON).write_bytes(b"later answers")
    assert main([*command, "--update"]) == 0
    assert read_files(tmp_path) == expected | {f"backup/2/{LESSON}": b"later answers"}


def test_update_leaves_a_checkout_to_git(tmp_path, capsys):
    for name in ("yad2k_utils/assets.py", LESSON):
        write_atomically(tmp_path / name, b"mine")
    before = read_files(tmp_path)
    assert main(["lab", str(tmp_path), "--copy-only", "--update"]) == 1
    assert "git pull" in capsys.readouterr().err and read_files(tmp_path) == before


def test_interrupted_copy_leaves_no_partial_file(tmp_path, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", raise_disk_full)
        assert main(["lab", str(tmp_path), "--copy-only"]) == 1
    assert copy_course(tmp_path) == []


def test_only_unchanged_lessons_are_trusted(tmp_path):
    copy_course(tmp_path)
    changed = nbformat.read(tmp_path / LESSON, as_version=4)
    changed.cells[0].source += " from a stranger"
    nbformat.write(changed, tmp_path / LESSON)
    main(["lab", str(tmp_path), "--copy-only"])
    notary = NotebookNotary()
    assert notary.check_signature(nbformat.read(assets.ROOT / LESSON, as_version=4))
    assert not notary.check_signature(changed)


def test_a_checkout_opens_in_place_at_the_overview():
    assert get_default_directory() == assets.ROOT
    first = list_lesson_paths()[0].name
    assert f"--LabApp.default_url=/lab/tree/notebooks/{first}" in build_lab_arguments(assets.ROOT)


def test_an_installed_course_is_not_nested_in_its_own_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "INSTALLED", True)
    monkeypatch.chdir(tmp_path)
    assert get_default_directory() == Path("yolo-course")
    copy_course(get_default_directory())
    for inside in ("yolo-course", "yolo-course/notebooks"):
        monkeypatch.chdir(tmp_path / inside)
        assert get_default_directory() == tmp_path / "yolo-course"


def test_lab_rejects_a_file_as_directory(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["lab", str(tmp_path / "notes.txt"), "--copy-only"]) == 1
    assert "notes.txt" in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--update"]])
def test_lab_hashes_each_course_file_once(tmp_path, monkeypatch, options):
    (tmp_path / ".course-version").write_text("another digest")
    hashed_paths = []
    monkeypatch.setattr(
        "yad2k_utils.publishing.lab.hash_file", lambda path: hashed_paths.append(path) or ""
    )
    assert main(["lab", str(tmp_path), "--copy-only", *options]) == 0
    assert hashed_paths == list_course_files()


def test_lab_disables_nbgraders_extensions(monkeypatch):
    from jupyter_server.extension.config import ExtensionConfigManager
    from jupyterlab_server.config import get_static_page_config

    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")
    disable_grading_extensions()
    manager = ExtensionConfigManager(read_config_path=jupyter_config_path())
    extensions = manager.get_jpserver_extensions()
    assert extensions["jupyterlab"]
    assert not any(extensions[name] for name in extensions if name.startswith("nbgrader"))
    assert get_static_page_config()["disabledExtensions"]["@jupyter/nbgrader"]
