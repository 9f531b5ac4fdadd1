"""Headless Chromium, for the browser tests, the screenshots and the paint benchmark."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

PROJECTOR = {"width": 1280, "height": 720}
TIMEOUT_S = 180  # Only a failure waits this long, so it can allow for a busy machine.
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",  # A green test pattern, never a real camera.
]


@contextmanager
def launch_chromium(*flags: str) -> Iterator[Browser]:
    """The browser that `YOLO_COURSE_CHROMIUM` names, else one on PATH, else Playwright's own."""
    with sync_playwright() as playwright:
        on_path = next(filter(None, map(shutil.which, _NAMES)), None)
        path = os.environ.get("YOLO_COURSE_CHROMIUM") or on_path
        path = path or playwright.chromium.executable_path
        if not Path(path).is_file():
            raise FileNotFoundError(
                "Chromium was not found. Install it (`apt install chromium` or `python -m "
                "playwright install chromium`), or set YOLO_COURSE_CHROMIUM to its full path."
            )
        with playwright.chromium.launch(executable_path=path, args=[*_FLAGS, *flags]) as browser:
            yield browser


@contextmanager
def open_projector_page(browser: Browser, **context_options: object) -> Iterator[Page]:
    with browser.new_context(**{"viewport": PROJECTOR} | context_options) as context:
        context.set_default_timeout(TIMEOUT_S * 1000)
        yield context.new_page()
