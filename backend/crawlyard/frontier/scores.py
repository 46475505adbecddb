"""Says how an entry is kept in Redis: the score that orders it, and its text.

A score is an entry's rank and then its order of arrival. `prelude.lua` has the same constants.
"""

import orjson

from crawlyard.protocol.entries import LEVELS, Entry

PER_LEVEL = 2**32
LOWEST_SCORE = -LEVELS * PER_LEVEL
"""Every score is above this."""


def score_of(entry: Entry, order: int) -> int:
    return entry.rank * PER_LEVEL + order


def text_of(entry: Entry) -> str:
    # Workers of the first release refuse an entry with a field that they do not know.
    return orjson.dumps(entry).decode().replace(',"is_deferred":false', "")
