import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.models import files
from yad2k_utils import Detector, InputError, assets
from yad2k_utils.cli import main
from yad2k_utils.evaluation import evaluate
from yad2k_utils.models.registry import load_model
from yad2k_utils.models.trained import read_head_weights, save_trained_model
from yad2k_utils.training.run import train
from yad2k_utils.training.run_directory import RunDirectory

QUICK = {"epochs": 3, "views": 64, "heads": 2, "progress": False}
KERAS2 = Path(__file__).parents[1] / "models" / "keras2"


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("[!.]*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(labels, small_yolo, tmp_path_factory):
    return train(labels, tmp_path_factory.mktemp("out") / "model", model=small_yolo, **QUICK)


def test_the_command_trains_a_grid_head_with_three_anchors(labels, tmp_path, capsys):
    out = tmp_path / "model"
    options = ["--size", "96x64", "--epochs", "6", "--views", "200"]
    (tmp_path / "anchors.txt").write_text("1,1, 1.5,1, 2,2")
    options += ["--anchors", str(tmp_path / "anchors.txt")]
    assert main(["train", str(labels), "--out", str(out), *options]) == 0
    assert "mean over classes" in capsys.readouterr().out
    written = {"model.json", "head.safetensors", "provenance.json", "history.json", "loss.png"}
    assert {path.name for path in out.glob("[!.]*")} == written
    reported = json.loads((out / "history.json").read_text())[-1]["ap50"]
    detector = Detector(out, precision="float32")  # Calibrating int8 would take most of the time.
    result = evaluate(detector, labels, progress=False)
    assert detector.raw(labels.parent / "val" / "0.png").shape == (2, 3, 3, 7)
    assert list(result.per_class) == ["red", "blue"]
    assert result.ap50 > 0.7
    assert result.ap50 == pytest.approx(reported, abs=0.1)


def test_a_yolov2_gets_a_new_last_layer_in_a_self_contained_directory(finished, labels, tmp_path):
    first, *_, last = finished.history
    assert last["object"] + last["no_object"] < first["object"] + first["no_object"]
    detector = Detector(shutil.copytree(finished.folder, tmp_path / "moved"))
    assert all(path.is_relative_to(tmp_path) for path in detector.spec.files)
    assert detector.raw(labels.parent / "val" / "0.png").shape == (2, 3, 2, 7)
    result = evaluate(detector, labels, progress=False)
    assert result.ap50 == pytest.approx(finished.evaluation.ap50, abs=0.02)


@pytest.mark.parametrize("source", ["yolo.h5", "saved_model"])
def test_keras2_models_serve_as_the_frozen_part(source, tmp_path):
    base, size = load_model(KERAS2 / source, anchors=assets.YOLO_ANCHORS), (64, 96)
    weights, anchors = base.read_head_weights()[0], base.heads[0].anchors.tolist()
    save_trained_model(
        tmp_path, base.backbone, [weights], base.class_names, anchors, size, "float32", 0.5
    )
    pixels = np.random.default_rng(0).random((1, *size, 3), np.float32)
    expected = base.build(size)(pixels).numpy()
    actual = load_model(tmp_path).build(size)(pixels)
    np.testing.assert_allclose(actual, expected, atol=2e-3 * np.abs(expected).max())


def test_an_interrupted_run_resumes_to_the_same_model(
    finished, labels, small_yolo, tmp_path, monkeypatch
):
    save_epoch = RunDirectory.save_epoch

    def interrupt_second_epoch(run, *arguments):
        if run.history:
            raise KeyboardInterrupt
        save_epoch(run, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunDirectory, "save_epoch", interrupt_second_epoch)
        train(labels, tmp_path, model=small_yolo, **QUICK)
    before = read_files(tmp_path)
    with pytest.raises(InputError, match="--resume"):
        train(labels, tmp_path, model=small_yolo, **QUICK)
    with pytest.raises(InputError, match="other --views"):
        train(labels, tmp_path, model=small_yolo, resume=True, **QUICK | {"views": 65})
    assert read_files(tmp_path) == before

    with pytest.raises(InputError, match="heads"):  # A refused run keeps the checkpoint.
        train(labels, tmp_path, model=small_yolo, overwrite=True, **QUICK | {"heads": 9})
    assert read_files(tmp_path) == before

    assert len(train(labels, tmp_path, model=small_yolo, resume=True, **QUICK).history) == 3
    resumed, uninterrupted = (
        read_head_weights(f / "head.safetensors") for f in (tmp_path, finished.folder)
    )
    for actual, expected in zip(resumed, uninterrupted, strict=True):
        for name, array in expected.items():
            np.testing.assert_allclose(actual[name], array, atol=1e-3)


@pytest.mark.parametrize("resume", [False, True])
def test_a_finished_model_is_not_overwritten_unasked(finished, labels, small_yolo, resume):
    before = read_files(finished.folder)
    with pytest.raises(InputError, match="finished model"):
        train(labels, finished.folder, model=small_yolo, resume=resume, **QUICK)
    with pytest.raises(InputError, match="starts from"):
        train(labels, finished.folder, model=finished.folder, overwrite=True, **QUICK)
    assert read_files(finished.folder) == before


def test_a_file_of_the_user_is_not_replaced(labels, tmp_path):
    (tmp_path / "loss.png").write_text("mine")
    with pytest.raises(InputError, match=r"loss\.png"):
        train(labels, tmp_path, **QUICK)
    assert read_files(tmp_path) == {tmp_path / "loss.png": b"mine"}


def test_a_model_with_yolo_sections_is_refused_before_anything_is_written(labels, tmp_path):
    layers = files.conv(8, stride=2) * 5 + files.last_conv(14) + files.yolo("0,1")
    weights = files.write_model(tmp_path, files.net() + layers)
    with pytest.raises(InputError, match=r"model\.weights .* not trained"):
        train(labels, tmp_path / "out", model=weights, **QUICK)
    assert not (tmp_path / "out").exists()


def test_heads_learn_apart_and_the_model_gives_their_mean(finished, labels, tmp_path):
    spec, image = load_model(finished.folder), labels.parent / "val" / "0.png"
    settings = spec.class_names, spec.heads[0].anchors.tolist(), spec.size, "float32", 0.5
    alone = []
    for number, head in enumerate(read_head_weights(spec.files[0])):
        save_trained_model(tmp_path / str(number), spec.backbone, [head], *settings)
        alone.append(Detector(tmp_path / str(number)).raw(image))
    assert np.abs(alone[0] - alone[1]).max() > 1e-3
    np.testing.assert_allclose(Detector(spec).raw(image), np.mean(alone, axis=0), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"heads": 9}, "from 1 to 8"), ({"soft_labels": True}, r"data\.yaml has 'red'")],
)
def test_options_that_cannot_work_are_refused_at_once(labels, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(labels, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_yolov2_has_no_soft_labels(labels, small_yolo, tmp_path):
    with pytest.raises(InputError, match="backbone"):
        train(labels, tmp_path / "out", model=small_yolo, soft_labels=True)
