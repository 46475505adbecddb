"""Debian packages that tests need, installed or unpacked on first use."""

import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.support.conda import CACHE


class Unavailable(Exception):
    pass


def install(*packages):
    """For programs that cannot run from a folder."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*as_root, "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    with _alone():
        try:
            _run(*apt, "update", check=False)  # One unreachable source leaves the others.
            _run(*apt, "install", "--yes", "--no-install-recommends", *packages)
        except (OSError, subprocess.CalledProcessError) as error:
            raise _unavailable(packages, error) from None


def unpack(root, *packages):
    """Into a folder, which needs no root and starts no service."""
    work = CACHE / "apt"
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={work}/lists", "-o", f"Dir::Cache={work}"]
    with _alone():
        if root.exists():
            return
        shutil.rmtree(work, ignore_errors=True)
        (work / "lists/partial").mkdir(parents=True)
        try:
            _run(*apt, "update", cwd=work)
            _run(*apt, "download", *packages, cwd=work)
        except (OSError, subprocess.CalledProcessError) as error:
            raise _unavailable(packages, error) from None
        for package in work.glob("*.deb"):
            _run("dpkg", "-x", package, work / "root")
        (work / "root").rename(root)
        shutil.rmtree(work)


@contextmanager
def _alone():
    """Test processes take turns: apt waits for dpkg's lock, but not for that of its own lists."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _run(*argv, check=True, cwd=None):
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(argv, check=check, cwd=cwd, env=quiet, capture_output=True, text=True, input="")


def _unavailable(packages, error):
    cause = getattr(error, "stderr", error)
    return Unavailable(f"this needs Debian's {' '.join(packages)}: {cause}")
