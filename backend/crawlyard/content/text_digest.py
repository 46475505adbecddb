"""Fingerprints a page's text, so that two crawls can be compared without reading their pages."""

import hashlib


def text_digest(title: str | None, text: str) -> str | None:
    """A digest that is the same for pages that read the same, however spaced.

    None if there is no text.
    """
    letters = f"{title or ''}{text}".encode(errors="replace").translate(None, b" \t\r\n")
    return hashlib.sha1(letters, usedforsecurity=False).hexdigest()[:20] if letters else None
