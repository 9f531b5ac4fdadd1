"""Determine a dataset's format, splits, images and class names. Readers infer none of these."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from yad2k_utils.data.labels.descriptors import (
    DESCRIPTOR_SUFFIXES,
    Descriptor,
    find_class_names,
    find_descriptor,
    read_descriptor,
)
from yad2k_utils.data.labels.directory_conventions import (
    LABEL_DIRECTORIES,
    find_child,
    find_split_word,
    list_directory,
    list_image_directories,
    match_split_name,
    normalize_split_name,
    replace_directory,
    require_existing_path,
    walk_files,
)
from yad2k_utils.data.labels.formats import CVAT, YOLO, LabelFormat, identify_file, identify_format
from yad2k_utils.data.labels.image_index import is_image_file
from yad2k_utils.data.labels.image_lists import (
    apply_image_lists,
    filter_text_files,
    find_image_lists,
    is_image_list,
)
from yad2k_utils.data.labels.image_pairing import pair_directory, pair_files, pair_image_list
from yad2k_utils.data.labels.layout import DatasetLayout, LabelFile, Split
from yad2k_utils.data.labels.readers.cvat import list_cvat_subsets
from yad2k_utils.errors import InputError

_MAX_SPLIT_FILES = 20
"""More JSON or XML files than this are one for each image or video, not one for each split."""


def discover_dataset(
    path: str | os.PathLike[str], images: str | os.PathLike[str] | None = None
) -> DatasetLayout:
    """Determine the layout of a dataset.

    Splits come from the first of: a data.yaml or obj.data; the subsets in a CVAT file; directory
    and file names; image lists.

    Args:
        path: A dataset directory, a data.yaml or obj.data, an image list, or a label file.
        images: The image directory, if it is not in a conventional location.

    Returns:
        The layout. Its `splits` is empty if the labels are not split.
    """
    source = require_existing_path(path)
    image_directory = None if images is None else require_existing_path(images)
    if source.is_dir():
        return _discover_directory(source, image_directory)
    if source.suffix.lower() in DESCRIPTOR_SUFFIXES:
        return _discover_descriptor(read_descriptor(source), image_directory)
    if source.suffix.lower() == YOLO.suffix:
        if not is_image_list(source):
            raise InputError(f"{source} is not a list of image paths. Give its directory.")
        files = tuple(dict.fromkeys(pair_image_list(source, source.parent, image_directory)))
        split = Split(source, files, find_class_names(source.parent))
        return _create_layout(source, YOLO, {"": split})
    label_format, paths = identify_format(source, [source])
    splits = _find_splits(label_format, source, paths, image_directory)
    return _create_layout(source, label_format, splits)


def _discover_descriptor(descriptor: Descriptor, images: Path | None) -> DatasetLayout:
    class_names, splits, missing_splits = descriptor.read_class_names(), {}, {}
    for name, entries in descriptor.resolve_splits().items():
        files: list[LabelFile] = []
        for entry, path in entries.items():
            if not path:
                missing_splits[name] = f"{name}: {entry} does not exist"
            elif path.is_dir():
                files += _pair_declared_directory(path, images)
            else:
                files += pair_image_list(path, descriptor.path.parent, images)
        for directory in {file.path.parent for file in files if file.path}:
            descriptor.check_class_lists(directory, class_names)
        if files and name not in missing_splits:
            splits[name] = Split(descriptor.path, tuple(dict.fromkeys(files)), class_names)
    if not splits:
        causes = "; ".join(missing_splits.values()) or "it has no train or val entry with images"
        raise InputError(f"{descriptor.path} defines no split: {causes}.")
    if splits.keys() == {"default"} and not missing_splits:
        return DatasetLayout(descriptor.path, YOLO, unsplit=splits["default"])
    return DatasetLayout(descriptor.path, YOLO, splits, missing_splits=missing_splits)


def _pair_declared_directory(directory: Path, images: Path | None) -> list[LabelFile]:
    directory = find_child(directory, "images") or directory
    labels = replace_directory(directory, "images", "labels") or directory
    if not (paths := filter_text_files(list(walk_files(labels)))):
        return [LabelFile(None, path) for path in walk_files(directory) if is_image_file(path)]
    directories = list_image_directories(labels, images)
    if not images and directory != labels:
        directories = (directory,)
    return pair_directory(YOLO, labels, paths, directories)


def _discover_directory(source: Path, images: Path | None) -> DatasetLayout:
    descriptor = find_descriptor(source)
    if descriptor and descriptor.list_split_entries():
        return _discover_descriptor(descriptor, images)
    root = _find_label_root(source)
    all_files = list(walk_files(root))
    if nested_root := _find_nested_dataset(root, all_files):
        return _discover_directory(nested_root, images)
    label_format, paths = identify_format(source, all_files)
    groups = _group_by_split(label_format, root, paths, all_files)
    unassigned = groups.pop("", (root, []))[1]
    # In test/test.json, or in val/train/ beside val/car/, the inner name is not a further split.
    if (
        (source_split := _get_source_split(source))
        and (unassigned or {find_split_word(name) for name in groups} == {source_split})
        and len(set(map(find_split_word, groups))) == 1
    ):
        groups = {}
    # A lone name that only contains a split's, such as blood-test_2024.json, is not a split.
    anchors = [anchor for anchor, _ in groups.values()]
    if len(anchors) == 1 and not unassigned and not _get_source_split(anchors[0]):
        groups = {}
    if not groups:
        splits = _find_splits(label_format, root, paths, images)
        if "" in splits and (image_lists := find_image_lists(source, root)):
            splits = apply_image_lists(label_format, splits[""], image_lists, images) or splits
        return _create_layout(source, label_format, splits)
    splits = {name: _create_split(label_format, *group, images) for name, group in groups.items()}
    return DatasetLayout(source, label_format, splits, unassigned_files=tuple(unassigned))


def _find_label_root(directory: Path) -> Path:
    """Return the directory that contains the label files of every split."""
    # A script that copies files into train/ and val/ leaves the unsplit labels beside them.
    splits = (path for path in list_directory(directory) if match_split_name(path.name))
    if sum(any(map(identify_file, walk_files(path))) for path in splits) > 1:
        return directory
    names = ("annotations",) if find_child(directory, "ImageSets") else ()
    for name in (*names, *LABEL_DIRECTORIES):
        if (child := find_child(directory, name)) and list_directory(child):
            return _find_label_root(child)
    if not any(path.suffix.lower() in (".txt", ".xml", ".json") for path in walk_files(directory)):
        for name in ("images", "jpegimages"):
            for label_name in LABEL_DIRECTORIES:
                if sibling := replace_directory(directory, name, label_name):
                    return sibling
    return directory


def _find_nested_dataset(root: Path, files: Sequence[Path]) -> Path | None:
    """Return the subdirectory that declares splits, such as VOCdevkit/VOC2007, if there is one."""
    if any(map(is_image_file, list_directory(root))):
        return None
    candidates = {path.parent for path in files if path.suffix.lower() in DESCRIPTOR_SUFFIXES}
    nested = {
        directory
        for directory in candidates
        if (descriptor := find_descriptor(directory)) and descriptor.list_split_entries()
    }
    nested |= {p.parents[2] for p in files if p.parts[-3:-1] == ("ImageSets", "Main")}
    nested = {directory for directory in nested if root in directory.parents}
    if len(nested) > 1:
        raise _create_ambiguity_error(root, sorted(nested))
    return nested.pop() if nested else None


def _create_ambiguity_error(root: Path, paths: Sequence[Path]) -> InputError:
    names = ", ".join(str(path.relative_to(root)) for path in paths[:5])
    return InputError(f"{root} contains several sets of labels ({names}). Give one of them.")


def _group_by_split(
    label_format: LabelFormat, root: Path, paths: Sequence[Path], all_files: Sequence[Path]
) -> dict[str, tuple[Path, list[Path]]]:
    """Map each split to the file or directory named after it, and its label files. "" is none."""
    image_stems = {path.with_suffix("") for path in all_files if is_image_file(path)}
    is_per_image = label_format.is_per_image or len(paths) > _MAX_SPLIT_FILES
    # The name of a file that is named after its image says nothing about its split.
    locations = [
        path.parent if is_per_image or path.with_suffix("") in image_stems else path
        for path in paths
    ]
    # Names below the common directory come first: in training_data/test/, the split is test.
    for start in len(Path(os.path.commonpath(locations)).parts), len(root.parts):
        by_anchor: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path, parts in zip(paths, (location.parts for location in locations), strict=True):
            ends = (i + 1 for i in range(start, len(parts)) if find_split_word(parts[i]))
            by_anchor[parts[len(root.parts) : next(ends, 0)]].append(path)
        if len(by_anchor.keys() - {()}) > 1:
            break
    words = [find_split_word(parts[-1]) if parts else "" for parts in by_anchor]
    word_counts = Counter(words)
    groups: dict[str, tuple[Path, list[Path]]] = {}
    for word, (parts, group) in zip(words, by_anchor.items(), strict=True):
        anchor = root.joinpath(*parts)
        # train2014 and train2017 keep their names, so that neither is taken for "train".
        name = word or ""
        if word and word_counts[word] > 1:
            name = normalize_split_name(anchor.stem)
        if name in groups:
            raise _create_ambiguity_error(root, [groups[name][0], anchor])
        groups[name] = anchor, group
    if "trainval" in groups and not groups.keys() & {"train", "val"}:
        groups["train"] = groups["trainval"]
    return groups


def _create_split(
    label_format: LabelFormat, source: Path, paths: Sequence[Path], images: Path | None
) -> Split:
    if label_format != YOLO:
        files = tuple(pair_files(label_format, source, paths, images))
        return Split(paths[0] if len(paths) == 1 else source, files)
    contents = list(walk_files(source))
    # Every text file is a candidate: test.txt is a label file if there is a test.jpg.
    files = tuple(pair_files(YOLO, source, filter_text_files(contents), images))
    return Split(source, files, find_class_names(source, contents))


def _find_splits(
    label_format: LabelFormat, source: Path, paths: Sequence[Path], images: Path | None
) -> dict[str, Split]:
    """Return the subsets of a CVAT project, or else all of `paths` under the name ""."""
    if label_format != CVAT:
        return {"": _create_split(label_format, source, paths, images)}
    files = defaultdict(list)
    for path in paths:
        for subset in list_cvat_subsets(path):
            directories = list_image_directories(path, images, subset)
            files[normalize_split_name(subset)].append(LabelFile(path, None, directories, subset))
    return {name or "default": Split(source, tuple(group)) for name, group in files.items()}


def _create_layout(
    source: Path, label_format: LabelFormat, splits: dict[str, Split]
) -> DatasetLayout:
    # CVAT puts the images that have no subset in "default".
    if splits.keys() not in ({""}, {"default"}):
        return DatasetLayout(source, label_format, splits)
    (unsplit,) = splits.values()
    return DatasetLayout(
        source, label_format, unsplit=unsplit, source_split=_get_source_split(source)
    )


def _get_source_split(source: Path) -> str | None:
    """Return the split that a path such as val.json, val/x.json or val/labels is named after."""
    names = [source.stem.rpartition("_")[2] if source.is_file() else source.name]
    if source.is_file() or source.name.lower() in (*LABEL_DIRECTORIES, "images"):
        names.append(source.parent.name)
    return next(filter(None, map(match_split_name, names)), None)
