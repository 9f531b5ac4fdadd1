"""The camera view of lesson 07."""

from dataclasses import dataclass

from yad2k_utils.teaching import Canvas, Picture, yolox
from yad2k_utils.teaching.camera.widget import CameraModel, CameraWidget
from yad2k_utils.teaching.explorers.fallback import create_widget_bundle, display_bundle


@dataclass(frozen=True)
class Camera:
    """Displays a `CameraWidget` or, without a kernel, YOLOX-nano's stored result on a sample."""

    model: CameraModel = None

    def _ipython_display_(self) -> None:
        scene = yolox.load_yolox_scene("person")
        detections = scene.candidates[yolox.select_detections(scene.candidates)]
        still = Picture(
            Canvas(scene.image).draw_detections(detections),
            alt=f"YOLOX-nano's boxes on a sample image: {', '.join(detections.labels)}.",
        )
        footnote = "Still image, with a sample in place of the camera."
        display_bundle(create_widget_bundle(CameraWidget(self.model), still, footnote))
