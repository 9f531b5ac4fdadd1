import numpy as np
import pytest

from yad2k_utils import assets, yolo_head
from yad2k_utils.algorithm import encode_box
from yad2k_utils.algorithm.activations import logit
from yad2k_utils.data.dataset import Dataset, LabeledImage
from yad2k_utils.data.images import read_image
from yad2k_utils.models.backend import tf
from yad2k_utils.models.registry import load_model
from yad2k_utils.training.augmentation import create_whole_sample
from yad2k_utils.training.run import train
from yad2k_utils.training.soft_labels import (
    SoftLabels,
    build_soft_targets,
    compute_soft_loss,
    select_soft_labels,
)

GRID, ANCHORS = (4, 6), np.array([[1, 1]], np.float32)
BOX = np.array([[4 / 6, 1 / 4, 5 / 6, 2 / 4]], np.float32)
LOGITS = np.array([[2, 1, -3]], np.float32)
NO_LABELS = SoftLabels(BOX[:0], np.zeros(0, np.float32), LOGITS[:0])


def test_predictions_of_other_classes_or_no_object_are_dropped():
    odds = np.array([[1, 0, 0, 0.1], [0, 9, 0, 0.1], [0, 0, 9, 0.1], [1, 0, 0, 9]], np.float32)
    boxes = np.tile(np.float32([-0.1, 0, 0.5, 0.5]), (4, 1))
    labels = select_soft_labels(boxes, np.log(odds + 1e-9), [2, 0])
    assert labels.objectness == pytest.approx([0.9, 0.5])
    assert labels.logits.argmax(axis=1).tolist() == [0, 1]
    assert labels.boxes.min() == 0


def test_the_loss_is_lowest_where_the_head_agrees_with_the_teacher():
    batch = [
        SoftLabels(BOX, np.float32([0.9]), -LOGITS),
        NO_LABELS,
        SoftLabels(BOX, np.float32([0.3]), LOGITS),
    ]
    raw = np.zeros((3, *GRID, 1, 8), np.float32)
    raw[..., 4] = -30
    offsets = encode_box(BOX[0], ANCHORS[0], (1, 1), GRID)
    raw[0, 1, 4, 0] = [*offsets, logit(0.9), *-LOGITS[0]]
    raw[2, 1, 4, 0] = [*offsets, logit(0.3), *LOGITS[0] + 7]
    raw = tf.Variable(raw)
    with tf.GradientTape() as tape:
        loss = compute_soft_loss(raw, build_soft_targets(batch, GRID, ANCHORS), ANCHORS)
        scores = loss.object + loss.no_object + loss.classes
    assert [float(loss.box), float(loss.classes)] == pytest.approx([0, 0], abs=1e-4)
    assert np.abs(tape.gradient(scores, raw)).max() < 1e-4

    swapped = compute_soft_loss(raw[::-1], build_soft_targets(batch, GRID, ANCHORS), ANCHORS)
    assert swapped.object > loss.object + 0.1
    assert swapped.classes > 1


def test_a_batch_without_soft_labels_has_only_the_no_object_term():
    loss = compute_soft_loss(
        np.zeros((1, *GRID, 1, 8)), build_soft_targets([NO_LABELS], GRID, ANCHORS), ANCHORS
    )
    assert [float(term) for term in loss] == pytest.approx([0, 0, 24 * np.log(2), 0], abs=1e-4)


def test_soft_labels_preserve_an_unlabeled_object(tmp_path):
    def create_dataset(name):
        path, box = tmp_path / f"{name}.png", np.array([[43.0, 73, 104, 180]])
        read_image(assets.IMAGES / f"{name}.jpg").resize((256, 192)).save(path)
        image = LabeledImage(path, (192, 256), box, np.array([1]), np.array([False]), np.ones(1))
        return Dataset(tmp_path, ("bicycle", "dog"), (image,))

    dataset = create_dataset("dog")
    options = {"size": 256, "views": 1, "epochs": 12, "progress": False, "head_type": "grid"}
    options["validation"] = create_dataset("road1")  # Its score is not used.

    def compute_bicycle_score(soft):
        directory = train(dataset, tmp_path / str(soft), soft_labels=soft, **options).folder
        spec, pixels = (
            load_model(directory),
            create_whole_sample(dataset.photos[0], (256, 256)).render(),
        )
        confidence, _, _, probs = yolo_head(
            spec.build(spec.size)(pixels[None])[0], spec.heads[0].anchors
        )
        return (confidence * probs)[..., 0].max()

    assert compute_bicycle_score(True) > 2 * compute_bicycle_score(False)
