"""Write what `Detector` downloads on the site: two runtimes, and the models with their specs."""

import json
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from yad2k_utils.algorithm.arrays import Shape
from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.models.browser.registry import ONNX_VARIANT, format_variant, serialize_spec
from yad2k_utils.models.browser.site_files import DIRECTORY_NAME, INDEX_NAME, write_site_file
from yad2k_utils.models.registry import DEFAULT_MODEL, load_model
from yad2k_utils.models.runtime import read_conversion
from yad2k_utils.models.spec import ModelSpec, Precision
from yad2k_utils.publishing.site.downloads import NpmPackage
from yad2k_utils.teaching.lessons.driving.clip import pack_sample_frames

LITERT = NpmPackage(
    "@litertjs/core",
    "2.5.3",
    11_817_097,
    "a97660833e9e7e1063c95e12016718881240b14f7438728a2f62785e912d30fd",
)
ONNX_RUNTIME = NpmPackage(
    "onnxruntime-web",
    "1.31.1",
    34_586_352,
    "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c",
)
COURSE_VARIANTS: tuple[tuple[Shape, Precision], ...] = (
    ((608, 608), "int8"),
    ((608, 608), "float32"),
    ((352, 608), "int8"),
)
"""The conversions that lessons 07 and 08 run. The first is the default."""

# LiteRT.js loads its WebAssembly glue with `importScripts`, which a module worker does not have.
_LITERT_IMPORT = b'import { createWasmLib } from "@litertjs/wasm-utils";'
_LITERT_LOADER = b"""async function createWasmLib(Library, url) {
  const { default: createModule } = await import(url);
  return new Library(await createModule({ locateFile: (name) => new URL(name, url).href }));
}"""


def write_detector(site_directory: Path, camera_spec: ModelSpec | None) -> None:
    """Write the site's `detector/` directory, with the camera's model if there is one."""
    directory = site_directory / DIRECTORY_NAME
    models = {DEFAULT_MODEL: _write_model(directory, load_model(DEFAULT_MODEL), COURSE_VARIANTS)}
    if camera_spec and camera_spec.name != DEFAULT_MODEL:
        variant = camera_spec.size, camera_spec.precision
        models[camera_spec.name] = _write_model(directory, camera_spec, [variant])
    index = {
        "models": models,
        "camera_model": camera_spec and camera_spec.name,
        "clip_frames": write_site_file(directory, pack_sample_frames()),
    }
    write_atomically(directory / INDEX_NAME, json.dumps(index).encode())
    _write_litert(directory / "litert")
    _write_onnx_runtime(directory / "onnxruntime")


def load_camera_model(name_or_path: str | PathLike[str]) -> ModelSpec:
    """Return a model under its name on the site. Raise `InputError` if it cannot run there."""
    name = Path(name_or_path).name
    try:
        if name == DEFAULT_MODEL != name_or_path:
            raise InputError(f"{name_or_path} has the default model's name. Rename it.")
        spec = load_model(name_or_path)
        if spec.onnx:
            _validate_onnx_file(spec.files[0])
    except InputError as error:
        raise InputError(
            f"The site needs a model for the camera. {error}\nGive another name or path with "
            "--camera-model, or build a site without the camera with --no-camera."
        ) from None
    return replace(spec, name=name)


def _validate_onnx_file(path: Path) -> None:
    """Raise `InputError` unless the graph is in one file and takes one float32 image."""
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    input_type = graph.input[0].type.tensor_type
    if (
        input_type.elem_type != onnx.TensorProto.FLOAT
        or input_type.shape.dim[0].dim_value > 1
        or any(tensor.external_data for tensor in graph.initializer)
    ):
        raise InputError(f"Export {path} with float32 input, batch size 1 and no external data.")


def _write_model(
    directory: Path, spec: ModelSpec, variants: Iterable[tuple[Shape, Precision]]
) -> dict[str, Any]:
    """Write the ONNX file of `spec`, or else its `variants`, and return its entry in the index."""
    if spec.onnx:
        files = {ONNX_VARIANT: write_site_file(directory, spec.files[0].read_bytes())}
    else:
        files = {
            format_variant(*variant): write_site_file(directory, read_conversion(spec, *variant))
            for variant in variants
        }
    return serialize_spec(spec) | {"files": files}


def _write_litert(directory: Path) -> None:
    package = LITERT.read_files()
    source = package["dist/index.js"].replace(_LITERT_IMPORT, _LITERT_LOADER)
    write_atomically(directory / "index.js", source)
    # The second build is for a browser without relaxed SIMD.
    for stem in ("litert_wasm_internal", "litert_wasm_compat_internal"):
        source = package[f"wasm/{stem}.js"] + b"\nexport default ModuleFactory;\n"
        write_atomically(directory / f"{stem}.js", source)
        write_atomically(directory / f"{stem}.wasm", package[f"wasm/{stem}.wasm"])


def _write_onnx_runtime(directory: Path) -> None:
    package = ONNX_RUNTIME.read_files()
    for name in ("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"):
        write_atomically(directory / name, package[f"dist/{name}"])
