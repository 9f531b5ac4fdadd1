"""The JupyterLite application, with the notebooks as its contents."""

import json
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

from yad2k_utils import assets
from yad2k_utils.files import write_atomically
from yad2k_utils.publishing.lab import DECK_STYLE, list_course_files
from yad2k_utils.publishing.site import course_files, downloads, python_runtime
from yad2k_utils.publishing.site.notebooks import write_lessons

_KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
_EXTENSIONS = (
    ("jupyterlite-pyodide-kernel", "pyodide-kernel-extension"),
    ("jupyterlab-slideshow", "jupyterlab-slideshow"),
    ("jupyterlab-fonts", "jupyterlab-fonts"),
)
"""Each one's distribution and directory. Deck mode, the second, requires the third."""
_WIDGET_WHEELS = ("anywidget-", "jupyterlab_widgets-")
_SCRIPT = Path(__file__).parent / "templates" / "lab.js"
_SETTINGS = {
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
    "@jupyterlab/notebook-extension:panel": {
        "toolbar": [
            {"name": "lessons", "command": "course:open-front-page", "rank": 5},
            {"name": "download-answers", "command": "course:download-answers", "rank": 45},
        ]
    },
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 10,
        "defaultViewers": {"markdown": "Markdown Preview"},
    },
}


def write_application(site_directory: Path) -> None:
    """Write JupyterLite, its Python runtime and its contents into the empty `site_directory`."""
    wheels = downloads.fetch_wheels()
    kernel_extension, *deck_extensions = (_find_extension(*names) for names in _EXTENSIONS)
    # The widgets' JavaScript comes from the same wheels as the kernel's Python.
    extensions = [w for w in wheels if w.name.startswith(_WIDGET_WHEELS)]
    extensions += [kernel_extension, *deck_extensions]
    options = {
        "output_dir": str(site_directory),
        "apps": ["lab"],
        "federated_extensions": [str(path) for path in extensions],
        "ignore_sys_prefix": True,
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
    }
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        _copy_pages_and_media(directory / "files")
        write_lessons(directory / "files", directory / "additions")
        configuration = json.dumps({"LiteBuildConfig": options})
        write_atomically(directory / "jupyter_lite_config.json", configuration.encode())
        downloads.run_module("jupyterlite_core", "build", directory=directory)
        # These come after the build, which empties `site_directory`.
        shutil.copytree(directory / "additions", site_directory, dirs_exist_ok=True)

    page_path = site_directory / "lab" / "index.html"
    style = (DECK_STYLE / "custom.css").read_text(encoding="utf-8")
    element = f'<style>{style}</style><script type="module" src="lab.js"></script></head>'.encode()
    write_atomically(page_path, page_path.read_bytes().replace(b"</head>", element))
    shutil.copyfile(_SCRIPT, page_path.with_name(_SCRIPT.name))

    kernel_wheels = sorted(kernel_extension.glob("static/pypi/*.whl"))
    package_names = python_runtime.write_runtime(site_directory, [*wheels, *kernel_wheels])
    ipython_directory = f"{python_runtime.SITE_PACKAGES}/{python_runtime.IPYTHON_DIRECTORY}"
    kernel_settings = {
        "pyodideUrl": f"./{python_runtime.RUNTIME_DIRECTORY}/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": package_names, "env": {"IPYTHONDIR": ipython_directory}},
    }
    path = site_directory / "jupyter-lite.json"
    document = json.loads(path.read_bytes())
    document["jupyter-config-data"] |= {
        "appName": "YOLO, Box by Box",
        "exposeAppInBrowser": True,
        "litePluginSettings": {_KERNEL_PLUGIN: kernel_settings},
        "settingsOverrides": _SETTINGS,
    }
    write_atomically(path, json.dumps(document, indent=1).encode())


def _find_extension(distribution: str, name: str) -> Path:
    """Return the directory of the JupyterLab extension `name`, which `distribution` installed."""
    files = metadata.files(distribution) or []
    manifest = next(f for f in files if f.match(f"{name}/package.json") and "share" in f.parts)
    return Path(manifest.locate()).parent.resolve()


def _copy_pages_and_media(directory: Path) -> None:
    """Copy what `yolo-course lab` copies beside the lessons."""
    released = course_files.list_released_files(assets.DOCS, assets.IMAGES, assets.MODEL_DATA)
    for source in {*list_course_files()} & {*released}:
        write_atomically(directory / source.relative_to(assets.ROOT), source.read_bytes())
