"""The captured page that an entry of a QA run stands for."""

from dataclasses import dataclass

import orjson

from crawlyard.protocol.entries import Entry


@dataclass(frozen=True)
class Original:
    page_id: str
    timestamp: str
    """14 digits."""
    lane: str
    status: int

    def as_entry(self, url: str, depth: int) -> Entry:
        """Nothing is followed in a QA run, so the entry's lineage is free to carry this."""
        return Entry(url, seed=url, depth=depth, lineage=orjson.dumps(self).decode())

    @classmethod
    def of(cls, entry: Entry) -> "Original":
        return cls(**orjson.loads(entry.lineage))
