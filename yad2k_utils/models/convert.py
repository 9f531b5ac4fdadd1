"""Convert a Keras network to LiteRT's format or to ONNX."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.errors import InputError
from yad2k_utils.models.backend import apply_cpu_quota, keras, tf
from yad2k_utils.models.frozen_graph import INPUT_NAME, freeze_network
from yad2k_utils.models.log_suppression import suppress_native_logs
from yad2k_utils.models.spec import ModelSpec, Precision

if TYPE_CHECKING:
    from onnx import ModelProto

Decoder = Callable[[list[tf.Tensor]], tf.Tensor]
"""Maps the heads' logits to one output tensor, in TensorFlow operations."""

OUTPUT_NAME = "output0"
ONNX_OPSET = 17

_INT8_KERNEL_VERSION = 5
"""The version of CONV_2D that takes float32 activations and a kernel with per-channel scales."""


def convert_to_litert(
    spec: ModelSpec, size: Shape, precision: Precision, decode: Decoder | None = None
) -> bytes:
    """Return a .tflite file for one (height, width) image, with the outputs in their order.

    "int8" is dynamic-range quantization, which needs no calibration images.
    """
    apply_cpu_quota()
    network = spec.build(size)

    def forward(pixels: tf.Tensor) -> list[tf.Tensor]:
        logits = list(keras.tree.flatten(network(pixels, training=False)))
        return logits if decode is None else [decode(logits)]

    graph = freeze_network(network, forward, (1, *size, 3), kernel_axes=(3, 0, 1, 2))
    with _suppress_converter_logs("absl"):
        converter = tf.compat.v1.lite.TFLiteConverter(graph.definition, graph.inputs, graph.outputs)
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if precision == "int8" else []
        return _embed_kernels(converter.convert(), graph.kernels, precision)


def convert_to_onnx(spec: ModelSpec, size: Shape, decode: Decoder) -> "ModelProto":
    """Return a float32 graph that takes one (1, 3, height, width) image."""
    import onnx
    import tf2onnx

    apply_cpu_quota()
    network = spec.build(size)

    def forward(pixels: tf.Tensor) -> list[tf.Tensor]:
        logits = network(tf.transpose(pixels, (0, 2, 3, 1)), training=False)
        return [decode(keras.tree.flatten(logits))]

    graph = freeze_network(network, forward, (1, 3, *size), kernel_axes=(3, 2, 0, 1))
    input_names, output_name = [x.name for x in graph.inputs], graph.outputs[0].name
    with _suppress_converter_logs("tf2onnx", "tensorflow"):
        model: ModelProto = tf2onnx.convert.from_graph_def(
            graph.definition,
            input_names=input_names,
            output_names=[output_name],
            opset=ONNX_OPSET,
            tensors_to_rename={input_names[0]: INPUT_NAME, output_name: OUTPUT_NAME},
        )[0]
    del model.graph.input[1:]
    model.graph.initializer.extend(
        map(onnx.numpy_helper.from_array, graph.kernels, input_names[1:])
    )
    try:  # tf2onnx only logs an operation that it cannot convert, and leaves it in the graph.
        onnx.checker.check_model(model)
    except onnx.checker.ValidationError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{spec.name} cannot be converted to ONNX: {reason}") from error
    return model


@contextmanager
def _suppress_converter_logs(*logger_names: str) -> Iterator[None]:
    """The converters log advice to their own developers."""
    with suppress_native_logs(), ExitStack() as stack:
        for logger in map(logging.getLogger, logger_names):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


def _embed_kernels(content: bytes, kernels: Sequence[FloatArray], precision: Precision) -> bytes:
    """Replace each input of the .tflite file `content`, except the first, with a constant.

    Args:
        kernels: (outputs, height, width, inputs) arrays, in the order of those inputs.
        precision: With "int8", all kernels but the first are quantized. The first does little of
            the computation, but quantizing it would cause most of int8's error.
    """
    model: Any = flatbuffer_utils.convert_bytearray_to_object(content)
    graph = model.subgraphs[0]
    for index, (tensor_index, kernel) in enumerate(zip(graph.inputs[1:], kernels, strict=True)):
        tensor, values = graph.tensors[tensor_index], kernel
        if precision == "int8" and index > 0:
            values, tensor.quantization = _quantize_kernel(kernel)
            tensor.type = schema.TensorType.INT8
        tensor.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT(values.ravel().view(np.uint8)))
    graph.inputs = graph.inputs[:1]
    for code in model.operatorCodes:
        if precision == "int8" and code.builtinCode == schema.BuiltinOperator.CONV_2D:
            code.version = max(code.version, _INT8_KERNEL_VERSION)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _quantize_kernel(kernel: FloatArray) -> tuple[Any, schema.QuantizationParametersT]:
    """Return int8 values and their parameters: symmetric, with a scale for each output channel."""
    scales = np.abs(kernel).max(axis=(1, 2, 3)).clip(1e-9).astype(np.float64) / 127
    values = np.rint(kernel / scales[:, None, None, None]).astype(np.int8)
    zero_points = np.zeros(len(scales), np.int64)
    return values, schema.QuantizationParametersT(scale=scales.tolist(), zeroPoint=zero_points)
