"""Show the progress of a download from the site: in the running cell, or in a widget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape

type ProgressListener = Callable[[str, float], None]
"""Receives a description of the download, and the fraction of it that is complete."""

_listener: ContextVar[ProgressListener | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress_to(listener: ProgressListener) -> Iterator[None]:
    """Send the progress of downloads to `listener`. A widget callback has no cell to show it in."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def show_progress() -> Iterator[ProgressListener]:
    """Yield the current listener, or else one that shows a bar in the cell during the block."""
    if listener := _listener.get():
        yield listener
        return
    from IPython.display import display

    output = display({}, raw=True, display_id=True)

    def update_bar(description: str, fraction: float) -> None:
        html = f'<label><progress value="{fraction}"></progress> {escape(description)}</label>'
        output.update({"text/html": html}, raw=True)

    try:
        yield update_bar
    finally:
        output.update({"text/plain": ""}, raw=True)
