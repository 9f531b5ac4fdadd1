"""Trace a Keras network to a graph without variables or large constants, for the converters.

A converter copies every constant many times. So the large convolution kernels are inputs of the
graph that it gets, and are written into its result afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yad2k_utils.algorithm.arrays import FloatArray
from yad2k_utils.models.backend import keras, tf

INPUT_NAME = "images"

_MIN_DEFERRED_SIZE = 2**17


class FrozenGraph(NamedTuple):
    definition: tf.compat.v1.GraphDef
    inputs: list[tf.Tensor]
    """The image, then one for each of `kernels`."""
    outputs: list[tf.Tensor]
    kernels: list[FloatArray]
    """The first convolution's, then the large ones."""


def freeze_network(
    network: keras.Model,
    forward: Callable[[tf.Tensor], list[tf.Tensor]],
    input_shape: Sequence[int],
    kernel_axes: Sequence[int],
) -> FrozenGraph:
    """Trace `forward`, which calls `network`, on a float32 image of `input_shape`.

    Args:
        kernel_axes: The target format's order of a kernel's (height, width, inputs, outputs) axes.
            The transpose from it cancels the one that the converter adds.
    """
    # A convolution without a bias precedes a batch norm, which folds only into a constant kernel.
    deferred = [
        layer.kernel
        for index, layer in enumerate(_iter_convolutions(network))
        if index == 0 or (layer.use_bias and np.prod(layer.kernel.shape) >= _MIN_DEFERRED_SIZE)
    ]
    kernels = [variable.numpy().transpose(kernel_axes) for variable in deferred]
    constants = [(v, v.numpy()) for v in network.variables if all(v is not d for d in deferred)]
    with tf.Graph().as_default() as graph:
        inputs = [tf.compat.v1.placeholder(tf.float32, input_shape, INPUT_NAME)]
        values = [(variable, tf.constant(array)) for variable, array in constants]
        for variable, kernel in zip(deferred, kernels, strict=True):
            inputs.append(tf.compat.v1.placeholder(tf.float32, kernel.shape, "kernel"))
            values.append((variable, tf.transpose(inputs[-1], np.argsort(kernel_axes))))
        with keras.StatelessScope(values):
            outputs = forward(inputs[0])
    return FrozenGraph(graph.as_graph_def(), inputs, outputs, kernels)


def _iter_convolutions(network: keras.Model) -> Iterator[keras.layers.Conv2D]:
    for layer in network.layers:
        if isinstance(layer, keras.Model):
            yield from _iter_convolutions(layer)
        elif isinstance(layer, keras.layers.Conv2D) and layer.groups == 1:
            yield layer
