"""The learner's saved answers as one file, for the site's "Download answers" button."""

import base64
import io
import zipfile
from pathlib import Path


def encode_answers(directory: Path | str) -> str:
    """Return a base64 ZIP archive of `directory`, or "" if it has no files."""
    directory, buffer = Path(directory), io.BytesIO()
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path, path.relative_to(directory.parent))
    return base64.b64encode(buffer.getvalue()).decode() if paths else ""
