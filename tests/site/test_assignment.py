"""A student does an assignment on the site, and the lecturer grades the file."""

import csv

import nbformat

from tools.live_site import SiteNotebook
from tools.submissions import create_submission
from yad2k_utils.cli import main
from yad2k_utils.publishing.assignments.course import create_course
from yad2k_utils.publishing.assignments.release import release_assignment
from yad2k_utils.publishing.assignments.source import get_grade_id, get_role


def test_assignments_run_on_the_site_and_the_download_is_graded(page, site, tmp_path):
    course = create_course(tmp_path / "unit")
    page.goto(f"{site.url}lab/index.html")
    for assignment in reversed(course.list_assignments()):
        release_assignment(course, assignment)
        submission = create_submission(course, assignment)
        submission.cells = [cell for cell in submission.cells if get_role(cell) != "report"]
        nbformat.write(submission, path := tmp_path / f"{assignment}.ipynb")
        with page.expect_file_chooser() as chooser:
            page.get_by_title("Upload Files").first.click()
        chooser.value.set_files(path)
        page.locator(".jp-DirListing-item", has_text=path.name).dblclick()
        notebook = SiteNotebook(page)
        notebook.wait_until_ready()
        notebook.run_all()
        assert notebook.get_errors() == []
        checks = [cell for cell in notebook.read_cells() if get_role(cell) == "check"]
        assert checks and all(": passed." in str(cell.outputs) for cell in checks)
        with page.expect_download() as download:
            notebook.run_command("docmanager:download")
        notebook.save()
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        notebook.run_command("application:close-all")
        page.evaluate("jupyterapp.shell.expandLeft()")
    download.value.save_as(tmp_path / "files" / "ana.ipynb")
    assert main(["grade", str(course.root), assignment, str(tmp_path / "files")]) == 0
    marks = (course.root / "results" / assignment / "marks.csv").read_text("utf-8-sig")
    (row,) = csv.DictReader(marks.splitlines())
    assert all(float(row[get_grade_id(cell)]) == cell.metadata.nbgrader.points for cell in checks)
