"""Moves URLs through the queue: offer, lease, release and reclaim."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from crawlyard.frontier.connection import QueueConnection
from crawlyard.frontier.evidence import TrapEvidence
from crawlyard.frontier.scores import text_of
from crawlyard.protocol.entries import Entry, Settled

_OFFER_BATCH = 2000


@dataclass(slots=True)
class Lease:
    entry: Entry
    attempts: int
    """Tries before this one."""
    strikes: int
    """Workers that died with this entry in flight."""


@dataclass(slots=True)
class LeaseRequest:
    count: int = 0
    per_host: int = 1
    hosts: dict[str, int] = field(default_factory=dict)
    """Pages already open, by host."""
    scan: int = 1
    """How far down the queue to look for hosts that have room."""
    idle: bool = False
    sitemap: bool = True
    level_by_level: bool = False
    finished: list[str] = field(default_factory=list)
    landings: list[str] = field(default_factory=list)
    """Pages reached by redirect, which need no visit of their own."""
    retries: list[tuple[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    unsettled: int
    silent_seconds: dict[str, int]
    """For each worker that may hold leases."""


class Frontier:
    def __init__(self, connection: QueueConnection) -> None:
        self._connection = connection
        self.trap_evidence = TrapEvidence(connection)

    async def offer(self, entries: Sequence[Entry], page_limit: int) -> set[str]:
        """Returns the keys that the limit turned away."""
        refused: set[str] = set()
        for start in range(0, len(entries), _OFFER_BATCH):
            offers = [
                (entry.key, entry.rank, text_of(entry))
                for entry in entries[start : start + _OFFER_BATCH]
            ]
            refused.update(await self._connection.call("offer", page_limit, orjson.dumps(offers)))
        return refused

    async def lease(self, worker: str, request: LeaseRequest) -> list[Lease]:
        leased = await self._connection.call("lease", worker, orjson.dumps(request))
        return [Lease(Entry(**orjson.loads(entry)), *counts) for entry, *counts in leased]

    async def release(self, worker: str, settled: Sequence[Settled], freed: int) -> None:
        done: dict[str, list[str]] = {"settled": [], "skipped": [], "resources": []}
        for result in settled:
            entry = result.entry
            if entry.kind in ("page", "sitemap"):
                done["skipped" if result.outcome == "skipped" else "settled"].append(entry.key)
                if result.page and result.page.url != entry.url:
                    done["settled"].append(result.page.url)
            elif entry.kind == "resource" and result.outcome == "captured":
                done["resources"].append(entry.url)
        await self._connection.call("release", worker, orjson.dumps({**done, "freed": freed}))

    async def reclaim(self, worker: str, *, died: bool) -> int:
        return int(await self._connection.call("reclaim", worker, int(died)))

    async def take_out(self, urls: Sequence[str]) -> list[Entry]:
        """Removes those that are still waiting, and returns them."""
        return [Entry(**orjson.loads(it)) for it in await self._connection.call("take_out", *urls)]

    async def committed_resources(self, urls: Sequence[str]) -> set[str]:
        flags = await self._connection.call("resources", *urls)
        return {url for url, committed in zip(urls, flags, strict=True) if committed}

    async def survey(self) -> Survey:
        unsettled, *workers = await self._connection.call("survey")
        return Survey(unsettled, dict(workers))
