"""`read_image` and `Detector` in the site's kernel, against the same calls natively."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms
from playwright.sync_api import expect

from tests.browser.camera_view import IS_RELEASED, TIMEOUT_MS, show_camera, start_camera
from tests.site.network_traffic import assert_nothing_is_sent
from tools.live_site import open_isolated_page, open_site_notebook, serve_site
from yad2k_utils import Detector, assets, iou
from yad2k_utils.data.colors import get_class_color
from yad2k_utils.data.images import read_image
from yad2k_utils.models.browser.site_files import write_site_file

DOG = assets.IMAGES / "dog.jpg"
SET_UP = """
import base64, io, json
import numpy as np
from yad2k_utils import Detector, assets
from yad2k_utils.data.images import read_image

def print_array(values):
    np.save(stream := io.BytesIO(), values)
    print(base64.b64encode(stream.getvalue()).decode())
"""
OWN_DETECTOR = """
import numpy as np
from yad2k_utils.teaching.lessons import filtering, inference

def filter_boxes(box_confidence, boxes, box_class_probs, threshold):
    scores = box_confidence * box_class_probs
    keep = scores.max(axis=-1) >= threshold
    return scores.max(axis=-1)[keep], boxes[keep], scores.argmax(axis=-1)[keep]

filtering.FILTER_BOXES.check(filter_boxes)
inference.create_own_detector_explorer()
"""


@pytest.fixture(scope="module")
def notebook(browser, site_directory):
    with serve_site(site_directory) as site, open_isolated_page(browser, site) as page:
        notebook = open_site_notebook(page, site, "03_iou.ipynb")
        notebook.execute(SET_UP)
        yield notebook


def evaluate_array(notebook, expression):
    return np.load(io.BytesIO(base64.b64decode(notebook.execute(f"print_array({expression})"))))


def encode_image(image, format, orientation=1, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(stream := io.BytesIO(), format, exif=exif, **options)
    return stream.getvalue()


def create_image_files():
    image = Image.open(DOG).resize((96, 64))
    translucent = image.copy()
    translucent.putalpha(Image.linear_gradient("L").resize(image.size))
    gray_16_bit = Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)
    # With red and green exchanged, color management would change every pixel.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    return {
        **{f"JPEG, orientation {n}": encode_image(image, "JPEG", n) for n in range(1, 9)},
        "JPEG with a profile": encode_image(image, "JPEG", icc_profile=profile),
        "CMYK JPEG": encode_image(image.convert("CMYK"), "JPEG"),
        "PNG, orientation 6": encode_image(image, "PNG", 6),
        "PNG with alpha": encode_image(translucent, "PNG"),
        "PNG with a palette": encode_image(image.quantize(16), "PNG", transparency=3),
        "16-bit PNG": encode_image(gray_16_bit, "PNG"),
        "WebP": encode_image(image, "WEBP", lossless=True),
        "wider than a tile": encode_image(image.resize((4200, 9)), "JPEG"),
        "higher than a tile": encode_image(image.resize((4200, 9)), "JPEG", 6),
    }


FILES = create_image_files()


@pytest.mark.parametrize("name", FILES)
def test_read_image_equals_native(notebook, name):
    pixels = evaluate_array(notebook, f"read_image({FILES[name]!r})")
    np.testing.assert_allclose(pixels.astype(int), read_image(FILES[name]), atol=1)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("read_image(b'Dear diary')", "not an image in a format that this browser reads"),
        ("read_image((assets.IMAGES / 'dog.jpg').read_bytes()[:60_000])", "damaged"),
        (f"read_image({FILES['PNG with alpha'][:5000]!r})", "damaged"),
        ("Detector('yolov2')", "no model called yolov2: it has course, colors.onnx"),
        ("Detector(size=320).load()", "has course at 608x608 int8, .* not at 320x320 int8"),
        ("Detector(anchors=[[1, 1]])", "cannot replace a model's anchors"),
        ("Detector().keras_model()", "Keras does not run in a browser"),
    ],
    ids=["text", "truncated JPEG", "truncated PNG", "model", "size", "anchors", "Keras"],
)
def test_invalid_input_raises_input_error(notebook, code, message):
    with pytest.raises(RuntimeError, match=f"InputError.*{message}"):
        notebook.execute(code)


def test_part_with_wrong_hash_is_refused_and_downloaded_again(notebook, site_directory):
    directory = site_directory / "detector"
    file = write_site_file(directory, b"weights")
    path = directory / "parts" / f"{file['parts'][0]}.bin"
    path.write_bytes(b"<html/>")
    code = (
        "from yad2k_utils.models.browser.site_files import download_site_file\n"
        f"print(download_site_file({file}, 'test').to_bytes())"
    )
    with pytest.raises(RuntimeError, match="Could not download"):
        notebook.execute(code)
    path.write_bytes(b"weights")
    assert "b'weights'" in notebook.execute(code)
    path.unlink()


def test_float32_output_equals_native(notebook):
    raw = evaluate_array(notebook, "Detector(precision='float32').raw(assets.IMAGES / 'dog.jpg')")
    np.testing.assert_allclose(raw, Detector(precision="float32").raw(DOG), atol=2e-3)


def test_default_detector_finds_the_native_objects_and_draws_them(notebook):
    code = "detections = next(Detector().predict_each([assets.IMAGES / 'dog.jpg'])).detections()"
    labels, scores, boxes = zip(
        *json.loads(notebook.execute(f"{code}\nprint(json.dumps(list(detections)))")), strict=True
    )
    expected = Detector()(DOG)
    assert list(labels) == expected.labels == ["dog", "bicycle", "truck"]
    np.testing.assert_allclose(scores, expected.scores, atol=0.05)
    assert iou(np.array(boxes), expected.boxes).diagonal().min() > 0.85
    annotated = evaluate_array(notebook, "detections.draw()")
    left, top, _, bottom = np.rint(boxes[0]).astype(int)
    assert f"#{bytes(annotated[(top + bottom) // 2, left]).hex()}" == get_class_color(
        expected.classes[0]
    )


def test_onnx_output_holds_the_image_colors(notebook):
    raw = evaluate_array(
        notebook, "Detector('colors.onnx').raw(np.full((50, 50, 3), (255, 0, 51)))"
    )
    np.testing.assert_allclose(raw[:, 5:], np.tile([0.2, 0, 1], (189, 1)), atol=1e-4)


def test_upload_runs_on_the_learners_function_and_stays_on_the_device(page, site, tmp_path):
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    notebook = open_site_notebook(page, site, "03_iou.ipynb")
    notebook.replace_cells(OWN_DETECTOR)
    notebook.run_all()
    expect(notebook.explorers).to_contain_text("Yours: filter_boxes")
    assert [url for url in urls if "/parts/" in url] == [], "a sample needs no model"
    sideways = Image.open(assets.IMAGES / "horses.jpg").transpose(Image.Transpose.ROTATE_90)
    (tmp_path / "phone.jpg").write_bytes(encode_image(sideways, "JPEG", 6, quality=95))
    (tmp_path / "notes.jpg").write_text("Not an image")
    picture = notebook.explorers.locator(".yc-picture")
    with assert_nothing_is_sent(page, site):
        for name, text in (
            ("notes.jpg", "notes.jpg: damaged, or not an image"),
            ("phone.jpg", "horse 0."),
        ):
            with page.expect_file_chooser() as chooser:
                notebook.explorers.locator(".widget-upload").click()
            chooser.value.set_files(tmp_path / name)
            expect(picture).to_contain_text(text, timeout=TIMEOUT_MS)
    expect(picture).to_contain_text("The package keeps the same boxes.")
    assert notebook.get_errors() == []


def test_camera_frames_are_detected_on_the_device(page, site):
    camera = show_camera(open_site_notebook(page, site, "03_iou.ipynb"), "Camera()")
    with assert_nothing_is_sent(page, site):
        start_camera(camera)
        camera.get_by_role("slider").fill("1")
        expect(camera).to_contain_text("a second: nothing", timeout=TIMEOUT_MS)
        camera.get_by_role("button", name="Stop the camera").click()
    assert page.evaluate(IS_RELEASED)


def test_clip_explorer_encodes_each_frame_in_its_callback(page, site):
    notebook = open_site_notebook(page, site, "03_iou.ipynb")
    notebook.replace_cells(
        "from yad2k_utils.teaching.lessons import driving\ndriving.create_clip_explorer()"
    )
    notebook.run_all()
    notebook.explorers.locator(".noUi-handle").first.press("ArrowRight")
    expect(notebook.explorers).to_contain_text("Frame 51, 2.04 seconds", timeout=TIMEOUT_MS)
