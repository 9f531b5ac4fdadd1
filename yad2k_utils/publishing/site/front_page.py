"""The site's front page: an explorer, and the list of lessons and decks."""

import re
from dataclasses import dataclass
from pathlib import Path

import jinja2
import nbformat

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.site.front_explorer import write_explorer
from yad2k_utils.teaching.manifest import LESSONS, Lesson

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
_NOTES = {"numpy": "", "network": "Downloads the model", "tensorflow": "Read here; install to run"}
_OPENING = re.compile(r"# (?:\d+\. )?(?P<title>.+)(?:\s+\*\*(?P<question>.+)\*\*)?")


@dataclass(frozen=True)
class LessonCard:
    number: int
    name: str
    title: str
    question: str
    url: str
    note: str


def get_lesson_url(path: Path) -> str:
    """Return the address of the notebook `path`, relative to the site's root."""
    return f"lab/index.html?path={path.relative_to(assets.ROOT).as_posix()}"


def write_front_page(site_directory: Path) -> None:
    """Write `index.html` and the files of its explorer."""
    page = _TEMPLATES.get_template("index.html").render(
        lessons=[_describe_lesson(lesson) for lesson in LESSONS],
        explorer=write_explorer(site_directory),
    )
    write_atomically(site_directory / "index.html", page.encode())


def _describe_lesson(lesson: Lesson) -> LessonCard:
    path = lesson.notebook_path
    cells = nbformat.read(path, as_version=4).cells
    if not (opening := _OPENING.search(cells[0].source)):
        raise InputError(f"{path}: the first cell needs a heading, such as `# 3. Title`.")
    # Only a lesson that needs no model starts by itself.
    url = get_lesson_url(path) + ("&run" if lesson.runtime == "numpy" else "")
    return LessonCard(
        lesson.number,
        path.stem,
        opening["title"],
        opening["question"] or "",
        url,
        _NOTES[lesson.runtime],
    )
