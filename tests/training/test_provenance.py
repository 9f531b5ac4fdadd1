"""Training, validation and test images stay disjoint, from `train` through to `evaluate`."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from yad2k_utils import Detector, InputError, assets
from yad2k_utils.cli import main
from yad2k_utils.data.labels import load_labels
from yad2k_utils.evaluation import evaluate
from yad2k_utils.evaluation.selection import ImageSelection, select_images
from yad2k_utils.models.provenance import PROVENANCE, Provenance, hash_appearance, load_provenance
from yad2k_utils.models.registry import load_model
from yad2k_utils.training.config import create_config
from yad2k_utils.training.recipe import Recipe
from yad2k_utils.training.run import train
from yad2k_utils.training.splits import (
    ALREADY_TRAINED_ON,
    ALSO_IN_TEST,
    ALSO_IN_VALIDATION,
    NEAR_DUPLICATE,
)


def write_images(directory, seeds, prefix=""):
    """Write labelled images whose content depends only on the seed, which ends each file name."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "classes.txt").write_text("blue\n")
    for seed in seeds:
        pixels = np.random.default_rng(seed).integers(256, size=(64, 96, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(directory / f"{prefix}-{seed}.png")
        (directory / f"{prefix}-{seed}.txt").write_text("0 .5 .5 .4 .5")
    return directory


def write_splits(directory, **splits):
    for name, seeds in splits.items():
        write_images(directory / name, seeds, prefix=name)
    entries = "".join(f"{name}: {name}\n" for name in splits)
    (directory / "data.yaml").write_text(f"{entries}names: [blue]\n")
    return directory


def get_seeds(dataset):
    return {int(image.path.stem.rpartition("-")[2]) for image in dataset.photos}


def configure_run(labels, model="course", validation=None, holdout=None, from_scratch=False):
    recipe = Recipe(holdout=holdout, from_scratch=from_scratch, size=64)
    return create_config(labels, load_model(model), recipe, validation=validation)


@pytest.fixture(scope="module")
def run(small_yolo, tmp_path_factory):
    """A run on the images with seeds 0 to 19, whose model is inside the dataset directory."""
    directory = write_images(tmp_path_factory.mktemp("flat"), range(20))
    return train(directory, directory / "model", model=small_yolo, epochs=1, views=1)


@pytest.fixture
def held_out(run):
    seeds = get_seeds(run.evaluation.dataset)
    assert len(seeds) == 2
    return seeds


@pytest.fixture
def trained_on(held_out):
    return set(range(20)) - held_out


def test_evaluate_scores_held_out_images_of_flat_directory(run, held_out, capsys):
    directory = run.folder.parent
    result = evaluate(Detector(run.folder), directory, progress=False)
    assert get_seeds(result.dataset) == held_out
    assert "2 images that `train` held out. Left out 18 images" in result.format_table()

    out = directory / "out"
    command = ["evaluate", str(directory), "--model", str(run.folder), "--out", str(out)]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["images"], report["selection"]["excluded_count"]) == (2, 18)
    assert main([*command, "--split", "train"]) == 0
    assert "Scored 18 images that the model was trained on" in capsys.readouterr().out

    config = configure_run(directory)  # The plots inside the dataset do not change the split.
    assert (get_seeds(config.validation), config.training.problems) == (held_out, {})


def test_provenance_survives_copying_and_renaming(run, held_out, trained_on, tmp_path):
    spec = load_model(shutil.copytree(run.folder, tmp_path / "copy"))
    directory = write_images(tmp_path / "other", range(23), prefix="renamed")
    for labels in directory, load_labels(directory):
        dataset, selection = select_images(spec, labels)
        assert get_seeds(dataset) == held_out | {20, 21, 22}
        assert selection == ImageSelection(None, True, 2, 0, 18)
        assert get_seeds(select_images(spec, labels, split="train")[0]) == trained_on
    text = (run.folder / PROVENANCE).read_text()
    assert run.folder.parent.name not in text and ".png" not in text


@pytest.mark.parametrize("split", [None, "val", "valid", "test"])
def test_select_images_excludes_training_images_from_other_splits(run, trained_on, tmp_path, split):
    leaked = min(trained_on)
    write_splits(tmp_path, train=[30], val=[leaked, 31], test=[leaked, 32])
    dataset, selection = select_images(load_model(run.folder), tmp_path, split=split)
    assert get_seeds(dataset) == ({32} if split == "test" else {31})
    assert (selection.split, selection.excluded_count) == ("test" if split == "test" else "val", 1)


def test_select_images_defaults_to_held_out_images_without_val_split(run, held_out, tmp_path):
    spec = load_model(run.folder)
    labels = write_splits(tmp_path / "same", train=range(21), test=[30])
    assert get_seeds(select_images(spec, labels)[0]) == held_out
    assert get_seeds(select_images(spec, labels, split="train")[0]) == set(range(21))
    with pytest.raises(InputError, match="test, train"):
        select_images(spec, labels, split="val")
    with pytest.raises(InputError, match="test, train"):
        select_images(spec, write_splits(tmp_path / "other", train=[31], test=[30]))


def test_select_images_refuses_labels_of_only_training_images(run, trained_on, tmp_path):
    with pytest.raises(InputError, match=r"trained on all 18 images.*--split train"):
        select_images(load_model(run.folder), write_images(tmp_path / "copy", trained_on))


def test_select_images_reports_absent_provenance_and_rejects_corrupt(run, tmp_path):
    spec = load_model(shutil.copytree(run.folder, tmp_path / "copy"))
    path = tmp_path / "copy" / PROVENANCE
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=PROVENANCE):
        select_images(spec, run.folder.parent)
    path.unlink()
    dataset, selection = select_images(spec, run.folder.parent)
    assert len(dataset.photos) == 20 and "no record" in selection.format_summary()


def test_fine_tuning_inherits_provenance(run, held_out, trained_on, tmp_path):
    parent = load_provenance(load_model(run.folder))
    config = configure_run(write_images(tmp_path / "new", range(30, 40)), run.folder)
    assert config.provenance.training > parent.training
    assert len(config.provenance.training) == 18 + 9
    assert (
        len(configure_run(tmp_path / "new", run.folder, from_scratch=True).provenance.training) == 9
    )

    config = configure_run(write_images(tmp_path / "grown", range(30)), run.folder)
    assert held_out < get_seeds(config.validation) <= set(range(30)) - trained_on

    labels = write_splits(tmp_path / "swapped", train=held_out, val=[min(trained_on), 40])
    config = configure_run(labels, run.folder)
    assert get_seeds(config.validation) == {40}
    assert ALREADY_TRAINED_ON in config.validation.problems
    assert len(config.provenance.validation) == 1

    seen = write_images(tmp_path / "seen", trained_on)
    with pytest.raises(InputError, match="0 images that the starting model was not trained on"):
        configure_run(seen, run.folder)
    with pytest.raises(InputError, match="trained on every validation image"):
        configure_run(tmp_path / "new", run.folder, validation=seen)


def test_plan_excludes_copies_of_validation_and_test_images(tmp_path):
    config = configure_run(write_splits(tmp_path, train=range(10), val=[0, 1, 10], test=[2, 11]))
    assert get_seeds(config.training) == set(range(3, 10))
    assert get_seeds(config.validation) == {0, 1, 10}
    assert len(config.training.problems[ALSO_IN_VALIDATION]) == 2
    assert len(config.training.problems[ALSO_IN_TEST]) == 1

    config = configure_run(tmp_path, validation=write_images(tmp_path / "extra", [5, 12]))
    assert get_seeds(config.training) == set(range(10)) - {2, 5}
    with pytest.raises(InputError, match="no boxes to learn from"):
        configure_run(tmp_path, validation=tmp_path / "train")


@pytest.mark.parametrize(
    ("row", "excluded_count"), [("0 .51 .5 .42 .5", 1), ("0 .1 .1 .1 .1", 0), ("", 0)]
)
def test_plan_excludes_resized_copy_only_if_its_boxes_match(tmp_path, row, excluded_count):
    write_splits(tmp_path, train=range(3), val=[3])
    with Image.open(assets.IMAGES / "road1.jpg") as image:
        image.save(tmp_path / "val" / "val-3.png")
        image.resize((640, 360)).save(tmp_path / "train" / "train-3.jpg")
    (tmp_path / "train" / "train-3.txt").write_text(row)
    training = configure_run(tmp_path).training
    assert len(training.problems.get(NEAR_DUPLICATE, [])) == excluded_count
    assert len(training.photos) == 4 - excluded_count


@pytest.mark.parametrize("entries", ["", "test: test\n", "val: train\ntest: train\n"])
def test_plan_holds_out_of_train_split_without_val_split(tmp_path, entries):
    write_splits(tmp_path, train=range(10), test=[10, 11])
    (tmp_path / "data.yaml").write_text(f"train: train\n{entries}names: [blue]\n")
    config = configure_run(tmp_path)
    assert len(config.validation.photos) == 1
    assert get_seeds(config.training) == set(range(10)) - get_seeds(config.validation)


def test_plan_refuses_test_split(tmp_path):
    write_splits(tmp_path, val=range(4), test=range(4, 8))
    with pytest.raises(InputError, match="test, val"):
        configure_run(tmp_path)
    with pytest.raises(InputError, match="never trained on"):
        configure_run(tmp_path / "test")


def test_plan_holds_out_every_copy_of_an_image(tmp_path):
    for prefix in "abc":
        directory = write_images(tmp_path / "set", range(10), prefix)
    config = configure_run(directory)
    assert not get_seeds(config.training) & get_seeds(config.validation)
    assert (len(config.training.photos), len(config.validation.photos)) == (27, 3)
    for prefix in "abc":
        directory = write_images(tmp_path / "copies", [0], prefix)
    with pytest.raises(InputError, match="copies of one file"):
        configure_run(directory)


@pytest.mark.parametrize(
    "name", ["000000000139.jpg", "COCO_val2014_000000000139.jpg", "000000000139_jpg.rf.0a1b.jpg"]
)
def test_get_role_recognizes_coco_image_by_id_and_appearance(tmp_path, name):
    Image.open(assets.IMAGES / "dog.jpg").resize((256, 256)).save(tmp_path / "trained.webp")
    provenance = Provenance(coco_training={139: hash_appearance(tmp_path / "trained.webp")})
    for source, expected in ("dog.jpg", "training"), ("horses.jpg", None):
        assert provenance.get_role(shutil.copy(assets.IMAGES / source, tmp_path / name)) == expected


def test_course_model_records_the_training_images_of_its_card(labels):
    provenance = load_provenance(load_model("course"))
    card = (assets.COURSE_MODEL / "README.md").read_text(encoding="utf-8")
    assert f"learnt from {len(provenance.coco_training):,} of them" in card
    assert configure_run(labels).provenance.coco_training == provenance.coco_training
