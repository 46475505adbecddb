"""Checks that an uploaded picture is one that browsers can show safely."""

import io

from PIL import Image

MAX_PIXELS = 25_000_000
_SHOWN_BY_BROWSERS = ("PNG", "JPEG", "GIF", "WEBP")
"""Not SVG, which can hold scripts."""


def image_type(data: bytes) -> str | None:
    """The MIME type of a whole picture of a sensible size, or None for anything else."""
    try:
        with Image.open(io.BytesIO(data), formats=_SHOWN_BY_BROWSERS) as image:
            if image.width * image.height > MAX_PIXELS:
                return None
            image.load()
            return "image/jpeg" if image.format == "MPO" else image.get_format_mimetype()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
