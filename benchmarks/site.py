"""The site's targets: the time to the first slider, the download, and the time to paint a move."""

import gzip
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat

from benchmarks.drag_to_paint import measure_drag_latency
from tools.browser import launch_chromium
from tools.explorer_checks import check_box_drag_updates_picture, check_drag_updates_picture
from tools.live_site import SiteNotebook, open_isolated_page, serve_site
from yad2k_utils.publishing.site.build import build_site
from yad2k_utils.publishing.site.front_page import get_lesson_url
from yad2k_utils.teaching.manifest import select_lesson_paths

LESSON_NUMBERS = ("03", "05")
_IS_DRAWN = "document.querySelector('.yc-explorer .yc-pointer:not(:empty)') !== null"


def measure_site() -> Iterator[tuple[str, ...]]:
    """Yield a table's rows. `YOLO_COURSE_SITE` names a site that is already built."""
    yield "Lesson", "First slider (15 s)", "Gzipped (30 MB)", "Move, median (50 ms)", "95th"
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(os.environ.get("YOLO_COURSE_SITE") or temporary_directory)
        if not any(directory.iterdir()):
            build_site(directory, None)
        for path in select_lesson_paths(LESSON_NUMBERS):
            yield path.stem, *_measure_lesson(directory, path)


def _measure_lesson(directory: Path, path: Path) -> Iterator[str]:
    """A first visit, by a link to the first explorer, in a new browser with an empty cache."""
    cells = nbformat.read(path, as_version=4).cells
    cell_id = next(c.id for c in cells if c.cell_type == "code" and "_explorer(" in c.source)
    with (
        serve_site(directory) as server,
        launch_chromium() as browser,
        open_isolated_page(browser, server) as page,
    ):
        notebook, start = SiteNotebook(page), time.perf_counter()
        page.goto(f"{server.url}{get_lesson_url(path)}&cell={cell_id}")
        page.wait_for_function(_IS_DRAWN, polling=50)
        notebook.track_widget_messages()
        has_box = page.locator(".yc-box-body").count()
        check_drag = check_box_drag_updates_picture if has_box else check_drag_updates_picture
        if not check_drag(notebook, notebook.explorers):
            raise RuntimeError(f"{path.name}: a drag does not change the picture.")
        yield f"{time.perf_counter() - start:.1f} s"
        latencies = measure_drag_latency(notebook.explorers, [-40, 0] * 20)
        served_paths = [path for path in server.served_paths if path.is_file()]
    yield f"{sum(len(gzip.compress(p.read_bytes(), 6)) for p in served_paths) / 1e6:.1f} MB"
    yield from (f"{1000 * seconds:.0f} ms" for seconds in latencies)
