"""Serve a built site on loopback, and drive its kernel in Chromium.

`python -m tools.live_site SITE SCRIPT...` replaces the course's package in SITE with the working
tree's, then runs each Python script as a cell of a lesson and prints its output.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
from playwright.sync_api import Browser, Locator, Page

from tools.browser import PROJECTOR, TIMEOUT_S, launch_chromium
from tools.live_notebook import LiveNotebook
from yad2k_utils.publishing.site.python_runtime import write_course_package

_PREFIX = "/courses/yolo"
_EXECUTE = """async code => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const future = kernel.requestExecute({ code });
  let text = "";
  future.onIOPub = ({ content }) => { text += content.text ?? content.data?.["text/plain"] ?? ""; };
  const { content } = await future.done;
  return [text, content.traceback?.join("\\n")];
}"""


_RUN_CELL = """async ([text, source]) => {
  const { content } = jupyterapp.shell.currentWidget;
  const index = content.widgets.findIndex(
    ({ model }) => model.type === "code" && model.sharedModel.source.includes(text));
  content.activeCellIndex = index;
  content.deselectAll();
  if (source) content.activeCell.model.sharedModel.source = source;
  await jupyterapp.commands.execute("notebook:run-cell");
  await content.scrollToItem(index);
}"""


class _Handler(SimpleHTTPRequestHandler):
    """A plain file server, with the site in a subdirectory."""

    def translate_path(self, path: str) -> str:
        is_inside = self.server.is_available and path.startswith(f"{_PREFIX}/")
        return super().translate_path(path.removeprefix(_PREFIX) if is_inside else "/missing")

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if code == 200:
            self.server.served_paths.add(Path(self.translate_path(self.path)))

    def log_message(self, *_arguments: object) -> None:
        pass


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=directory))
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}{_PREFIX}/"
        self.is_available = True
        self.served_paths: set[Path] = set()


@contextmanager
def serve_site(directory: Path) -> Iterator[SiteServer]:
    with SiteServer(directory) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def open_isolated_page(browser: Browser, server: SiteServer) -> Iterator[Page]:
    """Open a page that can reach only `server`. A request to another host fails the caller.

    `server` is the proxy for all other hosts, which covers workers too, and forwards nothing.
    """
    proxy = {"server": server.origin, "bypass": "127.0.0.1"}
    with browser.new_context(viewport=PROJECTOR, proxy=proxy) as context:
        context.set_default_timeout(TIMEOUT_S * 1000)
        urls = []
        context.on("request", lambda request: urls.append(request.url))
        yield context.new_page()
    if outside := [u for u in urls if u.startswith("http") and not u.startswith(server.origin)]:
        raise RuntimeError(f"The site requested {outside}.")


class SiteNotebook(LiveNotebook):
    def read_cells(self) -> list[nbformat.NotebookNode]:
        document = self.page.evaluate("jupyterapp.shell.currentWidget.model.toString()")
        return nbformat.reads(document, as_version=4).cells

    def run_cell(self, text: str, source: str = "") -> Locator:
        """Run the first code cell that has `text`, or `source` in its place. Return its outputs."""
        self.page.evaluate(_RUN_CELL, [text, source])
        return self.page.locator(".jp-Cell.jp-mod-active .jp-OutputArea").first

    def execute(self, code: str) -> str:
        """Run `code` in the notebook's kernel, and return its printed and plain-text output."""
        text, traceback = self.page.evaluate(_EXECUTE, code)
        if traceback:
            raise RuntimeError(f"{text}\n{traceback}")
        return text


def open_site_notebook(page: Page, server: SiteServer, name: str) -> SiteNotebook:
    """Open the lesson `name`, such as `03_iou.ipynb`, and wait for its kernel."""
    page.goto(f"{server.url}lab/index.html?path=notebooks/{name}")
    notebook = SiteNotebook(page)
    notebook.wait_until_ready()
    return notebook


def main() -> None:
    directory, *scripts = map(Path, sys.argv[1:])
    write_course_package(directory)
    with (
        serve_site(directory) as server,
        launch_chromium() as browser,
        open_isolated_page(browser, server) as page,
    ):
        page.on("console", lambda entry: entry.type == "error" and print("console:", entry.text))
        notebook = open_site_notebook(page, server, "03_iou.ipynb")
        for script in scripts:
            print(notebook.execute(script.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
