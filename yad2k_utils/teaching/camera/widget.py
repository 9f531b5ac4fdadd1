"""The kernel's side of the camera view: JPEG frames come in, and an SVG overlay goes back."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from os import PathLike
from typing import Any

import anywidget
import ipywidgets
import traitlets

from yad2k_utils.data.detections import describe_counts
from yad2k_utils.detector import Detector
from yad2k_utils.errors import InputError
from yad2k_utils.models.browser.progress import report_progress_to
from yad2k_utils.models.loading import get_camera_model
from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.drawing.canvas import Canvas

type CameraModel = Detector | str | PathLike[str] | None
"""A detector or its model's name or path. None is the real-time model."""

STAGE_WIDTH, STAGE_HEIGHT = 640, 400


class CameraWidget(anywidget.AnyWidget):
    """A button that starts the camera, and its video under `model`'s detections.

    The model is loaded at the first start. Each request of `camera.js` has an `id`, which its
    reply repeats.
    """

    _esm = (files(__package__) / "camera.js").read_text(encoding="utf-8")
    _css = (files(__package__) / "camera.css").read_text(encoding="utf-8")

    replies = traitlets.Instance(ipywidgets.Label).tag(sync=True, **ipywidgets.widget_serialization)
    """Its value is the last reply, in JSON. `PointerWidget` says why another widget carries it."""

    def __init__(self, model: CameraModel = None) -> None:
        super().__init__(replies=ipywidgets.Label())
        self._camera_model = model
        self.add_class("yc-camera")
        self.on_msg(self._handle_request)

    def _handle_request(self, _: object, request: dict[str, Any], buffers: Sequence[Any]) -> None:
        def send_reply(**fields: object) -> None:
            self.replies.value = json.dumps({"id": request["id"], **fields})

        def send_progress(text: str, fraction: float) -> None:
            send_reply(progress=f"{text}: {fraction:.0%}" if fraction < 1 else f"{text}…")

        # An exception in a widget callback would otherwise go only to JupyterLab's log console.
        try:
            with report_progress_to(send_progress):
                detector = self._load_detector()
            if request["type"] == "start":
                send_reply(longestSide=max(detector.size))
            else:
                send_reply(**_detect_frame(detector, bytes(buffers[0]), request["scoreThreshold"]))
        except InputError as error:
            send_reply(error=str(error))
        except Exception as error:
            send_reply(error=f"Detection failed. {type(error).__name__}: {error}")

    def _load_detector(self) -> Detector:
        if not isinstance(self._camera_model, Detector):
            self._camera_model = Detector(self._camera_model or get_camera_model())
        self._camera_model.load()
        return self._camera_model


def _detect_frame(detector: Detector, jpeg: bytes, score_threshold: float) -> dict[str, object]:
    start_time = time.perf_counter()
    detections = detector(jpeg, score_threshold)
    canvas = Canvas(view=(0, 0, *detections.photo.size), width=STAGE_WIDTH, height=STAGE_HEIGHT)
    boxes = canvas.draw_detections(detections).render_svg()
    return {
        "overlay": svg.render_document(boxes, canvas.width, canvas.height, 'aria-hidden="true"'),
        "counts": describe_counts(Counter(detections.labels), max_labels=4),
        "milliseconds": 1000 * (time.perf_counter() - start_time),
    }
