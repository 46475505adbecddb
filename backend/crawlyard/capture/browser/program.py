"""Finds the Chromium program on this machine, and its version."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from crawlyard.protocol.messages import BrowserSpec
from crawlyard.settings import Settings

# The headless shell needs about half the CPU of the whole browser.
NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
)
ADVICE = "install Chromium (Debian: chromium-headless-shell), or set CRAWLYARD_CHROMIUM"


def find_chromium(setting: str | None, cache_dir: Path) -> str | None:
    if setting:
        return None if setting == "none" else shutil.which(setting)
    downloaded = (it for it in cache_dir.glob("browsers/*/*/*headless[-_]shell") if it.is_file())
    return next(filter(None, map(shutil.which, NAMES)), None) or max(
        map(str, downloaded), default=None
    )


@cache
def version_of(program: str) -> str | None:
    """The version that the program reports, or None if it does not run."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+(\.\d+){3}", said.stdout)
    return found[0] if found else None


def browser_spec(settings: Settings) -> BrowserSpec | None:
    """The browser that workers will use, or None if there is none.

    It blocks the first time. Workers run where the api does, or from the same image.
    """
    program = find_chromium(settings.chromium, settings.cache)
    version = program and version_of(program)
    if not (program and version):
        return None
    return BrowserSpec(program, version, settings.chromium_sandbox)
