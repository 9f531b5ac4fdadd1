"""Pyodide and the packages that its kernel loads, trimmed and precompiled for a fast start."""

import hashlib
import io
import json
import marshal
import re
import sys
import warnings
import zipfile
from importlib import metadata, util
from pathlib import Path, PurePosixPath

from yad2k_utils import assets
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.site import course_files, downloads
from yad2k_utils.teaching.browser_kernel import site_data

Files = dict[str, bytes]
"""Contents by relative POSIX path."""

RUNTIME_DIRECTORY = "static/pyodide"
SITE_PACKAGES = f"/lib/python{downloads.PYTHON_VERSION}/site-packages"
IPYTHON_DIRECTORY = "ipython_configuration"
_STANDARD_LIBRARY = f"/lib/python{downloads.PYTHON_VERSION.replace('.', '')}.zip"
_MIN_REMOTE_BYTES = 16_000
_LOCK_NAME = "pyodide-lock.json"
_UNUSED_FILES = re.compile(
    r"\.data/|/tests/|\.(pyi|pxd|h|c|a|map)$|^numpy/(f2py|_core/include|random/_examples)/"
    r"|^anywidget/(lab|nb)extension/|^pygments/lexers/(?!__init__|_mapping|python|special|shell"
    r"|markup|html|javascript|css|data|jvm|ruby|perl|diff)"
)


def write_runtime(site_directory: Path, wheels: list[Path]) -> list[str]:
    """Write Pyodide, `wheels` and the course's package into the site.

    Returns:
        The names of the packages, for the kernel to load at its start.
    """
    directory, pyodide = site_directory / RUNTIME_DIRECTORY, downloads.PYODIDE.read_files()
    # The working directory goes last in sys.path: each look at it is a request to the page.
    pyodide["pyodide.mjs"] = pyodide["pyodide.mjs"].replace(
        b'path.insert(0,"")', b'path.append("")'
    )
    for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"):
        write_atomically(directory / name, pyodide[name])
    standard_library = _replace_sources(_unzip(pyodide["python_stdlib.zip"]), _STANDARD_LIBRARY)
    write_atomically(directory / "python_stdlib.zip", _zip(standard_library))
    lock = {"info": json.loads(pyodide[_LOCK_NAME])["info"], "packages": {}}
    write_atomically(directory / _LOCK_NAME, json.dumps(lock).encode())

    # The kernel installs Jedi unless a package has that name. It adds 5 MB and seconds of imports.
    packages: dict[str, Files] = {"jedi": {}}
    for wheel in wheels:
        files = {k: v for k, v in _unzip(wheel.read_bytes()).items() if not _UNUSED_FILES.search(k)}
        name = wheel.name.partition("-")[0].replace("_", "-").lower()
        packages[name] = _replace_sources(files, SITE_PACKAGES)
    add_packages(site_directory, packages)
    write_course_package(site_directory)
    return [*packages, "yolo-course"]


def write_course_package(site_directory: Path) -> None:
    """Write or replace the course's code and data in the site."""
    package_name, version = course_files.PACKAGE.name, metadata.version("yolo-course")
    configuration = {
        "InteractiveShellApp": {"extensions": [f"{package_name}.teaching.browser_kernel"]}
    }
    code = {
        f"yolo_course-{version}.dist-info/METADATA": (
            f"Metadata-Version: 2.4\nName: yolo-course\nVersion: {version}\n".encode()
        ),
        f"{IPYTHON_DIRECTORY}/profile_default/ipython_config.json": (
            json.dumps(configuration).encode()
        ),
    }
    for path in course_files.list_source_files():
        name = PurePosixPath(package_name, *path.relative_to(course_files.PACKAGE).parts)
        code[str(name)] = source = path.read_bytes()
        if name.suffix == ".py":  # The source stays, because lessons show it.
            cached_name = (
                f"{name.parent}/__pycache__/{name.stem}.{sys.implementation.cache_tag}.pyc"
            )
            code[cached_name] = _compile(source, f"{SITE_PACKAGES}/{name}")
    add_packages(site_directory, {"yolo-course": code | _write_course_data(site_directory)})


def _write_course_data(site_directory: Path) -> Files:
    """Write the large data files into the site. Return the small ones, and the others' index."""
    files, index = {}, []
    for path, content in course_files.read_data_files():
        name = path.relative_to(assets.ROOT).as_posix()
        if len(content) < _MIN_REMOTE_BYTES:
            files[name] = content
        else:
            remote_name = hashlib.sha256(content).hexdigest()[:16] + path.suffix
            write_atomically(site_directory / site_data.DIRECTORY_NAME / remote_name, content)
            index.append((name, remote_name, len(content)))
    files[site_data.INDEX_NAME] = json.dumps(index).encode()
    return {f"{course_files.PACKAGE.name}/bundled/{k}": content for k, content in files.items()}


def add_packages(site_directory: Path, packages: dict[str, Files]) -> None:
    """Write each package as an archive for site-packages, and enter it in Pyodide's lock file."""
    lock_path = site_directory / RUNTIME_DIRECTORY / _LOCK_NAME
    lock = json.loads(lock_path.read_bytes())
    for name, files in packages.items():
        content = _zip(files)
        digest = hashlib.sha256(content).hexdigest()
        # With the digest in its name, a cached archive is never checked against a newer lock file.
        file_name = f"{name}-{digest[:12]}.zip"
        write_atomically(lock_path.with_name(file_name), content)
        lock["packages"][name] = {
            "name": name,
            "version": "0",
            "file_name": file_name,
            "sha256": digest,
            "install_dir": "site",
            "package_type": "package",
            "imports": [],
            "depends": [],
        }
    write_atomically(lock_path, json.dumps(lock).encode())


def _replace_sources(files: Files, directory: str) -> Files:
    """Replace each module with its bytecode, if this interpreter's bytecode is also Pyodide's."""
    if sys.implementation.cache_tag != f"cpython-{downloads.PYTHON_VERSION.replace('.', '')}":
        return files
    return dict(
        (f"{name}c", _compile(content, f"{directory}/{name}"))
        if name.endswith(".py")
        else (name, content)
        for name, content in files.items()
    )


def _compile(source: bytes, file_name: str) -> bytes:
    """Return an unchecked hash-based .pyc file (PEP 552), which no timestamp invalidates."""
    with warnings.catch_warnings(action="ignore"):
        code = compile(source, file_name, "exec", dont_inherit=True, optimize=0)
    return util.MAGIC_NUMBER + b"\1\0\0\0" + util.source_hash(source) + marshal.dumps(code)


def _unzip(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def _zip(files: Files) -> bytes:
    """Return an archive without timestamps, so that equal files give an equal digest."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
