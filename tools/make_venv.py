"""Create a virtual environment that holds one package, uv, which installs the rest."""

import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path


def main(target: Path, requirement: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything checks the version
        sys.exit("Crawlyard needs Python 3.11 or newer. Name one: make PYTHON=python3.12 serve")
    has_ensurepip = find_spec("ensurepip") is not None
    venv.create(target, with_pip=has_ensurepip, symlinks=True)
    python = str(target / "bin" / "python")
    if has_ensurepip:
        install = [python, "-m", "pip", "install", "--disable-pip-version-check"]
    elif uv := shutil.which("uv"):
        install = [uv, "pip", "install", "--python", python]
    elif find_spec("pip"):
        install = [sys.executable, "-m", "pip", "--python", python, "install"]
    else:
        sys.exit("This Python has no venv support. On Debian or Ubuntu: apt install python3-venv")
    sys.exit(subprocess.call([*install, "--quiet", requirement]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
