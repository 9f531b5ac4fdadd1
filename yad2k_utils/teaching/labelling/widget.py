"""Connect a `Session` to labeller.js."""

import io
import json
from collections.abc import Callable
from html import escape
from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets

from yad2k_utils.errors import InputError
from yad2k_utils.teaching.drawing.canvas import Canvas
from yad2k_utils.teaching.drawing.images import format_data_url
from yad2k_utils.teaching.drawing.panel import Panel
from yad2k_utils.teaching.drawing.picture import Picture
from yad2k_utils.teaching.explorers.fallback import create_widget_bundle, display_bundle
from yad2k_utils.teaching.explorers.pointer import read_web_files
from yad2k_utils.teaching.labelling.session import Session

_FILES = files(__package__)
_ACTIONS = (
    *("step_image", "show_next_unlabelled", "undo", "add_class"),
    *("set_box", "delete_box", "clear_boxes", "confirm_labels"),
)


class _Editor(anywidget.AnyWidget):
    """Like `PointerWidget`, it only sends. Replies travel in hidden `ipywidgets.HTML` siblings."""

    _esm = read_web_files("box_editor.js") + (_FILES / "labeller.js").read_text(encoding="utf-8")
    _css = read_web_files("box_editor.css") + (_FILES / "labeller.css").read_text(encoding="utf-8")


class Labeller:
    """The widget that `label_images` returns."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._sequences: dict[str, int] = {}  # The last message handled, by view.
        self._sent_preview: object = None
        self._image_html, self._state_html = (
            ipywidgets.HTML(layout={"display": "none"}) for _ in range(2)
        )
        editor = _Editor()
        editor.on_msg(lambda _widget, message, _buffers: self._handle_message(message))
        self._root = ipywidgets.VBox([self._image_html, self._state_html, editor])
        # The fallback output looks for "yc-explorer" to know that the widget is running.
        self._root.add_class("yc-explorer").add_class("yc-labeller")
        self._state = session.get_state()
        self._send_state("")

    def _ipython_display_(self) -> None:
        preview = self.session.preview
        picture = Picture(
            Canvas(preview, width=900) if preview else Panel(320, 180),
            alt="An image to label by dragging bounding boxes.",
        )
        display_bundle(create_widget_bundle(self._root, picture, "Still image."))

    def _handle_message(self, message: dict[str, Any]) -> None:
        """Apply any action in `message`, and then send the state on disk."""
        self._sequences[message["view"]] = message["sequence"]
        steps: list[Callable[[], object]] = [lambda: self._state.update(self.session.get_state())]
        if message["action"] in _ACTIONS:
            steps.insert(
                0, lambda: getattr(self.session, message["action"])(**message["arguments"])
            )
        errors = []
        for step in steps:
            # An exception in a widget callback would otherwise go only to JupyterLab's log console.
            try:
                step()
            except InputError as error:
                errors.append(str(error))
            except Exception as error:
                errors.append(f"The widget failed. {type(error).__name__}: {error}")
        self._send_state(" ".join(dict.fromkeys(errors)))

    def _send_state(self, error: str) -> None:
        preview = self.session.preview
        # If `get_state` failed, the state is still that of the previous image.
        if preview is not self._sent_preview and self._state["index"] == self.session.index:
            self._sent_preview, stream = preview, io.BytesIO()
            if preview:
                preview.save(stream, "JPEG", quality=88)
            url = format_data_url("image/jpeg", stream.getvalue())
            self._image_html.value = f'<span data-image="{url}"></span>'
        state = json.dumps({**self._state, "error": error, "sequences": self._sequences})
        self._state_html.value = f'<span data-labels="{escape(state)}"></span>'
