"""Pair label files with images, by directory or from an image list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from yad2k_utils.data.labels.directory_conventions import (
    LABEL_DIRECTORIES,
    find_split_word,
    list_image_directories,
    list_relocations,
    match_split_name,
    parse_path,
    path_exists,
    replace_directory,
    walk_files,
)
from yad2k_utils.data.labels.documents import read_lines
from yad2k_utils.data.labels.formats import YOLO, LabelFormat, is_metadata_file
from yad2k_utils.data.labels.image_index import ImageIndex, is_image_file
from yad2k_utils.data.labels.layout import LabelFile


def pair_files(
    label_format: LabelFormat, source: Path, paths: Sequence[Path], images: Path | None
) -> Iterator[LabelFile]:
    """Locate the images of the label files `paths`, which are `source` or are under it."""
    if not label_format.is_per_image:
        by_parent = defaultdict(list)
        for path in paths:
            by_parent[path.parent].append(path)
        for parent, siblings in by_parent.items():
            directories = list_image_directories(
                siblings[0] if len(siblings) == 1 else parent, images
            )
            yield from (LabelFile(path, None, directories) for path in siblings)
        return
    by_root = defaultdict(list)
    base = source if source.is_dir() else source.parent
    for path in paths:
        parts = path.parts[len(base.parts) : -1]
        depths = [i + 1 for i, part in enumerate(parts) if part.lower() in LABEL_DIRECTORIES]
        by_root[parts[: max(depths, default=0)]].append(path)
    for parts, group in by_root.items():
        root = base.joinpath(*parts)
        yield from pair_directory(label_format, root, group, list_image_directories(root, images))


def pair_directory(
    label_format: LabelFormat, root: Path, paths: Sequence[Path], directories: tuple[Path, ...]
) -> list[LabelFile]:
    """Pair the label files under `root` with the images at the same relative path and stem.

    The images come from the one of `directories` that matches the most label files.
    """
    index, image_root = ImageIndex(), None
    subdirectories = [path.parts[len(root.parts) : -1] for path in paths]
    best: list[list[Path]] = [[] for _ in paths]
    for directory in directories:
        parents = {parts: directory.joinpath(*parts) for parts in set(subdirectories)}
        matches = [
            index.find_by_stem(parents[parts], path.stem)
            for parts, path in zip(subdirectories, paths, strict=True)
        ]
        if sum(map(bool, matches)) > sum(map(bool, best)):
            best, image_root = matches, directory
        if all(best):
            break
    files: list[LabelFile] = []
    for path, matched_images in zip(paths, best, strict=True):
        if matched_images:
            count = None if label_format == YOLO else 1
            files += [LabelFile(path, image) for image in matched_images[:count]]
        elif not is_metadata_file(path):
            files.append(LabelFile(path, None, (path.parent, *directories)))
    # In a directory that several splits share, an unpaired image may belong to another split.
    is_shared = (
        image_root
        and (split := match_split_name(root.name) or match_split_name(root.parent.name))
        and split not in map(find_split_word, image_root.parts[-3:])
    )
    if label_format == YOLO and image_root and not is_shared:
        paired = {image for matched_images in best for image in matched_images}
        # Where labels are beside images, a subdirectory without any is not part of the dataset.
        labelled_directories = {image.parent for image in paired} if image_root == root else None
        files += [
            LabelFile(None, image)
            for image in walk_files(image_root)
            if is_image_file(image) and image not in paired
            if labelled_directories is None or image.parent in labelled_directories
            if not find_yolo_labels(image)
        ]
    return sorted(files, key=lambda file: str(file.image or file.path))


def pair_image_list(image_list: Path, root: Path, images: Path | None) -> Iterator[LabelFile]:
    """Pair each image path in `image_list` with its YOLO labels. `root` is the dataset's root."""
    index = ImageIndex()
    roots = dict.fromkeys((image_list.parent, root, root.parent))
    for line in map(parse_path, read_lines(image_list)):
        image = next(filter(path_exists, list_relocations(line, *roots)), None)
        candidates = [image] if image else list_relocations(line, *roots)
        labels = next(filter(None, map(find_yolo_labels, candidates)), None)
        if not image:  # An export without images, or images converted to another file format.
            moved = list_relocations(line, *([images] if images else roots))
            parents = [path.parent for path in moved] + ([images] if images else [])
            image = next((path for p in parents for path in index.find_by_stem(p, line.stem)), None)
        yield LabelFile(labels if image else line, image)


def find_yolo_labels(image: Path) -> Path | None:
    mirrors = (replace_directory(image.parent, name, "labels") for name in ("images", "jpegimages"))
    for directory in (*mirrors, image.parent):
        if directory and path_exists(path := directory / f"{image.stem}.txt"):
            return path
    return None
