"""The files that describe a YOLO dataset: data.yaml, Darknet's obj.data, and class lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from yad2k_utils.data.labels.directory_conventions import (
    list_dataset_directories,
    list_directory,
    list_relocations,
    match_split_name,
    normalize_split_name,
    parse_path,
    path_exists,
    replace_directory,
)
from yad2k_utils.data.labels.documents import MAX_TEXT_BYTES, read_lines
from yad2k_utils.data.labels.fields import locate_errors, parse_class_name
from yad2k_utils.errors import InputError
from yad2k_utils.files import read_text

DESCRIPTOR_SUFFIXES = (".yaml", ".yml", ".data")
MAX_CLASSES = 100_000
_RESERVED_KEYS = ("path", "names", "labels", "map", "download", "backup")
_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")


@dataclass(frozen=True)
class Descriptor:
    """A data.yaml or obj.data. Its keys are in lower case, and its scalars are strings."""

    path: Path
    fields: dict[str, Any]

    def list_split_entries(self) -> dict[str, list[str]]:
        """Return the directories and image lists of each split, as written."""
        entries = {}
        for key, value in self.fields.items():
            # A split can have any name: CVAT uses that of its subset.
            is_path = isinstance(value, str) and re.search(r"\bimages\b|\.txt$", value)
            if match_split_name(key) or (is_path and key not in _RESERVED_KEYS):
                values = value if isinstance(value, list) else [value]
                if not all(isinstance(entry, str) for entry in values):
                    raise InputError(f"{self.path}: {key} should be a path or a list of paths.")
                if values := [entry for entry in values if entry not in ("", "~", "null")]:
                    entries[normalize_split_name(key)] = values
        return entries

    def resolve_splits(self) -> dict[str, dict[str, Path | None]]:
        """Return the path of each entry of each split, or None for one that does not exist."""
        splits = self.list_split_entries()
        paths = {entry: self._resolve_entry(entry) for split in splits.values() for entry in split}
        resolved = [(entry, path) for entry, path in paths.items() if path]
        for entry, path in resolved:
            # Removing a stale prefix must not turn one split's directory into another's.
            parts = tuple(part for part in parse_path(entry).parts if part != "..")
            if path.parts[len(path.parts) - len(parts) :] != parts and any(
                other != entry and other_path.is_relative_to(path) for other, other_path in resolved
            ):
                paths[entry] = None
        return {name: {entry: paths[entry] for entry in split} for name, split in splits.items()}

    def _resolve_entry(self, entry: str) -> Path | None:
        """Return the path of an entry. One with a stale prefix resolves beside the descriptor."""
        with locate_errors(self.path):
            root = self.path.parent / parse_path(self.fields.get("path", "")).expanduser()
        candidates = list(list_relocations(parse_path(entry), root, self.path.parent))
        first, *rest = parse_path(entry).parts or ("",)
        if first == ".." and rest and match_split_name(rest[0]):
            # Roboflow writes ../valid/images for the directory beside the file.
            candidates.insert(0, root.joinpath(*rest))
        for path in candidates:
            # An export without images has only the label directory.
            if found := path if path_exists(path) else replace_directory(path, "images", "labels"):
                return found.resolve() if ".." in found.parts else found
        return None

    def check_class_lists(self, directory: Path, class_names: tuple[str, ...]) -> None:
        """Raise if a class list among the labels in `directory` gives a class another index."""
        indices = {name: index for index, name in enumerate(class_names)}
        for path in filter(is_class_list, list_directory(directory)):
            for index, name in enumerate(_read_class_lines(path)):
                if name in indices and class_names[index : index + 1] != (name,):
                    raise InputError(
                        f"{name!r} is class {index} in {path}, but class {indices[name]} in "
                        f"{self.path}. Correct one of them."
                    )

    def read_class_names(self) -> tuple[str, ...]:
        with locate_errors(self.path):
            if "kpt_shape" in self.fields:
                raise ValueError("it describes keypoint labels; export a detection format")
            names = self.fields.get("names") or {}
            if isinstance(names, str) and (path := self._resolve_entry(names)):
                return read_class_list(path)
            if not names:
                if paths := list(filter(is_class_list, list_directory(self.path.parent))):
                    return read_class_list(paths[0])
                count = int(self.fields.get("nc") or self.fields.get("classes") or 0)
                if count < 1:
                    raise KeyError("names")
                names = {str(count - 1): f"class_{count - 1}"}
            if isinstance(names, dict) and all(key.isdecimal() for key in names):
                by_index = {int(key): name for key, name in names.items()}
                if max(by_index) >= MAX_CLASSES:
                    raise ValueError(f"class indices should be below {MAX_CLASSES:,}")
                names = [by_index.get(i, f"class_{i}") for i in range(max(by_index) + 1)]
            if not isinstance(names, list):
                raise ValueError(
                    "names should be a list, a mapping from 0, 1, 2... or an existing file, "
                    f"got {names!r:.60}"
                )
            return tuple(map(parse_class_name, names))


def read_descriptor(path: Path) -> Descriptor:
    fields: Any
    if path.suffix.lower() == ".data":
        pairs = (line.partition("=") for line in read_lines(path) if line[0] not in "#;")
        fields = {key.strip(): value.strip(" \t\"'") for key, _, value in pairs}
    else:
        try:
            # BaseLoader keeps scalars as strings, so a class named "no" does not become False.
            fields = yaml.load(read_text(path, MAX_TEXT_BYTES), Loader=yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            location = f"{path}, line {mark.line + 1}" if mark else path
            cause = getattr(error, "problem", error)
            raise InputError(f"{location}: not valid YAML ({cause}).") from None
    fields = fields if isinstance(fields, dict) else {}
    return Descriptor(path, {key.lower(): value for key, value in fields.items()})


def find_descriptor(directory: Path) -> Descriptor | None:
    """Return the directory's data.yaml, or else its one descriptor that declares classes."""
    paths = [p for p in list_directory(directory) if p.suffix.lower() in DESCRIPTOR_SUFFIXES]
    for names in (("data.yaml", "data.yml"), ("obj.data",)):
        paths = [path for path in paths if path.name.lower() in names] or paths
    descriptors = [read_descriptor(path) for path in paths if _is_candidate(path)]
    # A model's configuration has nc too, but no splits.
    descriptors = [d for d in descriptors if "names" in d.fields or d.list_split_entries()]
    if len(descriptors) > 1:
        first, second, *_ = (entry.path for entry in descriptors)
        raise InputError(f"Both {first} and {second} describe a dataset. Give one of them.")
    return descriptors[0] if descriptors else None


def _is_candidate(path: Path) -> bool:
    """Return whether to parse the file. An unrelated one may be binary or invalid."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(2**20).replace(b"\0", b"").lower()
    return path.stem.lower() in ("data", "obj") or b"names" in header or b"nc:" in header


def is_class_list(path: Path) -> bool:
    return path.name.lower() in _CLASS_LISTS or path.suffix.lower() == ".names"


def find_class_names(directory: Path, files: Iterable[Path] = ()) -> tuple[str, ...]:
    """Return the class names of a YOLO label directory that contains `files`."""
    paths = list(filter(is_class_list, files))
    for ancestor in list_dataset_directories(directory):
        paths = paths or list(filter(is_class_list, list_directory(ancestor)))
        if paths := [path for path in paths if path.name.lower() in _CLASS_LISTS] or paths:
            # labelImg writes a list in each directory, and appends the classes as they appear.
            lists = {path: read_class_list(path) for path in paths}
            longest = max(lists, key=lambda path: len(lists[path]))
            for path, names in lists.items():
                if names != lists[longest][: len(names)]:
                    raise InputError(f"{path} and {longest} list different classes. Keep one.")
            return lists[longest]
        if descriptor := find_descriptor(ancestor):
            return descriptor.read_class_names()
    raise InputError(
        f"{directory}: YOLO labels have class indices, and the class names were not found. "
        "Add a classes.txt with one name on each line."
    )


def read_class_list(path: Path) -> tuple[str, ...]:
    with locate_errors(path):
        if names := tuple(map(parse_class_name, _read_class_lines(path))):
            return names
        raise ValueError("it is empty; write one class name on each line")


def _read_class_lines(path: Path) -> list[str]:
    """A line's position is its class index, so only trailing blank lines can be skipped."""
    lines = [
        line.strip() for line in re.split(r"\r*\n|\r", read_text(path, MAX_TEXT_BYTES).rstrip())
    ]
    if "" in lines[:-1]:
        raise InputError(
            f"{path}, line {lines.index('') + 1}: a blank line makes the later class indices "
            "ambiguous. Delete it, or write a name such as 'unused' to keep its index."
        )
    return list(filter(None, lines))
