"""Spares the parser nesting whose cost grows with the square of its depth."""

import re
from collections import Counter

MAX_OPEN = 1000
_FEW_TAGS = 5000
_CONTAINERS = (
    b"table",
    b"tr",
    b"td",
    b"li",
    b"div",
    b"span",
    b"section",
    b"blockquote",
    b"ul",
    b"ol",
    b"dl",
    b"font",
    b"b",
    b"i",
)
_TAG = re.compile(rb"<(/?)(%b)(?:\s[^<>]*+)?>" % b"|".join(_CONTAINERS), re.I)
_INLINE = frozenset({b"span", b"font", b"b", b"i"})


def with_bounded_nesting(data: bytes) -> bytes:
    """Removes the common containers that open inside a thousand of their own kind.

    Other costly markup is left to the sandbox's limits.
    """
    if data.count(b"<") < _FEW_TAGS or not _has_long_descent(data):
        return data
    open_now: Counter[bytes] = Counter()

    def keep(tag: re.Match[bytes]) -> bytes:
        name = tag[2].lower()
        depth = open_now[name] + (not tag[1])
        open_now[name] = max(0, depth - bool(tag[1]))
        if depth <= MAX_OPEN:
            return tag[0]
        return b"" if name in _INLINE else b"<br>"

    return _TAG.sub(keep, data)


def _has_long_descent(data: bytes) -> bool:
    """Whether far more tags open than close. It is a quick test that ordinary large pages fail."""
    opened = 0
    for start in range(0, len(data), 2**14):
        end = start + 2**14
        opened += data.count(b"<", start, end) - 2 * data.count(b"</", start, end)
        if opened > 2 * MAX_OPEN:
            return True
    return False
