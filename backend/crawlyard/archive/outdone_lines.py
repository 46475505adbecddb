"""Leaves out of a crawl's index the responses that a better one of the same URL has outdone.

A player shows the capture that is nearest in time, whatever its status. So an error would hide the
page that the crawl got a moment later. The records themselves stay in the WARC.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from crawlyard.archive.index import parse_entry


def without_outdone(lines: Iterable[bytes], withheld: Collection[str]) -> Iterator[bytes]:
    """Filters sorted lines. `withheld` are URLs of which another file has a better capture."""
    for _, group in groupby(lines, lambda line: line.partition(b" ")[0]):
        alike = list(group)
        if len(alike) == 1 and not withheld:
            yield from alike
            continue
        # One key can stand for several URLs, such as those that differ only in case.
        entries = list(map(parse_entry, alike))
        loaded = {it.url for it in entries if it.status == 200}
        for line, entry in zip(alike, entries, strict=True):
            is_outdone = (entry.status or 0) >= 400 and entry.url in loaded
            if not (is_outdone or (entry.method == "GET" and entry.url in withheld)):
                yield line
