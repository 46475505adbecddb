"""Finds what a stylesheet loads."""

import re
from collections.abc import Iterator

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
# Comments and other strings are matched only so that what is inside them is passed over.
_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z)
      | (?P<import>@import\s*+)(?:url\(\s*+)?(?P<imported>{_STRING}|(?:[^\s)\\;]|\\.)++)
      | url\(\s*+(?P<url>{_STRING}|(?:[^\s)\\]|\\.)++)
      | (?P<open>image-set\()
      | (?:type|format|local)\([^)]{{0,200}}\)
      | (?P<string>{_STRING})
      | (?P<close>[;}}])""",
    re.I | re.S | re.X,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.S)


def css_references(text: str) -> Iterator[str]:
    """The URLs that a stylesheet imports or loads, as they are written."""
    in_image_set = False
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind in ("open", "close"):
            in_image_set = kind == "open"
        elif kind in ("imported", "url") or (kind == "string" and in_image_set):
            reference = _unquote(token[kind]).strip()
            if reference and not reference.startswith(("#", "data:")):
                yield reference


def _unquote(text: str) -> str:
    if text[0] in "\"'":
        text = text[1:].removesuffix(text[0])
    return _ESCAPE.sub(_unescape, text)


def _unescape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
