"""Measure `Detector` on a built site: the camera's frame rate, and agreement with native runs."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.reporting import print_table
from tools.browser import launch_chromium, open_projector_page
from tools.live_site import SiteNotebook, open_site_notebook, serve_site
from yad2k_utils import Detector, iou
from yad2k_utils.samples import list_sample_names, read_sample_image

MIN_FRAMES_PER_SECOND = 5
_WARM_UP_FRAMES, _MEASURED_SECONDS = 10, 10
_FRAME_COUNT = "+document.querySelector('.yc-camera-summary').dataset.frameCount"
_DETECT = """import json, time
from yad2k_utils import Detector
from yad2k_utils.samples import read_sample_image
image, detector = read_sample_image({name!r}), Detector(precision={precision!r})
detector.load()
start = time.perf_counter()
detections = detector(image)
print(json.dumps([time.perf_counter() - start, list(detections)]))"""


def measure_frame_rate(notebook: SiteNotebook) -> float:
    """Return how many frames a second get their boxes in lesson 07's camera view."""
    page = notebook.page
    page.context.grant_permissions(["camera"])
    notebook.replace_cells("from yad2k_utils.teaching.lessons.inference import Camera\nCamera()")
    notebook.run_all()
    page.get_by_role("button", name="Start the camera").click()
    page.wait_for_function(f"{_FRAME_COUNT} >= {_WARM_UP_FRAMES}", polling=200)
    start_time, start_count = time.perf_counter(), page.evaluate(_FRAME_COUNT)
    page.wait_for_timeout(1000 * _MEASURED_SECONDS)
    rate = (page.evaluate(_FRAME_COUNT) - start_count) / (time.perf_counter() - start_time)
    page.get_by_role("button", name="Stop the camera").click()
    return rate


def compare_with_native(notebook: SiteNotebook) -> Iterator[tuple[str, ...]]:
    """Yield a table for the course model on the sample images."""
    yield "Precision", "An image", "Native boxes", "Site's boxes", "Matched", "Largest score change"
    for precision in ("int8", "float32"):
        detector, seconds, changes, counts = Detector(precision=precision), [], [], np.zeros(2, int)
        for name in list_sample_names():
            output = notebook.execute(_DETECT.format(name=name, precision=precision))
            elapsed, rows = json.loads(output)
            labels, scores, boxes = map(np.array, zip(*rows, strict=True))
            native = detector(read_sample_image(name))
            overlaps = iou(native.boxes, boxes) * (np.c_[native.labels] == labels)
            is_matched = overlaps.max(axis=1) >= 0.5
            changes += abs(native.scores - scores[overlaps.argmax(axis=1)])[is_matched].tolist()
            counts += len(native), len(rows)
            seconds.append(elapsed)
        columns = map(str, (*counts, len(changes)))
        yield precision, f"{np.median(seconds):.1f} s", *columns, f"{max(changes):.5f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site_detector", description=__doc__)
    parser.add_argument("site", type=Path, help="the output of `yolo-course site`")
    parser.add_argument("--camera-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        video_path = Path(directory, "camera.mjpeg")
        read_sample_image("dog").resize((640, 480)).save(video_path, "JPEG")
        with (
            serve_site(arguments.site) as server,
            launch_chromium(f"--use-file-for-fake-video-capture={video_path}") as browser,
            open_projector_page(browser) as page,
        ):
            notebook = open_site_notebook(page, server, "03_iou.ipynb")
            rate = measure_frame_rate(notebook)
            print(f"Camera: {rate:.1f} frames a second (target: {MIN_FRAMES_PER_SECOND})\n")
            if not arguments.camera_only:
                print_table(compare_with_native(notebook))
    sys.exit(rate < MIN_FRAMES_PER_SECOND)


if __name__ == "__main__":
    main()
