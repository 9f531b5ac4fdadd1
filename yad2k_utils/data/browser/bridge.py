"""Call the browser's asynchronous functions from synchronous Python."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yad2k_utils.errors import InputError


@cache
def load_script(package: str, file_name: str) -> Any:
    """Evaluate a package's JavaScript file, which is one expression, and return its value."""
    from pyodide.code import run_js

    return run_js((files(package) / file_name).read_text(encoding="utf-8"))


def wait_for_promise(promise: Any) -> Any:
    """Suspend Python until `promise` settles. A rejection raises `InputError` with its message."""
    from pyodide.ffi import JsException, can_run_sync, run_sync

    if not can_run_sync():
        raise InputError(
            "this browser cannot decode images or run a network from Python, as it lacks "
            "WebAssembly JSPI. Use Chrome or Edge 137, Firefox 153, Safari 27, or a later version."
        )
    try:
        return run_sync(promise)
    except JsException as error:
        raise InputError(error.message) from None


def to_typed_array(values: NDArray[Any] | bytes) -> Any:
    """Copy `values`, in row-major order, to a flat JavaScript array of the same element type."""
    from pyodide.ffi import to_js

    return to_js(values if isinstance(values, bytes) else np.ravel(values))


def to_numpy(tensor: Any) -> NDArray[Any]:
    """Copy a JavaScript `{data, shape}`, whose `data` is a typed array."""
    return np.asarray(tensor.data.to_memoryview()).reshape(list(tensor.shape))


def allow_waiting_in_callbacks() -> None:
    """Let widget callbacks call `wait_for_promise`, as cells can.

    Python can be suspended only if it was entered through `callPromising`. JupyterLite awaits what
    `comm_msg` returns, so messages are still handled one at a time and in order.
    """
    from comm import get_comm_manager
    from pyodide.code import run_js
    from pyodide.ffi import create_proxy

    if run_js("'Suspending' in WebAssembly"):
        manager: Any = get_comm_manager()
        wrap = run_js("handler => (...args) => handler.callPromising(...args)")
        manager.comm_msg = wrap(create_proxy(manager.comm_msg))
