"""One notebook cell as HTML that refers to no other file."""

import base64
import mimetypes
import re
from collections.abc import Collection
from html import escape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from yad2k_utils.errors import InputError
from yad2k_utils.slides.formulas import render_formula
from yad2k_utils.slides.live_lesson import LiveLesson
from yad2k_utils.teaching.drawing.images import format_data_url

_EXERCISE_INSTRUCTION = re.compile(r"(?<=not attempted yet\.</b> ).*?run this cell again\.")
_WIDGET_CALL = re.compile(r"\b(create_\w+_explorer|label_images|Camera)\(")


class CellRenderer(IPythonRenderer):
    """Jupyter's Markdown and outputs. `deck_names` names the notebooks that links can lead to."""

    def __init__(
        self, directory: Path, deck_names: Collection[str], live_lesson: LiveLesson
    ) -> None:
        super().__init__(escape=False, exclude_anchor_links=True)
        self.directory = directory
        self.deck_names = deck_names
        self.live_lesson = live_lesson
        self.markdown = MarkdownWithMath(renderer=self).render

    def render_cell(self, cell: NotebookNode) -> str:
        if cell.cell_type == "markdown":
            self.attachments = cell.get("attachments", {})
            return self.markdown(cell.source)
        if cell.cell_type != "code":
            return ""
        source: str = highlight(cell.source, PythonLexer(), HtmlFormatter())
        if cell.metadata.get("jupyter", {}).get("source_hidden") or _is_display_call(cell):
            source = ""
        outputs = [html for html in map(self.render_output, cell.outputs) if html]
        if outputs and _WIDGET_CALL.search(cell.source):
            outputs[-1] += self.live_lesson.render_prompt("A still image. It is interactive")
        return source + "".join(f'<div class="output">{html}</div>' for html in outputs)

    def render_output(self, output: NotebookNode) -> str:
        data = output.get("data", {})
        if "text/html" in data:
            html = str(data["text/html"])
            if 'class="yc-fallback"' in html:
                return ""  # A second copy of the explorer's still, for JupyterLab.
            return _EXERCISE_INSTRUCTION.sub(
                lambda _: f"Solve it in the {self.live_lesson.link}.", html
            )
        for mime_type in ("text/markdown", "text/latex"):
            if mime_type in data:
                return self.markdown(data[mime_type])
        for mime_type in ("image/svg+xml", "image/png", "image/jpeg", "image/gif"):
            if mime_type in data:
                return _render_image(output, mime_type)
        if output.output_type == "error":
            text = f"{output.ename}: {output.evalue}"
        else:
            text = output.get("text") or data.get("text/plain", "")
        return f"<pre>{escape(strip_ansi(text).rstrip())}</pre>"

    def text(self, text: str) -> str:
        return self.live_lesson.qualify_instructions(super().text(text))

    def strong(self, text: str) -> str:
        if text == "Try this.":
            text = f"Try this in the {self.live_lesson.link}."
        return super().strong(text)

    def inline_math(self, body: str) -> str:
        return render_formula(body, inline=True)

    def block_math(self, body: str) -> str:
        return f'<span class="scroller">{render_formula(body, inline=False)}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = urlsplit(url)
        if address.scheme:
            return super().link(text, url, title)
        if address.path in self.deck_names:
            return super().link(text, f"{Path(address.path).stem}.html", title)
        return text  # The course's other files are not exported with a deck.

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if not urlsplit(url).scheme:
            path = self.directory / unquote(url)
            mime_type = mimetypes.guess_type(path)[0] or ""
            if not (mime_type.startswith("image/") and path.is_file()):
                raise InputError(f"there is no image at {url}")
            url = format_data_url(mime_type, path.read_bytes())
        return super().image(text, url, title)


def _is_display_call(cell: NotebookNode) -> bool:
    """Whether the code is a one-line request for a figure or quiz, which a slide omits."""
    is_rich = any(set(output.get("data", {})) - {"text/plain"} for output in cell.outputs)
    return is_rich and bool(re.fullmatch(r"(lesson\.|show_source\().*", cell.source.strip()))


def _render_image(output: NotebookNode, mime_type: str) -> str:
    stored = output.data[mime_type]
    content = stored.encode() if mime_type == "image/svg+xml" else base64.b64decode(stored)
    details = {**output.metadata, **output.metadata.get(mime_type, {})}
    alt = details.get("alt") or output.data.get("text/plain", "")
    image = f'<img class="image" alt="{escape(alt)}" src="{format_data_url(mime_type, content)}">'
    return f'<div class="scroller picture">{image}</div>'
