"""Carries the captured page that an entry of a QA run stands for."""

from dataclasses import dataclass

import orjson

from crawlyard.protocol.entries import Entry


@dataclass(frozen=True)
class Original:
    """The capture that a QA run replays and compares with."""

    page_id: str
    timestamp: str
    """14 digits."""
    lane: str
    status: int

    def as_entry(self, url: str, depth: int) -> Entry:
        """A queue entry for the page.

        A QA run follows no links, so `lineage` is free to carry this.
        """
        return Entry(url, seed=url, depth=depth, lineage=orjson.dumps(self).decode())

    @classmethod
    def of(cls, entry: Entry) -> "Original":
        return cls(**orjson.loads(entry.lineage))
