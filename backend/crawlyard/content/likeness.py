"""Scores how alike two captures of a page are, from 0 to 1, for QA runs."""

import io

from PIL import Image
from pybind11_pixelmatch import pixelmatch
from rapidfuzz.distance import Levenshtein


def text_likeness(first: str, second: str) -> float:
    """Scores two texts by edit distance, counted in UTF-16 units as a browser's script would."""
    one, other = (
        memoryview(it.encode("utf-16-le", "replace")).cast("H").tolist() for it in (first, second)
    )
    longer = max(len(one), len(other))
    return 1 - Levenshtein.distance(one, other, score_hint=64) / longer if longer else 1.0


def image_likeness(first: bytes, second: bytes) -> float:
    """Scores two PNGs by pixelmatch's defaults: a threshold of 0.1, and anti-aliasing ignored."""
    one, other = (
        Image.open(io.BytesIO(it), formats=["PNG"]).convert("RGBA") for it in (first, second)
    )
    if one.size != other.size:
        return 0.0
    pixels = (memoryview(it.tobytes()).cast("B", (it.height, it.width, 4)) for it in (one, other))
    return 1 - int(pixelmatch(*pixels)) / (one.width * one.height)
