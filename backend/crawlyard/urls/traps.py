"""Spots sites that make up paths without end.

A repeated path segment proves nothing: `/img/img/img/a.png` may be real. The evidence is growth.
A page that was reached by going down a directory, and offers the same ways further down as its
parent did, is the server answering every path with one page.
"""

import zlib
from collections.abc import Iterable

from crawlyard.urls.parse import MAX_URL_LENGTH, directory_of

GENERATIONS = 2
"""How many descendants in a row may offer the same links, when their bodies differ."""
REPEATS = 3
TOO_LONG = f"over {MAX_URL_LENGTH} characters long"
"""Stands for the pattern of URLs that cannot be fetched, and so cannot be taken back."""


class TrapDetector:
    """Judges the links of one page. `lineage` is what the page's parent handed down."""

    def __init__(
        self,
        url: str,
        lineage: str,
        body_digest: str,
        links: Iterable[str],
        slash_added: bool = False,
    ) -> None:
        """Compares the page with its parent.

        `slash_added` means that the site redirects `name` to `name/`.
        """
        self._slash_added = slash_added
        self._directory = directory_of(url)
        self._path = self._directory[self._directory.index("/", 8) :]
        descents = sorted({step for link in links if (step := self._descent(link))})
        shape = f"{zlib.crc32(' '.join(descents).encode()):x}"
        body = body_digest[-12:]
        parent_shape, parent_body, streak = (lineage.rpartition("|")[2] or "--0").split("-")
        generations = int(streak) + 1 if shape == parent_shape else 0
        self._is_echo = body == parent_body or generations >= GENERATIONS
        self._lineage = f"{shape}-{body}-{generations}"

    def pattern(self, link: str) -> str | None:
        """What repeats, if the link leads into a trap."""
        step = self._descent(link)
        if step and (self._is_echo or self._repeats(step) >= REPEATS):
            return step
        return None

    def lineage(self, link: str) -> str:
        """What to hand down to the page that the link leads to."""
        return self._lineage if self._descent(link) else ""

    def _repeats(self, step: str) -> int:
        # Doubled slashes let neighbouring repeats share the slash between them.
        return self._path.replace("/", "//").count(f"/{step[:-1].replace('/', '//')}/")

    def _descent(self, link: str) -> str:
        """The directories that the link adds below this page's own."""
        if not link.startswith(self._directory):
            return ""
        below = link[len(self._directory) :].partition("?")[0].partition("#")[0]
        directories, slash, name = below.rpartition("/")
        if self._slash_added and name and "." not in name:
            return f"{below}/"
        return directories + slash
