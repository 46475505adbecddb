"""Reads where a page sends its reader by itself, without an HTTP redirect."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_REFRESH = re.compile(
    r"\s*+(?P<seconds>[\d.]++)(?:$|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?P<url>.*))",
    re.I | re.S | re.A,
)


@dataclass(frozen=True, slots=True)
class Refresh:
    """What a Refresh header or <meta> tag asks for. An empty `url` is the page itself."""

    seconds: float
    url: str


def parse_refresh(content: str) -> Refresh | None:
    """Reads a refresh as Chromium does, or gives None if Chromium would ignore it."""
    if not (found := _REFRESH.match(content)):
        return None
    url = found["url"] or ""
    if url.startswith(("'", '"')):
        inside, closing, _ = url[1:].rpartition(url[0])
        url = inside if closing else url[1:]
    return Refresh(float(found["seconds"].partition(".")[0] or 0), url.strip())


def first_due(refreshes: Iterable[Refresh | None]) -> Refresh | None:
    """The refresh that a browser obeys: the soonest, and of equals the last."""
    return min(reversed(list(filter(None, refreshes))), key=lambda it: it.seconds, default=None)
