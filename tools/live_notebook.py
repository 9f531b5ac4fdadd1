"""Drive one notebook in JupyterLab as a reader would. Every wait is on a condition."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from playwright.sync_api import Browser, Locator, Page

from tools.browser import open_projector_page
from tools.lab_server import LabServer
from tools.store_outputs import NOTEBOOK_METADATA

ERRORS = (
    ".yc-error, .jupyter-widgets-error-widget, mjx-merror, "
    "[data-mime-type='application/vnd.jupyter.stderr'], "
    "[data-mime-type='application/vnd.jupyter.error']"
)
_RUN_TIMEOUT_S = 900
_PANEL = "jupyterapp.shell.currentWidget"
# Widget messages may go to a subshell, so the kernel's own status does not tell when they are done.
_TRACK_WIDGET_MESSAGES = f"""() => {{
  window.unanswered = new Set();
  {_PANEL}.sessionContext.session.kernel.anyMessage.connect((_, {{ msg, direction }}) => {{
    if (direction === "send" && msg.header.msg_type === "comm_msg")
      unanswered.add(msg.header.msg_id);
    if (msg.content.execution_state === "idle") unanswered.delete(msg.parent_header.msg_id);
  }});
}}"""
_IS_IDLE = """async () => {
  for (let quietFrames = 0; quietFrames < 3; ) {
    await new Promise(requestAnimationFrame);
    quietFrames = unanswered.size ? 0 : quietFrames + 1;
  }
  return true;
}"""
_WIDGETS_DRAWN = f"""() => {_PANEL}.content.widgets.every(cell =>
  (cell.outputArea?.widgets ?? []).every((output, index) =>
    !cell.model.outputs.get(index)?.data["application/vnd.jupyter.widget-view+json"] ||
    output.node.querySelector(".yc-picture, .yc-camera button, .jupyter-widgets")))"""
EXPLORERS = ".yc-explorer:not(.yc-labeller)"
# With JupyterLab's default windowing, an explorer far off screen has no size, and so no pointer.
_EXPLORERS_DRAWN = f"""() => [...document.querySelectorAll("{EXPLORERS}")].every(explorer => {{
  const isDrawn = explorer.querySelector(".yc-picture .widget-html-content")?.hasChildNodes()
    && !explorer.querySelector(".yc-pointer:empty");
  if (!isDrawn) explorer.scrollIntoView();
  return isDrawn;
}})"""
_AT_END_OF_SLIDE = """() =>
  [...document.querySelectorAll(".jp-deck-mod-onscreen")].at(-1).matches(".jp-mod-active")"""
_AT_END_OF_DECK = f"""() => {{
  const {{ widgets, activeCellIndex }} = {_PANEL}.content;
  return widgets.slice(activeCellIndex + 1).every(cell =>
    ["skip", "notes"].includes(cell.model.getMetadata("slideshow")?.slide_type));
}}"""


class LiveNotebook:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.explorers = page.locator(EXPLORERS)

    def run_command(self, name: str, **arguments: object) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }",
            [name, arguments],
        )

    def wait_until_ready(self) -> None:
        """Wait until the page has loaded and the kernel is idle."""
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'",
            polling=100,
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def save(self) -> None:
        self.page.evaluate(f"{_PANEL}.context.save()")

    def restart_kernel(self) -> None:
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")
        self.wait_until_ready()

    def is_trusted(self) -> bool:
        return self.page.evaluate(
            f"[...{_PANEL}.model.cells].every(cell => cell.type !== 'code' || cell.trusted)"
        )

    def replace_cells(self, *sources: str) -> None:
        """Replace every cell of the open notebook with code cells."""
        self.page.evaluate(
            f"""sources => {{
              const {{ sharedModel }} = {_PANEL}.model;
              sharedModel.insertCells(0, sources.map(source => ({{ cell_type: "code", source }})));
              sharedModel.deleteCellRange(sources.length, sharedModel.cells.length);
            }}""",
            list(sources),
        )

    def track_widget_messages(self) -> None:
        """Start recording what `wait_until_idle` waits for."""
        self.page.evaluate(_TRACK_WIDGET_MESSAGES)

    def run_all(self) -> None:
        self.track_widget_messages()
        # The command is started, not awaited, so that a cell that hangs meets the time limit.
        self.page.evaluate(
            "() => { window.ranAll = false; jupyterapp.commands.execute('notebook:run-all-cells')"
            ".finally(() => { window.ranAll = true; }); }"
        )
        self.page.wait_for_function("window.ranAll", polling=200, timeout=_RUN_TIMEOUT_S * 1000)
        self.page.wait_for_function(_WIDGETS_DRAWN)
        self.page.wait_for_function(_EXPLORERS_DRAWN)
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        """Wait until the kernel has answered every move and the answers are on the page."""
        self.page.wait_for_function(_IS_IDLE)

    def get_errors(self) -> list[str]:
        return self.page.locator(".jp-Notebook").locator(ERRORS).all_text_contents()

    def use_theme(self, theme: str) -> None:
        name = f"JupyterLab {theme.title()}"
        self.run_command("apputils:change-theme", theme=name)
        self.page.wait_for_selector(f"body[data-jp-theme-name='{name}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def iterate_slides(self) -> Iterator[Locator]:
        """Enter deck mode and press Space to the end, yielding each finished slide's cells."""
        active_cell = f"{_PANEL}.content.activeCellIndex"
        self.page.evaluate(f"{active_cell} = 0")
        self.page.locator("[data-command='deck:toggle']").click()
        self.page.wait_for_selector(".jp-deck-mod-visible", state="attached")
        while True:
            # Space goes cell by cell, so a slide is finished when its last cell is the active one.
            index = self.page.evaluate(active_cell)
            if self.page.evaluate(_AT_END_OF_SLIDE):
                self.wait_until_idle()
                yield self.page.locator(".jp-deck-mod-onscreen")
                self.page.evaluate(f"{active_cell} = {index}")  # a click may have moved it
            if self.page.evaluate(_AT_END_OF_DECK):
                return
            self.page.evaluate(f"{_PANEL}.content.activeCell.node.focus()")
            self.page.keyboard.press("Space")
            self.page.wait_for_function(f"{active_cell} > {index}")


def write_notebook(server: LabServer, name: str, *cells: NotebookNode) -> None:
    notebook = new_notebook(cells=list(cells), metadata=NOTEBOOK_METADATA)
    nbformat.write(notebook, server.notebooks / name)


@contextmanager
def open_notebook(
    browser: Browser, server: LabServer, name: str, **context_options: object
) -> Iterator[LiveNotebook]:
    """Open the notebook `name` with a fresh kernel, and shut the kernel down afterwards.

    `context_options`, such as `has_touch`, go to Playwright's `new_context`.
    """
    server.leave_deck_mode()
    with open_projector_page(browser, **context_options) as page:
        workspace = f"{server.url}/lab/workspaces/{secrets.token_hex(4)}"
        page.goto(f"{workspace}/tree/notebooks/{name}?token={server.token}")
        notebook = LiveNotebook(page)
        notebook.wait_until_ready()
        try:
            yield notebook
        finally:
            page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
