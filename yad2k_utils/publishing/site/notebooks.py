"""The lessons as the site serves them: the same cells, with metadata for a browser."""

import hashlib
import json
from pathlib import Path
from typing import Any

import nbformat

from yad2k_utils import assets
from yad2k_utils.files import write_atomically
from yad2k_utils.teaching.browser_kernel import site_data
from yad2k_utils.teaching.browser_kernel.stored_outputs import get_outputs_name, get_requirement
from yad2k_utils.teaching.manifest import LESSONS


def write_lessons(contents_directory: Path, site_directory: Path) -> None:
    """Write each notebook, and the outputs of each cell that a browser cannot run."""
    versions = {}
    for lesson in LESSONS:
        notebook = nbformat.read(lesson.notebook_path, as_version=4)
        path = lesson.notebook_path.relative_to(assets.ROOT).as_posix()
        # lab.js compares a learner's saved copy with this, and offers to update it.
        sources = json.dumps([cell.source for cell in notebook.cells]).encode()
        versions[path] = notebook.metadata.course_version = hashlib.sha256(sources).hexdigest()[:16]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.metadata.trusted = True  # Otherwise JupyterLab hides stored HTML.
                if lesson.runtime == "tensorflow" and not get_requirement(cell.metadata):
                    cell.metadata.setdefault("tags", []).append("needs:TensorFlow")
                if get_requirement(cell.metadata):
                    # Two lessons may have a cell with the same ID and source.
                    cell.metadata.lesson_cell = f"{lesson.slug}/{cell.id}"
                    name = get_outputs_name(cell.metadata, cell.source)
                    _write_json(site_directory / site_data.DIRECTORY_NAME / name, cell.outputs)
        _write_json(contents_directory / path, notebook)
    _write_json(site_directory / "lesson_versions.json", versions)


def _write_json(path: Path, value: Any) -> None:
    """`nbformat.write` would drop `trusted`."""
    write_atomically(path, json.dumps(value).encode())
