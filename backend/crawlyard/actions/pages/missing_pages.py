"""Decides whether pages that a crawl lacks are gone from the site, or only were not reached."""

from collections.abc import Collection
from typing import NamedTuple

from crawlyard.capture.recent import Recent
from crawlyard.domain.pages.changes import GONE_STATUSES
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.states import State
from crawlyard.urls.scope import Skip

MAX_STEPS = 200


class Verdict(NamedTuple):
    """Whether a missing page is gone from the site, and the reason that users are shown."""

    removed: bool
    reason: str


_UNLINKED = Verdict(True, "No longer linked")
_NOT_REACHED = Verdict(False, "Not reached")


class MissingPages:
    """Judges the pages of an earlier crawl that a later one lacks.

    A page is gone if the way by which the old crawl found it was followed, and now ends.
    """

    def __init__(self, old: Run, new: Run, sitemaps_read: set[str], ledger: Ledger) -> None:
        self._ledger = ledger
        self._old = old
        self._new = new
        self._sitemaps_read = sitemaps_read
        self._known: Recent[Verdict] = Recent(100_000)
        was_capped = new.page_limit and new.counts.found >= new.page_limit
        ran_out = new.state is State.COMPLETE and not new.counts.queued and not was_capped
        self._saw_all_links = ran_out and all(
            getattr(old.config, it) == getattr(new.config, it)
            for it in ("select_links", "renderer")
        )

    async def judge(self, urls: Collection[str]) -> dict[str, Verdict]:
        met = await self._ledger.find(self._new, urls)
        verdicts = await self._of_rows(met)
        unmet = [url for url in urls if url not in met]
        # Such a page may have moved to beyond the depth limit, as a blog's older posts do.
        if not self._saw_all_links or await self._ledger.turned_away(self._new, 1, Skip.DEPTH):
            return verdicts | dict.fromkeys(unmet, _NOT_REACHED)
        return verdicts | await self._trace(unmet)

    async def _of_rows(self, rows: dict[str, LedgerRow]) -> dict[str, Verdict]:
        targets = {url: row.redirects_to for url, row in rows.items()}
        landings = await self._ledger.find(self._new, filter(None, targets.values()))

        def verdict(url: str, row: LedgerRow) -> Verdict:
            if target := targets[url]:
                return Verdict(_is_definite(landings.get(target)), row.shown_reason or "")
            words = filter(None, (row.outcome.capitalize(), row.shown_reason))
            return Verdict(False, ": ".join(words))

        return {url: verdict(url, row) for url, row in rows.items()}

    async def _trace(self, urls: list[str]) -> dict[str, Verdict]:
        """Walks back from each URL, all in step, to the first source that the new crawl met."""
        verdicts, at = dict.fromkeys(urls, _NOT_REACHED), {url: url for url in urls}
        for _ in range(MAX_STEPS):
            before = await self._ledger.find(self._old, at.values())
            at = {
                url: via for url, it in at.items() if it in before and (via := before[it].entry.via)
            }
            met = await self._ledger.find(self._new, at.values())
            for url, source in list(at.items()):
                if source in met or source in self._sitemaps_read:
                    # A source that redirects may lead to a login form or a notice of repairs.
                    is_read = source in self._sitemaps_read or _is_definite(met[source])
                    verdicts[url] = _UNLINKED if is_read else _NOT_REACHED
                elif known := self._known.get(source):
                    verdicts[url] = known
                else:
                    continue
                self._known.put(url, verdicts[url])
                del at[url]
            if not at:
                break
        return verdicts


def _is_definite(row: LedgerRow | None) -> bool:
    """Tells whether the page was read whole, or the site says that it is gone."""
    if row is None or row.page_id is None:
        return False
    is_gone = row.served is not None and row.served.status in GONE_STATUSES
    return is_gone or row.is_whole_capture
