"""Reads a page with no parser, in one pass, so that no markup costs more than its length."""

import re
from dataclasses import dataclass, field
from html import unescape

from crawlyard.content.markdown.tags import BLOCKS
from crawlyard.content.markdown.url_resolver import Attributes

# Once begun, each branch matches, if need be to the end of the page. So nothing is scanned twice.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style|title|textarea|iframe)(?=[\s>])[^>]*+>?(.*?)(?:</\1[^>]*+>?|\Z)"
    r"""|<(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)>?"""
    r"|<[!?][^>]*+>?",
    re.I | re.S | re.A,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_REFERENCE = re.compile(r"&#?\w{1,32}+;")
_KEPT = frozenset({"a", "area", "img", "base", "html", "meta", "link"})


@dataclass(slots=True)
class PlainPage:
    """A page's title, its lines of text, and the tags that hold URLs or metadata."""

    title: str = ""
    lines: list[str] = field(default_factory=list)
    tags: list[tuple[str, Attributes]] = field(default_factory=list)

    def attributes_of(self, *names: str) -> list[Attributes]:
        return [attributes for tag, attributes in self.tags if tag in names]


def read_plainly(source: str) -> PlainPage:
    page = PlainPage()
    line: list[str] = []
    position = 0

    def end_line() -> None:
        if text := " ".join(_decoded("".join(line)).split()):
            page.lines.append(text)
        line.clear()

    for found in _MARKUP.finditer(source):
        if found.start() > position:
            line.append(source[position : found.start()])
        position = found.end()
        raw_tag, raw_text, closing, tag, attributes = found.groups("")
        tag = tag.lower()
        if line and (tag in BLOCKS or tag == "br"):
            end_line()
        elif tag in _KEPT and attributes and not closing:
            pairs = reversed(_ATTRIBUTE.findall(attributes))  # The first of a name counts.
            page.tags.append((tag, {name.lower(): _decoded("".join(it)) for name, *it in pairs}))
        elif raw_tag.lower() == "title":
            page.title = page.title or _decoded(raw_text)
    line.append(source[position:])
    end_line()
    return page


def _decoded(text: str) -> str:
    """Replaces character references.

    `unescape` alone fails on a very long number, and reads a query's `&copy=1` as a sign.
    """
    return _REFERENCE.sub(lambda it: unescape(it[0]), text).replace("\0", "")
