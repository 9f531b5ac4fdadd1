"""Model files that run without this package: the network, box decoding and metadata.

Tensor layouts and the shared metadata keys are those of a YOLOv8 export in each format.
"""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from yad2k_utils.algorithm.arrays import Shape
from yad2k_utils.algorithm.pyramid import create_anchor_points
from yad2k_utils.models.backend import tf
from yad2k_utils.models.convert import OUTPUT_NAME, convert_to_litert, convert_to_onnx
from yad2k_utils.models.frozen_graph import INPUT_NAME
from yad2k_utils.models.spec import MAX_LOG_DISTANCE, Head, ModelSpec, Precision, PyramidHead


def build_tflite_file(
    spec: ModelSpec, size: Shape, precision: Precision, metadata: Mapping[str, object]
) -> bytes:
    """Return a .tflite file whose boxes are fractions of the input's (height, width) `size`."""
    content = convert_to_litert(
        spec, size, precision, lambda logits: _decode_heads(spec.heads, logits, (1, 1))
    )
    file = io.BytesIO(_add_signature(content))
    # LiteRT's convention for associated files is a ZIP archive after the flatbuffer.
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo("metadata.json"), json.dumps(metadata, indent=1))
    return file.getvalue()


def build_onnx_file(spec: ModelSpec, size: Shape, metadata: Mapping[str, object]) -> bytes:
    """Return an .onnx file whose boxes are in pixels of the input's (height, width) `size`."""
    model = convert_to_onnx(spec, size, lambda logits: _decode_heads(spec.heads, logits, size))
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=str(value))
    return bytes(model.SerializeToString())


def _decode_heads(
    heads: Sequence[Head | PyramidHead], logits: Sequence[tf.Tensor], extent: Shape
) -> tf.Tensor:
    """Return (1, 4 + classes, boxes): cxcywh where the input measures `extent`, then scores."""
    rows = [
        _decode_head(head, raw, extent) if isinstance(head, Head) else _decode_level(raw, extent)
        for head, raw in zip(heads, logits, strict=True)
    ]
    return tf.transpose(tf.concat(rows, axis=1), (0, 2, 1))


def _decode_head(head: Head, logits: tf.Tensor, extent: Shape) -> tf.Tensor:
    """`Head.decode` in TensorFlow operations, to (1, boxes, 4 + classes)."""
    _, rows, columns, _, channels = logits.shape
    # Zero logits decode to the prior boxes: each anchor at the center of each cell.
    _, prior_xy, prior_wh, _ = head.decode(np.zeros(logits.shape[1:], np.float32))
    scale = np.array(extent[::-1], np.float32)
    prior_xy, prior_wh = (prior.reshape(1, -1, 2) * scale for prior in (prior_xy, prior_wh))

    flat = tf.reshape(logits, (1, -1, channels))
    t_xy, t_wh, objectness, classes = tf.split(flat, (2, 2, 1, channels - 5), axis=2)
    xy = (tf.sigmoid(t_xy) - 0.5) * (head.scale_xy * scale / (columns, rows)) + prior_xy
    factor = tf.square(2 * tf.sigmoid(t_wh)) if head.new_coords else tf.exp(tf.minimum(t_wh, 20))
    class_probs = tf.nn.softmax(classes) if head.softmax else tf.sigmoid(classes)
    wh, objectness = factor * prior_wh, tf.sigmoid(objectness)
    if head.scale_xy > 1:  # A box can then lie entirely outside the input; `Detector` drops those.
        overlap = tf.minimum(xy, scale - xy) + wh / 2
        objectness *= tf.cast(tf.reduce_min(overlap, axis=2, keepdims=True) > 0, tf.float32)
    return tf.concat([xy, wh, objectness * class_probs], axis=2)


def _decode_level(logits: tf.Tensor, extent: Shape) -> tf.Tensor:
    """`PyramidHead.decode` in TensorFlow operations, to (1, boxes, 4 + classes)."""
    _, rows, columns, channels = logits.shape
    points, _ = create_anchor_points((rows, columns), strides=[1])
    scale = np.divide(extent[::-1], (columns, rows), dtype=np.float32)
    ltrb, classes = tf.split(tf.reshape(logits, (1, -1, channels)), (4, channels - 4), axis=2)
    lt, rb = tf.split(tf.exp(tf.minimum(ltrb, MAX_LOG_DISTANCE)), 2, axis=2)
    xy, wh = ((rb - lt) / 2 + points) * scale, (lt + rb) * scale
    return tf.concat([xy, wh, tf.sigmoid(classes)], axis=2)


def _add_signature(content: bytes) -> bytes:
    """Name the input and output for `get_signature_runner`: a traced function has no signature."""
    model: Any = flatbuffer_utils.convert_bytearray_to_object(content)
    graph = model.subgraphs[0]
    signature = schema.SignatureDefT(
        signatureKey="serving_default",
        inputs=[schema.TensorMapT(INPUT_NAME, graph.inputs[0])],
        outputs=[schema.TensorMapT(OUTPUT_NAME, graph.outputs[0])],
    )
    model.signatureDefs = [signature]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))
