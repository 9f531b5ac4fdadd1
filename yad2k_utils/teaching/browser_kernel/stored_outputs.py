"""A cell with the tag `needs:NAME` cannot run in a browser, and shows its stored outputs."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cache
from html import escape
from typing import Any

from IPython.display import display

from yad2k_utils.teaching.drawing.style import ORANGE
from yad2k_utils.teaching.markup import format_banner

_TAG_PREFIX = "needs:"
_ADVICE = "To run it, install the course on a computer: see docs/installation.md."


def get_requirement(cell_metadata: Mapping[str, Any]) -> str | None:
    """Return NAME if the cell has the tag `needs:NAME`."""
    tags = cell_metadata.get("tags") or ()
    return next(
        (tag.removeprefix(_TAG_PREFIX) for tag in tags if tag.startswith(_TAG_PREFIX)), None
    )


def get_outputs_name(cell_metadata: Mapping[str, Any], source: str) -> str:
    """Return the name of the file with a cell's stored outputs. An edit changes the name."""
    key = f"{cell_metadata.get('lesson_cell')}\n{source.strip()}"
    return hashlib.sha256(key.encode()).hexdigest()[:16] + ".json"


class StoredOutputs:
    """Replaces each unedited cell that has a requirement with the magic `%stored_outputs`.

    Args:
        shell: A shell whose execute requests carry the cell's metadata, as JupyterLab's do.
        read_text: Returns the content of a file that `get_outputs_name` names, or None.
    """

    def __init__(self, shell: Any, read_text: Callable[[str], str | None]) -> None:
        self._shell, self._read_text = shell, cache(read_text)

    def register(self) -> None:
        self._shell.register_magic_function(self._show_outputs, magic_name="stored_outputs")
        self._shell.input_transformers_cleanup.insert(0, self._replace_cell)
        self._shell.events.register("post_run_cell", self._explain_error)

    def _get_metadata(self) -> Any:
        return self._shell.kernel.get_parent().get("metadata") or {}

    def _replace_cell(self, lines: list[str]) -> list[str]:
        metadata = self._get_metadata()
        if not get_requirement(metadata):
            return lines
        name = get_outputs_name(metadata, "".join(lines))
        return [f"%stored_outputs {name}\n"] if self._read_text(name) else lines

    def _show_outputs(self, name: str) -> None:
        outputs = json.loads(self._read_text(name) or "[]")
        requirement = get_requirement(self._get_metadata())
        result = "Below is its stored output." if outputs else "It has no output."
        _show_note(f"Not run: this cell needs {requirement}, which a browser lacks. {result}")
        for output in outputs:
            if output["output_type"] == "stream":
                print(output["text"], end="")
            else:
                display(output["data"], metadata=output["metadata"], raw=True)

    def _explain_error(self, result: Any) -> None:
        error = result.error_in_exec
        if error and (requirement := get_requirement(self._get_metadata())):
            _show_note(
                f"This cell needs {requirement}, which a browser lacks. Undo your changes to see "
                f"its stored output. {_ADVICE}"
            )
        elif isinstance(error, ModuleNotFoundError):
            _show_note(
                f"This site has NumPy, ipywidgets and the course's package, but not {error.name}. "
                f"{_ADVICE}"
            )


def _show_note(text: str) -> None:
    html = format_banner(escape(text), ORANGE, "yc-browser-note")
    display({"text/html": html, "text/plain": text}, raw=True)
