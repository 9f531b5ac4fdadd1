"""The site's `data/` directory, from which the kernel downloads a file when it first needs it."""

import json
from importlib.resources import files

from yad2k_utils import assets

DIRECTORY_NAME = "data"
INDEX_NAME = "remote_files.json"
"""In the package: each remote file's path under `assets.ROOT`, name in `data/` and size."""


def mount_remote_files() -> None:
    """Create the course's large files, each of which is downloaded when it is first opened."""
    from pyodide.code import run_js
    from pyodide_js import ERRNO_CODES, FS

    mount_file = run_js((files(__package__) / "remote_file.js").read_text(encoding="utf-8"))
    for path, name, byte_count in json.loads((assets.ROOT / INDEX_NAME).read_bytes()):
        (assets.ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        mount_file(FS, ERRNO_CODES, str(assets.ROOT / path), _get_url(name), byte_count)


def read_site_text(name: str) -> str | None:
    """Download the file `name`. Return None if the site has no such file."""
    from pyodide.http import pyxhr

    response = pyxhr.get(_get_url(name))
    return str(response.text) if response.ok else None


def _get_url(name: str) -> str:
    from pyodide_js import lockfileBaseUrl

    return f"{lockfileBaseUrl}../../{DIRECTORY_NAME}/{name}"
