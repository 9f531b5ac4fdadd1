"""The explorer shell, driven through its widgets."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup

from yad2k_utils.teaching import Canvas, Choice, DraggableBox, Explorer, Picture, Slider, scenes
from yad2k_utils.teaching.explorers.shell import LiveView
from yad2k_utils.teaching.lessons.anchors import create_decoding_explorer
from yad2k_utils.teaching.lessons.assignment import create_rule_explorer
from yad2k_utils.teaching.lessons.iou import create_overlap_explorer


def draw(name, x):
    canvas = Canvas(scenes.get_image(name)).draw_boxes((x, 10, x + 50, 60))
    return Picture(canvas, alt="A box.", caption=f"1 / x is {1 / x:.2f}")


@pytest.fixture
def explorer():
    return Explorer(draw, name=Choice("Image", ["road1", "dog"]), x=Slider("x", 0, 100, 4))


def create_view(explorer):
    return LiveView(explorer, explorer())


def test_slider_events_send_only_the_overlay(explorer):
    view, sent = create_view(explorer), []
    for layer in (view.background, view.overlay):
        layer.observe(sent.append, "value")
    for x in range(10, 30):
        view.inputs["x"].value = x
    assert [change.owner for change in sent] == [view.overlay] * 20
    assert all(len(change.new) < 2000 for change in sent)
    view.inputs["name"].value = "dog"
    assert [change.owner for change in sent[20:]] == [view.background, view.overlay]


def test_draw_error_is_shown_until_the_next_event(explorer):
    view = create_view(explorer)
    view.inputs["x"].value = 0
    assert "yc-error" in view.overlay.value and "ZeroDivisionError" in view.overlay.value
    view.inputs["x"].value = 2
    assert "yc-error" not in view.overlay.value and "0.50" in view.overlay.value


def test_course_error_in_first_draw_is_raised():
    broken = Explorer(draw, name=Choice("Image", ["road1"]), x=Slider("x", 0, 9, 0))
    with pytest.raises(ZeroDivisionError):
        broken._repr_mimebundle_()


def test_bundle_has_widget_still_and_alt_text(explorer):
    data, metadata = explorer._repr_mimebundle_()
    assert set(data) == {"application/vnd.jupyter.widget-view+json", "image/jpeg", "text/plain"}
    assert "1 / x is 0.25" in data["text/plain"] == metadata["image/jpeg"]["alt"]


def test_slider_rounds_its_argument():
    assert Slider("Score", 0, 1, 0.5, step=0.1).to_argument(0.1 + 0.2) == 0.3


def test_runs_on_the_learners_function_once_it_is_attempted(written):
    theirs = create_overlap_explorer(written("def box_iou(a, b):\n    return 0.77"))
    assert "IoU 0.77" in theirs().caption and theirs.note == "Running on your box_iou."
    stub = create_overlap_explorer(written("def box_iou(a, b):\n    return ..."))
    assert stub().caption == create_overlap_explorer()().caption and "not attempted" in stub.note


@pytest.mark.parametrize(("body", "expected"), [("a[9]", "line 3: return a[9]"), ("a", "be drawn")])
def test_the_learners_faults_are_messages(written, body, expected):
    data, _ = create_overlap_explorer(
        written(f"def box_iou(a, b):\n    return {body}")
    )._repr_mimebundle_()
    assert expected in data["text/plain"]


def drag_box(view, name, box, sequence=1):
    view.pointer.set_state({"drag": {"name": name, "box": list(box), "sequence": sequence}})


def read_state(view):
    frame = BeautifulSoup(view.overlay.value, "html.parser").select_one("[data-state]")
    return json.loads(frame["data-state"])


def test_drag_redraws_once_and_reports_its_sequence():
    view, sent = create_view(create_overlap_explorer()), []
    for layer in (view.background, view.overlay):
        layer.observe(sent.append, "value")
    drag_box(view, "prediction", (880, 411, 1008, 493), sequence=7)
    assert [change.owner for change in sent] == [view.overlay]
    assert "IoU 0.333" in view.overlay.value
    state = read_state(view)
    assert state["sequence"] == 7
    assert state["panels"][0]["handles"][0]["box"] == [880, 411, 1008, 493]


@pytest.mark.parametrize("anchor", [1, 2])
def test_linked_box_sets_the_sliders_that_decode_to_it(anchor):
    view, sent = create_view(create_decoding_explorer()), []
    view.inputs["anchor"].value = anchor
    view.overlay.observe(sent.append, "value")
    drag_box(view, "box", np.divide(scenes.BLACK_CAR, [1280 / 19, 720 / 19] * 2) - [13, 11] * 2)
    assert (view.inputs["tx"].value, view.inputs["ty"].value) == (-2.7, 2.6)
    assert len(sent) == 1 and "IoU with the car: 0.9" in view.overlay.value


def test_reset_by_returns_the_box_to_its_start():
    view = create_view(create_rule_explorer())
    drag_box(view, "box", (0.5, 1, 1.5, 2))
    view.inputs["target"].value = "dog"
    assert view.inputs["box"].value == (0, 0, 1, 1) and "FCOS 36" in view.overlay.value


def test_draggable_box_rejects_start_outside_region():
    with pytest.raises(ValueError, match="outside region"):
        DraggableBox("box", (0, 0, 5, 11), (0, 0, 20, 10))


def test_tooltip_follows_pointer_and_redraws_and_stays_text():
    def draw(name):
        canvas = Canvas(view=(0, 0, 200, 100), title=name).add_tooltips(
            (150, 0, 200, 50), lambda _: name
        )
        return Picture(canvas, alt=name, caption=name)

    markup = '"><img src=x>'
    view = create_view(Explorer(draw, name=Choice("Name", ["plain", markup])))
    view.pointer.set_state({"point": [0, 0.9, 0.2]})
    assert ">plain<" in view.tooltips.value
    view.inputs["name"].value = markup
    page = BeautifulSoup(view.overlay.value + view.tooltips.value, "html.parser")
    assert not page.select("img")
    assert [tag.text for tag in page.select(".yc-title, .yc-caption, .yc-tooltip")] == [markup] * 3
    for point in ([0, 0.2, 0.9], [1, 0.9, 0.2], None):
        view.pointer.set_state({"point": point})
        assert view.tooltips.value == ""


def test_still_gives_settings_and_no_instruction(explorer):
    assert explorer._repr_mimebundle_()[0]["text/plain"].endswith(
        "Still image. Image: road1, x: 4."
    )
    assert create_overlap_explorer()._repr_mimebundle_()[0]["text/plain"].endswith(" Still image.")
