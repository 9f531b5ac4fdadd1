"""The IPython extension that the site's kernel loads at its start."""

import os
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from yad2k_utils.data.browser.bridge import allow_waiting_in_callbacks
from yad2k_utils.teaching.browser_kernel.print_options import persist_print_options
from yad2k_utils.teaching.browser_kernel.site_data import mount_remote_files, read_site_text
from yad2k_utils.teaching.browser_kernel.stored_outputs import StoredOutputs
from yad2k_utils.teaching.browser_kernel.widget_messages import convert_nulls_in_messages

DRIVE = Path("/drive")
"""Where JupyterLite mounts the browser's storage, if it has a service worker."""


def load_ipython_extension(shell: InteractiveShell) -> None:
    shell.Completer.use_jedi = False  # The site leaves Jedi out.
    if not DRIVE.is_dir():  # Otherwise a check would report an answer as saved that is in memory.
        os.environ["YOLO_COURSE_PROGRESS"] = "off"
    convert_nulls_in_messages()
    allow_waiting_in_callbacks()
    mount_remote_files()
    persist_print_options(shell)
    StoredOutputs(shell, read_site_text).register()
