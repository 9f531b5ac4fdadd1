"""Notebook cells as HTML in which nothing that a student wrote is markup."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import jinja2
from markupsafe import Markup, escape
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.assignments.execution import NOTE_KEY
from yad2k_utils.publishing.assignments.mathml import render_mathml
from yad2k_utils.publishing.assignments.restoration import ADDED_TAG
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role
from yad2k_utils.slides.formulas import render_formula

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_MAX_OUTPUT_LENGTH = 20_000


class _TextRenderer(IPythonRenderer):
    """Escapes HTML, shows only attached images, and writes students' formulas as MathML."""

    def __init__(self, cell: NotebookNode, is_lecturers: bool) -> None:
        super().__init__(escape=True, allow_harmful_protocols=False, exclude_anchor_links=True)
        self.attachments, self.is_lecturers = cell.get("attachments", {}), is_lecturers

    def image(self, text: str, url: str, title: str | None = None) -> str:
        bundle = self.attachments.get(unquote(url).removeprefix("attachment:"), {})
        return _render_image(bundle) or f"<i>[not in the notebook: {escape(unquote(url))}]</i>"

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code)}</pre>"

    def inline_math(self, body: str, *, inline: bool = True) -> str:
        with suppress(InputError):
            render = render_formula if self.is_lecturers else render_mathml
            return render(body, inline=inline)
        return f"<code>${escape(body)}$</code>"

    def block_math(self, body: str) -> str:
        return self.inline_math(body, inline=False)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_code(body)


def write_page(path: Path, template_name: str, **context: Any) -> None:
    """Render a file of `templates/` to `path`."""
    page = _TEMPLATES.get_template(template_name).render(context)
    write_atomically(path, page.encode(errors="backslashreplace"))


def _render_markdown(cell: NotebookNode, is_lecturers: bool = False) -> Markup:
    try:
        return Markup(
            MarkdownWithMath(renderer=_TextRenderer(cell, is_lecturers)).render(cell.source)
        )
    except RecursionError:
        return Markup("<pre>{}</pre>").format(cell.source)


def _render_image(bundle: dict[str, Any], *, is_output: bool = False) -> str:
    for mime_type in _IMAGE_TYPES:
        if data := bundle.get(mime_type):
            is_text = is_output and mime_type == "image/svg+xml"
            payload = f",{quote(data)}" if is_text else f";base64,{escape(data)}"
            return f'<img alt="An image from the notebook" src="data:{mime_type}{payload}">'
    return ""


def _merge_streams(outputs: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Join adjacent stream outputs, and keep only the last state of each progress bar."""
    for is_stream, group in groupby(outputs, lambda output: output.output_type == "stream"):
        if not is_stream:
            yield from group
            continue
        lines = "".join(output.text for output in group).split("\n")
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
        yield NotebookNode(output_type="stream", text=text)


def _render_output(output: NotebookNode) -> Markup:
    data = output.get("data", {})
    if image := _render_image(data, is_output=True):
        return Markup(image)
    if output.output_type == "error":
        text = f"{output.ename}: {output.evalue}"
    else:
        text = output.get("text") or data.get("text/plain", "")
    if len(text) > _MAX_OUTPUT_LENGTH:
        text = f"{text[: _MAX_OUTPUT_LENGTH // 2]}\n[...]\n{text[-_MAX_OUTPUT_LENGTH // 2 :]}"
    return Markup('<pre class="output">{}</pre>').format(strip_ansi(text).rstrip())


_TEMPLATES = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader(__package__), jinja2.PackageLoader("yad2k_utils.reports")]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "grade_id": get_grade_id,
    "grading_note": lambda cell: cell.metadata.get(NOTE_KEY),
    "is_added": lambda cell: ADDED_TAG in cell.metadata.get("tags", ()),
    "markdown": _render_markdown,
    "merge_streams": _merge_streams,
    "number": "{:g}".format,
    "output": _render_output,
    "role": get_role,
}
