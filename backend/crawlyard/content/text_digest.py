"""Fingerprints a page's text, so that two crawls can be compared without reading their pages.

A digest has two parts: that of the text without headers and footers, then that of the whole.
Pages that were stored by the first release have only the first, and are compared by it.
"""

import hashlib
import re
from urllib.parse import unquote, urlsplit

_ERROR_PAGE_CHARACTERS = 2000
_NOT_FOUND = re.compile(
    r"404|(not|n.t) (be )?(found|find|exist)|nicht gefunden|introuvable|no encontrad", re.IGNORECASE
)


def text_digest(title: str | None, text: str, core_text: str) -> str | None:
    """A digest that is the same for pages that read the same, however spaced.

    None if there is no text.
    """
    whole = _digest(title, text)
    return f"{_digest(title, core_text)}-{whole}" if whole else None


def is_same_text(one: str | None, other: str | None) -> bool:
    """Whether two digests are of the same text, as far as both of them tell."""
    part = 0 if is_of_core_only(one) or is_of_core_only(other) else -1
    return (one or "").split("-")[part] == (other or "").split("-")[part]


def is_of_core_only(digest: str | None) -> bool:
    """Whether the page's stored text lacks its headers and footers, and has words split."""
    return bool(digest) and "-" not in (digest or "")


def _digest(title: str | None, text: str) -> str:
    letters = f"{title or ''}{text}".encode(errors="replace").translate(None, b" \t\r\n")
    return hashlib.sha1(letters, usedforsecurity=False).hexdigest()[:20] if letters else ""


def not_found_digest(url: str, text: str) -> str | None:
    """A digest that is the same for a site's error pages, though each repeats its own path."""
    if len(text) > _ERROR_PAGE_CHARACTERS or not _NOT_FOUND.search(text):
        return None
    path = urlsplit(url).path.strip("/")
    without_path = text.replace(path, "").replace(unquote(path), "")
    return _digest(None, without_path) if without_path != text else None
