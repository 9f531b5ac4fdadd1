"""Each command as a whole process, on a usual input and on ten times as much."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av

from benchmarks.timing import measure_median_seconds
from yad2k_utils import assets, samples

COMMAND = Path(sys.executable).with_name("yolo-course")


def time_command(directory: Path, *arguments: str | Path, is_first_run: bool = False) -> float:
    """No run reuses another's features. With `is_first_run`, nor does it reuse a conversion."""
    with tempfile.TemporaryDirectory() as cache:
        names = ["YOLO_COURSE_FEATURES", *(["YOLO_COURSE_CACHE"] if is_first_run else [])]
        options = {"cwd": directory, "env": os.environ | dict.fromkeys(names, cache)}
        command = [COMMAND, *arguments]
        job = partial(subprocess.run, command, check=True, capture_output=True, **options)
        return measure_median_seconds(job, rounds=1)[0]


def write_dataset(directory: Path, count: int) -> Path:
    """A YOLO dataset of the sample images, repeated. Each copy's boxes differ a little."""
    labels = samples.load_sample_labels()
    dataset_directory = Path(tempfile.mkdtemp(dir=directory))
    (dataset_directory / "classes.txt").write_text("\n".join(labels.class_names), encoding="utf-8")
    for image_index, image in enumerate(islice(cycle(labels.photos), count)):
        shutil.copy(image.path, dataset_directory / f"{image_index}.jpg")
        xyxy = image.boxes / (image.shape[::-1] * 2)
        centers, sizes = (xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]
        rows = zip(image.classes, centers, sizes * (1 - 0.1 * image_index / count), strict=True)
        text = "".join(f"{index} {x} {y} {w} {h}\n" for index, (x, y), (w, h) in rows)
        (dataset_directory / f"{image_index}.txt").write_text(text, encoding="utf-8")
    return dataset_directory


def write_clip(directory: Path, count: int) -> Path:
    """The sample clip's first ten frames, repeated."""
    path = directory / f"{count}.mp4"
    with av.open(str(samples.CLIP)) as source, av.open(str(path), "w") as copy:
        frames = [frame.to_ndarray() for frame in islice(source.decode(video=0), 10)]
        stream = copy.add_stream("libx264", 25, {"preset": "ultrafast"})
        stream.width, stream.height = source.streams.video[0].width, source.streams.video[0].height
        for pixels in islice(cycle(frames), count):
            copy.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        copy.mux(stream.encode())
    return path


def measure_commands() -> Iterator[tuple[str, float, float | None]]:
    """(work, its seconds, the seconds for ten times the input)."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        run = partial(time_command, directory)
        detect = "detect", assets.IMAGES / "dog.jpg"
        run(*detect)
        yield "detect, one image, first run", run(*detect, is_first_run=True), None
        yield "detect, one image", run(*detect), None
        datasets = {count: write_dataset(directory, count) for count in (20, 200, 2000)}
        yield "detect, 20 images", *(run("detect", datasets[count]) for count in (20, 200))
        yield (
            "detect, 30 frames",
            *(run("detect", write_clip(directory, count)) for count in (30, 300)),
        )
        yield "evaluate, 20 images", *(run("evaluate", datasets[count]) for count in (20, 200))
        yield "anchors, 200 images", *(run("anchors", datasets[count]) for count in (200, 2000))
        yield "labels, 200 images", *(run("labels", datasets[count]) for count in (200, 2000))
        train = "train", datasets[20], "--epochs", "1", "--overwrite", "--out", "model", "--views"
        run(*train, "20")
        yield "train, 40 views for one epoch", *(run(*train, views) for views in ("40", "400"))
        for suffix in ".tflite", ".onnx":
            yield f"export to {suffix}", run("export", "--out", f"course{suffix}"), None
        yield "slides", run("slides"), None
        yield "slides --handout", run("slides", "--handout"), None
        yield "lab --copy-only", run("lab", "copy", "--copy-only"), None
        run("site", "--no-camera", "--out", "first-site")
        yield "site", run("site", "--no-camera"), None
        yield "assignments", run("assignments", "unit"), None
        yield "models", run("models"), None
