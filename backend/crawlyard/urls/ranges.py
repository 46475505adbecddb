"""Reads the HTTP Range header, for everything that serves part of a file."""

import re

_RANGE = re.compile(r"bytes=\s*(\d{0,20})-(\d{0,20})\s*", re.ASCII)


def requested_range(header: str | None, size: int) -> tuple[int, int] | None:
    """The start and stop that a Range header asks for.

    None means everything: HTTP lets a server ignore a range that it cannot read.
    """
    found = _RANGE.fullmatch(header or "")
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return max(0, size - int(last)), size
    if last and int(last) < int(first):
        return None
    return int(first), min(int(last) + 1, size) if last else size
