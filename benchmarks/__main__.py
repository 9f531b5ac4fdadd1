"""Measure speed on this machine, and print Markdown tables. Close other programs first."""

import argparse
from collections.abc import Iterator
from functools import partial
from importlib import import_module

from cpuinfo import get_cpu_info

from benchmarks.reporting import print_table
from yad2k_utils.models.runtime import get_thread_count

Rows = Iterator[tuple[str, ...]]


def format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{2 if seconds < 0.001 else 1 if seconds < 0.02 else 0}f} ms"


def compare_with_peers(module: str) -> Rows:
    yield "Work", "Time", "Beside", "Its time", "Times as fast"
    for work, seconds, peer, peer_seconds in import_module(f"benchmarks.{module}").measure():
        yield (
            work,
            format_milliseconds(seconds),
            peer,
            format_milliseconds(peer_seconds),
            f"{peer_seconds / seconds:.1f}",
        )


def profile() -> Rows:
    from benchmarks.inference import measure_steps

    yield "YOLOv2 at 608 in float32", "Time"
    for step, seconds in measure_steps().items():
        yield step, format_milliseconds(seconds)


def explorers() -> Rows:
    from benchmarks.sliders import measure_explorers

    yield "Explorer", "95th percentile of a move", "Share of a 16 ms frame"
    for name, seconds in measure_explorers().items():
        yield name, format_milliseconds(seconds), f"{seconds / 0.016:.0%}"


def paint() -> Rows:
    from benchmarks.drag_to_paint import CELLS, measure_paint_latency

    yield "From drag to paint", "Median", "95th percentile"
    for name, cell in CELLS.items():
        yield name, *map(format_milliseconds, measure_paint_latency(cell))


def site() -> Rows:
    from benchmarks.site import measure_site

    return measure_site()


def commands() -> Rows:
    from benchmarks.commands import measure_commands

    yield "Command", "Time", "Ten times the input", "Ratio"
    for work, base_seconds, tenfold_seconds in measure_commands():
        tenfold = (
            (f"{tenfold_seconds:.1f} s", f"{tenfold_seconds / base_seconds:.1f}")
            if tenfold_seconds
            else ("", "")
        )
        yield work, f"{base_seconds:.1f} s", *tenfold


def lessons() -> Rows:
    from benchmarks.lessons import measure_lessons

    yield "Lesson", "Run All, with the kernel's start"
    for name, seconds in measure_lessons():
        yield name, f"{seconds:.1f} s"


def main() -> None:
    compared = ("inference", "postprocess", "scoring", "sliders")
    parts = {name: partial(compare_with_peers, name) for name in compared}
    parts |= {part.__name__: part for part in (profile, explorers, paint, site, commands, lessons)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: all)")
    selected = parser.parse_args().parts or list(parts)
    if unknown := set(selected) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    cpu = get_cpu_info()
    relevant_flags = ("avx2", "avx512f", "avx512vnni", "avxvnni", "asimddp")
    flags = {flag.replace("_", "") for flag in cpu.get("flags", ())}.intersection(relevant_flags)
    print(f"{cpu['brand_raw']}, {get_thread_count()} cores, with {', '.join(sorted(flags))}")
    for name in selected:
        print(f"\n## {name}\n")
        print_table(parts[name]())


if __name__ == "__main__":
    main()
