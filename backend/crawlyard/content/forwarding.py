"""Reads where a page sends its reader by itself, without an HTTP redirect."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_REFRESH = re.compile(
    r"\s*+(?P<seconds>[\d.]++)(?:$|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?P<url>.*))",
    re.I | re.S | re.A,
)
_INLINE_CODE = re.compile(
    r"""(?:<script\b[^<>]*+>|<body\b[^<>]{0,500}?\bonload\s*=)((?:[^<]|<(?!/|script))*+)""", re.I
)
_SETS_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+"""
    r"""(["'`])(?P<url>[^"'`$\n]{1,2000}+)\1(?!\s*+\+)"""
)
_MAY_NOT_RUN = re.compile(
    r"\b(?:if|switch|catch|then|function\s+\w+)\b|\?|&&|\|\||click|submit|change|key"
)
_COMMENTS = re.compile(r"(?<!\S)//.*|/\*(?:[^*]|\*(?!/))*+")
MAX_FORWARDS = 10
IN_A_CIRCLE = "It forwards in a circle or too often, and next to"
SOON_SECONDS = 10
"""A refresh within this time leads the reader on. A later one leaves time to read the page."""
STUB_CHARACTERS = 200
"""A page with less text may be there only to lead on to the real one."""
NOTICE_CHARACTERS = 400
"""So may one with a little more, if it also leaves soon."""


@dataclass(frozen=True, slots=True)
class Refresh:
    """What a Refresh header or <meta> tag asks for. An empty `url` is the page itself."""

    seconds: float
    url: str

    def leads_on(self, text: str) -> bool:
        """Whether it takes the reader of a page with this text away before they have read it."""
        return self.seconds <= SOON_SECONDS or len(text) < STUB_CHARACTERS

    def only_forwards(self, characters: int) -> bool:
        """Whether a page with this much text is there only to lead on, and is not worth reading."""
        if characters < STUB_CHARACTERS:
            return self.seconds <= 2 * SOON_SECONDS or not characters
        return self.seconds <= (SOON_SECONDS if characters < NOTICE_CHARACTERS else 1)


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


def script_targets(markup: str) -> tuple[list[str], bool]:
    """The URLs that a page's own scripts spell out for `location`, as they are written.

    It also tells whether the reader is certain to go to the last of them.
    """
    scripts = "\n".join(it[1] for it in _INLINE_CODE.finditer(markup))
    scripts = _COMMENTS.sub("", scripts)
    targets = [it["url"].replace("\\/", "/") for it in _SETS_LOCATION.finditer(scripts)]
    return targets, bool(targets) and not _MAY_NOT_RUN.search(_SETS_LOCATION.sub("", scripts))
