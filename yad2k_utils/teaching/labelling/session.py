"""One widget's edits and undo history. Each edit applies to the file as it is on disk now."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from yad2k_utils.data.class_names import match_classes
from yad2k_utils.data.colors import get_class_color, get_text_color
from yad2k_utils.data.thumbnails import read_thumbnail
from yad2k_utils.detector import Detector
from yad2k_utils.errors import InputError
from yad2k_utils.teaching.labelling.dataset import EditableDataset
from yad2k_utils.teaching.labelling.rows import ImageLabels, Row, create_row

PREVIEW_SIDE = 1600
_CONFLICT = "Not saved: these labels were changed elsewhere. This is their current version."


class Session:
    """The actions of the widget. `index` is always an index into `dataset.images`.

    Args:
        dataset: The files.
        detector: Makes a draft for each image that has no labels.
        score_threshold: The lowest score of a prediction in a draft.
    """

    def __init__(
        self,
        dataset: EditableDataset,
        detector: Detector | None = None,
        score_threshold: float | None = None,
    ) -> None:
        self.dataset, self._detector, self._score_threshold = dataset, detector, score_threshold
        if detector and set(self._match_classes(detector)) == {None}:
            raise InputError(
                f"The model {detector.spec.name!r} has none of the dataset's classes, so it would "
                "predict nothing. Omit `model`, or use its class names."
            )
        self._predictions: dict[int, tuple[Row, ...]] = {}
        self._row_texts: dict[int, dict[str, str]] = defaultdict(dict)  # by image, then box id
        self._last_seen: dict[int, ImageLabels] = {}
        self._history: list[tuple[int, ImageLabels, ImageLabels]] = []
        self.index = -1
        self.show_next_unlabelled()

    def show_image(self, index: int) -> None:
        self.index = index % len(self.dataset.images)
        self.preview, self._preview_error = None, ""
        try:
            self.preview = read_thumbnail(self.dataset.images[self.index].path, PREVIEW_SIDE)
        except InputError as error:
            self._preview_error = str(error)

    def step_image(self, offset: int) -> None:
        self.show_image(self.index + offset)

    def show_next_unlabelled(self) -> None:
        images = self.dataset.images
        order = [(self.index + offset) % len(images) for offset in range(1, len(images) + 1)]
        unlabelled = (i for i in order if not (images[i].problem or images[i].label_path.exists()))
        self.show_image(next(unlabelled, max(self.index, 0)))

    def set_box(self, index: int, box_id: str, class_index: int, box: Sequence[float]) -> None:
        """Replace the box `box_id`, or add it if the id is new. `box` is normalized `xyxy`."""
        previous_text = self._row_texts[index].get(box_id)
        row = create_row(class_index, box, previous_text or "")
        self._replace_row(index, previous_text, [row])
        self._row_texts[index][box_id] = row.text

    def delete_box(self, index: int, box_id: str) -> None:
        if text := self._row_texts[index].get(box_id):
            self._replace_row(index, text, [])

    def clear_boxes(self, index: int) -> None:
        """Delete every editable box."""
        self._edit_seen(
            index, lambda old: _with_rows(old, [r for r in old.rows if not r.is_editable])
        )

    def confirm_labels(self, index: int) -> None:
        """Accept a draft, or record that an unlabelled image has no objects."""
        self._edit_seen(index, lambda old: old._replace(status="labelled"))

    def add_class(self, name: str) -> None:
        with self.dataset.lock():
            self.dataset.add_class(name)

    def undo(self) -> None:
        """Revert this session's last edit, and show its image."""
        if not self._history:
            return
        index, before, after = self._history[-1]
        self.show_image(index)
        with self.dataset.lock():
            is_current = self._read_labels(index).matches(after)
            if is_current:
                self.dataset.write_labels(self.dataset.images[index], before)
        self._history.pop()
        if not is_current:
            raise InputError(_CONFLICT)

    def get_state(self) -> dict[str, Any]:
        """Return what the browser shows, as JSON values."""
        images, names = self.dataset.images, self.dataset.read_class_names()
        labels, problem = None, self._preview_error
        try:
            self._predict()
            labels = self._last_seen[self.index] = self._read_labels(self.index)
        except InputError as error:
            problem = problem or str(error)
        colors = map(get_class_color, range(len(names)))
        return {
            "index": self.index,
            "name": images[self.index].name,
            "size": self.preview.size if self.preview else (4, 3),
            "imageCount": len(images),
            "labelledCount": sum(i.label_path.exists() and not i.problem for i in images),
            "classes": [
                {"name": name, "color": color, "textColor": get_text_color(color)}
                for name, color in zip(names, colors, strict=True)
            ],
            "status": labels.status if labels and not problem else "blocked",
            "problem": problem,
            "boxes": self._identify_boxes(labels.rows) if labels and not problem else [],
            "canUndo": bool(self._history),
            "hasLists": self.dataset.has_lists,
        }

    def _identify_boxes(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        """A row keeps its id while its text is unchanged. Old ids stay, to detect conflicts."""
        texts, ids_by_text = self._row_texts[self.index], defaultdict(list)
        for box_id, text in reversed(texts.items()):
            ids_by_text[text].append(box_id)
        boxes = []
        for text, class_index, box, is_editable in rows:
            if box:
                box_id = ids_by_text[text].pop() if ids_by_text[text] else uuid.uuid4().hex
                texts[box_id] = text
                boxes.append(
                    {"id": box_id, "classIndex": class_index, "box": box, "isEditable": is_editable}
                )
        return boxes

    def _match_classes(self, detector: Detector) -> list[int | None]:
        return match_classes(self.dataset.read_class_names(), detector.spec.class_names)

    def _predict(self) -> None:
        """Run the detector on the current image, once, if it has neither labels nor a draft."""
        if not (self._detector and self.preview) or self.index in self._predictions:
            return
        if self._read_labels(self.index).status == "unlabelled":
            detections = self._detector(self.preview, self._score_threshold)
            matches = self._match_classes(self._detector)
            self._predictions[self.index] = tuple(
                create_row(matches.index(model_class), box / (self.preview.size * 2))
                for model_class, box in zip(detections.classes, detections.boxes, strict=True)
                if model_class in matches
            )

    def _read_labels(self, index: int) -> ImageLabels:
        labels = self.dataset.read_labels(self.dataset.images[index])
        if labels.status == "unlabelled" and self._predictions.get(index):
            return ImageLabels("draft", self._predictions[index])
        return labels

    def _replace_row(self, index: int, text: str | None, new_rows: list[Row]) -> None:
        def replace(old: ImageLabels) -> ImageLabels:
            rows, texts = list(old.rows), [row.text for row in old.rows]
            if text is None:
                return _with_rows(old, rows + new_rows)
            if text not in texts or not rows[position := texts.index(text)].is_editable:
                raise InputError(_CONFLICT)
            return _with_rows(old, rows[:position] + new_rows + rows[position + 1 :])

        self._edit(index, replace)

    def _edit_seen(self, index: int, change: Callable[[ImageLabels], ImageLabels]) -> None:
        """As `_edit`, for a change to every row: it must not affect one that was never shown."""

        def check_and_change(old: ImageLabels) -> ImageLabels:
            if not old.matches(self._last_seen[index]):
                raise InputError(_CONFLICT)
            return change(old)

        self._edit(index, check_and_change)

    def _edit(self, index: int, change: Callable[[ImageLabels], ImageLabels]) -> None:
        with self.dataset.lock():
            before = self._read_labels(index)
            after = change(before)
            if not after.matches(before):
                self.dataset.write_labels(self.dataset.images[index], after)
                self._history.append((index, before, after))
                self._predictions[index] = ()
            self._last_seen[index] = after


def _with_rows(labels: ImageLabels, rows: Sequence[Row]) -> ImageLabels:
    """Only `confirm_labels` ends a draft, or claims that an image has no objects."""
    if labels.status == "draft":
        return ImageLabels("draft", tuple(rows))
    has_content = any(row.text.strip() for row in rows)
    return ImageLabels("labelled", tuple(rows)) if has_content else ImageLabels("unlabelled")
