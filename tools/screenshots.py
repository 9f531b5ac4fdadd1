"""Capture lessons as contact sheets, and list what the browser tests would object to.

deck:  the exported slides on a projector, in both themes. Takes a few seconds.
phone: the same on a 390 px phone.
lab:   run the lesson in JupyterLab; every figure and explorer in both themes, then deck mode.
"""

import argparse
import io
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import Browser

from tools.browser import launch_chromium
from tools.explorer_checks import find_deck_mode_problems, find_explorer_problems
from tools.exported_deck import find_deck_problems, open_device_page
from tools.lab_server import start_lab_server
from tools.live_notebook import open_notebook
from yad2k_utils.slides import export_decks
from yad2k_utils.teaching.manifest import select_lesson_paths

LAYOUTS = {"projector": ((960, 540), 2, 3), "phone": ((390, 844), 5, 2)}
"""A contact sheet's tile size, column count and row count."""
GAP = 8
RICH_OUTPUTS = ".jp-OutputArea-output:not(.jp-RenderedText):visible"


def save_sheets(screenshots: list[bytes], stem: Path, device: str = "projector") -> None:
    tile_size, columns, rows = LAYOUTS[device]
    for old in stem.parent.glob(f"{stem.name}-*.png"):
        old.unlink()
    width, height = tile_size[0] + GAP, tile_size[1] + GAP
    for number, start in enumerate(range(0, len(screenshots), columns * rows), start=1):
        sheet = Image.new("RGB", (columns * width, rows * height), "grey")
        for index, screenshot in enumerate(screenshots[start : start + columns * rows]):
            row, column = divmod(index, columns)
            tile = ImageOps.contain(Image.open(io.BytesIO(screenshot)), tile_size)
            sheet.paste(tile, (column * width, row * height))
        path = stem.with_name(f"{stem.name}-{number}.png")
        sheet.save(path, compress_level=1)
        print(path)


def capture_deck(
    browser: Browser, lesson: Path, output_directory: Path, device: str = "projector"
) -> list[str]:
    screenshots = {"light": [], "dark": []}

    def capture_themes() -> None:
        for theme, images in screenshots.items():
            page.emulate_media(color_scheme=theme)
            images.append(page.screenshot())

    with tempfile.TemporaryDirectory() as directory, open_device_page(browser, device) as page:
        deck = export_decks(Path(directory), [lesson]).with_stem(lesson.stem)
        problems = find_deck_problems(page, deck, capture_themes)
    for theme, images in screenshots.items():
        save_sheets(images, output_directory / f"{lesson.stem}-{device}-{theme}", device)
    return problems


def capture_lab(browser: Browser, lesson: Path, output_directory: Path) -> list[str]:
    with start_lab_server() as server:
        shutil.copy(lesson, server.notebooks)
        with open_notebook(browser, server, lesson.name) as notebook:
            notebook.run_all()
            problems = notebook.get_errors()
            page = notebook.page
            projector = page.viewport_size
            page.set_viewport_size({"width": 1100, "height": 1200})
            for theme in ("dark", "light"):
                notebook.use_theme(theme)
                screenshots = [output.screenshot() for output in page.locator(RICH_OUTPUTS).all()]
                save_sheets(screenshots, output_directory / f"{lesson.stem}-{theme}")
            page.set_viewport_size(projector)
            problems += find_explorer_problems(notebook)
            slides = []
            problems += find_deck_mode_problems(notebook, lambda: slides.append(page.screenshot()))
            save_sheets(slides, output_directory / f"{lesson.stem}-presenting")
    return problems


def main() -> int:
    views = {
        "deck": capture_deck,
        "phone": partial(capture_deck, device="phone"),
        "lab": capture_lab,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("view", choices=views)
    parser.add_argument("lessons", nargs="*", help="numbers, such as 03, or paths (default: all)")
    parser.add_argument("--out", type=Path, default=Path("screenshots"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    status = 0
    with launch_chromium() as browser:
        for lesson in select_lesson_paths(args.lessons):
            problems = views[args.view](browser, lesson, args.out)
            status |= bool(problems)
            for problem in problems or ["no problems"]:
                print(f"{lesson.name}: {problem}")
    return status


if __name__ == "__main__":
    sys.exit(main())
