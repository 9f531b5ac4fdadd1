"""The exported decks, on a projector, a phone and paper, with the network blocked."""

import re

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from playwright.sync_api import expect

from tools.exported_deck import DEVICES, find_deck_problems, open_device_page
from yad2k_utils.slides import export_decks, export_handouts
from yad2k_utils.teaching.manifest import list_lesson_paths


def export_test_deck(directory, *cells):
    notebook = new_notebook()
    for kind, text in cells:
        notebook.cells.append(new_markdown_cell(text, metadata={"slideshow": {"slide_type": kind}}))
    nbformat.write(notebook, directory / "talk.ipynb")
    return export_decks(directory, [directory / "talk.ipynb"]).with_stem("talk")


@pytest.fixture
def phone(browser):
    with open_device_page(browser, "phone") as page:
        yield page


def swipe(page, start, end):
    session = page.context.new_cdp_session(page)
    for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        touches = [{"x": x, "y": y} for x, y in points]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})


@pytest.mark.parametrize("lesson", list_lesson_paths(), ids=lambda path: path.stem)
def test_deck_fits_and_needs_no_network(browser, tmp_path, lesson):
    deck = export_decks(tmp_path, [lesson]).with_stem(lesson.stem)
    for device in DEVICES:
        with open_device_page(browser, device) as page:
            problems = find_deck_problems(page, deck)
        assert not problems, "\n".join([device, *problems])


def test_a_full_slide_is_fitted_and_an_overfull_one_is_noticed(page, tmp_path):
    deck = export_test_deck(
        tmp_path,
        ("slide", "Full.\n\n" * 16),
        ("slide", "Overfull.\n\n" * 30),
        ("slide", '<img src="elsewhere.png">'),
    )
    request, overflow, picture = find_deck_problems(page, deck)
    assert request.startswith("asks for") and request.endswith("elsewhere.png")
    assert overflow.startswith("slide 2 (cell 2, 'Overfull.') overflows")
    assert picture.endswith("has a broken picture")


def test_keys_move_through_slides_fragments_and_notes(page, tmp_path):
    deck = export_test_deck(
        tmp_path,
        ("slide", "# Talk"),
        ("slide", "Question"),
        ("fragment", "Answer"),
        ("notes", "Pause here"),
        ("slide", "Thanks"),
    )
    page.goto(deck.with_stem("index").as_uri())
    page.get_by_role("link", name="Talk").click()
    page.wait_for_url("**/talk.html#1")
    for key, shown, hidden in [
        ("Space", "Question", "Answer"),
        ("ArrowRight", "Answer", "Pause here"),
        ("n", "Pause here", "Thanks"),
        ("ArrowLeft", "Question", "Answer"),
        ("End", "Thanks", "Question"),
    ]:
        page.keyboard.press(key)
        expect(page.get_by_text(shown)).to_be_visible()
        expect(page.get_by_text(hidden)).to_be_hidden()
    page.reload()
    expect(page.get_by_text("Thanks")).to_be_visible()


def test_space_advances_after_a_click_but_opens_an_answer_reached_by_tab(page, tmp_path):
    question = "<details><summary>Option</summary>Reply</details>"
    page.goto(export_test_deck(tmp_path, ("slide", question), ("slide", "Thanks")).as_uri())
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_text("Reply")).to_be_visible()
    page.get_by_text("Option").click()
    page.keyboard.press("Space")
    expect(page.get_by_text("Thanks")).to_be_visible()


def test_phone_pages_by_swipe_and_buttons_and_shows_notes(phone, tmp_path):
    wide_table = "| Column " * 12 + "|\n" + "|---" * 12 + "|"
    cells = ("slide", "First"), ("slide", wide_table), ("notes", "Pause here"), ("slide", "Last")
    phone.goto(export_test_deck(tmp_path, *cells).as_uri())
    counter = phone.locator("#counter")
    swipe(phone, (300, 400), (100, 410))
    expect(counter).to_have_text("2 / 3")
    swipe(phone, (300, 30), (100, 30))  # This scrolls the table.
    swipe(phone, (300, 600), (230, 300))  # This is nearly vertical.
    phone.wait_for_function("document.querySelector('table').scrollLeft > 0")
    expect(counter).to_have_text("2 / 3")
    for name in ("Notes", "Back", "Forward"):
        box = phone.get_by_role("button", name=name).bounding_box()
        assert min(box["width"], box["height"]) >= 44
    phone.get_by_role("button", name="Notes").tap()
    expect(phone.get_by_text("Pause here")).to_be_in_viewport()
    phone.get_by_role("button", name="Forward").tap()
    expect(counter).to_have_text("3 / 3")
    swipe(phone, (100, 300), (300, 300))
    expect(counter).to_have_text("2 / 3")


def test_phone_check_detects_overflow_and_small_text(phone, tmp_path):
    deck = export_test_deck(
        tmp_path,
        ("slide", '<p style="width:600px">Wide</p>'),
        ("slide", '<p style="font-size:8px">Small</p>'),
    )
    overflow, small_text = find_deck_problems(phone, deck)
    assert overflow.startswith("slide 1") and overflow.endswith("across")
    assert small_text.startswith("slide 2") and small_text.endswith("has 8 px text")


@pytest.mark.parametrize("device", DEVICES)
def test_printing_gives_one_page_for_each_slide(browser, tmp_path, device):
    cells = ("slide", "# Talk"), ("slide", "Overfull.\n\n" * 40), ("fragment", "A"), ("slide", "B")
    with open_device_page(browser, device) as page:
        page.goto(export_test_deck(tmp_path, *cells).as_uri())
        pdf = page.pdf(prefer_css_page_size=True)
        assert len(re.findall(rb"/Type /Page\b", pdf)) == 3
        expect(page.locator(".slide:visible")).to_have_count(1)


def test_dark_theme_applies_on_screen_but_not_on_paper(page, tmp_path):
    page.goto(export_test_deck(tmp_path, ("slide", "Text")).as_uri())
    for media, is_light_text in [("screen", True), ("print", False)]:
        page.emulate_media(media=media, color_scheme="dark")
        color = page.evaluate("getComputedStyle(document.querySelector('.slide p')).color")
        assert (int(re.search(r"\d+", color)[0]) > 128) == is_light_text


def test_handouts_fit_a_phone(phone, tmp_path):
    lesson = list_lesson_paths()[2]
    for index in export_handouts(tmp_path, [lesson]):
        for path in (index, index.with_stem(lesson.stem)):
            phone.goto(path.as_uri())
            assert phone.evaluate("document.documentElement.scrollWidth") == 390
