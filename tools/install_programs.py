"""Installs Chromium and tesseract if they are missing. A failure is only said: the rest works."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from crawlyard.capture.browser.program import ADVICE, browser_spec, version_of
from crawlyard.documents.registry import TOOLS
from crawlyard.settings import load_settings

CHROMIUM = ("chromium-headless-shell", "fonts-dejavu-core")
PLAYWRIGHT = "playwright==1.65.2"


def succeeds(*argv: str | Path, **variables: str) -> bool:
    return (
        subprocess.run(argv, env=os.environ | variables, stdin=subprocess.DEVNULL).returncode == 0
    )


def from_the_system(*packages: str) -> bool:
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if not all(map(shutil.which, ["apt-get", *as_root[:1]])):
        return False
    apt = [*as_root, "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"]
    succeeds(*apt, "update")  # One unreachable source does not make the others useless.
    return succeeds(*apt, "install", "--yes", "--no-install-recommends", *packages)


def from_playwright(cache: Path) -> bool:
    command = ["tool", "run", PLAYWRIGHT, "install", "--only-shell", "chromium"]
    uv = Path(sys.executable).with_name("uv")
    return succeeds(uv, *command, PLAYWRIGHT_BROWSERS_PATH=str(cache / "browsers"))


settings = load_settings()
if not settings.chromium and not browser_spec(settings):
    print("Installing Chromium, for the browser lane", flush=True)
    if not from_the_system(*CHROMIUM):
        from_playwright(settings.cache)
    version_of.cache_clear()
    if not browser_spec(settings):
        print(
            f"There is no Chromium that runs, so pages' scripts will not. To mend that, {ADVICE}."
        )
if not shutil.which("tesseract"):
    print("Installing tesseract, for OCR", flush=True)
    if not from_the_system("tesseract-ocr"):
        print(f"There is no OCR. To mend that, {TOOLS['ocr'].remedy}.")
