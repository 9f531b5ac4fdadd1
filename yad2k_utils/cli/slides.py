"""`yolo-course slides`: export the lessons as HTML decks or printable handouts."""

import argparse
from pathlib import Path
from urllib.parse import quote, urlsplit

from yad2k_utils.slides import export_decks, export_handouts
from yad2k_utils.teaching.manifest import list_lesson_paths, select_lesson_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lessons",
        nargs="*",
        metavar="LESSON",
        help="a lesson's number, such as 03, or the path of a notebook (default: every lesson)",
    )
    parser.add_argument(
        "--out", type=Path, default=Path("slides"), metavar="DIR", help="default: slides"
    )
    parser.add_argument(
        "--handout",
        action="store_true",
        help="write printable notes instead, to DIR/handouts and DIR/handouts-with-answers",
    )
    parser.add_argument(
        "--site-url",
        type=parse_site_url,
        metavar="URL",
        help="the address of the course's site, so that stills link to its live lessons",
    )


def parse_site_url(text: str) -> str:
    """Return the URL of the site's root directory, without a trailing slash."""
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise argparse.ArgumentTypeError(f"expected an http:// or https:// URL, got {text!r}")
    return f"{url.scheme}://{url.netloc}{url.path.removesuffix('/index.html').rstrip('/')}"


def run(args: argparse.Namespace) -> int:
    site_notebooks = {path.name for path in list_lesson_paths()} if args.site_url else set()

    def get_lesson_url(path: Path) -> str | None:
        url = f"{args.site_url}/lab/index.html?path=notebooks/{quote(path.name)}"
        return url if path.name in site_notebooks else None

    notebooks = select_lesson_paths(args.lessons)
    if args.handout:
        without, with_answers = export_handouts(args.out, notebooks, lesson_url=get_lesson_url)
        print(f"Open {without} or {with_answers} in a browser, and print a lesson.")
    else:
        print(f"Open {export_decks(args.out, notebooks, lesson_url=get_lesson_url)} in a browser.")
    return 0
