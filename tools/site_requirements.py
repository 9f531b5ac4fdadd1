"""Pin the wheels of the site's kernel to the newest releases: `make constraints` runs this."""

import subprocess
import sys
import tomllib

from yad2k_utils import assets
from yad2k_utils.publishing.site.downloads import PLATFORM, PYTHON_VERSION, REQUIREMENTS

# The kernel has its own widgetsnbextension, and completes names without Jedi.
_OMITTED = ("widgetsnbextension", "jedi", "parso")


def main() -> None:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "-", "--quiet"]
    command += [f"--python-version={PYTHON_VERSION}", "--format=pylock.toml"]
    command += [f"--python-platform=wasm32-{PLATFORM.removesuffix('_wasm32')}"]
    command += [f"--no-emit-package={name}" for name in _OMITTED]
    lock = subprocess.check_output(command, input="micropip", text=True, cwd=assets.ROOT)
    lines = ["# The wheels of the site's kernel. Written by `python -m tools.site_requirements`."]
    for package in tomllib.loads(lock)["packages"]:
        digest = package["wheels"][0]["hashes"]["sha256"]
        lines.append(f"{package['name']}=={package['version']} --hash=sha256:{digest}")
    REQUIREMENTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
