"""Each picture is one flat colour that follows from its name, so a screenshot tells which shows."""

import hashlib
import io
from functools import cache, reduce

from PIL import Image, ImageChops

TOLERANCE = 4
"""JPEG moves a colour a little."""


def colour_of(name):
    return tuple(30 + it * 3 // 4 for it in hashlib.sha256(name.encode()).digest()[:3])


@cache
def jpeg(name, size):
    made = io.BytesIO()
    Image.new("RGB", size, colour_of(name)).save(made, "JPEG", quality=90, optimize=True)
    return made.getvalue()


def share_of(name, screenshot):
    """How much of a screenshot is that picture, from 0 to 1."""
    seen = Image.open(io.BytesIO(screenshot)).convert("RGB")
    apart = ImageChops.difference(seen, Image.new("RGB", seen.size, colour_of(name)))
    counts = reduce(ImageChops.lighter, apart.split()).histogram()
    return sum(counts[: TOLERANCE + 1]) / sum(counts)
