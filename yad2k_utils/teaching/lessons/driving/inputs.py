"""Select lesson 08's images and video: the samples, or the reader's own."""

import sys
from collections import deque
from os import PathLike
from pathlib import Path

import numpy as np

from yad2k_utils import assets
from yad2k_utils.data.images import read_image
from yad2k_utils.errors import InputError
from yad2k_utils.samples import CLIP
from yad2k_utils.teaching.lessons.driving.clip import MAX_FRAMES

MAX_IMAGES = 6


def select_inputs(directory: str | PathLike[str] | None = None) -> tuple[list[Path], Path]:
    """Select the lesson's inputs, and print each file that cannot be used.

    Args:
        directory: Searched at any depth. Default: use the samples.

    Returns:
        Up to `MAX_IMAGES` evenly spaced images, and the first video whose first `MAX_FRAMES` frames
        are undamaged. The samples replace whichever kind the directory lacks.
    """
    sample_images = [assets.IMAGES / f"road{number}.jpg" for number in range(1, 7)]
    if directory is None:
        return sample_images, CLIP
    if sys.platform == "emscripten":
        raise InputError(
            "A browser cannot read a directory of your computer. Install the course for that, or "
            "upload single images in lesson 7."
        )
    from yad2k_utils.data.inputs import Source, find_inputs
    from yad2k_utils.data.video import read_frames

    inputs = find_inputs([directory], Path("out"))

    def is_readable(source: Source) -> bool:
        try:
            if source.is_video:
                deque(read_frames(source.path, MAX_FRAMES), maxlen=0)
            else:
                read_image(source.path)
        except InputError as error:
            inputs.problems.append(str(error))
            return False
        return True

    images = [source for source in inputs.sources if not source.is_video]
    indices = np.linspace(0, len(images) - 1, min(len(images), MAX_IMAGES)).round().astype(int)
    image_paths = [images[index].path for index in indices if is_readable(images[index])]
    videos = (source.path for source in inputs.sources if source.is_video and is_readable(source))
    video = next(videos, None)
    if not image_paths and not video:
        raise InputError("\n".join(inputs.problems))
    for problem in inputs.problems:
        print(f"Left out: {problem}")
    print(
        f"Images: {f'{len(image_paths)} of your {len(images)}' if image_paths else 'the samples'}."
    )
    print(f"Video: {video.name if video else 'the sample, as the directory has no readable one'}.")
    return image_paths or sample_images, video or CLIP
