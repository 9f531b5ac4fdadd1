"""Which of the course's files the site publishes."""

import io
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from yad2k_utils import assets
from yad2k_utils.teaching.drawing.images import PREVIEW_SUFFIX

PACKAGE = Path(assets.__file__).resolve().parent
_NATIVE_DIRECTORIES = {"bundled", "cli", "publishing", "slides"}


def list_source_files() -> list[Path]:
    """Return the package's files that a browser kernel can use."""
    return [
        path
        for path in _list_files([PACKAGE])
        if path.suffix != ".pyc" and path.relative_to(PACKAGE).parts[0] not in _NATIVE_DIRECTORIES
    ]


def list_released_files(*directories: Path) -> list[Path]:
    """Return the files under `directories` that the course's wheel has.

    A checkout may also hold its owner's images and models, which must not be published.
    """
    if assets.INSTALLED:
        return _list_files(directories)
    project = tomllib.loads((assets.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = project["tool"]["hatch"]["build"]
    included, excluded = (
        {*_list_files(path for glob in patterns[key] for path in assets.ROOT.glob(glob[1:]))}
        for key in ("include", "exclude")
    )
    return sorted(path for path in included - excluded if {*directories} & {*path.parents})


def read_data_files() -> Iterator[tuple[Path, bytes]]:
    """Yield the path and content of each image, stored result and preview that a kernel can use."""
    for path in list_released_files(assets.IMAGES, assets.MODEL_DATA):
        if path.suffix != ".safetensors":  # Only Keras reads these.
            yield path, path.read_bytes()
        if path.suffix == ".jpg" and path.parent == assets.IMAGES:
            with Image.open(path) as image:
                image.save(preview := io.BytesIO(), "JPEG", quality=60, optimize=True)
            yield path.with_suffix(PREVIEW_SUFFIX), preview.getvalue()


def _list_files(paths: Iterable[Path]) -> list[Path]:
    return sorted(file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
