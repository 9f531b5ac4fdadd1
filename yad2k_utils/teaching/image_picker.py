"""A dropdown of images, with a button that uploads the reader's own.

Pillow and the network are loaded only for an image that is not a sample.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets

from yad2k_utils.algorithm import yolo_head
from yad2k_utils.algorithm.postprocess import YoloOutputs
from yad2k_utils.data.detections import Detections
from yad2k_utils.errors import InputError
from yad2k_utils.models.browser.progress import report_progress_to
from yad2k_utils.teaching import scenes
from yad2k_utils.teaching.drawing.images import DrawableImage
from yad2k_utils.teaching.explorers.controls import Choice

if TYPE_CHECKING:
    from PIL import Image

    from yad2k_utils.detector import Detector, Prediction


@dataclass(frozen=True, eq=False)
class PickedImage:
    """The sample image `name`, or the reader's `upload`, with the course model's prediction."""

    name: str
    upload: "Image.Image | None" = None

    @property
    def drawable(self) -> DrawableImage:
        """The image for a `Canvas`. A sample is not decoded."""
        return self.upload or scenes.get_image(self.name)

    @property
    def pixels(self) -> "Image.Image":
        return self.upload or scenes.read_image(self.name)

    @cached_property
    def outputs(self) -> YoloOutputs:
        """What `scenes.decode_prediction` returns. For an upload, this runs the network once."""
        if self.upload is None:
            return scenes.decode_prediction(self.name)
        return yolo_head(self._prediction.outputs[0], scenes.ANCHORS)

    @property
    def candidates(self) -> Detections:
        """What `scenes.get_candidates` returns. For an upload, this runs the network once."""
        return self._prediction.candidates if self.upload else scenes.get_candidates(self.name)

    @cached_property
    def _prediction(self) -> "Prediction":
        return _load_detector().predict(self.pixels)


class ImagePicker(Choice):
    """A choice that gives the draw function a `PickedImage`, which is hashable.

    Args:
        samples: Names of sample images.
        files: Paths of other images, listed first.
    """

    def __init__(
        self,
        label: str,
        samples: Sequence[str],
        files: Sequence[str | os.PathLike[str]] = (),
        start: str | None = None,
    ) -> None:
        self._samples = {name: PickedImage(name) for name in samples}
        self._uploads: dict[str, PickedImage] = {}
        for path in files:
            self._add_image(Path(path).name, path)
        super().__init__(label, self._uploads | self._samples, start)

    def wrap_widget(self, widget: Any, show_error: Callable[[str], None]) -> Any:
        button = ipywidgets.FileUpload(accept="image/*,.heic,.heif,.hif")
        button.layout = ipywidgets.Layout(width="8em", flex="none")
        widget.layout.flex = "1"

        def show_progress(_description: str, fraction: float) -> None:
            button.description = f"{fraction:.0%}"

        def add_uploads(change: Any) -> None:
            files = change.new
            if isinstance(files, Mapping):  # ipywidgets 7 keys files by name; 8 gives a tuple.
                files = [{**file, "name": name} for name, file in files.items()]
            for file in files:
                try:
                    name = self._add_image(file["name"], bytes(file["content"]))
                except InputError as error:
                    show_error(str(error).replace("the uploaded file", file["name"]))
                else:
                    self.options = self._uploads | self._samples
                    widget.options = list(self.options)
                    with report_progress_to(show_progress):
                        widget.value = name
                    button.description = "Upload"

        button.observe(add_uploads, "value")
        return ipywidgets.HBox([widget, button])

    def _add_image(self, name: str, source: str | os.PathLike[str] | bytes) -> str:
        """Decode `source` and return its unique name: phones name many uploads image.jpg."""
        from yad2k_utils.data.images import read_image

        unique_name, count = name, 1
        while unique_name in self._uploads or unique_name in self._samples:
            count += 1
            unique_name = f"{name} ({count})"
        self._uploads[unique_name] = PickedImage(unique_name, read_image(source))
        return unique_name


@cache
def _load_detector() -> "Detector":
    from yad2k_utils.detector import Detector

    return Detector()
