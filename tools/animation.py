"""Record the README's animation in JupyterLab: lesson 03's box, then lesson 05's threshold."""

import argparse
import io
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from nbformat.v4 import new_code_cell
from PIL import Image
from playwright.sync_api import Locator

from tools.browser import launch_chromium
from tools.explorer_checks import get_center
from tools.lab_server import start_lab_server
from tools.live_notebook import LiveNotebook, open_notebook, write_notebook
from yad2k_utils import assets

CELLS = [
    f"from yad2k_utils.teaching.lessons import {name}\n{name}.create_{explorer}_explorer()"
    for name, explorer in [("iou", "overlap"), ("filtering", "threshold")]
]
VIEWPORT = {"width": 1100, "height": 1300}
# Positions along the slider, close together near 0, where the picture changes fastest.
POSITIONS = (0.3, 0.4, 0.5, 0.4, 0.28, 0.18, 0.1, 0.04, 0.01, 0)
MOVE_MS, PAUSE_MS = 140, 900
MAX_BYTES = 1_000_000
MARGIN = 4

Frame = tuple[Image.Image, int]
"""An image and its duration in milliseconds."""

# A screenshot has no mouse pointer, so one is drawn on the page.
_SHOW_POINTER = """() => {
  const pointer = document.body.appendChild(document.createElement("div"));
  pointer.style.cssText = "position: fixed; z-index: 9999; pointer-events: none";
  pointer.innerHTML = `<svg width="18" height="26"><path stroke="white" stroke-width="1.5"
    d="M1 1v19l5-4.5 3.5 8 3.5-1.5-3.5-8h6.5z"/></svg>`;
  addEventListener("pointermove", event => {
    pointer.style.left = `${event.clientX}px`;
    pointer.style.top = `${event.clientY}px`;
  }, true);
}"""


def record_drag(notebook: LiveNotebook, explorer: Locator, path: Sequence) -> Iterator[Frame]:
    """A frame at each (x, y) of `path`, with the mouse button held throughout."""
    page, view = notebook.page, explorer.bounding_box()
    view |= {"y": view["y"] - MARGIN, "height": view["height"] + 2 * MARGIN}
    page.mouse.move(*path[0])
    page.mouse.down()
    for index, point in enumerate(path, start=1):
        page.mouse.move(*point)
        notebook.wait_until_idle()
        image = Image.open(io.BytesIO(page.screenshot(clip=view))).convert("RGB")
        yield image, PAUSE_MS if index == len(path) else MOVE_MS
    page.mouse.up()


def record_frames(notebook: LiveNotebook) -> Iterator[Frame]:
    """Move the box, resize it, and then drag the threshold."""
    notebook.page.evaluate(_SHOW_POINTER)
    overlap, threshold = notebook.explorers.all()
    get_center(overlap)
    for selector, offsets in (
        (".yc-box-body", [(0, 0), (90, 40), (-20, -10)]),
        ("[data-grip=se]", [(0, 0), (80, 60)]),
    ):
        corners = np.add(get_center(overlap.locator(selector)), offsets)
        legs = [np.linspace(start, end, 6)[1:] for start, end in itertools.pairwise(corners)]
        yield from record_drag(notebook, overlap, np.vstack([corners[0], *legs]).tolist())
    get_center(threshold)
    track = threshold.locator(".noUi-base").bounding_box()
    path = [(track["x"] + p * track["width"], track["y"] + track["height"] / 2) for p in POSITIONS]
    yield from record_drag(notebook, threshold, path)


def encode_gif(images: Sequence[Image.Image], durations: Sequence[int]) -> bytes:
    """With one palette and no dithering the image is the same in each frame, and is stored once."""
    width, height = np.max([image.size for image in images], axis=0).tolist()
    frames = [Image.new("RGB", (width, height), "white") for _ in images]
    for frame, image in zip(frames, images, strict=True):
        frame.paste(image, (0, (height - image.height) // 2))
    strip = Image.new("RGB", (width, height * len(frames)))
    for index, frame in enumerate(frames):
        strip.paste(frame, (0, index * height))
    palette = strip.quantize(255, Image.Quantize.FASTOCTREE)  # GIF needs one index for "unchanged"
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=list(durations), loop=0)
    return stream.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=assets.DOCS / "explorer.gif")
    output_path = parser.parse_args().out
    with launch_chromium() as browser, start_lab_server() as server:
        write_notebook(server, "animation.ipynb", *map(new_code_cell, CELLS))
        with open_notebook(browser, server, "animation.ipynb", viewport=VIEWPORT) as notebook:
            notebook.run_all()
            if errors := notebook.get_errors():
                sys.exit("\n".join(errors))
            frames = list(record_frames(notebook))
    gif = encode_gif(*zip(*frames, strict=True))
    if len(gif) > MAX_BYTES:
        sys.exit(
            f"{output_path} would be {len(gif):,} bytes, over {MAX_BYTES:,}. Use fewer POSITIONS."
        )
    output_path.write_bytes(gif)
    print(f"{output_path}: {len(frames)} frames, {len(gif) // 1000} kB")


if __name__ == "__main__":
    main()
