"""Exported files, run by the manual's own scripts, against `Detector`."""

import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.models.files import conv, last_conv, net, region, section, write_model, yolo
from yad2k_utils import Detector, InputError
from yad2k_utils.cli import main
from yad2k_utils.export import export_model
from yad2k_utils.models.registry import load_model

MANUAL = (Path(__file__).parents[1] / "docs" / "export.md").read_text(encoding="utf-8")
SCRIPTS = dict(
    zip(("tflite", "onnx", "letterbox"), re.findall(r"```py\n(.*?)```", MANUAL, re.S), strict=True)
)
CLASS_NAMES = ("red blood cell", 'l\'été "2"')
BACKBONE = conv(8, stride=2) + conv(16, stride=2) + conv(16, stride=2)
YOLOV2 = net(32, 64) + BACKBONE + last_conv(14) + region(classes=2, num=2, anchors="1,2, 3,1.5")
TWO_HEADS = (
    net(32, 64)
    + BACKBONE
    + last_conv(14)
    + yolo("2,3", scale_x_y=1.2)
    + section("route", layers=1)
    + conv(14, 1, batch_normalize=0, activation="logistic")
    + yolo("0,1", scale_x_y=2, new_coords=1)
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Holds image.jpg, which has an EXIF rotation and is large enough for `reducing_gap`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("YOLO_COURSE_CACHE", str(tmp_path / "cache"))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    noise = np.random.default_rng(0).integers(0, 256, (20, 15, 3), np.uint8)
    Image.fromarray(noise).resize((290, 410)).save("image.jpg", exif=exif)


def create_spec(cfg=YOLOV2, **changes):
    spec = load_model(write_model(Path(), cfg), class_names=CLASS_NAMES)
    return replace(spec, **{"preprocessing": "bilinear", "score_threshold": 0.27} | changes)


def assert_script_matches(script, detector):
    """Run `script` in a process where importing this package or TensorFlow fails."""
    blocker = "import sys; sys.modules.update(yad2k_utils=None, tensorflow=None)\n"
    command = [sys.executable, "-X", "utf8", "-c", blocker + script]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    rows = [line.rsplit(" ", 5) for line in result.stdout.splitlines()]
    prediction = detector.predict("image.jpg")
    expected = prediction.detections()
    # The score threshold and NMS must both remove boxes, or the comparison would not cover them.
    assert 5 < len(expected) < len(prediction.detections(iou_threshold=1))
    assert len(expected) < len(prediction.detections(0))
    assert len(rows) == len(expected)
    # Rows are matched by distance, since rounding can reorder nearly equal scores.
    values = np.array([row[1:] for row in rows], float)
    order = np.abs(expected.boxes[:, None] - values[:, 1:]).sum(axis=2).argmin(axis=1)
    assert [rows[index][0] for index in order] == list(expected.labels)
    np.testing.assert_allclose(values[order, 0], expected.scores, atol=1e-5)
    np.testing.assert_allclose(values[order, 1:], expected.boxes, atol=0.01)


@pytest.mark.parametrize(
    ("script", "cfg", "changes"),
    [
        ("tflite", YOLOV2, {"precision": "int8"}),
        ("tflite", TWO_HEADS, {"preprocessing": "bicubic"}),
        ("letterbox", TWO_HEADS, {"preprocessing": "letterbox"}),
        ("onnx", YOLOV2, {"precision": "int8"}),
        ("onnx", TWO_HEADS, {}),
    ],
    ids=["tflite int8", "tflite two heads", "letterbox", "onnx", "onnx two heads"],
)
def test_manual_script_matches_detector(script, cfg, changes):
    spec = create_spec(cfg, **changes)
    export_model(spec, "model.onnx" if script == "onnx" else "model.tflite")
    precision = "float32" if script == "onnx" else None
    assert_script_matches(SCRIPTS[script], Detector(spec, precision=precision))


def test_tflite_script_has_at_most_ten_lines():
    assert len([line for line in SCRIPTS["tflite"].splitlines() if line]) <= 10


def test_opencv_reads_onnx_with_yolov8_layout():
    detector = Detector(create_spec())
    network = cv2.dnn.readNetFromONNX(str(export_model(detector.spec, "model.onnx")))
    image, pixels = detector.prepare(Image.open("image.jpg").resize((64, 32)))
    network.setInput(pixels.transpose(2, 0, 1)[None], "images")
    output, expected = network.forward("output0"), detector.run(image, pixels).candidates
    assert output.shape == (1, 4 + 2, 4 * 8 * 2)
    np.testing.assert_allclose(
        output[0, :2].T * 2, expected.boxes[:, :2] + expected.boxes[:, 2:], atol=1e-3
    )
    np.testing.assert_allclose(output[0, 4:].max(axis=0), expected.scores, atol=1e-5)


def test_command_applies_options_and_overwrites_on_request(capfd):
    weights = write_model(Path(), YOLOV2)
    Path("classes.txt").write_text("\n".join(CLASS_NAMES), encoding="utf-8")
    path = Path("model.TFLITE")
    path.write_bytes(b"previous")
    arguments = ["export", "--model", str(weights), "--out", str(path), "--names", "classes.txt"]
    assert main(arguments) == 1
    assert "model.TFLITE already exists" in capfd.readouterr().err
    assert path.read_bytes() == b"previous"

    assert main([*arguments, "--size", "96x64", "--precision", "int8", "--overwrite"]) == 0
    assert capfd.readouterr().err == ""
    metadata = json.loads(zipfile.Path(path, "metadata.json").read_bytes())
    assert metadata["names"] == {"0": CLASS_NAMES[0], "1": CLASS_NAMES[1]}
    assert (metadata["imgsz"], metadata["precision"]) == ([64, 96], "int8")
    assert all(f"`{key}`" in MANUAL for key in metadata)


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("model.h5", {}, "ends in .tflite or .onnx"),
        ("model.onnx", {"precision": "int8"}, "must be float32 for .onnx"),
        ("model.tflite", {"precision": "float16"}, "must be float32 or int8"),
        ("model.tflite", {"size": 61}, "multiple of 8"),
        ("directory.onnx", {"overwrite": True}, "is a directory"),
    ],
)
def test_invalid_arguments_are_refused_before_building(out, options, message):
    Path("directory.onnx").mkdir()
    spec = create_spec(build=lambda size: pytest.fail("the network was built"))
    with pytest.raises(InputError, match=message):
        export_model(spec, out, **options)


def test_unsupported_onnx_operation_keeps_previous_file():
    from yad2k_utils.models.backend import keras, tf

    spec = create_spec()

    def build(size):
        network = spec.build(size)
        return keras.Model(network.input, keras.layers.Lambda(tf.math.digamma)(network.output))

    path = Path("exports/model.onnx")
    path.parent.mkdir()
    path.write_bytes(b"previous")
    with pytest.raises(InputError, match=r"cannot be converted to ONNX: .*Digamma"):
        export_model(replace(spec, build=build), path, overwrite=True)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"previous"]


def test_file_created_during_conversion_is_kept():
    spec, path = create_spec(), Path("model.tflite")

    def build(size):
        path.write_bytes(b"concurrent")
        return spec.build(size)

    with pytest.raises(InputError, match="already exists"):
        export_model(replace(spec, build=build), path)
    assert path.read_bytes() == b"concurrent"


def test_exported_onnx_file_loads_as_a_model():
    spec = create_spec()
    export_model(spec, "model.onnx")
    expected, actual = Detector(spec)("image.jpg"), Detector("model.onnx")("image.jpg")
    assert len(expected) > 5 and sorted(actual.labels) == sorted(expected.labels)
    np.testing.assert_allclose(np.sort(actual.boxes, 0), np.sort(expected.boxes, 0), atol=0.01)
    with pytest.raises(InputError, match="ONNX"):
        export_model("model.onnx", "model.tflite")
    assert not Path("model.tflite").exists()
