"""Leaves out the script code that waits for a reader, and so plays no part in loading a page."""

import re

MAX_CALL_DEPTH = 3
_ACTION = rb"(?:(?:dbl)?click|submit|change|input|key\w{2,5}|mouse\w{2,5}|focus|blur|copy|drop)"
_ATTRIBUTE = re.compile(rb"""\son%b=(?:"[^"]*+"?|'[^']*+'?|[^\s>]++)""" % _ACTION, re.I)
_HANDLER = re.compile(
    rb"""\.(?:on%b\s*+=(?!=)|%b\((?!\))|(?:addEventListener|on)\(\s*+["']%b["']\s*+,)\s*+"""
    % (_ACTION, _ACTION, _ACTION)
)
_FUNCTION = re.compile(
    rb"\b(?:function\s++([\w$]++)|(?:const|let|var)\s++([\w$]++)\s*+=\s*+"
    rb"(?=async\b|function\b|(?:\([^()]{0,100}+\)|\w++)\s*+=>))"
)
_NAME = re.compile(rb"[\w$]++")
_TOKEN = re.compile(
    rb""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?|//[^\n<]*+|/\*.*?(?:\*/|\Z)"""
    rb"|(?P<open>[({\[])|(?P<close>[)}\]])|(?P<end>;|\n(?=[ \t]*+[^\s{.]))|(?P<last></script)",
    re.S,
)


def without_handlers(markup: bytes) -> bytes:
    """Cuts out the handlers of clicks, keys and forms, and the functions that only they call."""
    waiting = _ATTRIBUTE.findall(markup)
    markup, handlers = _cut(_ATTRIBUTE.sub(b" ", markup), _HANDLER)
    waiting += handlers
    for _ in range(MAX_CALL_DEPTH):
        named_on_load = set(_NAME.findall(_FUNCTION.sub(b" ", markup)))
        names = set(_NAME.findall(b" ".join(waiting))) - named_on_load
        markup, functions = _cut(markup, _FUNCTION, names)
        if not functions:
            break
        waiting += functions
    return markup


def _cut(
    markup: bytes, opening: re.Pattern[bytes], names: set[bytes] | None = None
) -> tuple[bytes, list[bytes]]:
    """Takes out the code after each opening, or after those that declare one of `names`."""
    kept, taken, at = [], [], 0
    for found in opening.finditer(markup):
        if found.start() >= at and (names is None or not names.isdisjoint(found.groups())):
            kept.append(markup[at : found.start()])
            at = _end_of_expression(markup, found.end())
            taken.append(markup[found.end() : at])
    return b" ".join([*kept, markup[at:]]), taken


def _end_of_expression(code: bytes, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, start):
        kind = token.lastgroup
        depth += (kind == "open") - (kind == "close")
        if kind == "last" or depth < 0 or (depth == 0 and kind == "end"):
            return token.start()
        if depth == 0 and token[0] == b"}":
            return token.end()
    return len(code)
