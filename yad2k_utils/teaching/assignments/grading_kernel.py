"""What grading runs in the kernel of a submission. It is sent arguments, never expected results."""

import json
import os
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from yad2k_utils.teaching.assignments.serialization import (
    decompress_value,
    encode_value,
    serialize_value,
)
from yad2k_utils.teaching.exercises.execution import (
    LearnerError,
    LearnerTimeoutError,
    call_function,
    record_calls,
)

REPLY_MIME_TYPE = "text/x-yolo-course-reply"
_MAX_REPLY_LENGTH = 10**7
_MAX_FILE_BYTES = 10**8
_FILE_EVENTS = {"open", "os.remove", "os.rename", "shutil.rmtree", "sqlite3.connect"}


def restrict_kernel(protected_paths: list[str], memory_bytes: int, user_id: int | None) -> None:
    """Limit this process before it runs a student's code. Only `user_id` is a security boundary.

    Args:
        protected_paths: Absolute paths of files and directories that Python may not open.
        memory_bytes: The limit on allocated memory, which only Linux enforces.
        user_id: The user and group to switch to, if any. That needs root.
    """
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
        resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE_BYTES, _MAX_FILE_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if user_id is not None:
        os.chown(".", user_id, user_id)
        os.setgroups([])
        os.setgid(user_id)
        os.setuid(user_id)
        # Otherwise an unreadable installation would fail students' imports, and cost them marks.
        for path in (os.__file__, __file__, sys.modules["numpy"].__file__):
            Path(str(path)).read_bytes()
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    vars(InteractiveShell.instance())["ask_exit"] = lambda: None  # exit() would fail the next cell.
    prefixes = tuple(path + os.sep for path in protected_paths)

    def deny_protected_paths(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _FILE_EVENTS and isinstance(arguments[0], str | bytes | os.PathLike):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            if (path + os.sep).startswith(prefixes):
                raise PermissionError("a submission may not use the lecturer's files")

    sys.addaudithook(deny_protected_paths)


def run_hidden_cases(request: str) -> None:
    """Call the student's function, and display `{"results": [...]}` or `{"error": NAME}` as JSON.

    Args:
        request: The compressed keyword arguments of `_collect_results`.
    """
    try:
        reply = json.dumps(_collect_results(**decompress_value(request)))
    except LearnerTimeoutError:
        reply = json.dumps({"error": "timeout"})
    except LearnerError as error:
        reply = json.dumps({"error": type(error.__cause__).__name__})
    except (TypeError, ValueError):
        reply = None
    if reply is None or len(reply) > _MAX_REPLY_LENGTH:
        reply = json.dumps({"error": "invalid_result"})
    display({REPLY_MIME_TYPE: reply}, raw=True)


def _collect_results(
    name: str,
    calls: list[tuple[Any, ...]],
    forbidden_paths: list[str],
    min_ndim: int,
    timeout: float,
) -> dict[str, Any]:
    function = InteractiveShell.instance().user_ns.get(name)
    if function is None:
        return {"error": "undefined"}
    results = []
    with record_calls(map(resolve_name, forbidden_paths), min_ndim) as forbidden_calls:
        for arguments in calls:
            original_arguments = serialize_value(arguments)
            result = call_function(function, name, arguments, timeout)
            if result is Ellipsis:
                return {"error": "blank"}
            if serialize_value(arguments) != original_arguments:
                return {"error": "mutation"}
            results.append(encode_value(result))
    return {"error": "forbidden_call"} if forbidden_calls else {"results": results}
