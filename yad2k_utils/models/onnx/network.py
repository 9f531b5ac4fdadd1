"""An ONNX export as `Detector` uses it: preprocessed pixels in, one output for its head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from yad2k_utils.algorithm.arrays import FloatArray, Shape
from yad2k_utils.algorithm.postprocess import YoloOutputs
from yad2k_utils.errors import InputError
from yad2k_utils.models.onnx.layouts import OnnxHead


class Session(Protocol):
    """A graph in ONNX Runtime or in its browser build. `session.OnnxSession` documents it."""

    @property
    def path(self) -> object: ...
    @property
    def input_size(self) -> tuple[int | None, int | None]: ...
    def run(self, channels: FloatArray) -> list[FloatArray]: ...


@dataclass(frozen=True)
class OnnxNetwork:
    """A loaded graph, and the head that decodes its output."""

    session: Session
    head: OnnxHead

    @property
    def needs_nms(self) -> bool:
        return self.head.layout != "end2end"

    def __call__(self, pixels: FloatArray) -> list[FloatArray]:
        """(height, width, 3) input values -> [the first output, without its batch axis]."""
        return [self.session.run(pixels.transpose(2, 0, 1))[0][0]]

    def decode(self, outputs: Sequence[FloatArray], size: Shape) -> YoloOutputs:
        """Decode what a call at input `size` returned, as `OnnxHead.decode` does."""
        return self.head.decode(outputs[0], size)

    def validate_options(self, size: Shape, precision: str) -> None:
        """Raise `InputError` unless the graph runs at this input `size` and `precision`."""
        path, (height, width) = self.session.path, self.session.input_size
        if precision != "float32":
            raise InputError(f"{path} runs as exported, not in {precision}. Omit --precision.")
        if size != (height or size[0], width or size[1]):
            raise InputError(
                f"{path} has the fixed input size {width or 'any'}x{height or 'any'}. Omit --size, "
                "or export it again at another size or with a dynamic one."
            )
