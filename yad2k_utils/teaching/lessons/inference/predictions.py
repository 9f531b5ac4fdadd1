"""The models that the explorers offer, with a cache of their predictions."""

from pathlib import Path
from weakref import WeakKeyDictionary

from yad2k_utils.data.imaging import Image
from yad2k_utils.detector import Detector, Prediction
from yad2k_utils.models.loading import find_local_models
from yad2k_utils.samples import list_sample_names, read_sample_raw
from yad2k_utils.teaching import scenes

# Keyed by `id(image)`, which cannot be reused while the prediction references the image.
_prediction_cache: WeakKeyDictionary[Detector, dict[int, Prediction]] = WeakKeyDictionary()


class Models:
    """`detector`, then the other models on this computer, which load when they are chosen.

    With no detector, the first is the course model, with its stored predictions for the samples.
    """

    def __init__(self, detector: Detector | None) -> None:
        self.default = detector or _load_course_model()
        name = Path(self.default.spec.name).name
        self._detectors = {name: self.default}
        self._sources = find_local_models()
        self.names = list(dict.fromkeys([name, *self._sources]))

    def predict(self, name: str, image: Image.Image) -> Prediction:
        if name not in self._detectors:
            self._detectors[name] = Detector(self._sources[name])
        detector = self._detectors[name]
        predictions = _prediction_cache.setdefault(detector, {})
        if id(image) not in predictions:
            predictions[id(image)] = detector.run(*detector.prepare(image))
        return predictions[id(image)]


def _load_course_model() -> Detector:
    detector = Detector()
    _prediction_cache[detector] = {
        id(image): Prediction(detector.spec, image, [read_sample_raw(name)], detector.size)
        for name in list_sample_names()
        for image in [scenes.read_image(name)]
    }
    return detector
