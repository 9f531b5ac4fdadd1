"""CSV files that a lecturer opens, and saves, in a spreadsheet program."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from yad2k_utils.errors import InputError
from yad2k_utils.files import read_text, write_atomically

_FORMULA_START = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_MAX_BYTES = 100 * 10**6


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text[1:]) else text


def write_rows(
    path: Path, columns: list[str], rows: list[dict[str, Any]], delimiter: str = ","
) -> None:
    """Write UTF-8 with the byte order mark that Excel needs. No string becomes a formula."""
    text = io.StringIO()
    # Quotes keep a string whole in a program that splits at other delimiters too.
    writer = csv.DictWriter(text, columns, delimiter=delimiter, quoting=csv.QUOTE_STRINGS)
    writer.writeheader()
    for row in rows:
        writer.writerow({k: escape_formula(v) if isinstance(v, str) else v for k, v in row.items()})
    write_atomically(path, text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def read_rows(path: Path, required_columns: list[str]) -> tuple[list[dict[str, Any]], str]:
    """Return the rows, and the delimiter, which depends on the locale of whoever saved the file."""
    text = read_text(path, _MAX_BYTES)
    for delimiter in ",;\t":
        reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restval="")
        try:
            if set(required_columns) <= set(reader.fieldnames or ()):
                rows = list(reader)
                break
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    else:
        raise InputError(f"{path} must keep the columns {', '.join(required_columns)}.")
    for number, row in enumerate(rows, 2):
        if None in row:
            raise InputError(f"{path}, row {number}: more fields than the header has.")
    return [{k: unescape_formula(v) for k, v in row.items()} for row in rows], delimiter
