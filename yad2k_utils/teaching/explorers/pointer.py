"""The widget that reports drags and the pointer's position to the kernel."""

from importlib.resources import files

import anywidget
import traitlets


def read_web_files(*names: str) -> str:
    """Return this package's files `names`, joined: an anywidget takes a single module."""
    return "\n".join((files(__package__) / name).read_text(encoding="utf-8") for name in names)


class PointerWidget(anywidget.AnyWidget):
    """A transparent layer over a picture.

    It only sends. If a busy page takes 2 seconds to load an anywidget's module, anywidget 0.11
    drops every later message from the kernel, so the replies travel in `ipywidgets.HTML`.
    """

    _esm = read_web_files("box_editor.js", "fit.js", "pointer.js")
    _css = read_web_files("box_editor.css")

    drag = traitlets.Dict().tag(sync=True, echo_update=False)
    """The control's `name`, its new `box`, and a `sequence` number that the picture repeats."""
    point = traitlets.List[float](None, allow_none=True).tag(sync=True, echo_update=False)
    """A panel's index, and x and y as fractions of its size."""
