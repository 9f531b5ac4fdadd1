"""NumPy keeps its print options in a context variable, and each cell here runs in a new context."""

from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell


def persist_print_options(shell: InteractiveShell) -> None:
    """Start each cell with the print options that the previous cell ended with."""
    options: dict[str, Any] = {}
    shell.events.register("pre_run_cell", lambda _: np.set_printoptions(**options))
    shell.events.register("post_run_cell", lambda _: options.update(np.get_printoptions()))
