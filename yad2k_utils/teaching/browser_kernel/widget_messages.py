"""Pyodide converts JSON's null to `jsnull`, which a widget's traits reject. They expect None."""

from typing import Any


def convert_nulls_in_messages() -> None:
    """Make every comm of the kernel receive None for null."""
    from pyodide.ffi import jsnull
    from pyodide_kernel.comm import Comm

    def convert_nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: convert_nulls(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(convert_nulls, value))
        return None if value is jsnull else value

    handle_message = Comm.handle_msg
    Comm.handle_msg = lambda comm, message: handle_message(comm, convert_nulls(message))
