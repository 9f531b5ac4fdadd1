"""The front page's explorer. Every frame is drawn in advance, so it works before Python loads."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from yad2k_utils.algorithm import nms_indices
from yad2k_utils.files import write_atomically
from yad2k_utils.teaching import Canvas, scenes
from yad2k_utils.teaching.drawing import svg

_SAMPLE = "road1"


class Frame(NamedTuple):
    svg: str
    caption: str


@dataclass(frozen=True)
class FrameSlider:
    label: str
    values: tuple[float, ...]
    start: float

    @property
    def start_index(self) -> int:
        return self.values.index(self.start)


@dataclass(frozen=True)
class FrontExplorer:
    """The two names are paths in the site."""

    sliders: tuple[FrameSlider, FrameSlider]
    start_frame: Frame
    image_name: str = "front_page/image.jpg"
    frames_name: str = "front_page/frames.json"


SCORE_SLIDER = FrameSlider(
    "Score threshold", (0, 0.001, 0.002, 0.005, 0.01, 0.02, *(n / 20 for n in range(1, 21))), 0.4
)
IOU_SLIDER = FrameSlider("NMS IoU threshold", tuple(n / 10 for n in range(11)), 0.5)


def draw_frame(score_threshold: float, iou_threshold: float) -> Frame:
    """Draw the course model's stored predictions after the score filter and per-class NMS."""
    candidates = scenes.get_candidates(_SAMPLE)
    passed = candidates[candidates.scores >= score_threshold]
    kept = passed[nms_indices(passed.scores, passed.boxes, passed.classes, iou_threshold)]
    canvas = Canvas(scenes.get_image(_SAMPLE), width=640, height=360).draw_detections(kept)
    return Frame(
        svg.render_document(canvas.render_svg(), canvas.width, canvas.height, ""),
        f"{len(candidates):,} predictions, {len(passed):,} after the filter, "
        f"{len(kept):,} after NMS",
    )


def write_explorer(site_directory: Path) -> FrontExplorer:
    """Write the image, the distinct frames, and the index of the frame for each setting."""
    frames: dict[Frame, int] = {}
    indices = [
        [frames.setdefault(draw_frame(score, iou), len(frames)) for iou in IOU_SLIDER.values]
        for score in SCORE_SLIDER.values
    ]
    start_frame = draw_frame(SCORE_SLIDER.start, IOU_SLIDER.start)
    explorer = FrontExplorer((SCORE_SLIDER, IOU_SLIDER), start_frame)
    document = json.dumps({"frames": list(frames), "indices": indices})
    write_atomically(site_directory / explorer.frames_name, document.encode())
    image = scenes.get_image(_SAMPLE).path.read_bytes()
    write_atomically(site_directory / explorer.image_name, image)
    return explorer
