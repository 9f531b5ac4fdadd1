"""Each explorer, called directly: inside a widget, an error would not fail a notebook."""

import io
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image

from yad2k_utils.teaching import catalogue
from yad2k_utils.teaching.drawing import svg
from yad2k_utils.teaching.drawing.picture import WIDTH
from yad2k_utils.teaching.manifest import LESSONS

CONTROL_ROW_HEIGHT = 32
MAX_HEIGHT = 520


@cache
def create_explorers(lesson):
    factories = catalogue.list_explorers(catalogue.import_lesson(lesson))
    assert factories
    return {title: factory() for title, factory in factories.items()}


def render_svg(picture):
    ElementTree.fromstring(f"<svg>{picture.render_overlay()}</svg>")
    return picture.render_background() + picture.render_overlay()


@pytest.mark.parametrize("lesson", [lesson.package for lesson in LESSONS])
def test_each_control_works_at_both_ends(lesson):
    for title, explorer in create_explorers(lesson).items():
        opening = explorer()
        assert opening.alt and opening.caption, title
        height = opening.get_height()
        assert (
            height + CONTROL_ROW_HEIGHT * -(-len(explorer.controls.keys() - explorer.boxes) // 2)
            <= MAX_HEIGHT
        ), title
        for name, control in explorer.controls.items():
            ends = [explorer(**{name: end}) for end in control.bounds]
            if control.bounds[0] != control.bounds[1]:
                assert render_svg(ends[0]) != render_svg(ends[1]), (
                    f"{title}: {name} changes nothing"
                )
            for picture in ends:
                assert picture.width == WIDTH, f"{title}: the panels are too wide"
                assert picture.get_height() <= height, f"{title}: {name} adds height"
        for end in (0, 1):
            render_svg(explorer(**{name: c.bounds[end] for name, c in explorer.controls.items()}))
        assert render_svg(explorer()) == render_svg(opening), (
            f"{title} depends on more than its controls"
        )


@pytest.mark.parametrize("lesson", [lesson.package for lesson in LESSONS])
def test_each_box_has_a_visible_handle_and_tooltips_render(lesson):
    for title, explorer in create_explorers(lesson).items():
        panels = explorer().panels
        handles = [handle for panel in panels for handle in panel.handles]
        assert {handle.name for handle in handles} == set(explorer.boxes), title
        for _, box, view in handles:
            assert box[2] > view[0] and box[0] < view[2] and box[3] > view[1] and box[1] < view[3]
        for boxes, describe in (group for panel in panels for group in panel.tooltips):
            assert all(describe(index) for index in range(0, len(boxes), 1 + len(boxes) // 9))


def measure_coverage(panel):
    """Return the mean opacity of what `panel` draws over its image."""
    document = svg.render_document(panel.render_svg(), panel.width, panel.height, "")
    png = resvg_py.svg_to_bytes(document, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(png)))[..., 3].mean() / 255


@pytest.mark.parametrize("lesson", [lesson.package for lesson in LESSONS])
def test_image_stays_visible_at_lowest_score_threshold(lesson):
    for title, explorer in create_explorers(lesson).items():
        # An IoU threshold of 1 suppresses nothing.
        ends = {"Score threshold": 0, "IoU threshold": 1, "NMS IoU threshold": 1}
        extremes = {
            n: c.bounds[ends[c.label]] for n, c in explorer.controls.items() if c.label in ends
        }
        lowest = {
            n: v for n, v in extremes.items() if explorer.controls[n].label == "Score threshold"
        }
        for settings in (lowest, extremes) if lowest else ():
            for panel, _, _ in explorer(**settings).layout:
                assert not panel.background or measure_coverage(panel) < 0.45, (title, settings)
