"""Runs tesseract. It is given bare pixels, never a user's file."""

import io
import os
import subprocess
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from crawlyard.documents.child_protocol import not_among, tool_broken

MAX_PIXELS = 25_000_000
MAX_SIDE = 20_000
_SAMPLE_WORDS = "Crawlyard reads this"
_ORIENTATION = "osd"
"""Listed as a language, but only finds out how a page is turned."""


@cache
def _installed() -> list[str]:
    return _tesseract("--list-langs").splitlines()[1:]  # The first line is a heading.


def languages() -> list[str]:
    found = [it for it in _installed() if it != _ORIENTATION]
    if not found:
        raise tool_broken("tesseract has no language")
    return found


def language_for(asked: str | None) -> str:
    """Checks that the languages, joined with `+`, are installed, or chooses the default."""
    offered = languages()
    if asked is None:
        return "eng" if "eng" in offered else offered[0]
    if absent := [it for it in asked.split("+") if it not in offered]:
        raise not_among("language", absent[0], offered)
    return asked


def scale_to_fit(width: float, height: float) -> float:
    """The largest scale at which an image of this size can be read."""
    return float(min((MAX_PIXELS / (width * height)) ** 0.5, MAX_SIDE / max(width, height)))


def recognise(image: Image.Image, language: str) -> str:
    try:
        text = _read(image, language)
    except subprocess.CalledProcessError:
        check_sample()
        raise
    if not text:
        check_sample()
    return text


@cache
def check_sample() -> None:
    """Tells a page that has no text, or is too much, from a tesseract that reads nothing."""
    image, language = Image.new("L", (600, 100), "white"), language_for(None)
    ImageDraw.Draw(image).text((20, 20), _SAMPLE_WORDS, font=ImageFont.load_default(48))
    with suppress(subprocess.CalledProcessError):
        if (seen := _read(image, language)) and (language != "eng" or _SAMPLE_WORDS in seen):
            return
    raise tool_broken("tesseract does not read a sample")


def _read(image: Image.Image, language: str) -> str:
    pixels = io.BytesIO()
    image.convert("L").save(pixels, "PPM")
    options = ["-l", language, "--psm", "1" if _ORIENTATION in _installed() else "3"]
    return _tesseract("stdin", "stdout", *options, given=pixels.getvalue()).strip()


def _tesseract(*arguments: str, given: bytes = b"") -> str:
    try:
        ran = subprocess.run(
            ["tesseract", *arguments],
            input=given,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Its threads cost more than they gain.
        )
    except OSError:
        raise tool_broken("tesseract is missing") from None
    if ran.returncode > 0:
        raise tool_broken(f"tesseract ends with status {ran.returncode}")
    ran.check_returncode()  # A signal, as at the memory cap, may be the page's fault.
    return ran.stdout.decode(errors="replace")
