"""Tells where inline markup parts two words. Markdown and the text for search both follow it."""

import re

_ORDINAL = re.compile(r"st|nd|rd|th|er?|re|ème|TM|[ºªoa]")
_NEW_THING = re.compile(r"(?:[a-z]{2}|.[\d%)]|\w[:!?])(?:[A-Z][A-Za-z]|[$€£]\d)|[a-z]{2}\d")
_TOUCHING = re.compile(rb"</span>(?<=[\w%):!?>]</span>)<span[^>]*+>(?:[A-Z][A-Za-z]|[$\d\xe2\xc2])")


def may_have_touching_spans(source: bytes) -> bool:
    return _TOUCHING.search(source) is not None


def are_two_words(left: str, right: str) -> bool:
    """Whether two spans that touch are set apart by a stylesheet, as a price and "In stock" are."""
    return _NEW_THING.match(left[-2:].rjust(2) + right[:2]) is not None


def stands_apart(tag: str, before: str, text: str) -> bool:
    """Whether a <sup> or <sub> after the character `before` would be misread on the line."""
    if not any(map(str.isalnum, text)) or text.startswith(("[", ".", ",")):
        return False
    if tag == "sub":  # As in CO2.
        return not (text.isdecimal() and not before.isdecimal()) and not before.isspace()
    return not (before.isdecimal() and _ORDINAL.fullmatch(text) and text not in "eoa")
