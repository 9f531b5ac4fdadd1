"""Copy a built site into a directory, without replacing or deleting anyone else's files."""

import json
from contextlib import suppress
from pathlib import Path

from yad2k_utils.errors import InputError
from yad2k_utils.files import LOCK_NAME, hash_file, lock_directory, write_atomically

MANIFEST_NAME = ".yolo-course-site.json"
"""The digests that builds have written, by path. Only a file with such a digest is the site's."""


def publish_files(site_directory: Path, output_directory: Path) -> None:
    """Make `output_directory` hold the files of `site_directory`, and none of an earlier build.

    Raises:
        InputError: Before any change, if a file that no build wrote would be replaced.
    """
    digests = {
        path.relative_to(site_directory).as_posix(): hash_file(path)
        for path in sorted(site_directory.rglob("*"))
        if path.is_file() and path.name != LOCK_NAME
    }
    with lock_directory(output_directory):
        manifest = _read_manifest(output_directory)
        for name, digest in digests.items():
            manifest[name] = sorted({*manifest.get(name, []), digest})
        existing = {
            name: hash_file(path)
            for name in manifest
            if (path := output_directory / name).is_file()
        }
        for name in digests.keys() & existing.keys():
            if existing[name] not in manifest[name]:
                raise InputError(
                    f"{output_directory / name} is not a file of the site, or was edited, and the "
                    "site would replace it. Move it, or choose another directory with --out."
                )
        # After an interruption, the next build recognizes the files of both versions.
        _write_manifest(output_directory, manifest)
        for name, digest in digests.items():
            if existing.get(name) != digest:
                write_atomically(output_directory / name, (site_directory / name).read_bytes())
        for name in existing.keys() - digests.keys():
            if existing[name] in manifest[name]:
                (output_directory / name).unlink()
                with suppress(OSError):  # The directory has other files.
                    (output_directory / name).parent.rmdir()
        _write_manifest(output_directory, {name: [digest] for name, digest in digests.items()})


def _read_manifest(directory: Path) -> dict[str, list[str]]:
    path = directory / MANIFEST_NAME
    try:
        entries = json.loads(path.read_bytes()).items() if path.exists() else []
    except (ValueError, AttributeError):
        raise InputError(f"{path} is damaged. Choose another directory with --out.") from None
    root = directory.resolve()
    return {name: value for name, value in entries if root in (root / name).resolve().parents}


def _write_manifest(directory: Path, manifest: dict[str, list[str]]) -> None:
    write_atomically(directory / MANIFEST_NAME, json.dumps(manifest).encode())
