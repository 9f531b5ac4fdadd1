"""Write decks and handouts as standalone pages, with an index page in each directory."""

from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2
from pygments.formatters import HtmlFormatter

from yad2k_utils.errors import InputError
from yad2k_utils.files import lock_directory, write_atomically
from yad2k_utils.slides.answers import expand_details
from yad2k_utils.slides.deck import read_deck
from yad2k_utils.teaching.manifest import list_lesson_paths

LessonUrl = Callable[[Path], str | None]
"""From a notebook's path to the URL at which it runs: absolute, or relative to the page."""

_SIGNATURE = '<meta name="generator" content="yolo-course slides">'
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
_TEMPLATES.filters["expand_details"] = expand_details


def export_decks(
    out: Path, notebooks: Sequence[Path] | None = None, *, lesson_url: LessonUrl | None = None
) -> Path:
    """Write a standalone HTML deck for each notebook, and an index page. Each write is atomic.

    Args:
        out: The output directory. Only earlier decks in it are replaced.
        notebooks: Default: the lessons.
        lesson_url: Gives the link from a deck to its live lesson. Without one, the deck names the
            command that opens the lesson.

    Returns:
        The path of the index page.
    """
    return _export_pages(out, notebooks, lesson_url, "deck", with_answers=True)


def export_handouts(
    out: Path, notebooks: Sequence[Path] | None = None, *, lesson_url: LessonUrl | None = None
) -> tuple[Path, Path]:
    """Write each notebook's slides and notes as a printable page, without and with answers.

    Args:
        out: The parent of the output directories, `handouts` and `handouts-with-answers`. They are
            separate so that the first can be distributed whole.
        notebooks: Default: the lessons.
        lesson_url: As for `export_decks`.

    Returns:
        The paths of the two index pages, without and with answers.
    """
    return (
        _export_pages(out / "handouts", notebooks, lesson_url, "handout", with_answers=False),
        _export_pages(
            out / "handouts-with-answers", notebooks, lesson_url, "handout", with_answers=True
        ),
    )


def _export_pages(
    out: Path,
    notebooks: Sequence[Path] | None,
    lesson_url: LessonUrl | None,
    kind: str,
    *,
    with_answers: bool,
) -> Path:
    paths = list_lesson_paths() if notebooks is None else notebooks
    names = [path.name for path in paths]
    decks = [
        read_deck(path, names, lesson_url(path) if lesson_url else None, with_answers=with_answers)
        for path in paths
    ]
    context = {
        "kind": kind,
        "with_answers": with_answers,
        "signature": _SIGNATURE,
        "light_code_colors": _get_code_colors("xcode"),
        "dark_code_colors": _get_code_colors("github-dark"),
    }
    index_path = out / "index.html"
    pages = {index_path: _TEMPLATES.get_template("index.html").render(context, decks=decks)}
    for path, deck in zip(paths, decks, strict=True):
        target = out / f"{deck.name}.html"
        if target in pages:
            raise InputError(f"{path} and another page would both be {target}. Rename it.")
        pages[target] = _TEMPLATES.get_template(f"{kind}.html").render(context, deck=deck)
    with lock_directory(out):
        for target in pages:
            if target.exists() and _SIGNATURE.encode() not in target.read_bytes():
                raise InputError(
                    f"{target} exists and is not a {kind}. Choose another directory with --out."
                )
        # The index is last, so that it never links to a page that is not there.
        for target, html in reversed(pages.items()):
            write_atomically(target, html.encode())
    return index_path


def _get_code_colors(style: str) -> str:
    return "\n".join(HtmlFormatter(style=style).get_token_style_defs(".highlight"))
