"""Controls that the reader drags in the picture itself. `Panel.add_handle` says where they are."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import traitlets

from yad2k_utils.algorithm.arrays import Array
from yad2k_utils.teaching.drawing.interaction import Handle
from yad2k_utils.teaching.drawing.panel import Numbers
from yad2k_utils.teaching.explorers.controls import Control

Settings = Mapping[str, Any]
_HINTS = {
    "free": "Drag the {} or its corners.",
    "move": "Drag the {}.",
    "centered": "Drag a corner of the {}.",
}


class _BoxInput(traitlets.HasTraits):
    value = traitlets.Tuple()


class DraggableBox(Control):
    """A box that the draw function receives as a (4,) `xyxy` array, in any one unit.

    Args:
        label: A noun, as in "Drag the prediction".
        region: The `xyxy` box that it stays in. It also stays in its panel.
        step: An edge moves by multiples of this, and by one for each key press.
        mode: "free" moves and resizes, "move" keeps the size, and "centered" keeps the center.
        min_size, max_size: (width, height). The default minimum is two steps.
        center_region: The `xyxy` box that its center stays in. Its edges may then leave the panel.
        reset_by: The name of a control whose every change returns the box to `start`.
    """

    def __init__(
        self,
        label: str,
        start: Numbers,
        region: Numbers,
        *,
        step: float = 1,
        mode: Literal["free", "move", "centered"] = "free",
        min_size: tuple[float, float] | None = None,
        max_size: tuple[float, float] | None = None,
        center_region: tuple[float, float, float, float] | None = None,
        reset_by: str = "",
    ) -> None:
        corners, self._region = (np.reshape(box, (2, 2)).astype(float) for box in (start, region))
        if (corners != corners.clip(*self._region)).any():
            raise ValueError(f"{label}: start={start!r} is outside region={region!r}.")
        min_size = min_size or (2 * step, 2 * step)
        if mode == "move":
            ends = [corners + (self._region[end] - corners[end]) for end in (0, 1)]
        else:
            # The smallest and the largest box, about the center or from the top left corner.
            pivot = 0.5 if mode == "centered" or center_region else 0
            origin = corners[0] + pivot * (corners[1] - corners[0])
            sizes = min_size, max_size or 2 * (self._region[1] - self._region[0])
            ends = [
                (origin + np.outer([-pivot, 1 - pivot], size)).clip(*self._region) for size in sizes
            ]
        first, last, initial = (tuple(box.ravel().tolist()) for box in (*ends, corners))
        super().__init__(label, initial, (first, last))
        self.hint, self.reset_by = _HINTS[mode].format(label), reset_by
        self._options = {
            "label": label,
            "step": step,
            "mode": mode,
            "minSize": min_size,
            "maxSize": max_size,
            "centerRegion": center_region,
        }

    def create_widget(self) -> Any:
        return _BoxInput(value=self.start)

    def to_argument(self, setting: Numbers) -> Array:
        return np.asarray(setting, dtype=np.float64)

    def to_settings(self, name: str, box: Numbers, settings: Settings) -> Settings:
        """Return the settings that change when this control, called `name`, is dragged to `box`."""
        return {name: box}

    def get_options(self, handle: Handle) -> dict[str, Any]:
        """Return the argument of `BoxEditor.update`, in `box_editor.js`."""
        region = self._region
        if not self._options["centerRegion"]:
            region = region.clip(*np.reshape(handle.view, (2, 2)))
        return {**self._options, **handle._asdict(), "region": region.ravel().tolist()}


class LinkedBox(DraggableBox):
    """A box that sliders determine. Dragging it sets them, so `draw` has no parameter for it.

    Args:
        invert: A function from the dragged (4,) box and the current settings to new settings.
        options: As for `DraggableBox`.
    """

    def __init__(
        self,
        label: str,
        invert: Callable[[Array, Settings], Settings],
        region: Numbers,
        **options: Any,
    ) -> None:
        super().__init__(label, region, region, **options)
        self._invert = invert

    def to_settings(self, name: str, box: Numbers, settings: Settings) -> Settings:
        return self._invert(self.to_argument(box), settings)
