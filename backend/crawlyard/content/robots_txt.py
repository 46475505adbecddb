"""Reads a robots.txt as RFC 9309 says, and forgives the slips that Google's parser forgives.

The file is read as bytes, because the standard compares paths octet by octet.
"""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from crawlyard.content.charset import decode_plain
from crawlyard.urls.parse import without_fragment

_BYTE_ORDER_MARK = re.compile(rb"\A\xef(\xbb\xbf?)?")
_FIELD = re.compile(
    rb"(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    rb"|(?P<sitemap>site-?map)|(?P<delay>crawl[- ]?delay)",
    re.IGNORECASE,
)
_AGENT = re.compile(rb"\*(?!\S)|[A-Za-z_-]*")
_SECONDS = re.compile(rb"\d*\.?\d+")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_ASCII = bytes(range(128))
_Record = tuple[str, bytes]


@dataclass(frozen=True)
class _Rule:
    """An Allow or Disallow line. Its pieces are what stands between its wildcards."""

    length: int
    allows: bool
    pieces: list[str]
    must_end: bool

    def matches(self, path: str) -> bool:
        if not path.startswith(self.pieces[0]):
            return False
        at = len(self.pieces[0])
        if len(self.pieces) == 1:
            return not self.must_end or at == len(path)
        # The earliest place for each piece is always the best, so nothing is tried twice.
        for piece in self.pieces[1:]:
            if (at := path.find(piece, at)) < 0:
                return False
            at += len(piece)
        return not self.must_end or path.endswith(self.pieces[-1])


@dataclass(frozen=True)
class RobotsTxt:
    """What a robots.txt asks of one crawler. With no arguments, it allows everything."""

    _rules: list[_Rule] = field(default_factory=list)
    """The longest first, and of equally long ones, those that allow."""
    crawl_delay: float = 0
    sitemaps: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, data: bytes, names: Collection[str]) -> Self:
        """Takes the groups that have one of these lower-case names, or else those for `*`."""
        records = list(_records(data))
        named = {_agent(value) for kind, value in records if kind == "agent"}
        ours = named.intersection(names) or {"*"}
        rules = [
            rule
            for kind, value in _addressed_to(ours, records, ("allow", "disallow"))
            for rule in _rules_of(value, allows=kind == "allow")
        ]
        delays = (
            float(seconds[0])
            for kind, value in _addressed_to(ours, records, ("allow", "disallow", "delay"))
            if kind == "delay" and (seconds := _SECONDS.match(value))
        )
        return cls(
            sorted(rules, key=lambda it: (it.length, it.allows), reverse=True),
            next(delays, 0),
            [it.decode(errors="replace") for kind, it in records if kind == "sitemap" and it],
        )

    def allows(self, url: str) -> bool:
        if not self._rules:
            return True
        path = _escaped(without_fragment(url[url.index("/", 8) :]).encode())
        spellings = {path, _plain(path)}
        deciding = (it.allows for it in self._rules for each in spellings if it.matches(each))
        return path == "/robots.txt" or next(deciding, True)


def _records(data: bytes) -> Iterator[_Record]:
    """Yields the kind and value of each line that has a known field."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = decode_plain(data).text.encode()
    for line in _BYTE_ORDER_MARK.sub(b"", data).splitlines():
        text = line.partition(b"#")[0].strip()
        parts = text.split(b":", 1) if b":" in text else text.split()
        if len(parts) == 2 and (known := _FIELD.match(parts[0])):
            yield known.lastgroup or "", parts[1].strip()


def _agent(value: bytes) -> str:
    name = _AGENT.match(value)
    return name[0].decode().lower() if name else ""


def _addressed_to(
    agents: set[str], records: list[_Record], kinds: Collection[str]
) -> Iterator[_Record]:
    """Yields these kinds of record from the agents' groups. No other kind ends a group."""
    is_ours = has_members = False
    for kind, value in records:
        if kind == "agent":
            is_ours = (is_ours and not has_members) or _agent(value) in agents
            has_members = False
        elif kind in kinds:
            has_members = True
            if is_ours:
                yield kind, value


def _rules_of(value: bytes, *, allows: bool) -> Iterator[_Rule]:
    """Yields a line's rule, and the rules that it implies."""
    if not value:
        return
    length, must_end = len(quote(value, safe=_ASCII)), value.endswith(b"$")
    pieces = [_escaped(it) for it in value.removesuffix(b"$").split(b"*")]
    yield _Rule(length, allows, pieces, must_end)
    folder, _, name = value.rpartition(b"/")
    if allows and name.startswith(b"index.htm"):
        yield from _rules_of(folder + b"/$", allows=True)
    # The standard reads `%62` as `b` and Google does not, so such a rule only forbids more.
    if not allows and (plain := _plain("*".join(pieces)).split("*")) != pieces:
        yield _Rule(length, allows, plain, must_end)


def _escaped(text: bytes) -> str:
    """Spells a path in one way, whichever characters its writer left bare.

    `*` and `$` are escaped too, which is how a rule names them.
    """
    return _ESCAPE.sub(lambda it: it[0].upper(), quote(text, safe="%/?:@!&()+,;=[]"))


def _plain(escaped: str) -> str:
    """Undoes the escapes that change no meaning: of letters and the like, and of a query's URLs."""

    def unescape(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if _UNRESERVED.match(character) else escape[0]

    path, mark, query = _ESCAPE.sub(unescape, escaped).partition("?")
    return path + mark + query.replace("%3A", ":").replace("%2F", "/")
