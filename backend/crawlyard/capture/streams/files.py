"""Fetches the segments and keys of streams, each once, and no faster than they can be stored."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic
from typing import Protocol
from weakref import WeakValueDictionary

from crawlyard.capture.failures import RETRIED_STATUSES, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator, Vet
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.capture.streams.requests import StreamRequests, key_of
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH
from crawlyard.urls.scope import Skip

AT_ONCE = 4
LOOKED_UP_AT_ONCE = 500
MAX_MISSES = 25
"""After so many in a row, the manifest is taken to list files that do not exist."""
POLL_SECONDS = 0.1
ENDING_SECONDS = 5
"""How long a crawl that is at its size limit is given to end, before another file is fetched."""

ENDED = "The crawl ended before its stream was archived whole"
GAVE_UP = f"The rest of its stream was not archived, after {MAX_MISSES} files in a row were missing"


class StreamArchive(Protocol):
    """Where the outcomes of a stream's files go, and the copies of its manifests."""

    @property
    def backed_up(self) -> bool: ...

    def add_resource(self, settled: Settled) -> None: ...

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None: ...


@dataclass(frozen=True)
class Means:
    """What streams need of the crawl that they are part of."""

    navigator: Navigator
    unrecorded: Navigator
    vet: Vet
    is_unwanted: Callable[[str], bool]
    committed: Callable[[Sequence[str]], Awaitable[set[str]]]
    archive: StreamArchive
    is_over_size: Callable[[], bool]
    has_ended: Callable[[], bool]


@dataclass(slots=True)
class Shortfall:
    """What could not be had of some files."""

    missing: set[str] = field(default_factory=set)
    settled: list[Settled] = field(default_factory=list)
    problem: str | None = None
    may_recover: bool = False
    misses_in_a_row: int = 0


class StreamFiles:
    """All the files of a worker's streams.

    A file loads nothing in turn, so its capture is committed without waiting for its page. If a
    worker dies in the middle of a film, the next goes on from there.
    """

    def __init__(self, means: Means) -> None:
        self.means = means
        self._is_archived: Recent[bool] = Recent(20_000)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def lock(self, key: str) -> asyncio.Lock:
        """Is held by whichever page is fetching that file."""
        return self._locks.setdefault(key, asyncio.Lock())

    @asynccontextmanager
    async def open(
        self, url: str, requests: StreamRequests, *, is_recorded: bool = True
    ) -> AsyncIterator[Response]:
        """Fetches a URL with retries and redirects. It raises FetchFailed or NotFetched."""

        async def vet(request: Request) -> None:
            if self.means.is_unwanted(request.url):
                raise NotFetched(request.url, Skip.EXCLUDED)
            requests.set_headers(request)
            await self.means.vet(request)

        if len(url) > MAX_URL_LENGTH:
            raise FetchFailed("Its URL is too long", transient=False)
        navigator = self.means.navigator if is_recorded else self.means.unrecorded
        async with navigator.open_with_retries(requests.request(url), vet) as response:
            yield response

    async def fetch_all(self, listed: list[str], requests: StreamRequests, into: Shortfall) -> None:
        """Archives those of the files that the crawl does not have yet."""

        async def fetch_some(queue: Iterator[str], committed: set[str]) -> None:
            for url in queue:
                if into.problem:
                    into.missing.add(url)
                elif requests.url_for(url) not in committed:
                    await self._fetch(url, requests, into)

        for at in range(0, len(listed), LOOKED_UP_AT_ONCE):
            batch = listed[at : at + LOOKED_UP_AT_ONCE]
            committed = await self.means.committed([requests.url_for(it) for it in batch])
            queue = iter(batch)
            await together([fetch_some(queue, committed) for _ in range(AT_ONCE)])

    def note(self, key: str, settled: Settled) -> None:
        """Takes in what came of a file, whether it was asked for here or by a player."""
        if settled.outcome == "captured" and not settled.reason:
            self.means.archive.add_resource(settled)
        if not may_recover(settled):
            self._is_archived.put(key, settled.outcome == "captured")

    async def _fetch(self, listed: str, requests: StreamRequests, into: Shortfall) -> None:
        url = requests.url_for(listed)
        async with self.lock(key := key_of(listed, url)):
            if (is_archived := self._is_archived.get(key)) is None:
                await self._wait_for_room()
                entry = Entry(url[:MAX_URL_LENGTH], "resource", via=requests.page_url)
                try:
                    async with self.open(url, requests) as response:
                        settled = outcome_of(entry, response)
                except (FetchFailed, NotFetched) as failure:
                    settled = outcome_of(entry, failure)
                self.note(key, settled)
                is_archived = settled.outcome == "captured"
                if settled.reason:
                    into.settled.append(settled)
                    into.may_recover |= may_recover(settled)
                    into.problem = ENDED if self.means.has_ended() else into.problem
        into.misses_in_a_row = 0 if is_archived else into.misses_in_a_row + 1
        if not is_archived:
            into.missing.add(listed)
            if into.misses_in_a_row >= MAX_MISSES:
                into.problem = into.problem or GAVE_UP

    async def _wait_for_room(self) -> None:
        means, patience = self.means, monotonic() + ENDING_SECONDS
        while not means.has_ended() and (  # noqa: ASYNC110
            means.archive.backed_up or (means.is_over_size() and monotonic() < patience)
        ):
            await asyncio.sleep(POLL_SECONDS)


def outcome_of(entry: Entry, result: Response | FetchFailed | NotFetched) -> Settled:
    if isinstance(result, NotFetched):
        return result.as_outcome(entry)
    if isinstance(result, FetchFailed):
        return Settled(entry, "failed", result.reason)
    outcome = Settled(entry, "failed" if result.failed else "captured", result.problem)
    outcome.served = result.served
    return outcome


def may_recover(settled: Settled) -> bool:
    """Whether a later page should ask again."""
    status = settled.served.status if settled.served else 0
    return settled.outcome == "failed" and (status < 400 or status in RETRIED_STATUSES)


async def together(calls: Sequence[Awaitable[object]]) -> None:
    """Awaits them all, and leaves none running if one raises, as on a full disk.

    A TaskGroup would wrap that error, and the crawl's loop goes by its class.
    """
    tasks = [asyncio.ensure_future(it) for it in calls]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
