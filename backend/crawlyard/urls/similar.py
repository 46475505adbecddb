"""Tells which URLs most likely name the same page."""

import hashlib

from crawlyard.urls.parse import site_relative

_INDEX_PAGES = ("/index.html", "/index.htm", "/index.php", "/")


def likeness(url: str) -> bytes:
    """A key shared by URLs that differ only in scheme, `www`, a final slash or an index page."""
    path, mark, query = site_relative(url).partition("?")
    path = path.removesuffix(next((it for it in _INDEX_PAGES if path.endswith(it)), ""))
    return hashlib.blake2b(f"{path}{mark}{query}".encode(), digest_size=12).digest()
