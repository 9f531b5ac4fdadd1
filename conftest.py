"""What `pytest --nbval` collects, and how it runs a lesson."""

import os
import signal
import tempfile
from importlib import import_module
from pathlib import Path

import pytest

from yad2k_utils.teaching.manifest import QUIET_DOWNLOADS, list_lesson_paths

PROGRESS = pytest.StashKey[str]()


def pytest_configure(config):
    # Set here, not in addopts, so that the file is found from any working directory.
    config.option.nbval_sanitize_with = str(Path(__file__).parent / "tests" / "timings.cfg")
    scratch = tempfile.TemporaryDirectory()
    config.stash[PROGRESS] = scratch.name
    config.add_cleanup(scratch.cleanup)
    os.environ.update(QUIET_DOWNLOADS)
    # A shell's background job ignores SIGINT, and the tests of Ctrl-C would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Matplotlib lists the fonts once, and on a slow machine says so. Let that not be in a lesson.
    import_module("matplotlib.font_manager")


def pytest_ignore_collect(collection_path):
    """A learner's own notebooks are not tests."""
    if collection_path.suffix == ".ipynb" and collection_path.resolve() not in list_lesson_paths():
        return True
    return None


def pytest_itemcollected(item):
    """nbval has no option for how long it waits for a finished cell's output: 5 s is too short."""
    if hasattr(item, "output_timeout"):
        item.output_timeout = 120


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Give each test and each lesson's kernel an empty progress directory, never the learner's."""
    os.environ["YOLO_COURSE_PROGRESS"] = tempfile.mkdtemp(dir=item.config.stash[PROGRESS])
