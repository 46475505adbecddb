"""Reads what a page tells crawlers about itself and its links: `noindex`, `nofollow`, `canonical`.

It serves both lanes. It searches the bytes as served, and parses only the tags that it finds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from crawlyard.content.compression import decompress
from crawlyard.urls.parse import resolve, without_fragment

MARKED_BYTES = 2**18
_ROBOTS = re.compile(rb"<meta\s[^<>]{0,200}?robots[^<>]{0,200}>", re.I)
_CANONICAL = re.compile(rb"<link\s[^<>]{0,2000}?canonical[^<>]{0,2000}>", re.I)
_NOFOLLOW = re.compile(rb"<a\s[^<>]{0,2000}?nofollow[^<>]{0,2000}>", re.I)


@dataclass
class RobotMarks:
    """The marks in the start of a page's markup, each read when it is first asked for."""

    url: str = ""
    body: bytes = b""
    content_encoding: str = ""
    headers: Sequence[tuple[bytes, bytes]] = ()

    @cached_property
    def is_noindex(self) -> bool:
        sent = (
            it.decode("latin-1") for name, it in self.headers if name.lower() == b"x-robots-tag"
        )
        orders = [*sent, *self._read(_ROBOTS, "meta[name=robots i]", "content")]
        return bool(re.search(r"(?i)noindex|(^|,)\s*none\b", ",".join(orders)))

    @cached_property
    def canonical(self) -> str | None:
        """The page that it says it is a copy of."""
        named = self._links(_CANONICAL, "link[rel~=canonical i]")
        return next(iter(named - {self.url}), None)

    @cached_property
    def nofollow(self) -> set[str]:
        return self._links(_NOFOLLOW, "a[rel~=nofollow i]")

    @cached_property
    def content(self) -> bytes:
        """The start of the body, without its Content-Encoding."""
        return decompress(self.body, self.content_encoding, MARKED_BYTES)

    def _links(self, tag: re.Pattern[bytes], selector: str) -> set[str]:
        links = (resolve(self.url, it) for it in self._read(tag, selector, "href"))
        return {without_fragment(it) for it in links if it}

    def _read(self, tag: re.Pattern[bytes], selector: str, attribute: str) -> list[str]:
        if not (tags := tag.findall(self.content)):
            return []
        nodes = LexborHTMLParser(b"</a>".join(tags)).css(selector)
        return [value for node in nodes if (value := node.attrs.get(attribute))]
