"""Loading and decoding ONNX exports, on generated graphs."""

import json
import os
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image

from tests.models.onnx import graphs
from yad2k_utils import assets
from yad2k_utils.cli import main
from yad2k_utils.detector import Detector
from yad2k_utils.errors import InputError
from yad2k_utils.models.preprocess import preprocess_image
from yad2k_utils.models.registry import load_model
from yad2k_utils.models.workers import open_worker_pool
from yad2k_utils.teaching.lessons import inference as lesson

LAYOUTS = ["yolov5", "yolov8", "end2end", "yolox", "yolox_decoded"]
SIZE = (96, 128)
INPUT_SHAPE = (1, 3, *SIZE)
IMAGE = Image.new("RGB", (256, 128))  # At SIZE: half scale, and 32 rows of padding.
BOX = (10, 20, 70, 50)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "best.onnx"


def save_model(path, layout, class_count=2, objects=(), size=SIZE, batch=1, **options):
    if not layout.startswith("yolox"):
        options.setdefault("names", {index: f"name {index}" for index in range(class_count)})
    output = graphs.create_output(layout, size, class_count, objects)
    return graphs.save_constant_model(path, [output], (batch, 3, *size), **options)


def assert_detects_box(path, layout, class_index):
    detections = Detector(path)(IMAGE)
    top = 0 if layout.startswith("yolox") else 16
    expected_box = [20, 2 * (20 - top), 140, 2 * (50 - top)]
    np.testing.assert_allclose(detections.boxes, [expected_box], atol=0.2)
    assert detections.scores == pytest.approx([0.8], abs=1e-3)
    assert detections.classes.tolist() == [class_index]


@pytest.mark.parametrize("class_count", [1, 2, 80])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_decoded_to_image_pixels(path, layout, class_count):
    save_model(path, layout, class_count, [(BOX, 0.8, class_count - 1)])
    assert load_model(path).onnx.head.layout == layout
    assert_detects_box(path, layout, class_count - 1)


@pytest.mark.parametrize("options", [{"batch": 4}, {"batch": "n"}, {"dtype": np.float16}], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_batch_axis_and_float16_give_the_same_box(path, layout, options):
    assert_detects_box(save_model(path, layout, 2, [(BOX, 0.8, 1)], **options), layout, 1)


@pytest.mark.parametrize("strides", [(8, 16, 32, 64), (4, 8, 16, 32), (16, 32)], ids=str)
@pytest.mark.parametrize("layout", ["yolov5", "yolov8", "yolox"])
def test_other_pyramids_are_decoded(path, layout, strides):
    output = graphs.create_output(layout, (64, 128), 2, [(BOX, 0.8, 1)], strides)
    graphs.save_constant_model(path, [output], (1, 3, 64, 128))
    np.testing.assert_allclose(Detector(path)(IMAGE).boxes, [np.multiply(BOX, 2)], atol=0.01)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nms_is_skipped_only_for_end_to_end_outputs(path, layout):
    save_model(path, layout, 2, [(BOX, 0.8, 1), (BOX, 0.7, 1)])
    assert len(Detector(path)(IMAGE)) == (2 if layout == "end2end" else 1)
    assert Detector(path)(IMAGE, max_boxes=1).scores == pytest.approx([0.8])


def test_end_to_end_output_with_a_row_for_each_cell_is_not_yolox(path):
    output = graphs.create_output("end2end", SIZE, 1, [(BOX, 0.8, 0)])
    graphs.save_constant_model(path, [output[:252]], INPUT_SHAPE, names=["hat"])
    assert_detects_box(path, "end2end", 0)


def test_one_class_yolov5_with_saturated_probabilities_is_not_end_to_end(path):
    output = graphs.create_output("yolov5", SIZE, 1)
    output[:, 5] = 1
    graphs.save_constant_model(path, [output], INPUT_SHAPE, names=["hat"])
    assert load_model(path).onnx.head.layout == "yolov5"


def test_zero_padded_output_of_embedded_nms_has_no_detections(path):
    graphs.save_constant_model(path, [np.zeros((300, 6))], INPUT_SHAPE, names=["hat"])
    assert len(Detector(path)(IMAGE, score_threshold=0)) == 0


def test_square_output_is_resolved_by_metadata_or_refused(path):
    assert load_model(save_model(path, "yolov8", 80, size=(64, 64))).onnx.head.layout == "yolov8"
    graphs.save_constant_model(path, [graphs.create_output("yolov8", (64, 64), 80)], (1, 3, 64, 64))
    with pytest.raises(InputError, match=r"\(1, 84, 84\).*no single layout"):
        load_model(path)


def test_extra_logit_outputs_of_early_yolov5_are_ignored(path):
    logits = [np.zeros((3, 96 // stride, 128 // stride, 7)) for stride in graphs.STRIDES]
    output = graphs.create_output("yolov5", SIZE, 2, [(BOX, 0.8, 1)])
    graphs.save_constant_model(path, [output, *logits], INPUT_SHAPE)
    assert_detects_box(path, "yolov5", 1)


@pytest.mark.parametrize("is_yolox", [False, True])
def test_graph_receives_its_channel_order_range_and_padding(path, is_yolox):
    detector = Detector(graphs.save_color_model(path, is_yolox), size=SIZE)
    raw = detector.raw(Image.new("RGB", IMAGE.size, (255, 102, 0)))
    cells = (raw if is_yolox else raw.T)[: 12 * 16, -3:].reshape(12, 16, 3)
    expected = np.full((12, 16, 3), 114 / 255)
    if is_yolox:
        expected[:8] = 0, 0.4, 1
    else:
        expected[2:10] = 1, 0.4, 0
    np.testing.assert_allclose(cells, expected, atol=1e-5)


@pytest.mark.parametrize("preprocessing", ["ultralytics", "yolox"])
def test_preprocessing_matches_opencv(preprocessing):
    random = np.random.default_rng(0)
    for height, width in [
        (1, 1),
        (96, 128),
        (288, 384),
        *random.integers(20, 500, (20, 2)).tolist(),
    ]:
        image = random.integers(0, 256, (height, width, 3), np.uint8)
        scale = min(96 / height, 128 / width)
        to_integer = round if preprocessing == "ultralytics" else lambda side: int(side + 1e-9)
        resized = cv2.resize(image, (to_integer(width * scale), to_integer(height * scale)))
        padding = np.subtract(SIZE, resized.shape[:2])
        before = padding // 2 * (preprocessing == "ultralytics")
        widths = [*zip(before, padding - before, strict=True), (0, 0)]
        pixels = preprocess_image(Image.fromarray(image), SIZE, preprocessing)
        rgb = pixels * 255 if preprocessing == "ultralytics" else pixels[..., ::-1]
        errors = rgb - np.pad(resized, widths, constant_values=114)
        assert abs(errors).max() < 2.5 and abs(errors.mean()) < 0.3  # Both round in fixed point.


@pytest.mark.parametrize(("core_count", "expected"), [(1, [1, 1]), (2, [2, 1]), (8, [8, 7])])
def test_workers_share_a_session_without_spinning(path, monkeypatch, core_count, expected):
    monkeypatch.setattr("yad2k_utils.models.onnx.session.get_thread_count", lambda: core_count)
    detector = Detector(graphs.save_color_model(path, imgsz=list(SIZE)))
    sessions = detector.spec.onnx.session._sessions
    with open_worker_pool(has_one_job=True) as workers:
        workers.submit(detector, IMAGE).result()
    assert len(sessions) == 1
    images = [Image.new("RGB", IMAGE.size, (40 * level, 0, 0)) for level in range(6)]
    with open_worker_pool() as workers:
        outputs = list(workers.map(detector.raw, images))
    np.testing.assert_allclose(outputs, list(map(detector.raw, images)), atol=1e-5)
    options = [session.get_session_options() for session in sessions.values()]
    assert [each.intra_op_num_threads for each in options] == expected
    key = "session.intra_op.allow_spinning"
    assert [each.get_session_config_entry(key) for each in options] == ["1", "0"]


def test_dynamic_size_defaults_to_metadata_and_can_be_changed(path):
    assert Detector(graphs.save_color_model(path)).size == (640, 640)
    assert Detector(graphs.save_color_model(path, imgsz=[64, 96])).size == (64, 96)
    assert Detector(path, size=(32, 64)).raw(IMAGE).shape == (7, 42)
    with pytest.raises(InputError, match="multiple of 32"):
        Detector(path, size=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 320}, "fixed input size 128x96"),
        ({"size": (128, 96)}, "fixed input size 128x96"),
        ({"precision": "int8"}, "Omit --precision"),
        ({"anchors": [[1, 2]]}, "Omit --anchors"),
        ({"cfg": "yolo.cfg"}, "a cfg goes with a Darknet"),
        ({"class_names": ["hat"]}, "1 class names; .* predicts 2 classes"),
    ],
)
def test_inapplicable_option_is_refused(path, options, message):
    with pytest.raises(InputError, match=message):
        Detector(save_model(path, "yolov8"), **options)


@pytest.mark.parametrize("names", [{1: "帽", 0: "it's"}, ["it's", "帽"], {"0": "it's", "1": "帽"}])
def test_class_names_come_from_metadata_unless_overridden(path, names):
    assert load_model(save_model(path, "yolov5", names=names)).class_names == ("it's", "帽")
    assert load_model(path, class_names=["hat", "cap"]).class_names == ("hat", "cap")


def test_class_names_without_metadata(path):
    assert load_model(save_model(path, "yolox", 80)).class_names[16] == "dog"
    assert load_model(save_model(path, "yolox", 2)).class_names == ("class 0", "class 1")
    output = graphs.create_output("end2end", SIZE, 2, [(BOX, 0.8, 1)])
    graphs.save_constant_model(path, [output], INPUT_SHAPE)
    with pytest.raises(InputError, match=r"no class names.*--names"):
        load_model(path)
    with pytest.raises(InputError, match="class index 1, but has only 1"):
        Detector(path, class_names=["hat"])(IMAGE)
    path.with_suffix(".names").write_text("hat\ncap\n")
    assert Detector(path)(IMAGE).labels == ["cap"]
    path.with_suffix(".names").write_text("hat\n\ncap\n")
    with pytest.raises(InputError, match="line 2 is blank"):
        load_model(path)


YOLOV8 = graphs.create_output("yolov8", SIZE, 2)
YOLOV6 = graphs.create_output("yolox_decoded", SIZE, 2) * [1, 1, 1, 1, 1000, 1, 1]
REFUSED_OUTPUTS = [
    ([YOLOV8], {"task": "segment"}, "the segmentation task"),
    ([YOLOV8], {"task": "pose"}, "the pose task"),
    ([YOLOV8], {"task": "obb"}, "the oriented-box task"),
    ([YOLOV8, np.zeros((32, 24, 32))], {}, "the segmentation task"),
    ([np.zeros(1000)], {}, "the classification task"),
    ([np.vstack([YOLOV8, YOLOV8])], {}, "as in a pose"),
    ([np.zeros((300, 84))], {}, r"unknown output layout, \(1, 300, 84\)"),
    ([np.zeros((255, 3, 4))] * 3, {}, "unknown output layout"),
    ([np.tile([0.5, 0.5, 0.1, 0.1, 0.01, 0], (300, 1))], {}, "RT-DETR"),
    ([YOLOV6], {}, "YOLOv6"),
    ([YOLOV8.T], {"names": ["hat", "cap"]}, "does not fit the 2 names"),
    ([YOLOV8], {"end2end": True}, "end2end=True"),
    ([YOLOV8 * np.nan], {}, "not finite"),
    ([YOLOV8], {"names": "list('ab')"}, "'names' is not a Python literal"),
    ([YOLOV8], {"names": {1: "hat", 2: "cap"}}, "each index from 0"),
]


@pytest.mark.parametrize(("outputs", "metadata", "message"), REFUSED_OUTPUTS)
def test_unsupported_export_is_refused_by_name(path, outputs, metadata, message):
    with pytest.raises(InputError, match=rf"best\.onnx.*{message}"):
        load_model(graphs.save_constant_model(path, outputs, INPUT_SHAPE, **metadata))


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        ((1, 96, 128, 3), np.float32, "unknown input layout"),
        ((1, 1, 96, 128), np.float32, "unknown input layout"),
        (INPUT_SHAPE, np.uint8, "unknown input layout"),
        ((1, 3, 96, 10**6), np.float32, "outside 1 to 2048"),
        ((65, 3, 96, 128), np.float32, "batch size 65"),
    ],
)
def test_unsupported_input_is_refused(path, shape, dtype, message):
    with pytest.raises(InputError, match=message):
        load_model(graphs.save_constant_model(path, [YOLOV8], shape, dtype))


@pytest.mark.parametrize("length", [2, 100, -100])
def test_truncated_file_is_refused_without_native_logs(path, length, capfd):
    path.write_bytes(save_model(path, "yolov8").read_bytes()[:length])
    with pytest.raises(InputError, match=r"best\.onnx is truncated"):
        load_model(path)
    assert capfd.readouterr().err == ""


def test_custom_operator_is_refused(path):
    node = helper.make_node("EfficientNMS_TRT", ["images"], ["output"], domain="TRT")
    with pytest.raises(InputError, match=r"custom operator.*EfficientNMS_TRT"):
        load_model(graphs.save_graph(path, [node], {}, INPUT_SHAPE, ["output"]))


@pytest.mark.parametrize("storage", ["initializer", "constant node"])
@pytest.mark.parametrize("location", ["inside", "missing", "parent", "absolute", "symlink"])
def test_external_data_is_read_only_inside_the_model_directory(tmp_path, location, storage):
    (directory := tmp_path / "model").mkdir()
    path = directory / "best.onnx"
    model = onnx.load(save_model(path, "yolov8", 2, [(BOX, 0.8, 1)]))
    tensor = numpy_helper.from_array(numpy_helper.to_array(model.graph.initializer.pop()), "value0")
    for data_path in tmp_path / "outside", directory / "inside":
        data_path.write_bytes(tensor.raw_data)
    (directory / "symlink").symlink_to(tmp_path / "outside")
    locations = {"parent": "../outside", "absolute": str(tmp_path / "outside")}
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=locations.get(location, location))
    if storage == "initializer":
        model.graph.initializer.append(tensor)
    else:
        model.graph.node.insert(0, helper.make_node("Constant", [], ["value0"], value=tensor))
    path.write_bytes(model.SerializeToString())
    if location == "inside":
        assert_detects_box(path, "yolov8", 1)
    else:
        with pytest.raises(InputError, match="has external data that is missing"):
            load_model(path)


def test_detect_imports_no_other_runtime_and_disables_telemetry(path, tmp_path):
    save_model(path, "yolov8", 2, [(BOX, 0.8, 1)])
    IMAGE.save(tmp_path / "a.png")
    arguments = ["detect", str(tmp_path / "a.png"), f"--model={path}", f"--out={tmp_path / 'out'}"]
    code = (
        f"import os, sys; from yad2k_utils.cli import main; assert main({arguments}) == 0;"
        "assert not {'tensorflow', 'ai_edge_litert', 'onnx'} & set(sys.modules);"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
    result = json.loads((tmp_path / "out" / "detections.jsonl").read_text())
    assert result["detections"] == [{"label": "name 1", "score": 0.8, "box": [20, 8, 140, 68]}]


def test_train_and_keras_model_are_refused(path, tmp_path, capsys):
    with pytest.raises(InputError, match="no Keras network"):
        Detector(save_model(path, "yolov8")).keras_model()
    labels, output_directory = assets.IMAGES / "labels.json", tmp_path / "out"
    assert main(["train", str(labels), f"--model={path}", f"--out={output_directory}"]) == 1
    assert "not trained" in capsys.readouterr().err


@pytest.mark.parametrize("layout", ["yolov8", "end2end", "yolox"])
def test_inference_lesson_offers_and_runs_onnx_files(tmp_path, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model_data").mkdir()
    path = save_model(tmp_path / "model_data" / "best.onnx", layout, 2, [(BOX, 0.8, 1)])
    explorer = lesson.create_detector_explorer()
    assert "model_data/best.onnx" in explorer.controls["model"].options
    assert ", 1 after" in explorer(model="model_data/best.onnx").caption
    with pytest.raises(InputError, match="decode YOLOv2"):
        lesson.create_own_detector_explorer(None, Detector(path))()
