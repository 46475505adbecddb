"""Decides whether a page that only one of two crawls has was really missing from the other's site.

The same reasoning serves both ways: a page is removed if the later crawl would have found it, and
added if the earlier one would have.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple

from crawlyard.archive.untrusted import BadArchive
from crawlyard.capture.recent import Recent
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.pages.changes import GONE_STATUSES
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.states import State
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.storage.objects import ObjectMissing
from crawlyard.urls.scope import Skip

TEMPORARY_REDIRECTS = (302, 303, 307)
MAX_STEPS = 200
_FINDS_LINKS = ("select_links", "renderer")
"""The settings in which crawls must agree, to find the same links on the same page."""


class Verdict(NamedTuple):
    """Whether it is certain that the site had no such page, and the reason that users are shown."""

    is_certain: bool
    reason: str | None


_NOT_REACHED = Verdict(False, "Not reached")


@dataclass(frozen=True)
class Compared:
    """One of the two crawls."""

    run: Run
    sitemaps: dict[str, LedgerRow]
    redirects_for_now: Callable[[str], Awaitable[bool]]
    """Tells whether a URL's redirect was temporary, as one to a notice of repairs is."""


class MissingPages:
    """Judges the pages that the crawl `has` captured, and the crawl `lacks` did not.

    The site had no such page if the way by which one crawl found it was followed by the other too,
    and ended there.
    """

    def __init__(self, has: Compared, lacks: Compared, ledger: Ledger) -> None:
        self._ledger = ledger
        self._has = has
        self._lacks = lacks
        self._known: Recent[bool] = Recent(100_000)
        self._read_in_part: set[str] = set()
        """Pages that lacked a frame or a script which may have had links."""
        self._unread: str | None = None
        """One URL that may have had links, and that only `lacks` could not read."""

    async def note_failures(self) -> None:
        """Reads what went wrong in the crawl that lacks the pages. It comes before any verdict."""
        runs_scripts = self._lacks.run.config.renderer != "http"
        async for rows in self._ledger.not_read_whole(self._lacks.run):
            others = await self._ledger.find(self._has.run, (it.entry.key for it in rows))
            for row in rows:
                if _may_hide_links(row, others.get(row.entry.key), runs_scripts):
                    self._unread = self._unread or row.entry.url
                    if row.entry.kind == "resource" and row.entry.via:
                        self._read_in_part.add(row.entry.via)

    async def were_removed(self, urls: Collection[str]) -> dict[str, Verdict]:
        """Judges pages of the earlier crawl. Their links may have moved to any unread page."""
        later, verdicts = self._lacks.run, await self._of_those_met(urls)
        unmet = [url for url in urls if url not in verdicts]
        # A blog's older posts move to beyond the depth limit.
        if not ran_to_its_end(later) or await self._ledger.turned_away(later, 1, Skip.DEPTH):
            return verdicts | dict.fromkeys(unmet, _NOT_REACHED)
        unlinked = Verdict(True, "No longer linked")
        if self._unread:
            unlinked = Verdict(False, f"It may be linked from {self._unread}, which was not read")
        traced = await self._trace(unmet, from_other_seeds=False)
        return verdicts | {url: unlinked if it else _NOT_REACHED for url, it in traced.items()}

    async def were_added(self, urls: Collection[str]) -> dict[str, Verdict]:
        """Judges pages of the later crawl."""
        verdicts = await self._of_those_met(urls)
        traced = await self._trace([it for it in urls if it not in verdicts], from_other_seeds=True)
        verdicts |= {url: Verdict(it, _NOT_REACHED.reason) for url, it in traced.items()}
        return {
            url: Verdict(
                it.is_certain, None if it.is_certain else f"In the earlier crawl: {it.reason}"
            )
            for url, it in verdicts.items()
        }

    async def _of_those_met(self, urls: Collection[str]) -> dict[str, Verdict]:
        """Judges the URLs that the crawl knew of, and still has no page for.

        A consent or block page is judged here too, since it comes and goes with a failure.
        """
        run, verdicts = self._lacks.run, {}
        rows = await self._ledger.find(run, urls)
        own = await self._ledger.find(self._has.run, urls)
        landings = await self._ledger.find(run, (it.redirects_to or "" for it in rows.values()))
        for url, row in rows.items():
            if row.redirects_to:
                has_moved = not row.flaw and _is_definite(landings.get(row.redirects_to))
                has_moved = has_moved and not await self._lacks.redirects_for_now(url)
                verdicts[url] = Verdict(has_moved, row.shown_reason)
            else:
                words = filter(None, (row.outcome.capitalize(), row.shown_reason))
                verdicts[url] = Verdict(False, ": ".join(words))
        walls = (url for url, row in own.items() if row.flaw == "wall")
        return verdicts | dict.fromkeys(walls, Verdict(False, "It stood in for another page"))

    async def _trace(self, urls: list[str], *, from_other_seeds: bool) -> dict[str, bool]:
        """Tells for each URL whether its way was followed to where it ends.

        It walks back from all of them in step, to the first source that both crawls met.
        `from_other_seeds` is the answer for a way that begins at a seed of only one crawl.
        """
        verdicts, at = dict.fromkeys(urls, False), {url: url for url in urls}
        configs = self._has.run.config, self._lacks.run.config
        if any(len({repr(getattr(it, name)) for it in configs}) > 1 for name in _FINDS_LINKS):
            return verdicts
        for _ in range(MAX_STEPS):
            rows = await self._rows(self._has, at.values())
            sources = {it.entry.via for it in rows.values() if it.entry.via}
            met, own = await self._rows(self._lacks, sources), await self._rows(self._has, sources)
            for url, step in list(at.items()):
                row = rows.get(step)
                source = row.entry.via if row else None
                if row is None or source is None:
                    verdict = from_other_seeds
                elif source in met:
                    verdict = await self._was_followed(row, own.get(source), met[source])
                elif (known := self._known.get(source)) is not None:
                    verdict = known
                else:
                    at[url] = source
                    continue
                verdicts[url] = verdict
                self._known.put(url, verdict)
                del at[url]
            if not at:
                break
        return verdicts

    async def _was_followed(self, row: LedgerRow, source: LedgerRow | None, met: LedgerRow) -> bool:
        """Tells whether `met`, which is the other crawl's row of the source, would have led on."""
        url = met.entry.url
        if row.entry.kind == "sitemap" and met.entry.kind == "page":
            return False  # That crawl did not look for this sitemap.
        if source and source.redirects_to and await self._has.redirects_for_now(url):
            return False
        return _is_definite(met) and url not in self._read_in_part

    async def _rows(self, crawl: Compared, urls: Collection[str]) -> dict[str, LedgerRow]:
        sitemaps = {url: crawl.sitemaps[url] for url in urls if url in crawl.sitemaps}
        return await self._ledger.find(crawl.run, urls) | sitemaps


@dataclass
class MissingPageJudges:
    """Gathers what is needed to judge between two crawls."""

    _files: FileStore
    _ledger: Ledger
    _runs: RunStore
    _archives: StoredArchives

    async def between(self, has: Item, lacks: Item) -> MissingPages:
        judge = MissingPages(await self._compared(has), await self._compared(lacks), self._ledger)
        await judge.note_failures()
        return judge

    async def _compared(self, item: Item) -> Compared:
        run = await self._runs.first_of_item(item.org_id, item.id)
        temporary: set[str] | None = None

        async def redirects_for_now(url: str) -> bool:
            nonlocal temporary
            if temporary is None:
                files = await self._files.of_item(item.org_id, item.id)
                temporary = await asyncio.to_thread(self._temporary_redirects, files)
            return url in temporary

        return Compared(run, await self._ledger.sitemaps(run), redirects_for_now)

    def _temporary_redirects(self, files: list[WaczFile]) -> set[str]:
        """Reads the files' indexes, since nothing else keeps a redirect's status."""
        urls: set[str] = set()
        for file in files:
            # A damaged file is reported where it is downloaded, and the rest can be compared.
            with suppress(BadArchive, ObjectMissing), closing(self._archives.open(file)) as archive:
                urls.update(it.url for it in archive.entries() if it.status in TEMPORARY_REDIRECTS)
        return urls


def ran_to_its_end(run: Run) -> bool:
    """Tells whether a crawl emptied its queue, and was not failed, stopped or capped."""
    was_capped = run.page_limit and run.counts.found >= run.page_limit
    return run.state is State.COMPLETE and not run.counts.queued and not was_capped


def _is_definite(row: LedgerRow | None) -> bool:
    """Tells whether a page or sitemap was read whole, or the site says that the page is gone.

    A page that redirects may lead to a login form, and a seed that is gone is a site that is down.
    """
    if row is None or (row.page_id is None and row.entry.kind == "page"):
        return False
    is_gone = row.served is not None and row.served.status in GONE_STATUSES
    return row.is_whole_capture or (is_gone and row.entry.kind == "page" and not row.entry.is_seed)


def _may_hide_links(row: LedgerRow, other: LedgerRow | None, runs_scripts: bool) -> bool:
    """Tells whether a failure may have cost its crawl links. `other` is the other crawl's row.

    What both crawls failed on does not count, or one closed page would hide every removal.
    """
    if _is_definite(row) or (other and other.outcome != "skipped" and other.reason):
        return False
    mime = (other.served.mime or "") if other and other.served else ""
    if row.entry.kind == "resource":
        return "html" in mime or (runs_scripts and mime.endswith(("script", "json")))
    return row.entry.kind == "sitemap" or not mime or mime.endswith(("html", "xml"))
