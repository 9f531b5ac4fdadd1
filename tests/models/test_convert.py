"""Kernels that bypass the converter, against TensorFlow's conversion of the whole network."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from tests.models.files import conv, last_conv, net, region, write_model
from yad2k_utils.models.backend import tf
from yad2k_utils.models.convert import convert_to_litert, convert_to_onnx
from yad2k_utils.models.registry import load_model

SIZE = (64, 64)
PIXELS = np.random.default_rng(0).random((1, *SIZE, 3), np.float32)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    """Its first kernel is too small to be quantized, and its third has 147,456 elements."""
    layers = net() + conv(8) + conv(128) + conv(128) + last_conv(30) + region(classes=1)
    return load_model(write_model(tmp_path_factory.mktemp("model"), layers))


def run_litert(content):
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    (image_input,) = interpreter.get_input_details()
    interpreter.set_tensor(image_input["index"], PIXELS)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_litert_file_matches_the_converters_own(spec, precision):
    function = tf.function(spec.build(SIZE), autograph=False).get_concrete_function(PIXELS)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if precision == "int8" else []
    expected, actual = converter.convert(), convert_to_litert(spec, SIZE, precision)
    assert len(actual) == pytest.approx(len(expected), rel=0.02)
    np.testing.assert_allclose(run_litert(actual), run_litert(expected), atol=1e-5)


def test_onnx_file_has_one_input_and_matches_keras(spec):
    from onnx.reference import ReferenceEvaluator

    model = convert_to_onnx(spec, SIZE, lambda logits: logits[0])
    assert [each.name for each in model.graph.input] == ["images"]
    (actual,) = ReferenceEvaluator(model).run(None, {"images": PIXELS.transpose(0, 3, 1, 2)})
    np.testing.assert_allclose(actual, spec.build(SIZE)(PIXELS), atol=1e-4)
