"""The site's models. Its builder resolves each one natively, so a browser needs no loader."""

from dataclasses import asdict, dataclass
from functools import cache
from os import PathLike
from typing import Any, NoReturn

import numpy as np

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.data.browser.bridge import to_numpy, to_typed_array, wait_for_promise
from yad2k_utils.errors import InputError
from yad2k_utils.models.browser.progress import report_progress_to, show_progress
from yad2k_utils.models.browser.site_files import download_site_file, load_site_script, read_index
from yad2k_utils.models.onnx.layouts import OnnxHead
from yad2k_utils.models.onnx.network import OnnxNetwork
from yad2k_utils.models.spec import Head, ModelSpec, Network, Precision, PyramidHead

ONNX_VARIANT = "onnx"
_PLAIN_FIELDS = ("preprocessing", "stride", "precision", "score_threshold")


@dataclass(frozen=True)
class BrowserSession:
    """The site's ONNX model called `path`, which is downloaded on first use."""

    path: str
    input_size: tuple[int | None, int | None]

    def run(self, channels: FloatArray) -> list[FloatArray]:
        return _run_network(_load_variant(self.path, ONNX_VARIANT), channels)


def format_variant(size: Shape, precision: Precision) -> str:
    """Return the key of a LiteRT conversion among a model's files."""
    return f"{size[1]}x{size[0]} {precision}"


def serialize_spec(spec: ModelSpec) -> dict[str, Any]:
    """Return the JSON values from which `deserialize_spec` restores `spec`, without its weights."""
    entry = {key: getattr(spec, key) for key in (*_PLAIN_FIELDS, "class_names", "size")}
    entry["heads"] = [
        asdict(head) | ({"anchors": head.anchors.tolist()} if isinstance(head, Head) else {})
        for head in spec.heads
    ]
    if isinstance(spec.onnx, OnnxNetwork):
        entry["onnx"] = asdict(spec.onnx.head) | {"input_size": spec.onnx.session.input_size}
    return entry


def deserialize_spec(name: str, entry: dict[str, Any]) -> ModelSpec:
    """Return the site's model `name` from the result of `serialize_spec`."""
    heads = tuple(
        Head(**head | {"anchors": np.array(head["anchors"], np.float32)})
        if "anchors" in head
        else PyramidHead(**head)
        for head in entry["heads"]
    )
    network = None
    if onnx := entry.get("onnx"):
        head = OnnxHead(onnx["layout"], onnx["class_count"], tuple(onnx["strides"]))
        network = OnnxNetwork(BrowserSession(name, tuple(onnx["input_size"])), head)
    return ModelSpec(
        name=name,
        class_names=tuple(entry["class_names"]),
        heads=heads,
        size=tuple(entry["size"]),
        build=_refuse_keras,
        files=(),
        onnx=network,
        **{key: entry[key] for key in _PLAIN_FIELDS},
    )


def find_local_models() -> dict[str, str]:
    """Return {label: name} for the site's models."""
    return {name: name for name in read_index()["models"]}


def get_camera_model() -> str:
    """Return the name of the model that the site was built with for the camera."""
    if (name := read_index()["camera_model"]) is None:
        raise InputError("This site was built without a model for the camera (--no-camera).")
    return str(name)


def load_model(name: str | PathLike[str], **overrides: object) -> ModelSpec:
    """Return one of the site's models. The native loader's `overrides` must all be None."""
    models = read_index()["models"]
    if name not in models:
        raise InputError(
            f"This site has no model called {name}: it has {', '.join(models)}. "
            "For other models, install the course."
        )
    if given := [key for key, value in overrides.items() if value is not None]:
        raise InputError(f"The site cannot replace a model's {given[0]}. Install the course.")
    return deserialize_spec(str(name), models[name])


def load_network(spec: ModelSpec, size: Shape, precision: Precision) -> Network:
    """Download and compile the network of `spec`, once for each `size` and `precision`."""
    if spec.onnx:
        _load_variant(spec.name, ONNX_VARIANT)
        return spec.onnx
    network = _load_variant(spec.name, format_variant(size, precision))
    return lambda pixels: [output[0] for output in _run_network(network, pixels)]


@cache
def _load_variant(name: str, variant: str) -> Any:
    files, script = read_index()["models"][name]["files"], load_site_script()
    if variant not in files:
        raise InputError(
            f"This site has {name} at {', '.join(files)} (width x height), not at {variant}. "
            "For other sizes, install the course."
        )
    load = script.loadOnnxNetwork if variant == ONNX_VARIANT else script.loadLiteRtNetwork
    with show_progress() as report_progress, report_progress_to(report_progress):
        content = download_site_file(files[variant], f"the model {name}")
        report_progress("Downloaded. Loading its runtime", 1)
        return wait_for_promise(load(content))


def _run_network(network: Any, values: FloatArray) -> list[FloatArray]:
    """Run a network of `site.js` on a batch of one. The outputs keep their batch axis."""
    data, shape = values.astype(np.float32, copy=False), np.array((1, *values.shape), np.int32)
    outputs = wait_for_promise(network(to_typed_array(data), to_typed_array(shape)))
    return [to_numpy(output) for output in outputs]


def _refuse_keras(_size: Shape) -> NoReturn:
    raise InputError("Keras does not run in a browser. For `keras_model`, install the course.")
