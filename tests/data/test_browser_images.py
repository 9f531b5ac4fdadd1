"""The browser's NumPy images give Pillow's pixels. tests/browser covers decoding and encoding."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from yad2k_utils import InputError
from yad2k_utils.data.browser import image as browser_image
from yad2k_utils.data.browser import reading
from yad2k_utils.data.browser.drawing import Draw
from yad2k_utils.data.images import read_image
from yad2k_utils.models import preprocess


def generate_image_pairs(count, max_side=90):
    """Yield a generator, and the same noise as a Pillow image and a browser image."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        pixels = rng.integers(0, 256, (*rng.integers(1, max_side, 2), 3), np.uint8)
        yield rng, Image.fromarray(pixels), browser_image.fromarray(pixels)


@pytest.mark.parametrize("resample", browser_image.Resampling, ids=lambda value: value.name)
@pytest.mark.parametrize("reducing_gap", [None, 2])
def test_resize_equals_pillow(resample, reducing_gap):
    for rng, expected, actual in generate_image_pairs(40):
        size = tuple(rng.integers(1, 40, 2).tolist())
        np.testing.assert_allclose(
            np.asarray(actual.resize(size, resample, reducing_gap=reducing_gap), int),
            expected.resize(size, Image.Resampling[resample.name], reducing_gap=reducing_gap),
            atol=0 if reducing_gap is None else 2,  # Pillow's block means are off by up to 1.
        )


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "letterbox", "ultralytics", "yolox"])
def test_preprocess_image_equals_pillow(method, monkeypatch):
    pairs = list(generate_image_pairs(20, max_side=120))
    expected = [preprocess.preprocess_image(image, (32, 64), method) for _, image, _ in pairs]
    monkeypatch.setattr(preprocess, "Image", browser_image)
    monkeypatch.setattr(
        preprocess, "_create_blend_masks", preprocess._create_blend_masks.__wrapped__
    )
    actual = [preprocess.preprocess_image(image, (32, 64), method) for _, _, image in pairs]
    np.testing.assert_array_equal(actual, expected)


def test_crop_paste_and_rectangle_equal_pillow_beyond_the_edges():
    for rng, expected, actual in generate_image_pairs(60, max_side=30):
        left, top = rng.integers(-25, 35, 2).tolist()
        width, height = rng.integers(5, 30, 2).tolist()
        box, mask = (left, top, left + width, top + height), rng.integers(0, 256, (9, 7), np.uint8)
        for module, draw, image in (Image, ImageDraw.Draw, expected), (browser_image, Draw, actual):
            image.paste("#0072b2", (top, left), module.fromarray(mask))
            draw(image).rectangle(box, outline="#e69f00", width=2)
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(actual.crop(box), expected.crop(box))


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 1), (5, 7, 3), (5, 7, 4)])
def test_read_image_converts_arrays_as_natively(shape):
    values = np.random.default_rng(0).random(shape)
    np.testing.assert_allclose(
        np.asarray(reading.read_image(values), int), read_image(values), atol=1
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [("none.jpg", r"none\.jpg: No such file"), (b"", "is empty"), ([1, 2], "the image: expected")],
)
def test_read_image_names_the_invalid_source(source, message):
    with pytest.raises(InputError, match=message):
        reading.read_image(source)


def test_missing_pillow_method_is_explained():
    with pytest.raises(AttributeError, match="no 'rotate' in the browser"):
        browser_image.new("RGB", (2, 2)).rotate(90)
