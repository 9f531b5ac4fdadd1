"""Run lessons from top to bottom and store their outputs, with nothing that varies by run."""

import argparse
import hashlib
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from traitlets.config import Config

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.teaching.explorers.fallback import WIDGET_VIEW
from yad2k_utils.teaching.manifest import QUIET_DOWNLOADS, select_lesson_paths

CELL_METADATA = ("slideshow", "tags", "jupyter")
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def run_notebook(notebook: NotebookNode, directory: Path) -> None:
    """Execute `notebook` in `directory`, as a learner who has solved nothing yet."""
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        raise_on_iopub_timeout=True,  # By default, a slow machine silently loses outputs.
        iopub_timeout=60,
        config=Config({"KernelManager": {"transport_encryption": "auto"}}),
    )
    with tempfile.TemporaryDirectory() as progress:
        environment = {**os.environ, **QUIET_DOWNLOADS, "YOLO_COURSE_PROGRESS": progress}
        client.execute(cwd=str(directory), env=environment)


def normalize_notebook(notebook: NotebookNode) -> None:
    """Remove what differs from run to run, so that a diff shows only real changes."""
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    notebook.nbformat_minor = 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {key: cell.metadata[key] for key in CELL_METADATA if key in cell.metadata}
        if cell.cell_type == "code":
            # Without its widget view, an explorer shows its own still and needs no fallback.
            cell.outputs = [output for output in cell.outputs if not _is_fallback(output)]
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET_VIEW, None)


def _is_fallback(output: NotebookNode) -> bool:
    return 'class="yc-fallback"' in output.get("data", {}).get("text/html", "")


def find_local_paths(notebook: NotebookNode) -> list[str]:
    """The directories of this machine that the outputs mention, pictures aside."""
    texts = [
        text
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for text in (output.get("text", ""), output.get("data", {}).get("text/plain", ""))
    ]
    directories = (assets.ROOT, Path.home(), tempfile.gettempdir(), sys.prefix)
    return [
        str(directory)
        for directory in directories
        if any(f"{directory}{os.sep}" in t for t in texts)
    ]


def store_outputs(path: Path) -> None:
    """Re-run the notebook at `path`. If it fails, the file stays as it was."""
    notebook = nbformat.read(path, as_version=4)
    run_notebook(notebook, path.parent)
    normalize_notebook(notebook)
    if local_paths := find_local_paths(notebook):
        raise InputError(f"an output mentions {local_paths[0]}; print a relative path instead")
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="numbers, such as 03, or paths (default: all)")
    for path in select_lesson_paths(parser.parse_args().lessons):
        start = time.perf_counter()
        try:
            store_outputs(path)
        except (CellExecutionError, InputError) as error:
            sys.exit(f"{path.name} was not stored: {error}")
        print(f"{path.name}: {time.perf_counter() - start:.0f} s, {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
