"""Installs other people's Python packages, each set into an environment of its own."""

import fcntl
import subprocess
import sys
from pathlib import Path

from tests.support.conda import CACHE


def installed(name, *requirements):
    """Gives the folder with the environment's programs."""
    venv, uv = CACHE / name, Path(sys.executable).with_name("uv")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / ".complete").exists():
            for argv in (
                [uv, "venv", "--clear", "--python", Path(sys.executable).resolve(), venv],
                [uv, "pip", "install", "--python", venv, *requirements],
            ):
                done = subprocess.run(argv, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
            (venv / ".complete").touch()
    return venv / "bin"
