"""A restricted kernel for one submission, which is restarted if a cell kills or blocks it."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellExecutionComplete, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute
from traitlets import Bool, Integer

from yad2k_utils import assets
from yad2k_utils.errors import InputError
from yad2k_utils.publishing.assignments.course import Course
from yad2k_utils.teaching.assignments import grading_kernel

_INHERITED_VARIABLES = (
    *("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "HOME", "NBGRADER_EXECUTION"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
)
"""Any other environment variable may hold a credential."""
_USER_IDS = range(10_000, 65_000)
_STARTUP_TIMEOUT = 180


class StudentKernel(Execute):  # type: ignore[misc]
    """nbgrader's executor, run a cell at a time. Outputs are discarded, so none reveals a case."""

    timeout: int
    memory_bytes = Integer(2 * 2**30, help="The kernel's memory limit.").tag(config=True)
    drop_privileges = Bool(False, help="As root, use another user ID.").tag(config=True)

    def __init__(self, course: Course, **arguments: Any) -> None:
        super().__init__(record_timing=False, iopub_timeout=15, **arguments)
        self.course = course
        self.reply = ""
        """What `run_hidden_cases` displayed during the last `run_code`."""
        self._history: list[str] = []
        self._cleanup: ExitStack | None = None

    def run_cell(self, source: str) -> str:
        """As `run_code`, and run `source` again after a restart if the kernel survives it."""
        error = self.run_code(source)
        if self._cleanup:
            self._history.append(source)
        return error

    def run_code(self, source: str) -> str:
        """Return "" after success, else "timeout", "crash" or the name of the exception."""
        while not self._cleanup:
            self._start()
            for index, earlier_source in enumerate(self._history):
                self._execute(earlier_source)
                if not self._cleanup:
                    del self._history[index]
                    break
        return self._execute(source)

    def close(self) -> None:
        """Kill the kernel, if it is running, and delete its working directory."""
        if self._cleanup:
            self._cleanup.close()
            self._cleanup = None

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        content = msg["content"]
        if msg["msg_type"] == "status" and content["execution_state"] == "idle":
            raise CellExecutionComplete
        if msg["msg_type"] == "display_data":
            self.reply = content["data"].get(grading_kernel.REPLY_MIME_TYPE, self.reply)

    def _execute(self, source: str) -> str:
        cell = v4.new_code_cell(source)
        self.nb.cells, self.reply = [cell], ""
        try:
            self.execute_cell(cell, 0)
        except (CellTimeoutError, DeadKernelError) as error:
            self.close()
            return "timeout" if isinstance(error, CellTimeoutError) else "crash"
        name = cell.outputs[0].ename if cell.outputs else ""
        return "timeout" if name == self.error_on_timeout["ename"] else name

    def _start(self) -> None:
        self._cleanup = ExitStack()
        private_directory, working_directory = directories = tempfile.mkdtemp(), tempfile.mkdtemp()
        for directory in directories:
            self._cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
        environment = {n: os.environ[n] for n in _INHERITED_VARIABLES if n in os.environ}
        environment |= dict.fromkeys(("IPYTHONDIR", "TMPDIR", "TEMP"), working_directory)
        environment |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        if self.drop_privileges:
            environment["HOME"] = working_directory
        # With no directory to search, "python3" is this interpreter, which has the package.
        self.km: Any = AsyncKernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(private_directory, "kernel.json")),
            log=self.log,
        )
        if os.name == "posix":  # Parallel workers could be given the same free TCP port.
            self.km.transport, self.km.ip = "ipc", str(Path(private_directory, "socket"))
        self.shutdown_kernel, self.startup_timeout = "immediate", _STARTUP_TIMEOUT
        streams = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        self._cleanup.enter_context(
            self.setup_kernel(cwd=working_directory, env=environment, cleanup_kc=True, **streams)
        )
        if os.name == "posix":  # nbclient leaves the children of a dead kernel running.
            provisioner: Any = self.km.provisioner
            self._cleanup.callback(_kill_process_group, provisioner.pgid)
        paths = [str(p.resolve()) for p in (assets.ASSIGNMENTS, *self.course.list_private_paths())]
        # Each kernel has its own ID, so that one submission cannot signal another.
        user_id = secrets.choice(_USER_IDS) if self.drop_privileges else None
        timeout, self.timeout = self.timeout, _STARTUP_TIMEOUT
        error = self._execute(format_call("restrict_kernel", paths, self.memory_bytes, user_id))
        self.timeout = timeout
        if error == "PermissionError" and self.drop_privileges:
            raise InputError("--drop-privileges needs a Python and packages that any user can read")
        if error:
            raise InputError(f"the grading kernel did not start ({error})")


def _kill_process_group(group_id: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group_id, signal.SIGKILL)


def format_call(name: str, *arguments: Any) -> str:
    """Return a call to a function of `grading_kernel` that a student's names cannot shadow."""
    call = f"_{name}({', '.join(map(repr, arguments))})"
    return f"from {grading_kernel.__name__} import {name} as _{name}\n{call}"
