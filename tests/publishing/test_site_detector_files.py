"""What the site's builder writes for `Detector`. tests/browser runs it."""

import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.models.onnx.graphs import create_output, save_color_model, save_constant_model
from yad2k_utils import Detector, InputError
from yad2k_utils.models.browser import site_files
from yad2k_utils.models.browser.registry import deserialize_spec, serialize_spec
from yad2k_utils.models.spec import Head, ModelSpec, PyramidHead
from yad2k_utils.publishing.site.detector import load_camera_model
from yad2k_utils.teaching.lessons.driving import clip


def restore_spec(spec):
    return deserialize_spec(spec.name, json.loads(json.dumps(serialize_spec(spec))))


def assert_same_decoding(spec, outputs):
    restored = restore_spec(spec)
    for field in ("class_names", "size", "stride", "preprocessing", "precision", "score_threshold"):
        assert getattr(restored, field) == getattr(spec, field)
    for actual, expected in zip(
        *(s.decode(outputs, s.size) for s in (restored, spec)), strict=True
    ):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_restored_spec_decodes_grid_and_pyramid_heads():
    heads = Head(np.float32([[1.1, 2.3]]), False, 1.05, True), PyramidHead(16)
    spec = ModelSpec(
        "model", ("a", "b"), heads, (64, 96), "letterbox", None, (), "", 16, "int8", 0.2
    )
    rng = np.random.default_rng(0)
    assert_same_decoding(spec, [rng.random(s, np.float32) for s in [(2, 3, 1, 7), (4, 6, 6)]])


def test_restored_spec_decodes_onnx_and_keeps_its_fixed_size(tmp_path):
    spec = load_camera_model(save_color_model(tmp_path / "colors.onnx", True, (1, 3, 64, 96)))
    assert spec.name == "colors.onnx"
    assert_same_decoding(spec, Detector(spec).predict(np.ones((9, 9, 3))).outputs)
    with pytest.raises(InputError, match="fixed input size 96x64"):
        Detector(restore_spec(spec), size=32)


@pytest.mark.parametrize(("batch_size", "dtype"), [(2, np.float32), (1, np.float16)])
def test_camera_model_that_a_browser_cannot_run_is_refused(tmp_path, batch_size, dtype):
    output = create_output("yolov8", (64, 64), 2)
    path = save_constant_model(tmp_path / "a.onnx", [output], (batch_size, 3, 64, 64), dtype)
    with pytest.raises(InputError, match="float32 input, batch size 1"):
        load_camera_model(path)


def test_missing_camera_model_names_both_options():
    with pytest.raises(InputError, match=r"(?s)no model called none.*--camera-model.*--no-camera"):
        load_camera_model("none.onnx")


def test_site_file_is_split_into_parts_named_by_hash(tmp_path, monkeypatch):
    monkeypatch.setattr(site_files, "PART_BYTES", 4)
    file = site_files.write_site_file(tmp_path, b"0123456789")
    parts = [(tmp_path / "parts" / f"{digest}.bin").read_bytes() for digest in file["parts"]]
    assert (parts, file["byte_count"]) == ([b"0123", b"4567", b"89"], 10)
    assert [hashlib.sha256(part).hexdigest() for part in parts] == file["parts"]


def test_packed_frames_keep_their_times_and_aspect_ratio(monkeypatch):
    monkeypatch.setattr(clip, "MAX_FRAMES", 3)
    with zipfile.ZipFile(io.BytesIO(clip.pack_sample_frames())) as archive:
        assert archive.namelist() == ["0.0", "0.04", "0.08"]
        assert Image.open(archive.open("0.04")).size == (640, 360)
