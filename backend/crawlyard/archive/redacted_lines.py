"""Prepares the index so that ReplayWeb.page finds the right response to a redacted request.

A replayed page sends the secret that the index lacks, so no line matches exactly. The player then
scores every line of that URL by the mean likeness of its fields. A mean favours short lines: a
request for `q=otters&page=2` would be given the response to `q=otters`. So all of such a URL's
lines are filled up with empty fields to the same number, after which the most alike wins.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import orjson

FIRST = "!"
"""Sorts before any field's name."""
MAX_FILLERS = 100
_FILE_LIKE = re.compile(rb"\.(js|json)$")
_SCHEME_AND_WWW = re.compile(r"^https?://(?:www\d*\.)?")
_MARK = b'"redacted":true'


class FieldCounts:
    """Counts the fields of redacted requests in one pass, and fills up their lines in a second."""

    def __init__(self) -> None:
        self._most: dict[bytes, tuple[int, int]] = {}
        """By path, the most heavy and light fields that a redacted request had."""
        self._redacted: Counter[bytes] = Counter()

    def count(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """Counts the lines as it passes them on.

        All must have passed before the first is levelled.
        """
        for line in lines:
            if _MARK in line:
                heavy, light = _fields(orjson.loads(line.split(b" ", 2)[2]))
                most = self._most.get(_path(line), (0, 0))
                self._most[_path(line)] = max(most[0], heavy), max(most[1], light)
                self._redacted[_path(line)] += 1
            yield line

    def level(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """Fills up each line of a path that has redacted requests to the same number of fields."""
        for line in lines:
            most = self._most.get(_path(line)) if self._most else None
            filled = _filled(line, *most) if most else line
            yield filled
            # For such a path, the player compares nothing unless it has at least three lines.
            if most and _MARK in line and self._is_file_with_few(_path(line)):
                yield filled.replace(b'",' + _MARK, b'&_",' + _MARK)

    def _is_file_with_few(self, path: bytes) -> bool:
        return self._redacted[path] < 3 and _FILE_LIKE.search(path) is not None


def _filled(line: bytes, most_heavy: int, most_light: int) -> bytes:
    key, timestamp, rest = line.split(b" ", 2)
    entry = orjson.loads(rest)
    # The player marks down any status above 200, so those are better left to match exactly.
    if "method" not in entry or not (entry.get("redacted") or entry["status"] == 200):
        return line
    heavy, light = _fields(entry)
    fillers = [FIRST] * (most_heavy - heavy) + ["_"] * (most_light - light)
    # They go in front, because of two lines that score the same, the first in order wins.
    entry["requestBody"] = "&".join([*fillers[:MAX_FILLERS], entry["requestBody"]])
    return b" ".join((key, timestamp, orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)))


def _fields(entry: dict[str, str]) -> tuple[int, int]:
    """Counts heavy and light fields. The player gives little weight to a name with `_` first."""
    query = f"{entry['url'].partition('?')[2]}&{entry['requestBody']}"
    names = [it for it in query.split("&") if it]
    light = sum(it.startswith("_") for it in names)
    return len(names) - light, light


def _path(line: bytes) -> bytes:
    """A line's path, from its URL, so that a record's lines under two keys are filled alike."""
    url = orjson.loads(line.split(b" ", 2)[2])["url"]
    return _SCHEME_AND_WWW.sub("", url.lower()).partition("?")[0].encode()
