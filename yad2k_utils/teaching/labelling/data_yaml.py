"""Edit a data.yaml as text, so that its other keys, its layout and its comments stay."""

from pathlib import Path
from typing import Any

import yaml

from yad2k_utils.data.labels.documents import MAX_TEXT_BYTES
from yad2k_utils.errors import InputError
from yad2k_utils.files import read_text, write_atomically


def append_class_name(path: Path, name: str, index: int) -> None:
    """Add `name` as class `index` to the list or mapping `names`, and update any `nc`."""
    text = read_text(path, MAX_TEXT_BYTES)
    root: Any = yaml.compose(text, yaml.BaseLoader)
    nodes = {key.value.lower(): value for key, value in root.value}
    names, is_mapping = nodes["names"], isinstance(nodes["names"], yaml.MappingNode)
    item = yaml.safe_dump(name, default_style='"', allow_unicode=True, width=2**30).rstrip()
    end = (names.value[-1][1] if is_mapping else names.value[-1]).end_mark.index
    item = f"{index}: {item}" if is_mapping else item
    if names.flow_style:
        edits = [(end, end, f", {item}")]
    else:
        end += len(text[end:].partition("\n")[0].rstrip("\r"))
        newline = "\r\n" if "\r\n" in text else "\n"
        indent = " " * names.start_mark.column
        edits = [(end, end, f"{newline}{indent}{'' if is_mapping else '- '}{item}")]
    if count := nodes.get("nc"):
        edits.append((count.start_mark.index, count.end_mark.index, str(index + 1)))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    _write_if_valid(path, text, f"the class {name!r}")


def append_entry(path: Path, key: str, value: str) -> None:
    """Add the top-level `key`."""
    text = f"{read_text(path, MAX_TEXT_BYTES).rstrip()}\n{key}: {value}\n"
    _write_if_valid(path, text, f"'{key}: {value}'")


def _write_if_valid(path: Path, text: str, description: str) -> None:
    try:
        yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise InputError(f"{path} has an unusual layout. Add {description} by hand.") from None
    write_atomically(path, text.encode())
