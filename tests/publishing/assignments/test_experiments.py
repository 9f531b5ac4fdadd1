"""The experiments of assignments 2 to 5 need only NumPy, and give the model answers' figures."""

import json
import re
import subprocess
import sys

from tests.teaching.test_light_imports import NATIVE_LIBRARIES
from yad2k_utils import assets
from yad2k_utils.publishing.assignments import source

QUOTED_FIGURES = {
    "multi_label": "35 37 456 553",
    "neighbor_cells": "0.126 0.141 0.158 0.183 1.098 2.4 9.8",
    "angle_error": "83 0.18",
    "calibration": "0.012 0.032 0.068 0.104",
    "matrix_nms": "185 30 9 7",
    "wrong_inverse": "",
    "fusion": "24 27 22 6 0.70 0.71",
    "rescoring": "0.53 22 19 0.23 6 99",
    "miss_rate": "799 77 0.60 0.50 0.52 0.63",
    "confidence_intervals": "0.54 0.66 0.11 0.36 0.29 0.68 21",
    "box_gradients": "1.5",
    "roi_align": "0.006 0.201",
    "merged_block": "0.00 3.32",
    "pyramid_peaks": "126 3 4",
    "atss": "54 179 0.370 15 11",
}
SCRIPT = """
import json, re, sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import IPython.display
IPython.display.display = lambda picture: print(re.sub("<[^>]*>", " ", picture.render_overlay()))
for notebook in json.load(sys.stdin):
    namespace = {}
    for code in notebook:
        exec(code, namespace)
"""


def find_numbers(text):
    return set(re.findall(r"\d+(?:\.\d+)?", text))


def test_experiments_give_the_quoted_figures_with_native_libraries_blocked():
    notebooks, answers = [], {}
    for number in range(2, 6):
        notebooks.append([])
        for cell in source.build_source_notebook(
            assets.ASSIGNMENTS / f"assignment{number}.py"
        ).cells:
            if source.get_role(cell) in ("given", "answer", "demo"):
                notebooks[-1].append(cell.source)
            elif source.get_role(cell) == "written":
                notebooks[-1].append("print('<question>')")
                answers[source.get_grade_id(cell)] = cell.source
    command = [sys.executable, "-X", "utf8", "-c", SCRIPT, *NATIVE_LIBRARIES]
    result = subprocess.run(
        command, input=json.dumps(notebooks), capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    outputs = result.stdout.split("<question>")[:-1]
    for (name, answer), output in zip(answers.items(), outputs, strict=True):
        figures = set(QUOTED_FIGURES[name].split())
        assert figures <= find_numbers(output) & find_numbers(answer), (name, output)
