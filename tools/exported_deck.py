"""Page through an exported deck with no network, and say what is wrong with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from tools.browser import PROJECTOR, TIMEOUT_S

MIN_FONT_SIZE_PX = 13
DEVICES = {
    "projector": {"viewport": PROJECTOR},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
}
_MEASURE = """slide => ({
  cell: slide.dataset.cell,
  start: slide.innerText.trim().split("\\n")[0].slice(0, 40),
  down: slide.scrollHeight - slide.clientHeight,
  across: slide.scrollWidth - slide.clientWidth,
  fontSize: Math.min(99, ...[...slide.querySelectorAll("p, li, td, pre, summary")].map(
    element => parseFloat(getComputedStyle(element).fontSize))),
  broken: [...slide.querySelectorAll("img")].filter(image => !image.naturalWidth).length,
})"""


@contextmanager
def open_device_page(browser: Browser, device: str) -> Iterator[Page]:
    """A page that emulates one of `DEVICES`."""
    with browser.new_context(**DEVICES[device]) as context:
        context.set_default_timeout(TIMEOUT_S * 1000)
        yield context.new_page()


def find_deck_problems(
    page: Page, deck: Path, on_slide: Callable[[], object] | None = None
) -> list[str]:
    """Overflows, small text, broken pictures and requests. `on_slide` runs on each slide."""
    problems = []
    address = deck.resolve().as_uri()

    def block_request(route):
        problems.append(f"asks for {route.request.url}")
        route.abort()

    page.route(lambda url: url != address, block_request)
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    page.goto(address)
    for number, slide in enumerate(page.locator(".slide").all(), start=1):
        for _ in range(slide.locator(".step").count() - 1):
            page.keyboard.press("ArrowRight")
        metrics = slide.evaluate(_MEASURE)
        location = f"slide {number} (cell {metrics['cell']}, {metrics['start']!r})"
        if not slide.is_visible():
            problems.append(f"{location} is not reached by the arrow key")
        for direction in ("down", "across"):
            if metrics[direction] > 0:
                problems.append(f"{location} overflows {metrics[direction]} px {direction}")
        if metrics["fontSize"] < MIN_FONT_SIZE_PX:
            problems.append(f"{location} has {metrics['fontSize']:g} px text")
        if metrics["broken"]:
            problems.append(f"{location} has a broken picture")
        if on_slide:
            on_slide()
        page.keyboard.press("ArrowRight")
    return problems
