"""Run a network in LiteRT. Its conversion is cached, so a warm start needs no TensorFlow."""

import mmap
import sys
import threading
from pathlib import Path
from typing import get_args

from xxhash import xxh3_64_digest, xxh3_128

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.assets import get_cache_directory
from yad2k_utils.errors import InputError
from yad2k_utils.files import write_atomically
from yad2k_utils.models.log_suppression import suppress_native_logs
from yad2k_utils.models.spec import ModelSpec, Network, Precision

CONVERSION_VERSION = 1
"""Increment this when a change to the code makes the same model files give another network."""

# A larger file is identified by path, size and modification time: hashing would slow every start.
_MAX_HASHED_BYTES = 16 * 2**20
# A 608x608 input does not benefit from more threads.
_MAX_THREADS = 8
_CHECKSUM_BYTES = 8


def load_network(spec: ModelSpec, size: Shape, precision: Precision) -> Network:
    """Return the network of `spec` in its runtime, for inputs of `size`, (height, width)."""
    return spec.onnx or Runtime(spec, size, precision)


class Runtime:
    """A LiteRT interpreter for one network, which threads may share.

    Args:
        spec: The model.
        size: The input's (height, width) in pixels.
        precision: The arithmetic.
        threads: The number of threads; `get_thread_count()` by default.
    """

    def __init__(
        self, spec: ModelSpec, size: Shape, precision: Precision, threads: int | None = None
    ) -> None:
        if precision not in get_args(Precision):
            raise InputError(f"precision must be one of {get_args(Precision)}, not {precision!r}")
        from ai_edge_litert.interpreter import Interpreter

        source = _load_or_convert(spec, size, precision)
        with suppress_native_logs():
            self._interpreter = Interpreter(**source, num_threads=threads or get_thread_count())
            self._interpreter.allocate_tensors()
        self._input_index = self._interpreter.get_input_details()[0]["index"]
        self._output_indices = [each["index"] for each in self._interpreter.get_output_details()]
        self._lock = threading.Lock()

    def __call__(self, pixels: FloatArray) -> list[FloatArray]:
        """(height, width, 3) RGB from 0 to 1 -> one (rows, columns, ...) tensor for each head."""
        with self._lock:
            self._interpreter.set_tensor(self._input_index, pixels[None])
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index)[0] for index in self._output_indices]


def get_thread_count() -> int:
    """Return the number of compute threads that the CPU affinity and the cgroup quota allow."""
    from loky import cpu_count

    return min(int(cpu_count()), _MAX_THREADS)


def read_conversion(spec: ModelSpec, size: Shape, precision: Precision) -> bytes:
    """Return the content of the .tflite file that `Runtime` runs."""
    (source,) = _load_or_convert(spec, size, precision).values()
    return Path(source).read_bytes() if isinstance(source, str) else source


def _load_or_convert(spec: ModelSpec, size: Shape, precision: Precision) -> dict[str, str | bytes]:
    """Return the keyword argument that gives `Interpreter` the converted network."""
    file_name = f"{hash_model(spec)}-{size[1]}x{size[0]}-{precision}.tflite"
    path = get_cache_directory() / "converted" / file_name
    if _has_valid_checksum(path):
        # Memory mapping is faster, but on Windows LiteRT may not open a non-ASCII path.
        if str(path).isascii():
            return {"model_path": str(path)}
        return {"model_content": path.read_bytes()}

    # A notebook would store this line on the first run only, so only terminals get it.
    if sys.stderr.isatty():
        print(f"Preparing {spec.name} for this input size. This happens once.", file=sys.stderr)
    from yad2k_utils.models.convert import convert_to_litert

    content = convert_to_litert(spec, size, precision)
    try:
        write_atomically(path, content + xxh3_64_digest(content))  # LiteRT ignores trailing bytes.
    except OSError as error:
        print(f"The next start will be slow too: cannot save {path} ({error})", file=sys.stderr)
    return {"model_content": content}


def _has_valid_checksum(path: Path) -> bool:
    """Return whether `path` is readable and ends with the hash of its other bytes."""
    try:
        with path.open("rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError):  # An empty file cannot be mapped.
        return False
    return xxh3_64_digest(content[:-_CHECKSUM_BYTES]) == bytes(content[-_CHECKSUM_BYTES:])


def hash_model(spec: ModelSpec) -> str:
    """Return a digest that changes with the architecture and the weights of `spec`."""
    digest = xxh3_128(f"{CONVERSION_VERSION} {spec.cache_key}".encode())
    for path in spec.files:
        status = path.stat()
        if status.st_size <= _MAX_HASHED_BYTES:
            digest.update(path.read_bytes())
        else:
            digest.update(repr([str(path.resolve()), status.st_size, status.st_mtime_ns]).encode())
    return digest.hexdigest()
