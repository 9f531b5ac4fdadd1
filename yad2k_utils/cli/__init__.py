"""The `yolo-course` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from yad2k_utils.errors import InputError

COMMANDS = {
    "lab": "open the lessons in JupyterLab",
    "detect": "detect objects in images, videos and directories",
    "labels": "check a dataset and draw its labels on contact sheets",
    "evaluate": "score a model on labelled images",
    "train": "train a model on your own classes",
    "export": "write a model as one .tflite or .onnx file",
    "anchors": "cluster a dataset's boxes into anchors",
    "slides": "export the lessons as HTML slides",
    "site": "build a static site that runs the lessons in the browser",
    "assignments": "write a course directory of graded assignments",
    "grade": "grade a directory of submitted notebooks",
    "models": "list the models and whether each is downloaded",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand. SIGTERM raises `KeyboardInterrupt` in it, as Ctrl-C does.

    Args:
        argv: The arguments after the program name. Default: `sys.argv[1:]`.

    Returns:
        The exit status: 0 on success, 1 after an error, 130 after Ctrl-C or SIGTERM.
    """
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parse_arguments(list(sys.argv[1:] if argv is None else argv))
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A redirected stdout on Windows cannot encode every class or file name.
            sys.stdout.reconfigure(errors="backslashreplace")
        return int(args.run(args))
    except (InputError, OSError) as error:
        print(f"yolo-course: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        notes = getattr(interrupt, "__notes__", [])
        print("yolo-course: stopped", *notes, sep="\n", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="yolo-course", description="YOLO, Box by Box")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that none waits for another's libraries.
        if arguments[:1] == [name]:
            command = import_module(f"{__name__}.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser.parse_args(arguments)
