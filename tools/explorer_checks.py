"""Move every control of the explorers in a running notebook, and say what is wrong."""

from collections.abc import Callable, Iterator

from playwright.sync_api import Locator

from tools.live_notebook import EXPLORERS, LiveNotebook

_STATE = """explorer => [
  [...explorer.querySelectorAll(".yc-picture")]
    .map(part => part.innerHTML.replace(/ data-state="[^"]*"/, "")).join(),
  explorer.offsetHeight,
]"""
_NAME = """control => control.matches(".yc-box") ? control.ariaLabel.split(".")[0]
  : control.closest(".jupyter-widgets").querySelector("label")?.textContent ?? ''"""
_SLIDE_TO = "(handle, value) => handle.closest('.noUi-target').noUiSlider.set(value)"
_OVERFLOW = """cells => Math.round(cells.at(-1).getBoundingClientRect().bottom
  - cells[0].getBoundingClientRect().top - innerHeight)"""


def _move_slider(handle: Locator) -> Iterator[None]:
    start = handle.evaluate("handle => handle.closest('.noUi-target').noUiSlider.get()")
    for key in ("End", "Home"):
        handle.press(key)
        yield
    handle.evaluate(_SLIDE_TO, start)
    yield


def _select_option(dropdown: Locator) -> Iterator[None]:
    start, count = dropdown.evaluate("menu => [menu.selectedIndex, menu.length]")
    for index in ((start + 1) % count, start):
        dropdown.select_option(index=index)
        yield


def _toggle_checkbox(checkbox: Locator) -> Iterator[None]:
    for _ in range(2):
        checkbox.press("Space")
        yield


def _nudge_box(box: Locator) -> Iterator[None]:
    for key in ("ArrowLeft", "ArrowRight"):
        box.press(key)
        yield


# Each move ends where it began, so that every control is tried from the initial settings.
_MOVES: dict[str, Callable[[Locator], Iterator[None]]] = {
    ".noUi-handle": _move_slider,
    ".yc-box:visible": _nudge_box,
    "select:enabled": _select_option,
    "input[type=checkbox]:enabled": _toggle_checkbox,
}


def find_explorer_problems(notebook: LiveNotebook) -> list[str]:
    """Unresponsive sliders and boxes, changes of height and errors. A dropdown may do nothing."""
    return [
        f"explorer {number}: {problem}"
        for number, explorer in enumerate(notebook.explorers.all(), start=1)
        for problem in _try_controls(notebook, explorer)
    ]


def _try_controls(notebook: LiveNotebook, explorer: Locator) -> list[str]:
    problems = []
    explorer.scroll_into_view_if_needed()
    initial_picture, initial_height = explorer.evaluate(_STATE)
    anything_changed = False
    for selector, moves in _MOVES.items():
        for control in explorer.locator(selector).all():
            name = repr(control.evaluate(_NAME) or selector)
            changed = False
            for _ in moves(control):
                notebook.wait_until_idle()
                picture, height = explorer.evaluate(_STATE)
                changed |= picture != initial_picture
                if height != initial_height:
                    problems.append(f"{name} moves the height from {initial_height} to {height}")
                problems += [f"{name} shows an error: {text}" for text in notebook.get_errors()]
            if moves in (_move_slider, _nudge_box) and not changed:
                problems.append(f"{name} does not change the picture")
            anything_changed |= changed
    if not anything_changed:
        problems.append("no control changes the picture")
    return list(dict.fromkeys(problems))


def check_drag_updates_picture(notebook: LiveNotebook, explorer: Locator) -> bool:
    """Whether the picture follows the first slider while the mouse button is still down."""
    explorer.locator(".noUi-handle").first.hover()
    track = explorer.locator(".noUi-base").first.bounding_box()
    ends = [(x, track["y"]) for x in (track["x"] + track["width"], track["x"])]
    return _follows_mouse(notebook, explorer, ends)


def check_box_drag_updates_picture(notebook: LiveNotebook, explorer: Locator) -> bool:
    """Whether the picture follows the first box while the mouse button is still down."""
    x, y = get_center(explorer.locator(".yc-box-body").first)
    notebook.page.mouse.move(x, y)
    return _follows_mouse(notebook, explorer, [(x - 40, y), (x + 40, y)])


def _follows_mouse(notebook: LiveNotebook, explorer: Locator, points: list) -> bool:
    """Hold the button through `points`, and return whether the picture changed."""
    before, _ = explorer.evaluate(_STATE)
    mouse, pictures = notebook.page.mouse, set()
    mouse.down()
    for point in points:
        mouse.move(*point)
        notebook.wait_until_idle()
        pictures.add(explorer.evaluate(_STATE)[0])
    mouse.up()
    return pictures != {before}


def get_center(element: Locator) -> tuple[float, float]:
    """Scroll `element` into view, and return its center in the page's pixels."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def find_deck_mode_problems(
    notebook: LiveNotebook, on_slide: Callable[[], object] | None = None
) -> list[str]:
    """Slides that overflow in JupyterLab's deck mode, and sliders and boxes that fail there."""
    problems = []
    explorers_shown = 0
    for number, cells in enumerate(notebook.iterate_slides(), start=1):
        start = cells.first.inner_text().strip().split("\n")[0][:40]
        location = f"deck mode, slide {number} ({start!r})"
        if on_slide:
            on_slide()
        if (excess := cells.evaluate_all(_OVERFLOW)) > 0:
            problems.append(f"{location} overflows {excess} px down")
        for explorer in cells.locator(EXPLORERS).all():
            explorers_shown += 1
            has_slider = explorer.locator(".noUi-handle").count()
            if has_slider and not check_drag_updates_picture(notebook, explorer):
                problems.append(f"{location}: dragging the first slider changes nothing")
            has_box = explorer.locator(".yc-box").count()
            if has_box and not check_box_drag_updates_picture(notebook, explorer):
                problems.append(f"{location}: dragging the first box changes nothing")
    if hidden := notebook.explorers.count() - explorers_shown:
        problems.append(f"deck mode leaves out {hidden} of the explorers")
    return problems
