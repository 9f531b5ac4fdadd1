"""An exported page runs nothing, so its instructions must direct the reader to the notebook."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

_RUN_CELL = re.compile(r"\brun (this|the) cell\b( again)?", re.IGNORECASE)


@dataclass(frozen=True)
class LiveLesson:
    """The notebook from which a page was exported."""

    file_name: str
    url: str | None = None
    """Where it runs. Without a URL, links lead to the instructions on the index page."""
    cell_id: str | None = None
    """The cell at which the site opens the lesson."""

    @property
    def link(self) -> str:
        url = self.url or "index.html#live"
        if self.url and self.cell_id:
            url += f"{'&' if '?' in url else '?'}cell={quote(self.cell_id)}"
        return f'<a class="live" href="{escape(url)}">live lesson</a>'

    def qualify_instructions(self, html: str) -> str:
        """Append "in the live lesson" to each instruction in `html` to run a cell."""
        return _RUN_CELL.sub(lambda match: f"{match[0]} in the {self.link}", html)

    def render_prompt(self, text: str) -> str:
        """Return a paragraph of `text`, which ends with "in the live lesson"."""
        steps = f": run <code>yolo-course lab</code> and open {escape(self.file_name)}"
        return f'<p class="prompt">{text} in the {self.link}{"" if self.url else steps}.</p>'
