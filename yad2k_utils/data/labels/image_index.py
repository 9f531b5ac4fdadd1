"""Resolve the image names in label files to image files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from yad2k_utils.data.images import IMAGE_SUFFIXES
from yad2k_utils.data.labels.directory_conventions import list_directory, path_exists

# Label Studio prepends "1a2b3c4d-" to an upload and "1a2b3c4d__" to a download.
_HASH_PREFIX = re.compile(r"[0-9a-f]{8}(?:-|__)")


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def normalize_name(name: str) -> str:
    """Return a lookup key. macOS stores accented file names in decomposed form."""
    return unicodedata.normalize("NFC", name).lower()


def _strip_hash_prefixes(stem: str) -> list[str]:
    """Return `stem` without its first prefix, then without its first two, and so on."""
    match = _HASH_PREFIX.match(stem)
    return [stem[match.end() :], *_strip_hash_prefixes(stem[match.end() :])] if match else []


class ImageIndex:
    """Looks up images by stem. Each directory is listed once."""

    def __init__(self) -> None:
        self._tables: dict[Path, tuple[dict[str, list[Path]], dict[str, list[Path]]]] = {}

    def find_by_stem(self, directory: Path, stem: str) -> list[Path]:
        """Return the images in `directory` with this stem, in any letter case and file format."""
        by_stem, by_alias = self._index_directory(directory)
        key = normalize_name(stem)
        for candidate in (key, *_strip_hash_prefixes(key[:255])):
            if paths := by_stem.get(candidate):
                return [path for path in paths if path.stem == stem] or paths
        paths = by_alias.get(key) or by_alias.get(_HASH_PREFIX.sub("*", key, count=1), [])
        return paths if len(paths) == 1 else []

    def find_images(self, names: Sequence[Path], directories: Sequence[Path]) -> list[Path | None]:
        """Return the image for each name, from the directory that contains the most of them."""
        best: list[Path | None] = [None] * len(names)
        for directory in directories:
            if all(best):
                break
            paths = [self._find_image(directory, name) for name in names]
            best = max(best, paths, key=lambda paths: sum(map(bool, paths)))
        return best

    def _find_image(self, directory: Path, name: Path) -> Path | None:
        if name.suffix and path_exists(directory / name):
            return directory / name
        # Images are often moved or converted after annotation.
        stem = name.stem if is_image_file(name) else name.name
        for parent in (directory / name.parent, directory):
            if paths := self.find_by_stem(parent, stem):
                return next((p for p in paths if p.name.lower() == name.name.lower()), paths[0])
        return None

    def _index_directory(
        self, directory: Path
    ) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        if directory not in self._tables:
            by_stem, by_alias = defaultdict(list), defaultdict(list)
            for path in filter(is_image_file, list_directory(directory)):
                by_stem[key := normalize_name(path.stem)].append(path)
                # Label Studio uploads "my image (1)" as "1a2b3c4d-my_image_1". * is any prefix.
                uploaded = "*" + re.sub(r"[^-\w.]", "", key.strip().replace(" ", "_"))
                for stem in (uploaded, *_strip_hash_prefixes(key)):
                    by_alias[stem].append(path)
            self._tables[directory] = by_stem, by_alias
        return self._tables[directory]
