"""A learner's copy of the course, and the arguments that open it in JupyterLab."""

import hashlib
import os
import sys
from itertools import count
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.files import hash_file, write_atomically
from yad2k_utils.teaching.manifest import list_lesson_paths

OVERVIEW = "notebooks/00_overview.ipynb"
VERSION_FILE = ".course-version"
"""In a copy: the digest of the course's files when the copy last matched them all."""
DECK_STYLE = Path(__file__).parents[1] / "slides" / "lab"
_MAX_UPLOAD_BYTES = 100 * 2**20  # At the usual 10 MB, a phone's image would disconnect the kernel.


def list_course_files() -> list[Path]:
    """What a learner opens or names in the lessons. The model itself stays with the package."""
    pages = sorted([*assets.DOCS.glob("*.md"), *assets.COURSE_MODEL.glob("*.md")])
    media = sorted(path for path in assets.IMAGES.rglob("*") if path.is_file())
    return [*list_lesson_paths(), *pages, *media, assets.COCO_CLASSES, assets.YOLO_ANCHORS]


def copy_course(directory: Path) -> list[Path]:
    """Copy the files that `directory` lacks.

    Returns:
        The files there that differ from the course's, which are kept.
    """
    kept = []
    for source in list_course_files():
        target = directory / source.relative_to(assets.ROOT)
        if not target.exists():
            write_atomically(target, source.read_bytes())
        elif target.read_bytes() != source.read_bytes():
            kept.append(target)
    if not kept and not is_checkout(directory):
        version = _hash_course()
        if _read_version(directory) != version:
            write_atomically(directory / VERSION_FILE, version)
    return kept


def update_course(directory: Path) -> dict[Path, Path]:
    """Move each file that differs from the course's to a new `backup/N`, and copy the course's.

    Other files, such as saved answers and the learner's own notebooks, are not touched.

    Returns:
        The backup of each file that was replaced.
    """
    if is_checkout(directory):
        raise InputError(f"{directory} is a checkout, not a copy. Update it with `git pull`.")
    candidates = (directory / "backup" / str(number) for number in count(1))
    backup_directory = next(path for path in candidates if not path.exists())
    backups = {p: backup_directory / p.relative_to(directory) for p in copy_course(directory)}
    if backups:
        backup_directory.mkdir(parents=True)  # Fails if a concurrent update has taken this name.
        for path, backup_path in backups.items():
            backup_path.parent.mkdir(parents=True, exist_ok=True)
            path.rename(backup_path)
        copy_course(directory)
    return backups


def is_checkout(directory: Path) -> bool:
    """Return whether `directory` holds the course's source, which Git updates."""
    return (directory / "yad2k_utils" / "assets.py").is_file()


def is_current(directory: Path) -> bool:
    """Return whether the copy in `directory` was made or updated by this version of the course."""
    return _read_version(directory) == _hash_course()


def _read_version(directory: Path) -> bytes | None:
    return path.read_bytes() if (path := directory / VERSION_FILE).is_file() else None


def _hash_course() -> bytes:
    digests = "".join(map(hash_file, list_course_files()))
    return hashlib.sha256(digests.encode()).hexdigest().encode()


def trust_lessons() -> None:
    """Let JupyterLab show the lessons' stored HTML, such as quizzes, before they are run.

    A signature covers a notebook's content, so it holds for an exact copy and for nothing else.
    """
    notary = NotebookNotary()
    for path in list_lesson_paths():
        try:
            notary.sign(nbformat.read(path, as_version=4))
        except nbformat.reader.NotJSONError:
            print(f"{path} is damaged and will not open.", file=sys.stderr)
    notary.store.close()


def disable_grading_extensions() -> None:
    """Keep nbgrader's menus and server extensions out of a JupyterLab that this process starts."""
    directories = [str(Path(__file__).with_name("lab_config")), os.getenv("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, directories))


def build_lab_arguments(directory: Path) -> list[str]:
    """JupyterLab's arguments for serving `directory` and opening the overview."""
    web_settings = {
        "static_custom_path": [str(DECK_STYLE)],
        "websocket_max_message_size": _MAX_UPLOAD_BYTES,
    }
    return [
        f"--ServerApp.root_dir={directory.resolve()}",
        f"--ServerApp.tornado_settings={web_settings!r}",
        f"--LabApp.default_url=/lab/tree/{OVERVIEW}",
        "--custom-css",
    ]
