"""Build the whole site."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from yad2k_utils.errors import InputError
from yad2k_utils.publishing.site.detector import load_camera_model, write_detector
from yad2k_utils.publishing.site.front_page import get_lesson_url, write_front_page
from yad2k_utils.publishing.site.lite import write_application
from yad2k_utils.publishing.site.output_directory import publish_files
from yad2k_utils.slides import export_decks
from yad2k_utils.teaching.manifest import LESSONS

_BUILD_MODULES = ("jupyterlite_core", "jupyterlite_pyodide_kernel", "pip")


def build_site(output_directory: Path, camera_model: str | Path | None) -> None:
    """Write the site into `output_directory`. Of the files there, only a site's are replaced.

    Args:
        camera_model: The name or path of the camera's model, or None for a site without one.
    """
    if missing := [name for name in _BUILD_MODULES if not find_spec(name)]:
        raise InputError(
            f"The site's builder needs {', '.join(missing)}. In the course's directory, run "
            '`pip install ".[site]"` or `make site`.'
        )
    camera_spec = None if camera_model is None else load_camera_model(camera_model)
    with tempfile.TemporaryDirectory() as temporary_directory:
        site_directory = Path(temporary_directory).resolve()
        _assemble_site(site_directory)
        write_detector(site_directory, camera_spec)
        publish_files(site_directory, output_directory)


def _assemble_site(site_directory: Path) -> None:
    write_application(site_directory)
    write_front_page(site_directory)
    export_decks(site_directory / "slides", lesson_url=_get_live_url)
    (site_directory / ".nojekyll").touch()  # Jekyll on GitHub Pages would drop some files.


def _get_live_url(path: Path) -> str | None:
    """Return a deck's link to its lesson, if a browser can run that."""
    runtimes = {lesson.notebook_path: lesson.runtime for lesson in LESSONS}
    return None if runtimes[path] == "tensorflow" else f"../{get_lesson_url(path)}"
