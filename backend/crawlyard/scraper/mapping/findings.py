"""Collects what a map has found so far, so that it can be answered with at any moment."""

import asyncio
from itertools import islice

from crawlyard.protocol.mapping import MAX_LINKS, MapReply
from crawlyard.urls.sieve import Sieve, Sifted

MAX_SEEN = 3 * MAX_LINKS
MAX_SEEN_BYTES = 48 * 2**20


class Findings:
    """The URLs of a map, with their titles and the map's warnings."""

    def __init__(self, sieve: Sieve, limit: int) -> None:
        self.sieve = sieve
        self._limit = limit
        self._seen: set[str] = set()
        self._seen_bytes = 0
        self._listed: dict[str, None] = {}
        self._about: dict[str, dict[str, str]] = {}
        self._dropped: set[str] = set()
        self._stripped: set[str] = set()
        self._warnings: dict[str, None] = {}

    @property
    def is_full(self) -> bool:
        return len(self._listed) >= self._limit or self._is_overgrown

    @property
    def _is_overgrown(self) -> bool:
        """Whether it takes too much memory, counting what the search or the filter turned away."""
        held = len(self._seen) + len(self._dropped) + len(self._stripped)
        return held > MAX_SEEN or self._seen_bytes > MAX_SEEN_BYTES

    def add(self, sifted: Sifted) -> list[str]:
        """Adds sifted URLs, and returns those that are new."""
        new = [url for url in sifted.kept if url not in self._seen]
        for urls in (new, sifted.dropped - self._dropped, sifted.stripped - self._stripped):
            self._seen_bytes += sum(map(len, urls))
        self._seen.update(new)
        self._listed.update((url, None) for url in new if sifted.kept[url])
        self._dropped |= sifted.dropped
        self._stripped |= sifted.stripped
        for slow in sifted.slow_patterns:
            self.warn(f"{slow} It counts as not matching there.")
        if self._is_overgrown:
            self.warn("The site names more URLs than one map can look through.")
        return new

    async def describe(self, url: str, about: dict[str, str], *, lists: bool = True) -> None:
        """Keeps a fetched page's title and description, and if it `lists`, its URL too."""
        sifted = await asyncio.to_thread(self.sieve.sift, [url])  # It runs the user's regexes.
        for clean in sifted.kept:
            self._about.setdefault(clean, about)
            if lists and self.sieve.matches(clean, *about.values()):
                self._listed[clean] = None
        if lists:
            self.add(sifted)

    def withdraw(self, url: str) -> None:
        """Takes a URL off the map, because it is gone or only redirects."""
        self._listed.pop(url, None)

    def warn(self, warning: str) -> None:
        self._warnings[warning] = None

    def reply(self) -> MapReply:
        listed = islice(self._listed, self._limit)
        return MapReply(
            links=[{"url": url, **self._about.get(url, {})} for url in listed],
            dropped=len(self._dropped),
            stripped=len(self._stripped),
            warnings=list(self._warnings),
        )
