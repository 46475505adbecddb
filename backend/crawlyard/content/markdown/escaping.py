"""Keeps a page's text from being read as markdown or HTML, with few backslashes."""

import re

_SPECIAL = re.compile(r"[\\`*\[\]_<&~]")
_ACTIVE = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|<(?!\s)|&(?=#?\w{0,32}(?:;|\Z))")
_BLOCK_START = re.compile(r"^(?=#{1,6}(?:\s|$)|>|[-+](?:\s|$)|[:| ]*+[-=][-=:| ]*+$)", re.M)
_NUMBER_START = re.compile(r"^\d{1,9}(?=[.)](?:\s|$))", re.M)
_MARKUP_IN_TEX = re.compile(r"<(?! )|\](?=[(:])")
_BACKTICKS = re.compile(r"`+")
_IN_DESTINATION = re.compile(r"[()\\]|&(?=#?\w{1,32};)")


def escape(text: str) -> str:
    return _ACTIVE.sub(_backslashed, text) if _SPECIAL.search(text) else text


def escape_line_starts(text: str) -> str:
    if text[:1] not in "#>-+=:|0123456789" and "\n" not in text:
        return text
    return _NUMBER_START.sub(r"\g<0>\\", _BLOCK_START.sub(r"\\", text))


def destination(url: str) -> str:
    """A URL as it may stand between a markdown link's parentheses."""
    return _IN_DESTINATION.sub(_backslashed, url).replace(" ", "%20").replace("`", "%60")


def formula(tex: str, *, is_block: bool) -> str:
    """TeX between dollar signs. It ignores the spaces that keep it from being a tag or a link."""
    dollars = "$$" if is_block else "$"
    return dollars + _MARKUP_IN_TEX.sub(r"\g<0> ", tex).replace("`", "'") + dollars


def fence_for(code: str, shortest: int) -> str:
    """A run of backticks that is longer than any in the code."""
    longest = max(map(len, _BACKTICKS.findall(code))) if "`" in code else 0
    return "`" * max(shortest, longest + 1)


def _backslashed(found: re.Match[str]) -> str:
    return "\\" + found[0]
