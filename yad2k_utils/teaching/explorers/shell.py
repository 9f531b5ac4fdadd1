"""The widgets that every explorer shares.

The picture is a stack of layers. The background holds the images, and is sent only when they
change. Each move replaces the overlay, a few kilobytes of SVG. Tooltips and the pointer are on top.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from html import escape
from typing import Any

import ipywidgets

from yad2k_utils.errors import InputError
from yad2k_utils.teaching.drawing.picture import Picture
from yad2k_utils.teaching.drawing.still import Bundle
from yad2k_utils.teaching.exercises.execution import Implementation, LearnerError
from yad2k_utils.teaching.explorers.controls import Control
from yad2k_utils.teaching.explorers.draggable import DraggableBox, LinkedBox
from yad2k_utils.teaching.explorers.fallback import create_widget_bundle, display_bundle
from yad2k_utils.teaching.explorers.layers import Layers
from yad2k_utils.teaching.explorers.pointer import PointerWidget, read_web_files


class Explorer:
    """A picture that is redrawn whenever a control changes.

    Args:
        draw: A pure function from one keyword argument for each control to the picture.
        uses: The exercise functions that `draw` calls, each the learner's or the course's.
        controls: The controls, by the name of `draw`'s parameter. A `LinkedBox` has none.
    """

    def __init__(
        self,
        draw: Callable[..., Picture],
        /,
        *,
        uses: Implementation | Sequence[Implementation] = (),
        **controls: Control,
    ) -> None:
        self.draw = draw
        self.controls = {n: c for n, c in controls.items() if not isinstance(c, LinkedBox)}
        self.boxes = {n: c for n, c in controls.items() if isinstance(c, DraggableBox)}
        self._parts = [uses] if isinstance(uses, Implementation) else list(uses)
        self._learner_names = ", ".join(part.name for part in self._parts if part.is_learners)

    @property
    def note(self) -> str:
        """A sentence that says whose functions it runs on."""
        if len(self._parts) < 2:
            return "".join(part.note for part in self._parts)
        names = ", ".join(part.name for part in self._parts if not part.is_learners)
        return f"Yours: {self._learner_names or 'none yet'}. The course's: {names or 'none'}."

    def __call__(self, **settings: Any) -> Picture:
        """Return the picture at `settings`, with the other controls at their start."""
        settings = {name: control.start for name, control in self.controls.items()} | settings
        return self.draw(**{n: self.controls[n].to_argument(s) for n, s in settings.items()})

    def draw_checked(self, **settings: Any) -> Picture:
        """As `__call__`, but raise `LearnerError` if the learner's result cannot be drawn."""
        try:
            return self(**settings)
        except (LearnerError, InputError):
            raise
        except Exception as error:
            if not self._learner_names:
                raise
            raise LearnerError(
                f"What your {self._learner_names} returned cannot be drawn ({error}). "
                "Its check will say more."
            ) from error

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        """Return the live widget, with a still image for viewers that do not render widgets."""
        try:
            picture = self.draw_checked()
        except LearnerError as error:
            return {"text/html": _render_error(str(error)), "text/plain": str(error)}, {}
        starts = [f"{c.label}: {c.start}" for n, c in self.controls.items() if n not in self.boxes]
        footnote = f"Still image. {', '.join(starts)}." if starts else "Still image."
        return create_widget_bundle(LiveView(self, picture).root, picture, footnote)

    def _ipython_display_(self) -> None:
        display_bundle(self._repr_mimebundle_())


class LiveView:
    """The widgets of one displayed explorer, initially showing `picture`."""

    def __init__(self, explorer: Explorer, picture: Picture) -> None:
        self._explorer = explorer
        self._aspect_ratio = picture.width / picture.get_height()
        self._background_key: object = None
        self._is_redraw_deferred = False
        self.inputs = {name: control.create_widget() for name, control in explorer.controls.items()}
        self.background, self.overlay, self.tooltips = (
            ipywidgets.HTML().add_class(name)
            for name in ("yc-background", "yc-picture", "yc-tooltips")
        )
        self.pointer = PointerWidget().add_class("yc-pointer")
        self.pointer.observe(self._apply_drag, "drag")
        self.pointer.observe(self._show_tooltip, "point")
        self._show_picture(picture)

        controls = []
        for name, control in explorer.controls.items():
            widget = self.inputs[name]
            widget.observe(partial(self._reset_boxes, name), "value")
            is_dropdown = isinstance(widget, ipywidgets.Dropdown)
            widget.observe(self._redraw_with_busy_state if is_dropdown else self._redraw, "value")
            if name in explorer.boxes:
                continue
            widget.description = control.label
            widget.layout = ipywidgets.Layout(width="auto", min_width="0")
            controls.append(control.wrap_widget(widget, self._show_error).add_class("yc-control"))
        layers = [self.background, self.overlay, self.tooltips, self.pointer]
        children = [
            ipywidgets.GridBox(controls).add_class("yc-controls"),
            ipywidgets.GridBox(layers).add_class("yc-stage"),
            ipywidgets.HTML(self._render_footer(picture), layout={"margin": "0"}),
        ]
        self.root = ipywidgets.VBox(children).add_class("yc-explorer")

    def _render_footer(self, picture: Picture) -> str:
        """Return the style sheet and one line of text: how to use the picture, and the note."""
        hints = [control.hint for control in self._explorer.boxes.values()]
        if any(panel.tooltips for panel in picture.panels):
            hints.append("Point or tap for numbers.")
        text = " ".join([*hints, self._explorer.note])
        return f"<style>{read_web_files('shell.css')}</style>{escape(text)}"

    def _get_settings(self) -> dict[str, Any]:
        return {name: widget.value for name, widget in self.inputs.items()}

    def _set_inputs(self, settings: Mapping[str, Any]) -> None:
        """Change inputs without a redraw for each."""
        was_deferred, self._is_redraw_deferred = self._is_redraw_deferred, True
        try:
            for name, setting in settings.items():
                self.inputs[name].value = setting
        finally:
            self._is_redraw_deferred = was_deferred

    def _reset_boxes(self, changed_name: str, _change: object) -> None:
        boxes = self._explorer.boxes.items()
        self._set_inputs({name: box.start for name, box in boxes if box.reset_by == changed_name})

    def _apply_drag(self, change: Any) -> None:
        name, box = change.new["name"], tuple(change.new["box"])
        with self._reporting_errors():
            settings = self._explorer.boxes[name].to_settings(name, box, self._get_settings())
            self._set_inputs(settings)
            self._redraw(change)

    def _redraw_with_busy_state(self, change: object) -> None:
        """A dropdown may start slow work, such as running the network on another image."""
        self.root.add_class("yc-busy")
        self._redraw(change)
        self.root.remove_class("yc-busy")

    def _redraw(self, _change: object) -> None:
        if not self._is_redraw_deferred:
            with self._reporting_errors():
                self._show_picture(self._explorer.draw_checked(**self._get_settings()))

    def _show_picture(self, picture: Picture) -> None:
        self._layers = layers = Layers(picture, self._aspect_ratio)
        if layers.background_key != self._background_key:
            self._background_key = layers.background_key
            self.background.value = layers.render_background()
        panels = [
            {
                "handles": [self._explorer.boxes[h.name].get_options(h) for h in panel.handles],
                "hasTooltips": bool(panel.tooltips),
            }
            for panel in picture.panels
        ]
        sequence = self.pointer.drag.get("sequence", 0)
        self.overlay.value = layers.render_overlay({"sequence": sequence, "panels": panels})
        self._show_tooltip(None)

    def _show_tooltip(self, _change: object) -> None:
        point = self.pointer.point
        with self._reporting_errors():
            self.tooltips.value = self._layers.render_tooltip(*point) if point else ""

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """An exception in a widget callback would otherwise go only to JupyterLab's log console."""
        try:
            yield
        except (LearnerError, InputError) as error:
            self._show_error(str(error))
        except Exception as error:
            self._show_error(f"This explorer failed. {type(error).__name__}: {error}")

    def _show_error(self, message: str) -> None:
        self.overlay.value = _render_error(message)


def _render_error(message: str) -> str:
    return (
        '<div class="yc-error" role="alert" style="margin:12px;padding:12px;font-size:15px;'
        'white-space:pre-wrap;color:#1a1a1a;background:#fdeee3;border-left:5px solid #d55e00">'
        f"{escape(message)}</div>"
    )
