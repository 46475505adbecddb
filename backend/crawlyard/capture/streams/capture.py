"""Archives a page's streams: each manifest, all that it lists, and a copy if replay needs one."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.held import Archive
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.readable_copy import has_odd_coding
from crawlyard.capture.reader import Sandboxed
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.capture.streams import reading
from crawlyard.capture.streams.files import (
    ENDED,
    Means,
    Shortfall,
    StreamFiles,
    may_recover,
    outcome_of,
    together,
)
from crawlyard.capture.streams.hls_player import HlsPlayer
from crawlyard.capture.streams.live import record_live, seconds_of
from crawlyard.capture.streams.reading import Reading
from crawlyard.capture.streams.requests import StreamRequests, key_of
from crawlyard.content.sandbox import TooCostly
from crawlyard.content.streams.hls import respell_hls
from crawlyard.content.streams.manifest import (
    LIVE_SECONDS,
    REPLAY_TYPES,
    UNREADABLE,
    Kind,
    Manifest,
)
from crawlyard.content.streams.reader import finish_manifest
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH
from crawlyard.urls.scope import Skip

MAX_STREAMS = 200
RETRY_SECONDS = 60
"""After a passing failure, pages do without a stream's missing files for this long."""
TOO_MANY = f"Only {MAX_STREAMS} of its streams were archived"
LIVE = "Its stream is live, so only {} s of it were archived"
LIVE_AND_EMPTY = "Its stream is live, and none of it could be archived"


@dataclass(slots=True)
class StreamReport:
    """What a page has to say of its streams. Files that were archived whole are not in it."""

    settled: list[Settled] = field(default_factory=list)
    problem: str | None = None
    is_replayable: bool = True
    hls: set[str] = field(default_factory=set)
    """Those of its streams that a browser could be asked to play by itself."""

    def note(self, problem: str | None, is_replayable: bool = True) -> None:
        """Keeps the first problem, unless a later one is worse."""
        if problem and (not self.problem or self.is_replayable > is_replayable):
            self.problem, self.is_replayable = problem, is_replayable

    def add_to(self, page: CapturedPage) -> None:
        page.resources += self.settled
        page.needs_hls_player = bool(self.hls)
        if self.problem:
            page.problem = ". ".join(filter(None, [page.problem, self.problem]))
            page.flaw = page.flaw or (None if self.is_replayable else "not_replayable")


@dataclass(slots=True)
class _Done:
    """What later pages need to know of a manifest whose files are archived."""

    manifest: Manifest = field(default_factory=Manifest)
    """Without its files, unless it is live."""
    kind: Kind | None = None
    url: str | None = None
    """Where its redirects ended."""
    digest: str | None = None
    """None if it could not be had."""
    finished: bytes | None = None
    """The copy of a live one."""
    valid_until: float = math.inf
    was_guess: bool = False


@dataclass(slots=True)
class _Wanted:
    """A manifest that a page needs."""

    listed: str
    url: str
    """With what the page's player adds to the URLs that a master lists."""
    imported: dict[str, str]
    is_guess: bool = False


@dataclass(slots=True)
class _Page:
    """One page's call."""

    requests: StreamRequests
    readings: Mapping[str, Reading]
    report: StreamReport = field(default_factory=StreamReport)


class Streams:
    """The streams of a worker's pages. Each is fetched once, however many pages play it."""

    def __init__(self, means: Means, run: Sandboxed) -> None:
        self.files = StreamFiles(means)
        self.hls_player = HlsPlayer(means.archive)
        self.run = run
        self._means = means
        self._done: Recent[_Done] = Recent(1000)

    def knows(self, url: str) -> bool:
        """Whether an earlier page has found this URL to be a manifest."""
        return bool((done := self._done.get(url)) and done.digest is not None)

    async def read(
        self,
        response: Response,
        imported: dict[str, str] | None = None,
        archive: Archive | None = None,
    ) -> Reading | None:
        """Reads a response that has just been archived, or gives None if it is no manifest.

        If replay needs a copy of it, `capture` puts that into `archive`, or among the resources.
        """
        if (found := await reading.read(self.run, response, imported or {})) is None:
            return None
        found.archive = archive
        is_misread = response.mime not in REPLAY_TYPES[found.kind] or has_odd_coding(response)
        found.manifest.needs_copy |= is_misread and found.manifest.problem != UNREADABLE
        return found

    async def capture(
        self,
        requests: StreamRequests,
        readings: Mapping[str, Reading],
        named: Iterable[str] = (),
        guessed: Iterable[str] = (),
    ) -> StreamReport:
        """Archives streams whole.

        `readings` are the manifests that the page has fetched already. Those that are `named` are
        still to be fetched, and so are the `guessed`, which need not exist.
        """
        page = _Page(requests, readings)
        listed = {url for it in readings.values() for url in it.manifest.playlists}
        is_guess = dict.fromkeys([*readings, *named], False)
        is_guess |= {url: True for url in guessed if url not in is_guess}
        # A playlist is asked for as its master's player would, so it is left to its master.
        urls = [url for url in is_guess if url not in listed]
        if len(urls) > MAX_STREAMS:
            page.report.note(TOO_MANY)
        await together([self._stream(url, page, is_guess[url]) for url in urls[:MAX_STREAMS]])
        return page.report

    async def _stream(self, url: str, page: _Page, is_guess: bool) -> None:
        master = await self._manifest(_Wanted(url, url, {}, is_guess), page)
        if master.kind == "hls" and master.manifest.is_replayable:
            page.report.hls.add(url)
        variables = master.manifest.variables
        parts = (
            _Wanted(it, page.requests.url_for(it), variables) for it in master.manifest.playlists
        )
        # All at once, so that the picture and the sound of a live stream are of the same time.
        await together([self._manifest(it, page) for it in parts])

    async def _manifest(self, wanted: _Wanted, page: _Page) -> _Done:
        """Archives one manifest's own files, unless another page has."""
        found, key = page.readings.get(wanted.listed), key_of(wanted.listed, wanted.url)
        async with self.files.lock(f"all of {key}"):
            done = self._done.get(key)
            if done is None or _is_outdated(done, found, wanted.is_guess):
                done, lacks = _Done(was_guess=wanted.is_guess), Shortfall()
                is_stale = found is not None
                if found := found or await self._fetch(wanted, page.requests, lacks):
                    done.kind, done.url, done.digest = found.kind, found.url, found.digest
                    if found.manifest.tracks is None:
                        await self._archive_whole(found, page.requests, done, lacks)
                    else:
                        await self._archive_live(
                            wanted, found, is_stale, page.requests, done, lacks
                        )
                elif self._means.has_ended():
                    done.manifest.problem = ENDED
                if lacks.may_recover and not done.finished:
                    done.valid_until = monotonic() + RETRY_SECONDS
                page.report.settled += lacks.settled
                self._done.put(key, done)
        if found and not found.has_copy:
            await self._record_copy(found, done, page.requests)
        page.report.note(done.manifest.problem, done.manifest.is_replayable)
        return done

    async def _archive_whole(
        self, found: Reading, requests: StreamRequests, done: _Done, lacks: Shortfall
    ) -> None:
        await self.files.fetch_all(found.manifest.files, requests, lacks)
        problem = lacks.problem or found.manifest.problem
        done.manifest = replace(found.manifest, files=[], reduced=None, problem=problem)

    async def _archive_live(
        self,
        wanted: _Wanted,
        found: Reading,
        is_stale: bool,
        requests: StreamRequests,
        done: _Done,
        lacks: Shortfall,
    ) -> None:
        """`found` is stale if the page fetched it, and what it lists may then be gone by now."""
        poll = partial(self._poll, wanted, requests)
        fresh = await poll() if is_stale else None
        first = fresh if fresh and fresh.tracks else found.manifest
        tracks = await record_live(first, poll, self.files, requests, lacks)
        with suppress(TooCostly):
            finish = partial(finish_manifest, found.kind, found.data, found.url, tracks)
            done.finished = await self.run(finish)
        if not done.finished:
            done.manifest = Manifest(problem=LIVE_AND_EMPTY, is_replayable=False)
            return
        seconds = min(LIVE_SECONDS, *(seconds_of(it) for it in tracks.values() if it))
        files = [url for pieces in tracks.values() for it in pieces for url in it.files]
        done.manifest = Manifest(files=files, problem=LIVE.format(round(seconds)))

    async def _fetch(
        self, wanted: _Wanted, requests: StreamRequests, into: Shortfall
    ) -> Reading | None:
        entry, found = Entry(wanted.url[:MAX_URL_LENGTH], "resource", via=requests.page_url), None
        try:
            async with self.files.open(wanted.url, requests) as response:
                found = await self.read(response, wanted.imported)
                settled = outcome_of(entry, response)
        except (FetchFailed, NotFetched) as failure:
            settled = outcome_of(entry, failure)
        into.may_recover = may_recover(settled)
        if wanted.is_guess and settled.outcome == "failed":
            detail = f"the page names it, but may not need it ({settled.reason})"
            settled = Settled(entry, "skipped", Skip.EXCLUDED, detail=detail)
        into.settled.append(settled)
        return found

    async def _poll(self, wanted: _Wanted, requests: StreamRequests) -> Manifest | None:
        """Reads a live manifest again. That is not archived, since replay could then pick it."""
        with suppress(FetchFailed, NotFetched):
            async with self.files.open(wanted.url, requests, is_recorded=False) as response:
                found = await reading.read(self.run, response, wanted.imported)
                return found.manifest if found else None
        return None

    async def _record_copy(self, found: Reading, done: _Done, requests: StreamRequests) -> None:
        """Archives what a player is to get for a manifest, unless the response will do."""
        found.has_copy, manifest = True, found.manifest
        content = done.finished or manifest.reduced or found.data
        # In replay, hls.js may lose the query that a page has it add, so the playlist supplies it.
        listed = [*manifest.playlists, *manifest.files, *done.manifest.files]
        asked = {it: url for it in listed if (url := requests.url_for(it)) != it}
        if found.kind == "hls" and asked:
            with suppress(TooCostly):
                content = await self.run(partial(respell_hls, content, found.url, asked))
        elif not (done.finished or manifest.needs_copy):
            return
        archive = found.archive or self._means.archive
        archive.record_copy(found.url, found.date, REPLAY_TYPES[found.kind][0], content)


def _is_outdated(done: _Done, found: Reading | None, is_guess: bool) -> bool:
    if found and (found.url != done.url if done.finished else found.digest != done.digest):
        return True
    # A page that does need it is told that it is missing.
    is_needed_now = done.was_guess and done.digest is None and not is_guess
    return is_needed_now or done.valid_until < monotonic()
