"""The labelling widget's files, read back by the label reader. tests/browser drags real boxes."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import yaml
from PIL import Image

from yad2k_utils.cli import main
from yad2k_utils.data.labels import discover_dataset, load_labels
from yad2k_utils.errors import InputError
from yad2k_utils.evaluation import evaluate
from yad2k_utils.teaching import label_images
from yad2k_utils.training.splits import Provenance, split_dataset

BOX = (0.1, 0.2, 0.5, 0.8)
PIXELS = [20, 20, 100, 80]
ROW = "0 0.300000 0.500000 0.400000 0.600000\n"


def write_files(directory, *image_names, **texts):
    """Keyword names have "__" for "/" and "_" for "."."""
    for index, name in enumerate(image_names):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100), (0, 20 * index, 0)).save(directory / name)
    for name, text in texts.items():
        path = directory / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")


def open_session(directory, classes=("cat", "dog"), **options):
    return label_images(directory, classes, **options).session


def read_boxes(directory, split=None):
    images = load_labels(directory, split=split).photos
    return {image.path.name: image.boxes.round(2).tolist() for image in images}


def get_box_ids(session):
    return [box["id"] for box in session.get_state()["boxes"]]


@pytest.mark.parametrize("prefix", ["", "images/", "images/day 1/", "shots/"])
def test_commands_read_labelled_images_only(tmp_path, detector, prefix):
    write_files(tmp_path, *(prefix + name for name in ("a.jpg", "b.png", "c.jpg", "é 猫.1.JPG")))
    session = open_session(tmp_path, [detector.spec.class_names[0], "no"])
    session.set_box(0, "first", 0, BOX)
    session.set_box(3, "second", 1, BOX)
    session.step_image(1)
    session.get_state()
    session.confirm_labels(1)
    assert read_boxes(tmp_path) == {"a.jpg": [PIXELS], "b.png": [], "é 猫.1.JPG": [PIXELS]}
    assert not load_labels(tmp_path).problems
    assert main(["labels", str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    training, validation, _ = split_dataset(tmp_path, None, None, None, Provenance())
    assert (len(training.photos), len(validation.photos)) == (2, 1)
    assert evaluate(detector, tmp_path).selection.split is None
    state = open_session(tmp_path, []).get_state()
    assert (state["name"], state["labelledCount"]) == (f"{prefix}c.jpg", 3)


def test_split_directories_become_splits(tmp_path):
    write_files(tmp_path, *(f"images/{split}/a.jpg" for split in ("test", "train", "valid")))
    session = open_session(tmp_path)
    for index in range(3):
        session.set_box(index, "box", 0, BOX)
    assert (tmp_path / "labels/valid/a.txt").read_text() == ROW
    for split in ("train", "val", "test"):
        assert read_boxes(tmp_path, split) == {"a.jpg": [PIXELS]}


def test_undo_reverts_each_edit_and_deleting_does_not_claim_no_objects(tmp_path):
    write_files(tmp_path, "a.jpg")
    session, path = open_session(tmp_path), tmp_path / "a.txt"
    session.set_box(0, "box", 0, BOX)
    session.set_box(0, "box", 1, BOX)
    session.delete_box(0, "box")
    assert not path.exists() and not (tmp_path / "labelled.txt").read_text()
    for expected in ("1" + ROW[1:], ROW):
        session.undo()
        assert path.read_text() == expected
    session.undo()
    assert session.get_state()["status"] == "unlabelled"


def test_exif_orientation_applies_to_a_reduced_preview(tmp_path):
    image, exif = Image.new("RGB", (4000, 2000)), Image.Exif()
    image.paste("red", (0, 0, 1000, 500))
    exif[0x0112] = 6  # The stored top left is the upright top right.
    image.save(tmp_path / "a.jpg", exif=exif)
    session = open_session(tmp_path)
    assert session.preview.size == (800, 1600)
    assert session.preview.getpixel((790, 10))[0] > 200
    session.set_box(0, "box", 0, (0.75, 0, 1, 0.25))
    assert read_boxes(tmp_path) == {"a.jpg": [[1500, 0, 2000, 1000]]}


def test_rows_that_cannot_be_edited_keep_their_text(tmp_path):
    kept = "# note\n0 .1 .1 .9 .1 .5 .9\n7 0.5 0.5 0.2 0.2\n0 0.5 0.5 0.2 0.2 12\n"
    write_files(tmp_path, "a.jpg", classes_txt="cat\n", a_txt=kept + "0 .5 .5 .123456789 .2 # x")
    session = open_session(tmp_path, [])
    boxes = session.get_state()["boxes"]
    assert [box["isEditable"] for box in boxes] == [False, False, False, True]
    with pytest.raises(InputError):
        session.delete_box(0, boxes[0]["id"])
    session.set_box(0, boxes[3]["id"], 0, BOX)
    assert (tmp_path / "a.txt").read_text() == f"{kept}{ROW[:-1]} # x\n"
    session.clear_boxes(0)
    assert (tmp_path / "a.txt").read_text() == kept


@pytest.mark.parametrize(
    ("names", "texts", "cause"),
    [
        (["a.jpg"], {"a_txt": "0 50 50 20 20", "classes_txt": "cat"}, "not a normalized"),
        (["a.jpg"], {"a_txt": "A caption."}, "is not a number"),
        (["a.jpg", "a.png"], {}, "shares the label file"),
        (["classes.jpg"], {"classes_txt": "cat"}, "reserved name"),
    ],
)
def test_an_image_is_read_only_if_saving_would_damage_a_file(tmp_path, names, texts, cause):
    write_files(tmp_path, *names, **texts)
    session = open_session(tmp_path, ["cat"])
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in session.get_state()["problem"]
    with pytest.raises(InputError, match=cause):
        session.set_box(0, "box", 0, BOX)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


def test_other_formats_and_parts_of_a_dataset_are_refused(tmp_path):
    coco = json.dumps({"images": [], "annotations": [], "categories": []})
    write_files(tmp_path, "images/a.jpg", coco_json=coco)
    with pytest.raises(InputError, match="has COCO labels"):
        open_session(tmp_path)
    with pytest.raises(InputError, match="is part of the dataset"):
        open_session(tmp_path / "images")
    assert len(list(tmp_path.rglob("*"))) == 3


@pytest.mark.parametrize(
    "names",
    [
        "names: [cat]  # pets",
        "names: ['cat',]",
        "names:\n- cat  # pets",
        "names:\r\n  0: cat\r",
        "names: {0: cat}",
    ],
)
def test_adding_a_class_keeps_the_rest_of_a_data_yaml(tmp_path, names):
    text = f"# Café 🐈\nnc: 1\n{names}\ntrain: train/images\nval: valid/images\n"
    write_files(tmp_path, "train/images/a.jpg", "valid/images/b.jpg", data_yaml=text)
    name = '<b>"猫": [x], #1'
    session = open_session(tmp_path, ["CAT", name])
    session.set_box(1, "box", 1, BOX)
    result = (tmp_path / "data.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(result)["nc"] == 2 and result.count("# ") == text.count("# ")
    assert load_labels(tmp_path).class_names == ("cat", name)
    assert read_boxes(tmp_path) == {"b.jpg": [PIXELS]}


def test_existing_splits_and_class_lists_stay_in_use(tmp_path):
    images = "images/train/a.jpg", "images/train/b.jpg", "images/val/c.jpg"
    write_files(
        tmp_path, *images, classes_txt="cat", labels__train__a_txt=ROW, labels__val__c_txt=""
    )
    open_session(tmp_path).set_box(1, "box", 1, BOX)
    assert list(discover_dataset(tmp_path).splits) == ["train", "val"]
    assert (tmp_path / "classes.txt").read_text() == "cat\ndog\n"
    assert read_boxes(tmp_path, "train") == {"a.jpg": [PIXELS], "b.jpg": [PIXELS]}


def test_a_new_class_does_not_take_over_an_unknown_index(tmp_path):
    write_files(tmp_path, "a.jpg", classes_txt="cat", a_txt="1" + ROW[1:])
    with pytest.raises(InputError, match="already uses class index 1"):
        open_session(tmp_path)


def test_two_widgets_merge_their_edits_and_refuse_a_conflict(tmp_path):
    write_files(tmp_path, "a.jpg", "b.jpg")
    first, second = open_session(tmp_path), open_session(tmp_path)
    first.set_box(0, "box", 0, BOX)
    with pytest.raises(InputError, match="changed elsewhere"):
        second.clear_boxes(0)
    second.set_box(0, get_box_ids(second)[0], 1, BOX)
    for action in (lambda: first.delete_box(0, "box"), first.undo):
        with pytest.raises(InputError, match="changed elsewhere"):
            action()

    def draw_boxes(session, top):
        session.add_class(f"class {top}")
        for i in range(10):
            session.set_box(1, str(i), 0, (i / 10, top, (i + 1) / 10, top + 0.5))

    with ThreadPoolExecutor() as pool:
        list(pool.map(draw_boxes, (first, second), (0, 0.5)))
    dataset = load_labels(tmp_path)
    assert [image.classes.tolist() for image in dataset.photos] == [[1], [0] * 20]
    assert len(dataset.class_names) == 4


def test_predictions_become_labels_only_when_accepted(tmp_path, detector):
    image = Image.new("RGB", (224, 160))
    image.paste("red", (40, 30, 120, 90))
    image.save(tmp_path / "a.png")
    expected = detector(image)
    classes = ["other", expected.class_names[expected.classes[0]]]
    session = open_session(tmp_path, classes, model=detector)
    assert session.get_state()["status"] == "draft"
    session.set_box(0, "box", 0, BOX)
    with pytest.raises(InputError):
        load_labels(tmp_path)
    restarted = open_session(tmp_path, [])
    assert len(get_box_ids(restarted)) == 2
    restarted.confirm_labels(0)
    (labelled,) = load_labels(tmp_path).photos
    assert labelled.classes.tolist() == [1, 0]
    np.testing.assert_allclose(labelled.boxes[0], expected.boxes[0], atol=0.01)
    with pytest.raises(InputError, match="none of the dataset's classes"):
        write_files(tmp_path / "new", "a.jpg")
        open_session(tmp_path / "new", ["tree"], model=detector)


def test_a_failed_write_keeps_the_previous_labels(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text(content[:5].decode())
        raise OSError(28, "No space left on device")

    write_files(tmp_path, "a.jpg")
    session = open_session(tmp_path)
    session.set_box(0, "box", 0, BOX)
    monkeypatch.setattr("pathlib.Path.write_bytes", write_half)
    with pytest.raises(InputError, match="No space left"):
        session.set_box(0, "box", 1, BOX)
    assert (tmp_path / "a.txt").read_text() == ROW


def test_a_browser_kernel_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "emscripten")
    with pytest.raises(InputError, match="needs the installed course"):
        label_images(tmp_path)
