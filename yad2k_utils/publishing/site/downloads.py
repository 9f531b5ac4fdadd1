"""The site's third-party files. Each is pinned by SHA-256 and cached after its first download."""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jupyterlab.commands import YARN_DEFAULT_REGISTRY

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.files import hash_file, write_atomically
from yad2k_utils.models.downloads import MirroredFile

PYTHON_VERSION = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")


@dataclass(frozen=True)
class NpmPackage:
    """One release of an npm package. `NPM_CONFIG_REGISTRY` names a mirror, as it does for npm."""

    name: str
    version: str
    byte_count: int
    sha256: str

    def read_files(self) -> dict[str, bytes]:
        """Return the content of each file, by its path in the package."""
        registry = os.environ.get("NPM_CONFIG_REGISTRY") or YARN_DEFAULT_REGISTRY
        file_name = f"{self.name.rpartition('/')[2]}-{self.version}.tgz"
        base_url = f"{registry.rstrip('/')}/{self.name}/-/"
        path = MirroredFile(file_name, self.byte_count, self.sha256, (base_url,)).fetch()
        with tarfile.open(path) as archive:
            return {
                member.name.partition("/")[2]: file.read()
                for member in archive
                if (file := archive.extractfile(member))
            }


PYODIDE = NpmPackage(
    "pyodide",
    "314.0.8",
    6_487_361,
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
)


def fetch_wheels() -> list[Path]:
    """Return the wheels of `requirements.txt`, which pip downloads from its configured index."""
    directory = assets.get_cache_directory() / "site-wheels"
    digests = re.findall(r"--hash=sha256:(\w+)", REQUIREMENTS.read_text(encoding="utf-8"))
    wheels = {hash_file(path): path for path in directory.glob("*.whl")}
    if not wheels.keys() >= set(digests):
        with tempfile.TemporaryDirectory() as download_directory:
            run_module(
                "pip",
                "download",
                f"--requirement={REQUIREMENTS}",
                f"--dest={download_directory}",
                f"--python-version={PYTHON_VERSION}",
                f"--platform={PLATFORM}",
                "--only-binary=:all:",
                "--require-hashes",
                "--no-deps",
            )
            for path in Path(download_directory).iterdir():
                write_atomically(directory / path.name, path.read_bytes())
                wheels[hash_file(path)] = directory / path.name
    return [wheels[digest] for digest in digests]


def run_module(module: str, *arguments: str, directory: Path | None = None) -> None:
    """Run `python -m module` in `directory`. A failure raises `InputError` with its last output."""
    result = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        raise InputError(f"`{module} {arguments[0]}` failed:\n{result.stdout[-2000:].strip()}")
