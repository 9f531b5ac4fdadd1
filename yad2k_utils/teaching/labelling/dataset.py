"""The files of a dataset that is being labelled. Nothing is cached, as widgets share them.

To a label reader, an image without a label file is background. So the data.yaml that is created
here names lists of the labelled images. A dataset that already defines its splits keeps them.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike

import yaml
from filelock import FileLock, Timeout

from yad2k_utils.data.class_names import normalize_class_name
from yad2k_utils.data.labels import discover_dataset
from yad2k_utils.data.labels.descriptors import (
    find_class_names,
    find_descriptor,
    is_class_list,
    read_class_list,
)
from yad2k_utils.data.labels.directory_conventions import require_existing_path, walk_files
from yad2k_utils.data.labels.documents import read_lines
from yad2k_utils.data.labels.fields import locate_errors, parse_class_name
from yad2k_utils.data.labels.formats import YOLO, identify_file
from yad2k_utils.data.labels.image_index import is_image_file
from yad2k_utils.data.labels.image_pairing import find_yolo_labels
from yad2k_utils.data.labels.layout import LabelFile
from yad2k_utils.errors import InputError
from yad2k_utils.files import LOCK_NAME, write_atomically
from yad2k_utils.teaching.labelling.data_yaml import append_class_name, append_entry
from yad2k_utils.teaching.labelling.image_files import (
    LIST_NAMES,
    ImageFile,
    check_is_root,
    pair_images,
)
from yad2k_utils.teaching.labelling.rows import ImageLabels, Row, read_rows

_LOCK_TIMEOUT_S = 10


class EditableDataset:
    """A directory of images and YOLO labels. Call the methods that write inside `lock`.

    Args:
        directory: It gets a data.yaml, unless it has one or its labels are split already.
        class_names: Those that the dataset lacks are added.

    Attributes:
        has_lists: Whether the data.yaml lists the labelled images, and so excludes the others.
    """

    def __init__(self, directory: str | PathLike[str], class_names: Sequence[str] = ()) -> None:
        self.directory = require_existing_path(directory)
        if not self.directory.is_dir():
            raise InputError(f"{self.directory} is a file. Give the directory of the images.")
        with locate_errors("classes"):
            class_names = list(map(parse_class_name, class_names))
        paths = list(walk_files(self.directory))
        self._class_lists = list(filter(is_class_list, paths))
        descriptor = find_descriptor(self.directory)
        if not descriptor:
            check_is_root(self.directory)
        entries = descriptor.list_split_entries() if descriptor else {}
        self.has_lists = any([LIST_NAMES.get(split)] == entries[split] for split in entries)
        files = [LabelFile(None, path) for path in paths if is_image_file(path)]
        has_labels = not self.has_lists and bool(entries or any(map(identify_file, paths)))
        needs_descriptor = not descriptor
        if has_labels:
            files, can_list = self._discover_labels()
            needs_descriptor &= can_list
        self.images = pair_images(self.directory, files)
        if not self.images:
            raise InputError(f"{self.directory} contains no images.")
        # A list would leave out an image that has a problem, and its labels with it.
        needs_descriptor &= not any(i.problem and i.label_path.exists() for i in self.images)
        has_names = descriptor or has_labels or self._class_lists
        names = self.read_class_names() if has_names else class_names[:1]
        if not names:
            raise InputError(f'{self.directory} has no classes yet. Give them: classes=["cat"].')
        with self.lock():
            if needs_descriptor:
                self._create_descriptor(names)
            self._update_lists(self.images)
            for name in class_names:
                self.add_class(name)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other widgets and processes, and report a failed write as an `InputError`."""
        try:
            with FileLock(self.directory / LOCK_NAME, timeout=_LOCK_TIMEOUT_S):
                yield
        except Timeout:
            raise InputError(f"Not saved: another program has locked {self.directory}.") from None
        except OSError as error:
            raise InputError(f"Cannot write in {self.directory}: {error.strerror}.") from None

    def read_class_names(self) -> tuple[str, ...]:
        descriptor = find_descriptor(self.directory)
        if descriptor and descriptor.list_split_entries():
            return descriptor.read_class_names()
        return find_class_names(self.directory, self._class_lists)

    def add_class(self, name: str) -> int:
        """Return the index of the class `name`, which is appended if the dataset lacks it."""
        with locate_errors("Cannot add the class"):
            name = parse_class_name(name)
        names = self.read_class_names()
        for index, existing_name in enumerate(names):
            if normalize_class_name(existing_name) == normalize_class_name(name):
                return index
        self._check_index_is_unused(len(names), name)
        descriptor = find_descriptor(self.directory)
        if descriptor and isinstance(descriptor.fields.get("names"), list | dict):
            append_class_name(descriptor.path, name, len(names))
        # Darknet's obj.data also states the number of classes, as does the network's cfg.
        if not descriptor or descriptor.path.suffix != ".data":
            for path in self._class_lists:
                if read_class_list(path) == names:
                    write_atomically(path, "".join(f"{n}\n" for n in (*names, name)).encode())
        if self.read_class_names() != (*names, name):
            raise InputError(f"Add {name!r} to the class names of {self.directory} by hand.")
        return len(names)

    def read_labels(self, image: ImageFile) -> ImageLabels:
        """Raise `InputError` if `image` cannot be labelled, or its label file is malformed."""
        if image.problem:
            raise InputError(image.problem)
        class_count = len(self.read_class_names())
        if image.label_path.exists():
            return ImageLabels("labelled", read_rows(image.label_path, class_count))
        if image.draft_path.exists():
            return ImageLabels("draft", read_rows(image.draft_path, class_count))
        return ImageLabels("unlabelled")

    def write_labels(self, image: ImageFile, labels: ImageLabels) -> None:
        """Write the file for `labels.status`, and then delete that of any other status."""
        paths = {"labelled": image.label_path, "draft": image.draft_path}
        if path := paths.pop(labels.status, None):
            write_atomically(path, labels.text.encode())
        for path in paths.values():
            path.unlink(missing_ok=True)
        self._update_lists([image])

    def _discover_labels(self) -> tuple[list[LabelFile], bool]:
        """Return the files as the reader pairs them, and whether a list would pair them alike."""
        layout = discover_dataset(self.directory)
        if layout.format != YOLO:
            raise InputError(
                f"{self.directory} has {layout.format.name} labels, and this widget edits only "
                "YOLO labels. Copy the images that you want to label to another directory."
            )
        splits = [layout.unsplit] if layout.unsplit else layout.splits.values()
        files = [file for split in splits for file in split.files]
        is_conventional = all(f.path == find_yolo_labels(f.image) for f in files if f.image)
        is_root = layout.source == self.directory and not layout.source_split
        return files, is_root and is_conventional and not layout.splits

    def _create_descriptor(self, names: Sequence[str]) -> None:
        for name in ("data.yaml", *LIST_NAMES.values()):
            if (self.directory / name).exists():
                raise InputError(f"{self.directory / name} is in the way. Rename it.")
        split = "train" if any(image.split for image in self.images) else "default"
        fields = {split: LIST_NAMES[split], "names": list(names)}
        text = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)
        write_atomically(self.directory / "data.yaml", text.encode())
        self.has_lists = True

    def _update_lists(self, images: Sequence[ImageFile]) -> None:
        """List each of `images` if it has a label file. Other entries stay while they exist."""
        descriptor = find_descriptor(self.directory)
        if not (self.has_lists and descriptor):
            return
        entries = descriptor.list_split_entries()
        fallback = "train" if any(image.split for image in self.images) else "default"
        updated = {f"./{image.name}": image for image in images if not image.problem}
        for split, list_name in LIST_NAMES.items():
            path = self.directory / list_name
            previous = read_lines(path) if path.exists() else []
            lines = [n for n in previous if n not in updated and (self.directory / n).exists()]
            lines += [
                name
                for name, image in updated.items()
                if (image.split or fallback) == split and image.label_path.exists()
            ]
            if sorted(lines) != previous:
                write_atomically(path, "".join(f"{line}\n" for line in sorted(lines)).encode())
            if lines and split not in entries:
                append_entry(descriptor.path, split, list_name)

    def _check_index_is_unused(self, index: int, name: str) -> None:
        """A row with an unknown class index must not silently become the new class."""
        for image in self.images:
            rows: Sequence[Row] = ()
            with suppress(InputError):  # The file is absent, or no command reads it either.
                rows = read_rows(image.label_path, index)
            if any(row.class_index == index for row in rows):
                raise InputError(
                    f"Cannot add {name!r}: {image.label_path} already uses class index {index}, "
                    "which has no name. Add its name to the dataset's class names first."
                )
