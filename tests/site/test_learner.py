"""What a learner does on the site, from the front page to handing in."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from tools.browser import TIMEOUT_S
from tools.explorer_checks import check_box_drag_updates_picture, check_drag_updates_picture
from tools.live_site import SiteNotebook, open_site_notebook
from tools.store_outputs import NOTEBOOK_METADATA
from yad2k_utils.algorithm import yolo_eval
from yad2k_utils.teaching import scenes
from yad2k_utils.teaching.lessons.overview import TO_CORNERS

expect.set_options(timeout=TIMEOUT_S * 1000)
ANSWER = """def to_corners(box):
    x, y, w, h = box  # my comment
    return x - w / 2, y - h / 2, x + w / 2, y + h / 2

lesson.TO_CORNERS.check(to_corners)"""
ENDLESS_ANSWER = ANSWER.replace("x, y, w, h = box", "while True: pass")


def wait_for_linked_cells(page):
    page.wait_for_function("document.body.dataset.linkedCells", polling=200)
    notebook = SiteNotebook(page)
    notebook.wait_until_ready()
    return notebook


@pytest.mark.parametrize("width", [390, 1920])
def test_front_page_explorer_works_without_python(page, site, width):
    page.set_viewport_size({"width": width, "height": 844})
    page.goto(site.url, wait_until="networkidle")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    score_slider, iou_slider = page.get_by_role("slider").all()
    expect(iou_slider).to_be_in_viewport()
    for slider, key in (iou_slider, "End"), (score_slider, "Home"), (iou_slider, "ArrowLeft"):
        before = page.locator("#overlay").inner_html()
        slider.press(key)
        score, iou = map(float, page.locator("output").all_text_contents())
        expected = yolo_eval(
            scenes.decode_prediction(), (720, 1280), score_threshold=score, iou_threshold=iou
        )
        expect(page.locator("#caption")).to_contain_text(f"{len(expected[0]):,} after NMS")
        assert page.locator("#overlay").inner_html() != before
    assert not any("pyodide" in str(path) for path in site.served_paths)
    for address in page.locator("a").evaluate_all("links => links.map(link => link.href)"):
        assert page.request.get(address).ok, address


def test_answer_survives_reload_and_works_locally(page, site, tmp_path, monkeypatch):
    page.goto(site.url)
    page.get_by_role("link", name="Start lesson 0").click()
    notebook = wait_for_linked_cells(page)
    exercise = "lesson.TO_CORNERS.check"
    expect(notebook.run_cell(exercise, ENDLESS_ANSWER)).to_contain_text("still running after 5")
    expect(notebook.run_cell(exercise, ANSWER)).to_contain_text("saved as my_work/to_corners.py")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")  # Autosave.

    page.reload()
    notebook.wait_until_ready()
    assert ANSWER in [cell.source for cell in notebook.read_cells()]
    expect(notebook.run_cell("show_progress()")).to_contain_text("✓ to_corners")
    with page.expect_download() as download:
        page.get_by_role("toolbar").get_by_text("Download answers").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    monkeypatch.setenv("YOLO_COURSE_PROGRESS", str(tmp_path / "my_work"))
    assert "# my comment" in (tmp_path / "my_work" / "to_corners.py").read_text()
    assert TO_CORNERS.load_saved_answer().is_learners


def test_deck_link_opens_its_explorer_live(page, site):
    page.goto(f"{site.url}slides/05_filtering.html")
    cells = page.request.get(f"{site.url}files/notebooks/05_filtering.ipynb").json()["cells"]
    cell_id = next(cell["id"] for cell in cells if "_explorer(" in cell["source"])
    page.goto(page.locator(f"a[href$='cell={cell_id}']").first.evaluate("link => link.href"))
    notebook = wait_for_linked_cells(page)
    expect(notebook.explorers).to_be_in_viewport()
    notebook.track_widget_messages()
    assert check_drag_updates_picture(notebook, notebook.explorers)
    assert check_box_drag_updates_picture(notebook, notebook.explorers)
    assert "cell=" not in page.url


def test_uploaded_notebook_detects_the_dog_and_downloads(page, site, tmp_path):
    source = "from yad2k_utils import Detector\nprint(*Detector()('images/dog.jpg').labels)"
    upload = new_notebook(cells=[new_code_cell(source)], metadata=NOTEBOOK_METADATA)
    nbformat.write(upload, tmp_path / "mine.ipynb")
    page.goto(f"{site.url}lab/index.html")
    with page.expect_file_chooser() as chooser:
        page.get_by_title("Upload Files").first.click()
    chooser.value.set_files(tmp_path / "mine.ipynb")
    page.locator(".jp-DirListing-item", has_text="mine.ipynb").dblclick()
    notebook = SiteNotebook(page)
    notebook.wait_until_ready()
    notebook.run_all()
    with page.expect_download() as download:  # With no save first.
        page.get_by_role("menuitem", name="File").click()
        page.locator(".lm-Menu").get_by_text("Download", exact=True).click()
    downloaded = nbformat.read(download.value.path(), as_version=4)
    nbformat.validate(downloaded)
    assert "dog" in downloaded.cells[0].outputs[-1].text.split()


def test_missing_library_and_lost_connection_are_explained(page, site):
    notebook = open_site_notebook(page, site, "06_non_max_suppression.ipynb")
    expect(notebook.run_cell("import tf", "import tensorflow")).to_contain_text("Undo your changes")
    expect(notebook.run_cell("set_up()", "import scipy")).to_contain_text("but not scipy")
    read_file = "from yad2k_utils.samples import read_sample_raw\nread_sample_raw('road6').shape"
    site.is_available = False
    with pytest.raises(RuntimeError, match=r"Network (is )?unreachable"):
        notebook.execute(read_file)
    site.is_available = True
    assert notebook.execute(read_file) == "(19, 19, 5, 85)"


def test_updating_a_lesson_keeps_the_learners_copy(page, site):
    notebook = open_site_notebook(page, site, "03_iou.ipynb")
    notebook.run_cell("set_up()", "# my note")
    page.evaluate("jupyterapp.shell.currentWidget.model.setMetadata('course_version', 'earlier')")
    notebook.save()
    page.reload()
    page.get_by_role("button", name="Update").click()
    expect(page.locator(".jp-Notebook:visible")).not_to_contain_text("# my note")
    notebook.wait_until_ready()
    backups = notebook.execute(
        "import glob, json\nprint(json.dumps([open(p).read() for p in glob.glob('03_iou-*')]))"
    )
    assert ["# my note" in backup for backup in json.loads(backups)] == [True]


def test_print_options_last_from_one_cell_to_the_next(page, site):
    notebook = open_site_notebook(page, site, "03_iou.ipynb")
    notebook.execute("import numpy as np; np.set_printoptions(precision=2)")
    assert notebook.execute("print(np.ones(1) / 3)").strip() == "[0.33]"
