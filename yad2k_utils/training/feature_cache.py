"""The backbone is frozen, so each sample goes through it once and its features are kept on disk."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from tqdm import tqdm

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.assets import get_feature_directory
from yad2k_utils.files import write_atomically
from yad2k_utils.models.backend import keras, tf
from yad2k_utils.models.runtime import Runtime, get_thread_count, hash_model
from yad2k_utils.models.spec import Backbone, ModelSpec, Network, Precision, Weights
from yad2k_utils.training.augmentation import Sample

Features = list[FloatArray]
"""One sample's (rows, columns, channels) maps. The first is the backbone's output at stride 32."""

MAX_CACHE_BYTES = 4 * 10**9
"""The size to which a finished run prunes the cache."""

Transform = Callable[[Features], Features]


class FeatureCache:
    """Stores the features of each sample in float16, in one file that later runs can reuse.

    Args:
        backbone: The frozen backbone.
        build: Builds the frozen network for an input size, if it is more than the backbone.
        weights: The weights that `build` adds to the backbone's.
    """

    def __init__(
        self,
        backbone: Backbone,
        build: Callable[[Shape], keras.Model] | None = None,
        weights: Sequence[Weights] = (),
    ) -> None:
        key = f"{backbone.cache_key} {build is not None} {_hash_weights(weights)}"
        files, build = tuple(backbone.files.values()), build or backbone.build
        self._spec = ModelSpec("the backbone", (), (), (0, 0), "bilinear", build, files, key)
        self._has_gpu = bool(tf.config.list_physical_devices("GPU"))
        self.precision: Precision = "float32" if self._has_gpu else backbone.precision
        self._key = f"{hash_model(self._spec)} {self.precision}"
        self._transform: Transform = list
        self._directory = get_feature_directory()
        self._networks: dict[tuple[Shape, int], Network] = {}
        self._lock = threading.Lock()

    def set_transform(self, transform: Transform, weights: Weights) -> None:
        """Apply `transform`, which `weights` identify, to all features before they are stored."""
        self._transform, self._key = transform, f"{self._key} {_hash_weights([weights])}"

    def extract(self, samples: Iterable[Sample]) -> list[Features]:
        """Run the frozen network on `samples`, without the transform or the cache."""
        return list(self._map(self._run_network, samples))

    def fill(self, samples: Sequence[Sample], progress: bool) -> None:
        """Store the features of `samples`, computing only those that are missing."""
        loads = self._map(lambda sample: len(self.load(sample)), samples)
        for _ in tqdm(loads, "Features", len(samples), unit="sample", disable=not progress):
            pass

    def load(self, sample: Sample) -> Features:
        """Return the stored features of `sample`, and compute them if they are not stored."""
        path = self._get_path(sample)
        try:
            os.utime(path)  # `prune` deletes the least recently used.
            arrays = load_file(path)
        except (FileNotFoundError, SafetensorError):
            features = self._transform(self._run_network(sample))
            arrays = {str(i): x.astype(np.float16, order="C") for i, x in enumerate(features)}
            write_atomically(path, save(arrays))
        return [arrays[str(index)] for index in range(len(arrays))]

    def prune(self) -> None:
        """Delete the least recently used files, until at most `MAX_CACHE_BYTES` remain."""
        entries = []
        for path in self._directory.glob("*.safetensors"):
            with suppress(FileNotFoundError):  # Another run may be pruning too.
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        byte_count = 0
        for _, size, path in sorted(entries, reverse=True):
            byte_count += size
            if byte_count > MAX_CACHE_BYTES:
                path.unlink(missing_ok=True)

    def _map[T](self, function: Callable[[Sample], T], samples: Iterable[Sample]) -> Iterator[T]:
        try:
            with ThreadPoolExecutor(get_thread_count()) as pool:
                yield from pool.map(function, samples)
        finally:
            self._networks.clear()

    def _run_network(self, sample: Sample) -> Features:
        """On a CPU, each thread has a single-threaded network, which is faster than sharing one."""
        key = sample.size, 0 if self._has_gpu else threading.get_ident()
        with self._lock:
            if key not in self._networks:
                self._networks[key] = self._load_network(sample.size)
        return self._networks[key](sample.render())

    def _load_network(self, size: Shape) -> Network:
        if not self._has_gpu:
            return Runtime(self._spec, size, self.precision, threads=1)
        forward = tf.function(self._spec.build(size), autograph=False)
        return lambda pixels: [x[0].numpy() for x in keras.tree.flatten(forward(pixels[None]))]

    def _get_path(self, sample: Sample) -> Path:
        digest = hashlib.sha256(repr((self._key, sample.size)).encode())
        for tile in sample.tiles:
            status = tile.image.path.stat()
            file = (tile.image.path.absolute(), status.st_size, status.st_mtime_ns)
            digest.update(ascii((file, tile.crop, tile.destination, tile.flipped)).encode())
        return self._directory / f"{digest.hexdigest()[:32]}.safetensors"


def _hash_weights(weights: Sequence[Weights]) -> str:
    return hashlib.sha256(b"".join(map(save, weights))).hexdigest()
