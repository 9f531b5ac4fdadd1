"""The site is built once, and served from a subdirectory to a browser that reaches nothing else."""

import os
from pathlib import Path

import pytest
from filelock import FileLock

from tests.browser.camera_view import save_camera_model
from tools.browser import launch_chromium
from tools.live_site import open_isolated_page, serve_site
from yad2k_utils.cli import main


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory, worker_id):
    """`YOLO_COURSE_SITE` names a site that is already built."""
    if directory := os.environ.get("YOLO_COURSE_SITE"):
        return Path(directory)
    root = tmp_path_factory.getbasetemp()
    directory = (root if worker_id == "master" else root.parent) / "site"
    with FileLock(directory.with_suffix(".lock")):
        if not directory.exists():
            camera_model = save_camera_model(directory.parent)
            assert main(["site", f"--out={directory}", f"--camera-model={camera_model}"]) == 0
    return directory


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def site(site_directory):
    with serve_site(site_directory) as site:
        yield site


@pytest.fixture
def page(browser, site):
    with open_isolated_page(browser, site) as page:
        yield page
