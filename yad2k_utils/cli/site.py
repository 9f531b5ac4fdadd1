"""`yolo-course site`: build a static site that runs the lessons in the browser."""

import argparse
import shlex
from pathlib import Path

from yad2k_utils.models.registry import get_camera_model
from yad2k_utils.publishing.site.build import build_site


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("site"), metavar="DIR", help="default: site"
    )
    camera = parser.add_mutually_exclusive_group()
    camera.add_argument(
        "--camera-model",
        default=get_camera_model(),
        metavar="MODEL",
        help="the name or path of the model that runs on the camera (default: %(default)s)",
    )
    camera.add_argument("--no-camera", action="store_true", help="leave that model out")


def run(args: argparse.Namespace) -> int:
    build_site(args.out, None if args.no_camera else args.camera_model)
    print(
        f"The site is in {args.out}. Upload that directory, or try it at http://localhost:8000 with"
        f"\n  python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(args.out))}"
    )
    return 0
