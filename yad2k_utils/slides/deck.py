"""Group a notebook's cells into slides, as JupyterLab's deck mode does."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import nbformat

from yad2k_utils.errors import InputError
from yad2k_utils.slides.answers import remove_solution_code
from yad2k_utils.slides.cells import CellRenderer
from yad2k_utils.slides.live_lesson import LiveLesson


@dataclass
class Slide:
    """`steps` appear one after another: the slide itself, then each fragment."""

    first_cell: int
    steps: list[str] = field(default_factory=lambda: [""])
    notes: str = ""


@dataclass
class Deck:
    name: str
    title: str
    slides: list[Slide]
    live_lesson: LiveLesson


def read_deck(
    path: Path,
    deck_names: Collection[str] = (),
    url: str | None = None,
    *,
    with_answers: bool = True,
) -> Deck:
    """Render a notebook's cells and stored outputs.

    Args:
        path: The notebook.
        deck_names: The file names of the notebooks that links can lead to.
        url: The URL of the live lesson.
        with_answers: Whether to keep code that solves an exercise.

    Returns:
        Its title and slides.
    """
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook.") from error
    live_lesson = LiveLesson(path.name, url)
    renderer = CellRenderer(path.parent, deck_names, live_lesson)
    slides: list[Slide] = []
    for number, cell in enumerate(notebook.cells, start=1):
        slide_type = cell.metadata.get("slideshow", {}).get("slide_type")
        if slide_type == "skip":
            continue
        cell_id = _find_referenced_cell_id(notebook.cells, number - 1)
        renderer.live_lesson = replace(live_lesson, cell_id=cell_id)
        try:
            html = renderer.render_cell(cell if with_answers else remove_solution_code(cell))
        except InputError as error:
            raise InputError(f"{path}, cell {number}: {error}") from error
        if slide_type in ("slide", "subslide") or not slides:
            slides.append(Slide(first_cell=number))
        if slide_type == "notes":
            slides[-1].notes += html
        elif slide_type == "fragment":
            slides[-1].steps.append(html)
        else:
            slides[-1].steps[-1] += html
    if not slides:
        raise InputError(f"{path} has no cells to show.")
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"^# +(.+)", prose, re.MULTILINE)
    return Deck(path.stem, heading[1] if heading else path.stem, slides, live_lesson)


def _find_referenced_cell_id(cells: Sequence[nbformat.NotebookNode], index: int) -> str | None:
    """Return the id of the code cell that the instructions in cell `index` are about."""
    is_after_code = cells[index].source.startswith("**Try this.**")
    indices = range(index, -1, -1) if is_after_code else range(index, len(cells))
    return next((cells[i].get("id") for i in indices if cells[i].cell_type == "code"), None)
