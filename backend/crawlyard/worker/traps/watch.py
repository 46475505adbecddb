"""Learns from captured pages which patterns of URLs are traps, and leaves those URLs out."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.frontier.evidence import TrapEvidence
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.urls.expiry import is_expiring
from crawlyard.urls.path_facets import facet_links
from crawlyard.urls.scope import Skip
from crawlyard.urls.session_ids import SessionId, find_session_id, ids_in, session_pattern
from crawlyard.urls.shapes import may_be_odd, shape_of, shape_of_facets
from crawlyard.urls.suspicion import Suspicion
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.traps.suspects import Source, patience_with
from crawlyard.worker.traps.worth import PageWorth, Progress, Step, Weight, fingerprint

SAMPLES = 6
"""So many pages of a pattern are fetched one at a time, since each may settle it."""
SHARE_OF_LIMIT = 0.1
_PROVEN = 3 * Weight.NEW
"""With this much in its favour, a pattern is treated as content."""
_NEW_DAY = -30
"""A day with an event pays for a month of empty ones."""
_ID = re.compile(r"[\w-]*\d[\w-]*")


@dataclass(slots=True)
class _Trial:
    """What this worker knows of one pattern."""

    evidence: int = 0
    samples: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class TrapWatch:
    """Puts suspect links behind content, and skips them once their pattern has proved a trap."""

    def __init__(
        self,
        evidence: TrapEvidence,
        links: LinkJudge,
        is_allowed: Callable[[str], bool],
        page_limit: int,
        known_traps: list[str],
    ) -> None:
        self._evidence = evidence
        self._links = links
        self._is_allowed = is_allowed
        self._known_traps = frozenset(known_traps)
        self._room = page_limit * SHARE_OF_LIMIT if page_limit else float("inf")
        self._worth = PageWorth()
        self._trials: Recent[_Trial] = Recent(5000)
        self._texts: Recent[bool] = Recent(5000)
        self._claims: Recent[str] = Recent(5000)

    @asynccontextmanager
    async def turn_of(self, entry: Entry) -> AsyncIterator[str | None]:
        """Waits until a suspect may be fetched. Gives its pattern if it is to be left out."""
        url, suspicion = entry.url, Suspicion.of(entry.lineage)
        patience = suspicion and patience_with(suspicion, shape_of(suspicion.address(url)))
        if not suspicion or not patience or self._is_allowed(url):
            yield None
            return
        trial = self._trial(pattern := suspicion.pattern(url))
        async with trial.turn:
            trial.evidence = await self._evidence.add(pattern, 0)
            is_trap = self._is_trap(pattern, patience)
            if not is_trap and trial.samples < SAMPLES and trial.evidence > _PROVEN:
                trial.samples += 1
                yield None
                return
        if is_trap:
            self._links.report_trap(url, pattern)
        yield pattern if is_trap else None

    async def review(self, entry: Entry, page: CapturedPage, sightings: list[Sighting]) -> None:
        """Weighs a captured page, and marks, defers or skips the suspects among its links."""
        queued = [it for it in sightings if it.skip is None]
        odd = [it for it in queued if may_be_odd(it.entry.url)]
        has_known_text = self._has_known_text(page)
        suspicion = Suspicion.of(entry.lineage)
        facets = facet_links(page.record.url, page.links, bool(suspicion and suspicion.facet))
        if not (odd or has_known_text or suspicion or facets):
            return
        has_new_files = self._worth.has_new_files(page)
        is_copy = has_known_text and not has_new_files
        suspicion, url = suspicion or Suspicion(), page.record.url
        session = find_session_id(url, page.links)
        if session and not session.is_certain:
            is_cleared = self._trial(session_pattern(url, session.name)).evidence <= _PROVEN
            session = None if is_cleared else session
        bare = Suspicion(session=session.name if session else suspicion.session).address
        links = [bare(it) for it in page.links]

        shape, progress, weight = shape_of(bare(url)), Progress(), Weight.UNKNOWN
        if suspicion.trap == "views":
            address = suspicion.address(entry.url)  # It may have been redirected.
            asked = shape_of_facets(address) if suspicion.facet else shape_of(address)
            weight = self._worth.of_view(page, asked, suspicion, has_new_files)
        if shape.date or shape.page is not None:
            progress = self._worth.of_step(page, shape, suspicion, links, has_new_files)
        source = Source(shape, suspicion, progress, weight, links)
        if weight > 0:
            others = (it.entry.url for it in queued if it.entry.url not in facets)
            content = [it for it in others if not session and _is_content(source, bare(it))]
            if await self._evidence.has_unseen(content):
                source.weight = weight = Weight.NEW
        if suspicion.trap == "calendar":
            await self._weigh(entry, suspicion, Weight.NOTHING_NEW if progress.step else _NEW_DAY)
        elif suspicion.trap == "duplicates":
            await self._weigh(entry, suspicion, Weight.NOTHING_NEW if is_copy else Weight.NEW)
        elif suspicion.trap == "views":
            await self._weigh(entry, suspicion, weight)
        if session or suspicion.session:
            await self._compare_sessions(entry, page, suspicion, session, links, has_new_files)

        suspects = {it.entry.url: source.suspect(shape_of(bare(it.entry.url))) for it in odd}
        suspects |= {it: suspects.get(it) or source.suspect_facet(facets[it]) for it in facets}
        if is_copy and not any(suspects.values()) and self._leads_only_to_its_like(page, queued):
            streak = Step.NOTHING + (suspicion.streak if suspicion.trap == "duplicates" else 0)
            suspects = {it.entry.url: Suspicion("duplicates", streak) for it in queued}
        if not suspicion.trap and any(it and it.trap == "views" for it in suspects.values()):
            self._worth.remember(page)
        await self._mark(queued, suspects, source, page, session)

    async def _mark(
        self,
        queued: list[Sighting],
        suspects: dict[str, Suspicion | None],
        source: Source,
        page: CapturedPage,
        session: SessionId | None,
    ) -> None:
        """Writes each link's suspicion into its entry, and decides what becomes of it."""
        with_session = []
        for sighting in queued:
            url = sighting.entry.url
            name = session.name if session and session.name in ids_in(url) else ""
            if not (name or suspects.get(url)) or self._is_allowed(url) or is_expiring(url):
                continue
            suspicion = suspects.get(url) or Suspicion()
            suspicion.session = name
            if suspicion.trap == "views":
                suspicion.is_nofollow = url in page.marks.nofollow
            if suspicion.trap:
                is_indexable = not page.marks.is_noindex
                suspicion.is_under_indexable = is_indexable or source.suspicion.is_under_indexable
            if suspicion.trap and source.goes_too_far(shape_of(suspicion.address(url)), suspicion):
                self._leave_out(sighting, suspicion)
                self._links.forget(url)  # From another page it may fare better.
            elif name:
                with_session.append((sighting, suspicion))
            else:
                self._place(sighting, suspicion)
        if not (session and with_session):
            return
        repeats = await self._repeats({it.entry.url: why for it, why in with_session})
        for sighting, suspicion in with_session:
            if sighting.entry.url in repeats:
                suspicion.trap = "session"
            if sighting.entry.url in repeats and session.is_certain:
                self._leave_out(sighting, suspicion)
            else:
                self._place(sighting, suspicion)

    def _place(self, sighting: Sighting, suspicion: Suspicion) -> None:
        entry = sighting.entry
        entry.lineage = suspicion.written_into(entry.lineage)
        patience = patience_with(suspicion, shape_of(suspicion.address(entry.url)))
        pattern = suspicion.pattern(entry.url)
        if patience and self._is_trap(pattern, patience):
            self._leave_out(sighting, suspicion)
        elif self._trial(pattern).evidence > _PROVEN if patience else suspicion.streak:
            entry.is_deferred = True
            self._room -= 1
            # Places under the limit go to the first that come. The controller queues these if
            # content leaves any.
            if self._room < 0:
                sighting.skip = Skip.LIMIT

    def _leave_out(self, sighting: Sighting, suspicion: Suspicion) -> None:
        entry = sighting.entry
        entry.lineage = suspicion.written_into(entry.lineage)
        self._links.skip_as_trap(sighting, suspicion.pattern(entry.url))

    async def _weigh(self, entry: Entry, suspicion: Suspicion, weight: int) -> None:
        if weight and patience_with(suspicion, shape_of(suspicion.address(entry.url))):
            pattern = suspicion.pattern(entry.url)
            self._trial(pattern).evidence = await self._evidence.add(pattern, weight)

    async def _compare_sessions(
        self,
        entry: Entry,
        page: CapturedPage,
        suspicion: Suspicion,
        session: SessionId | None,
        links: list[str],
        has_new_files: bool,
    ) -> None:
        """Weighs a page against the first that its address gave, under another id."""
        if page.failed or page.flaw or (session and session.is_certain):
            return
        name = session.name if session else suspicion.session
        is_widespread = bool(session and session.is_widespread)
        own = fingerprint(page, name, links, with_numbers=not is_widespread)
        first = await self._evidence.first_fingerprint(
            Suspicion(session=name).address(entry.url), own
        )
        if first is None or suspicion.trap != "session":
            return
        if first != own or has_new_files:
            await self._weigh(entry, suspicion, Weight.NEW)
        else:
            weight = Weight.SAME_PAGE if is_widespread else Weight.NOTHING_NEW
            await self._weigh(entry, suspicion, weight)

    async def _repeats(self, links: dict[str, Suspicion]) -> set[str]:
        """The links whose address the crawl already has under another session id."""
        repeats, asked = set(), []
        for url, suspicion in links.items():
            # The queue hears of this worker's latest claims only with their visits.
            if (self._claims.get(address := suspicion.address(url)) or url) != url:
                repeats.add(url)
            else:
                self._claims.put(address, url)
                asked.append((url, address))
        return repeats.union(await self._evidence.claim(asked) if asked else ())

    def _has_known_text(self, page: CapturedPage) -> bool:
        digest = page.record.text_digest or ""
        is_known = bool(digest and self._texts.get(digest))
        self._texts.put(digest, True)
        return is_known

    def _leads_only_to_its_like(self, page: CapturedPage, queued: list[Sighting]) -> bool:
        own = _ID.sub("", page.record.url)
        return all(_ID.sub("", it.entry.url) == own for it in queued)

    def _is_trap(self, pattern: str, patience: int) -> bool:
        return pattern in self._known_traps or self._trial(pattern).evidence >= patience

    def _trial(self, pattern: str) -> _Trial:
        if (trial := self._trials.get(pattern)) is None:
            self._trials.put(pattern, trial := _Trial())
        return trial


def _is_content(source: Source, link: str) -> bool:
    shape = shape_of(link)
    return shape.is_plain and source.suspect(shape) is None
