"""A video's detections before NMS, so that an explorer can change both thresholds."""

import io
import sys
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from yad2k_utils.algorithm import clip_boxes, nms_indices
from yad2k_utils.data.detections import Detections
from yad2k_utils.data.images import read_image
from yad2k_utils.data.imaging import Image
from yad2k_utils.detector import Detector, Prediction
from yad2k_utils.models.browser.site_files import download_site_file, read_index
from yad2k_utils.samples import CLIP, read_clip_raw
from yad2k_utils.teaching import Array

ROAD_USERS = ("person", "bicycle", "car", "motorbike", "bus", "truck")
MIN_SCORE = 0.05
MAX_FRAMES = 250
_THUMBNAIL_SIDE = 640


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    thumbnails: Sequence[Image.Image]
    times: Sequence[float]
    """Of each frame, in seconds."""
    candidates: Detections
    """The road users of all frames before NMS. Boxes are normalized `xyxy`."""
    frame_indices: Array
    """(N,), for `candidates`."""

    def __len__(self) -> int:
        return len(self.thumbnails)

    def __repr__(self) -> str:
        return (
            f"<{self.name}: {len(self)} frames, {len(self.candidates):,} boxes "
            f"with a score of {MIN_SCORE} or more before NMS>"
        )

    def get_detections(self, iou_threshold: float = 0.5) -> tuple[Array, Detections]:
        """Apply NMS to each frame, and return (N,) frame indices and the N kept detections."""
        kept_indices = []
        for frame_index in range(len(self)):
            indices = np.flatnonzero(self.frame_indices == frame_index)
            frame = self.candidates[indices]
            keep = nms_indices(frame.scores, frame.boxes, frame.classes, iou_threshold)
            kept_indices.append(indices[keep])
        indices = np.concatenate(kept_indices)
        return self.frame_indices[indices], self.candidates[indices]


def load_clip(video: str | PathLike[str] = CLIP) -> Clip:
    """Run the network on up to `MAX_FRAMES` frames of `video`. The sample's outputs are stored."""
    if Path(video) == CLIP:
        return _load_sample_clip()
    from tqdm import tqdm

    detector = Detector()
    frames = tqdm(_read_video(video), unit="frame")
    predictions = ((time, detector.predict(image)) for time, image in frames)
    return _build_clip(Path(video), predictions)


@cache
def _load_sample_clip() -> Clip:
    detector = Detector()  # Only its anchors and class names are used: the network is not loaded.
    frames = _download_sample_frames() if sys.platform == "emscripten" else _read_video(CLIP)
    predictions = (
        (time, Prediction(detector.spec, image, [raw], detector.size))
        for (time, image), raw in zip(frames, read_clip_raw(), strict=True)
    )
    return _build_clip(CLIP, predictions)


def pack_sample_frames() -> bytes:
    """Return the sample's thumbnails for the site, as a zip of JPEG files named by their times."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for time, image in _read_video(CLIP):
            with archive.open(zipfile.ZipInfo(str(time)), "w") as file:
                _create_thumbnail(image).save(file, "JPEG", quality=85)
    return buffer.getvalue()


def _download_sample_frames() -> Iterator[tuple[float, Image.Image]]:
    """Yield what `pack_sample_frames` wrote, as a browser kernel has no video decoder."""
    content = download_site_file(read_index()["clip_frames"], "the clip").to_bytes()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            yield float(name), read_image(archive.read(name))


def _read_video(path: str | PathLike[str]) -> Iterator[tuple[float, Image.Image]]:
    from yad2k_utils.data.video import read_frames

    return ((float(frame.time), frame.image) for frame in read_frames(path, MAX_FRAMES))


def _create_thumbnail(image: Image.Image) -> Image.Image:
    scale = _THUMBNAIL_SIDE / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    return image.resize((width, height), Image.Resampling.BOX)


def _build_clip(path: Path, predictions: Iterable[tuple[float, Prediction]]) -> Clip:
    thumbnails, times, columns = [], [], []
    for index, (time, prediction) in enumerate(predictions):
        candidates, (width, height) = prediction.candidates, prediction.photo.size
        candidates = candidates[candidates.scores >= MIN_SCORE]
        candidates = candidates[np.isin(candidates.labels, ROAD_USERS)]
        boxes = clip_boxes(candidates.boxes, (height, width)) / (width, height, width, height)
        columns.append((np.full(len(boxes), index), candidates.scores, boxes, candidates.classes))
        thumbnails.append(_create_thumbnail(prediction.photo))
        times.append(time)
    frame_indices, scores, boxes, classes = map(np.concatenate, zip(*columns, strict=True))
    candidates = Detections(scores, boxes, classes, candidates.class_names)
    return Clip(path.name, thumbnails, times, candidates, frame_indices)
