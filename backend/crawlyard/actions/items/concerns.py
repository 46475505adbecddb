"""Works out a crawl's concerns from its ledger and pages, and stores them on its item.

They are derived anew each time, not counted along, so that whatever mends a crawl clears them.
"""

from dataclasses import dataclass
from typing import get_args
from uuid import UUID

from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.doubts import MANY, PageDoubts
from crawlyard.domain.runs.gaps import LedgerGaps
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.concerns import MAX_EXAMPLES, ConcernCode, Finding
from crawlyard.protocol.states import FINAL, State

_ORDER = get_args(ConcernCode)
_NO_LIMIT = (
    State.STOPPED_BY_USER,
    State.STOPPED_READ_ONLY,
    State.CANCELED,
    State.FAILED,
    State.FAILED_NOT_LOGGED_IN,
)


@dataclass
class CrawlConcerns:
    _gaps: LedgerGaps
    _doubts: PageDoubts
    _items: ItemStore
    _runs: RunStore

    async def review(self, org_id: UUID, crawl_id: str) -> None:
        """Brings a crawl's concerns up to date."""
        item, run = (
            await self._items.find(org_id, crawl_id),
            await self._runs.find(org_id, crawl_id),
        )
        if item is None or run is None or item.discarded:
            return
        has_ended = run.closed and run.ending is not None and run.ending.state in FINAL
        found = {it.code: it for it in await self._gaps.find(org_id, run.id, has_ended=has_ended)}
        # Suspected traps wait as `limit` for the room that content leaves.
        waiting = found.pop("limit_reached", None) if run.counts.found < run.page_limit else None
        if run.page_limit and (over_limit := found.get("limit_reached")):
            over_limit.cause = f"The page limit is {run.page_limit:,}"
        if has_ended:
            _explain_unreached(run, found, waiting)
        findings = [*found.values(), await self._same_text(item)]
        if item.file_page_count and item.file_count:
            findings.append(await self._doubts.with_partial_text(org_id, item.id))
        concerns = sorted(filter(None, findings), key=lambda it: _ORDER.index(it.code))
        if concerns != item.concerns:
            await self._items.set_concerns(item, concerns)

    async def _same_text(self, item: Item) -> Finding | None:
        """Counts the pages that read the same, but for galleries, whose pictures differ."""
        if item.page_count < MANY:
            return None
        groups = await self._doubts.sharing_text(item.org_id, item.id, item.page_count)
        if not groups:
            return None
        sampled = [url for group in groups for url in group.sample]
        distinct = await self._gaps.with_own_media(item.org_id, item.id, sampled)
        groups = [it for it in groups if 2 * len(distinct.intersection(it.sample)) < len(it.sample)]
        examples = [url for group in groups for url in group.sample][:MAX_EXAMPLES]
        count = sum(it.count for it in groups)
        return Finding(code="same_text", count=count, examples=examples) if count else None


def _explain_unreached(
    run: Run, found: dict[ConcernCode, Finding], waiting: Finding | None
) -> None:
    """Puts the URLs that a crawl did not reach down to what ended it."""
    assert run.ending is not None
    code: ConcernCode = "ended_early" if run.ending.state in _NO_LIMIT else "limit_reached"
    parts = list(filter(None, (found.pop("ended_early", None), waiting)))
    unloaded = run.seed_count - run.seeds_loaded
    if parts or unloaded:
        parts += filter(None, [found.get(code)])
        found[code] = Finding(
            code=code,
            count=unloaded + sum(it.count for it in parts),
            examples=[url for it in parts for url in it.examples][:MAX_EXAMPLES],
            cause=run.ending.reason,
        )
