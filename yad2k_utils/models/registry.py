"""Resolve a model's name or path to a `ModelSpec`."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.models.course.pretrained import DETR_FILE
from yad2k_utils.models.darknet.builtin import YOLOV2_FILE, YOLOV2_TINY_FILE
from yad2k_utils.models.darknet.loader import load_darknet
from yad2k_utils.models.downloads import HubFile, MirroredFile
from yad2k_utils.models.file_signatures import check_file_signature
from yad2k_utils.models.onnx.loader import load_onnx
from yad2k_utils.models.onnx.pretrained import YOLOX_FILES
from yad2k_utils.models.overrides import AnchorOverride, Anchors, ClassNames, Overrides
from yad2k_utils.models.spec import ModelSpec
from yad2k_utils.models.yad2k.h5 import load_h5
from yad2k_utils.models.yad2k.saved_model import is_saved_model, load_saved_model


class NamedModel(NamedTuple):
    download: HubFile | MirroredFile
    get_path: Callable[[], Path]
    """Returns a file or directory that `load_model` accepts."""


NAMED_MODELS = {
    "course": NamedModel(DETR_FILE, lambda: assets.COURSE_MODEL),
    "yolov2": NamedModel(YOLOV2_FILE, YOLOV2_FILE.fetch),
    "yolov2-tiny": NamedModel(YOLOV2_TINY_FILE, YOLOV2_TINY_FILE.fetch),
    **{name: NamedModel(file, file.fetch) for name, file in YOLOX_FILES.items()},
}
DEFAULT_MODEL = "course"

_DARKNET_SUFFIXES = (".weights", ".backup")
_H5_SUFFIXES = (".h5", ".hdf5")
_MODEL_SUFFIXES = (*_DARKNET_SUFFIXES, *_H5_SUFFIXES, ".onnx")
_ACCEPTED_MODELS = (
    f"A model is {', '.join(NAMED_MODELS)}, an .onnx export, a Darknet .weights file, YAD2K's "
    "yolo.h5, the Coursera SavedModel directory, or a directory written by `yolo-course train`."
)


def load_model(
    name_or_path: str | PathLike[str] = DEFAULT_MODEL,
    *,
    cfg: str | PathLike[str] | None = None,
    class_names: ClassNames | None = None,
    anchors: Anchors | None = None,
) -> ModelSpec:
    """Find and validate a model, without building its network.

    Args:
        name_or_path: A key of `NAMED_MODELS`, or a model's file or directory.
        cfg: The cfg of a .weights file.
        class_names: Replaces the model's class names.
        anchors: Replaces its anchors: grid cells, or pixels for a cfg with [yolo] sections.
    """
    anchor_override = None if anchors is None else AnchorOverride.read(anchors)
    overrides = Overrides(None if cfg is None else Path(cfg), class_names, anchor_override)
    path = _resolve_path(name_or_path)
    is_onnx = path.is_file() and path.suffix.lower() == ".onnx"
    if path.is_file() and not (is_onnx or _is_h5(path)):
        if cfg is None and path.suffix.lower() not in _DARKNET_SUFFIXES:
            raise InputError(f"{path} is not a supported model file. {_ACCEPTED_MODELS}")
        return load_darknet(path, overrides)
    if cfg is not None:
        raise InputError(f"{cfg}: a cfg goes with a Darknet .weights file, not {name_or_path}.")
    if is_onnx:
        return load_onnx(path, overrides)
    if path.is_file():
        return load_h5(path, overrides)
    if (path / "model.json").is_file():
        from yad2k_utils.models.trained import load_trained_model  # Imports native libraries.

        return load_trained_model(path, overrides)
    if is_saved_model(path):
        return load_saved_model(path, overrides)
    model_paths = ", ".join(map(str, _list_model_paths(path)))
    hint = f"Name one of the models inside it: {model_paths}." if model_paths else _ACCEPTED_MODELS
    raise InputError(f"The directory {path} is not a model. {hint}")


def find_local_models() -> dict[str, str]:
    """Return {label: name or path} for the default model and those on this computer.

    This searches the caches, the course's `model_data/`, and a `model_data/` in the working
    directory or its parent, where a learner's copy of the course has one.
    """
    models = {
        name: name
        for name, model in NAMED_MODELS.items()
        if name == DEFAULT_MODEL or model.download.is_cached()
    }
    directories = (Path("model_data"), Path("../model_data"), assets.MODEL_DATA)
    for directory in dict.fromkeys(directory.resolve() for directory in directories):
        for path in _list_model_paths(directory):
            label = path.relative_to(directory.parent).as_posix()
            models[str(path) if label in models else label] = str(path)
    return models


def get_camera_model() -> str:
    """Return the name of the model that the notebooks run on a camera."""
    return "yolox-nano"


def _resolve_path(name_or_path: str | PathLike[str]) -> Path:
    if isinstance(name_or_path, str) and name_or_path in NAMED_MODELS:
        return NAMED_MODELS[name_or_path].get_path()
    path = Path(name_or_path).expanduser()
    if not path.exists():
        raise InputError(f"There is no model called {name_or_path}. {_ACCEPTED_MODELS}")
    if path.name in ("saved_model.pb", "model.json"):
        return path.parent
    if not path.is_dir():
        check_file_signature(path)
    return path


def _is_h5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF" or path.suffix.lower() in _H5_SUFFIXES


def _list_model_paths(directory: Path) -> list[Path]:
    """List model files and SavedModel directories, including `directory` itself."""
    return [
        path
        for path in (directory, *sorted(directory.glob("[!.]*")))
        if path.suffix.lower() in _MODEL_SUFFIXES or is_saved_model(path)
    ]
