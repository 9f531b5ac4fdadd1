"""The large files of the site's `detector/` directory, which are downloaded on first use.

`index.json` lists each file's parts. A part is named by its SHA-256, so a browser may cache it
indefinitely, and is small, because GitHub Pages refuses a file over 100 MB.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from yad2k_utils.data.browser.bridge import load_script, wait_for_promise
from yad2k_utils.files import write_atomically
from yad2k_utils.models.browser.progress import show_progress

DIRECTORY_NAME, INDEX_NAME = "detector", "index.json"
PART_BYTES = 4 * 2**20


class SiteFile(TypedDict):
    byte_count: int
    parts: list[str]


def write_site_file(directory: Path, content: bytes) -> SiteFile:
    """Write `content` in parts under the site's `detector/` `directory`, and return its entry."""
    digests = []
    for start in range(0, len(content), PART_BYTES):
        part = content[start : start + PART_BYTES]
        digests.append(hashlib.sha256(part).hexdigest())
        write_atomically(directory / "parts" / f"{digests[-1]}.bin", part)
    return {"byte_count": len(content), "parts": digests}


@cache
def load_site_script() -> Any:
    """Return the functions of `site.js`, for the site that this kernel came from."""
    from pyodide_js import lockfileBaseUrl

    return load_script(__package__, "site.js")(f"{lockfileBaseUrl}../../{DIRECTORY_NAME}/")


@cache
def read_index() -> Any:
    """Return the content of `index.json`, which `publishing.site.detector` writes."""
    return json.loads(wait_for_promise(load_site_script().fetchText(INDEX_NAME)))


def download_site_file(file: SiteFile, name: str) -> Any:
    """Return the verified content of `file` as a `Uint8Array`. `name` labels the progress bar."""
    from js import Uint8Array

    content = Uint8Array.new(file["byte_count"])
    description = f"Downloading {name} ({file['byte_count'] / 1e6:.0f} MB)"
    with show_progress() as report_progress:
        for index, digest in enumerate(file["parts"]):
            report_progress(description, index / len(file["parts"]))
            content.set(wait_for_promise(load_site_script().fetchPart(digest)), index * PART_BYTES)
    return content
