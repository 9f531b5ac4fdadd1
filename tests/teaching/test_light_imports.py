"""Each lesson whose runtime is "numpy" runs without the libraries that a browser kernel lacks."""

import subprocess
import sys

import pytest

from yad2k_utils.teaching.manifest import LESSONS

NUMPY_LESSONS = [lesson for lesson in LESSONS if lesson.runtime == "numpy"]
NATIVE_LIBRARIES = [
    *["PIL", "matplotlib", "resvg_py", "av", "yaml", "h5py", "scipy", "pycocotools"],
    *["tensorflow", "keras", "ai_edge_litert", "onnxruntime"],
]

SCRIPT = """
import json, os, sys, warnings
from pathlib import Path
from xml.etree import ElementTree

import ipywidgets, numpy
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output

path, *blocked_modules = sys.argv[1:]
for name in blocked_modules:
    sys.modules[name] = None

def get_global_state():
    return dict(os.environ), list(warnings.filters), numpy.get_printoptions(), numpy.geterr()

state = get_global_state()
import yad2k_utils.teaching
assert get_global_state() == state

from yad2k_utils.teaching.browser_kernel.stored_outputs import get_requirement

shell = InteractiveShell.instance()
for cell in json.loads(Path(path).read_bytes())["cells"]:
    source = "".join(cell["source"])
    if cell["cell_type"] != "code" or get_requirement(cell["metadata"]):
        continue
    with capture_output() as captured:
        result = shell.run_cell(source)
        result.raise_error()
        if isinstance(result.result, yad2k_utils.teaching.Picture):
            display(result.result)
    images = [o.data["image/svg+xml"] for o in captured.outputs if "image/svg+xml" in o.data]
    stored = [key for o in cell["outputs"] for key in o.get("data", {}) if "image/" in key]
    assert len(images) == len(stored), (path, source)
    for image in images:
        ElementTree.fromstring(image)
"""


@pytest.mark.parametrize("lesson", NUMPY_LESSONS, ids=lambda lesson: lesson.package)
def test_lesson_draws_with_native_libraries_blocked(lesson, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    command = [sys.executable, "-c", SCRIPT, lesson.notebook_path, *NATIVE_LIBRARIES]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_light_core_loads_no_native_library():
    modules = ["algorithm", "data.detections", "teaching"]
    modules += [f"teaching.lessons.{lesson.package}" for lesson in NUMPY_LESSONS]
    code = (
        f"import sys, {', '.join(f'yad2k_utils.{name}' for name in modules)}; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(NATIVE_LIBRARIES) & set(loaded)
