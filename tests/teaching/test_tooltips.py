"""What pointing at a panel shows, and predictions for the reader's own image."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from yad2k_utils.samples import read_sample_raw
from yad2k_utils.teaching import Canvas, scenes
from yad2k_utils.teaching.image_picker import PickedImage
from yad2k_utils.teaching.lessons import anchors, filtering, grid, overview, pyramids, suppression


def test_smallest_box_wins_unless_an_outline_is_near():
    boxes = [(10, 10, 200, 200), (0, 0, 120, 120), (250, 250, 251, 251)]
    canvas = Canvas(view=(0, 0, 320, 320)).add_tooltips(boxes, str)
    points = [(60, 60), (12, 60), (150, 150), (255, 250)]
    assert [canvas.find_tooltip(point).text for point in points] == ["1", "0", "0", "2"]
    assert canvas.find_tooltip((230, 100)) is None


@pytest.mark.parametrize(("rows", "columns"), [(2, 5), (19, 19), (60, 40)])
def test_cell_tooltip_is_that_of_the_cell_under_the_point(rows, columns):
    canvas = Canvas(scenes.get_image()).add_cell_tooltips(rows, columns, lambda *cell: str(cell))
    for x, y in np.random.default_rng(0).uniform(0, (1280, 720), (50, 2)):
        assert canvas.find_tooltip((x, y)).text == str(
            (int(y * rows / 720), int(x * columns / 1280))
        )


@pytest.mark.parametrize(
    ("create_explorer", "point", "expected"),
    [
        (grid.create_label_explorer, (300, 150), "black: (1, 0.05, 0.7, 0.8, 0.6, 0, 1, 0)"),
        (grid.create_label_explorer, (500, 50), "Cell (0, 2)\nnegative: (0, ?,"),
        (anchors.create_shape_explorer, (0, 0), "Anchor 0: 0.6 × 0.7 cells\nIoU 0.03"),
        (filtering.create_prediction_explorer, (900, 470), "Row 12, column 13\n"),
        (filtering.create_prediction_explorer, (900, 470), "0.68, 0.12"),
        (filtering.create_threshold_explorer, (880, 460), "car, score 0."),
        (suppression.create_nms_explorer, (1160, 455), "Suppressed by the 0.81 box: IoU 0."),
        (pyramids.create_stride_explorer, (286, 147), "Stride 8, row 18, column 36"),
    ],
)
def test_lesson_tooltip(create_explorer, point, expected):
    assert expected in create_explorer()().panels[0].find_tooltip(point).text


@pytest.mark.parametrize("size", [(3000, 400), (400, 3000)])
@pytest.mark.parametrize(
    ("create_explorer", "name"),
    [
        (overview.create_pipeline_explorer, "picked"),
        (filtering.create_prediction_explorer, "image"),
        (filtering.create_threshold_explorer, "image"),
        (suppression.create_nms_explorer, "image"),
    ],
)
def test_upload_is_drawn_with_its_own_prediction(monkeypatch, create_explorer, name, size):
    explorer, dog = create_explorer(), PickedImage("dog")
    expected = explorer(**{name: "dog"})
    upload = PickedImage("upload.png", Image.new("RGB", size))
    prediction = SimpleNamespace(outputs=[read_sample_raw("dog")], candidates=dog.candidates)
    monkeypatch.setattr(PickedImage, "_prediction", prediction)
    explorer.controls[name].options["upload.png"] = upload
    picture = explorer(**{name: "upload.png"})
    assert (picture.caption, picture.width) == (expected.caption, expected.width)
    assert [p.background.image for p in picture.panels if p.background] == [upload.upload]
