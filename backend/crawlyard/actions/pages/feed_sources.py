"""Decides which capture stands for each URL in a feed, and which URLs the feed deletes.

A feed leaves a page alone if it cannot tell what became of it. So a reader who has applied every
feed up to `since` may hold pages that `since` itself lacks. The crawls before it are therefore read
too, and such a page is deleted by the first feed that is certain.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from uuid import UUID

from crawlyard.actions.pages.markdown_hashes import options_for
from crawlyard.actions.pages.missing_pages import MissingPageJudges, MissingPages, ran_to_its_end
from crawlyard.archive.untrusted import BadArchive
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import GONE_STATUSES, Extent, is_good
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Conflict, Invalid, NotFound
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.states import State
from crawlyard.retrieval.archives import StoredArchives, WaczArchive
from crawlyard.storage.mongo import Row
from crawlyard.storage.objects import ObjectMissing

WHOLE_CRAWLS_BACK, MOST_CRAWLS_BACK = 5, 50
"""Each earlier crawl costs a pass over its page rows, so the look back ends at either of these."""


@dataclass(frozen=True)
class Candidate:
    """What the items of a feed have at one URL."""

    url: str
    now: Row | None
    """The newest good capture in the items that the feed leads to."""
    held: Row | None
    """The newest good capture in `since`, or else in the crawls before it."""
    delivered: Row | None
    """That capture, if the reader is sure to have got it."""
    captures: Sequence[Row]


@dataclass
class FeedSources:
    captures: CaptureStore
    items: ItemStore
    ledger: Ledger
    runs: RunStore
    judges: MissingPageJudges
    files: FileStore
    archives: StoredArchives

    async def open(self, org_id: UUID, items: Sequence[Item], since: str | None) -> "Source":
        earlier = []
        if since:
            start = await self.items.find(org_id, since)
            if start is None or start.type not in ARCHIVED:
                raise NotFound("since_not_found", "`since` names no crawl or upload that you have.")
            for item in (start, *items):
                if item.finished is None:
                    raise Invalid("crawl_not_finished", f"The crawl {item.id} has not finished.")
            earlier = await self._back_from(start)
        return Source(self, org_id, [it for it in items if not it.discarded], earlier)

    async def _back_from(self, start: Item) -> list[Item]:
        found, whole = [start], 0
        while start.type == "crawl" and whole < WHOLE_CRAWLS_BACK and len(found) < MOST_CRAWLS_BACK:
            if (item := await self.items.previous(found[-1])) is None:
                break
            found.append(item)
            whole += await self.is_whole(item)
        return found

    async def is_whole(self, item: Item) -> bool:
        """Tells whether nothing cut an item short. An upload cannot say, and counts as whole."""
        if item.type == "upload":
            return True
        if item.discarded or item.state is not State.COMPLETE:
            return False
        return ran_to_its_end(await self.runs.first_of_item(item.org_id, item.id))

    async def is_all_of_its_site(self, item: Item) -> bool:
        """An upload has no ledger to judge an absence by, so it counts unless a file shows gaps."""
        if item.type != "upload" or item.damage_count or item.was_damaged:
            return False
        files = await self.files.of_item(item.org_id, item.id)
        return not await asyncio.to_thread(any, map(self._shows_gaps, files))

    def _shows_gaps(self, file: WaczFile) -> bool:
        with suppress(BadArchive, ObjectMissing), closing(WaczArchive(self.archives, file)) as wacz:
            return wacz.shows_gaps()
        return True


@dataclass
class Source:
    """The items of one feed, and what has been found out about them while it is read."""

    _stores: FeedSources
    _org_id: UUID
    items: Sequence[Item]
    """Those that the feed leads to."""
    _earlier: Sequence[Item]
    """`since` and the crawls before it, the newest first."""
    _options: dict[tuple[str, Extent], ScrapeOptions] = field(default_factory=dict)
    _judges: dict[tuple[str, str], MissingPages] = field(default_factory=dict)
    _is_whole: dict[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_id = {it.id: it for it in (*self._earlier, *self.items) if not it.discarded}
        self._ids = {it.id for it in self.items}
        self._ages = {it.id: age for age, it in enumerate(self._earlier)}

    async def options(self, item_id: str, extent: Extent) -> ScrapeOptions:
        if (item_id, extent) not in self._options:
            # A collection lists its items without their settings.
            item = await self._stores.items.find(self._org_id, item_id)
            self._options[item_id, extent] = options_for(item, extent)
        return self._options[item_id, extent]

    async def current_at(self, urls: Sequence[str]) -> dict[str, UUID]:
        """Finds the pages that stand for these URLs."""
        rows = await self._stores.captures.at_urls(self._org_id, list(self._ids), urls)
        groups = [[it for it in rows if it["url"] == url] for url in set(urls)]
        return {it.url: it.now["_id"] for it in await self._candidates(groups) if it.now}

    async def candidates(self) -> AsyncIterator[list[Candidate]]:
        """Yields every URL, in order."""
        after = None
        while groups := await self._stores.captures.next_urls(self._org_id, [*self._by_id], after):
            yield await self._candidates(groups)
            after = groups[-1][0]["url"]

    async def may_delete(self) -> bool:
        """Tells whether no item was cut short."""
        wholes = [await self._whole(it) for it in self.items]
        return bool(wholes) and all(wholes)

    async def proves_absence(self) -> bool:
        """Tells whether a page that the items merely lack is gone."""
        if not self._earlier:
            return False
        return all([await self._stores.is_all_of_its_site(it) for it in self.items])

    async def removals(
        self, candidates: Sequence[Candidate], *, trusts_absence: bool
    ) -> dict[str, str]:
        """Gives the URLs that the reader may hold and that are gone, each with the reason."""
        lacking = [it for it in candidates if it.held and not it.now]
        if not (lacking and await self.may_delete()):
            return {}
        since = self._earlier[0]
        gone = await self._gone_from(self.items, lacking)
        if trusts_absence:
            for it in lacking:
                if not any(row["item_id"] in self._ids for row in it.captures):
                    gone.setdefault(it.url, "It is missing")
        older = [it for it in lacking if it.url in gone and _item_of(it.held) != since.id]
        if older and await self._whole(since):
            for url in await self._gone_from([since], older):  # The feed to `since` deleted them.
                del gone[url]
        return dict(sorted(gone.items()))

    async def require_still_there(self) -> None:
        """Raises if an item was deleted while it was read, since its last pages were not listed."""
        read = {it.id for it in (*self.items, *self._earlier[:1])} & self._by_id.keys()
        found = await self._stores.items.by_id(self._org_id, read)
        if len(found) < len(read) or any(it.discarded for it in found.values()):
            raise Conflict("item_deleted", "A crawl or upload was deleted while it was read.")

    async def _gone_from(
        self, items: Sequence[Item], lacking: Iterable[Candidate]
    ) -> dict[str, str]:
        """Finds the URLs of which these items show for certain that the site no longer has them."""
        ids, gone, unmet = {it.id for it in items}, {}, defaultdict(list)
        for candidate in lacking:
            answer = _newest(it for it in candidate.captures if it["item_id"] in ids)
            if answer is None:
                unmet[_item_of(candidate.held)].append(candidate.url)
            elif answer["status"] in GONE_STATUSES:
                gone[candidate.url] = f"It answers {answer['status']}"
        if len(items) == 1 and items[0].type == "crawl":
            for item_id, urls in unmet.items():
                judge = await self._judge(self._by_id[item_id], items[0])
                for url, verdict in (await judge.were_removed(urls)).items():
                    if verdict.is_certain:
                        gone[url] = verdict.reason or "It has moved"
        return gone

    async def _judge(self, has: Item, lacks: Item) -> MissingPages:
        # An upload does not say how its pages were found, which leaves only `lacks` to go by.
        has = lacks if has.type == "upload" else has
        if (has.id, lacks.id) not in self._judges:
            self._judges[has.id, lacks.id] = await self._stores.judges.between(has, lacks)
        return self._judges[has.id, lacks.id]

    async def _whole(self, item: Item) -> bool:
        if item.id not in self._is_whole:
            self._is_whole[item.id] = await self._stores.is_whole(item)
        return self._is_whole[item.id]

    async def _candidates(self, groups: Sequence[Sequence[Row]]) -> list[Candidate]:
        good = [[it for it in rows if is_good(it) and not it.get("is_failed")] for rows in groups]
        walls = await self._walls(it for rows in good for it in rows if it["problem"])
        candidates = []
        for rows, usable in zip(groups, good, strict=True):
            usable = [it for it in usable if it["_id"] not in walls]
            ages = [self._ages[it["item_id"]] for it in usable if it["item_id"] in self._ages]
            holder = self._earlier[min(ages)] if ages else None
            held = _newest(it for it in usable if holder and it["item_id"] == holder.id)
            delivered = (
                held if held and holder and min(ages) == 0 and _was_sent(held, holder) else None
            )
            now = _newest(it for it in usable if it["item_id"] in self._ids)
            candidates.append(Candidate(rows[0]["url"], now, held, delivered, rows))
        return candidates

    async def _walls(self, rows: Iterable[Row]) -> set[UUID]:
        """Finds the consent, block and login pages that answered 200 in place of the real page."""
        by_item: dict[str, dict[str, UUID]] = defaultdict(dict)
        for row in rows:
            if self._by_id[row["item_id"]].type == "crawl":
                by_item[row["item_id"]][row["url"]] = row["_id"]
        walls: set[UUID] = set()
        for item_id, pages in by_item.items():
            run = await self._stores.runs.first_of_item(self._org_id, item_id)
            found = await self._stores.ledger.find(run, pages)
            walls.update(pages[url] for url, it in found.items() if it.flaw == "wall")
        return walls


def _was_sent(page: Row, item: Item) -> bool:
    """A patch may have come after the reader did, and damage may have kept any page from it."""
    return not (item.was_damaged or (item.type == "crawl" and page.get("run_id")))


def _newest(rows: Iterable[Row]) -> Row | None:
    return max(rows, key=lambda it: (it["ts"], it["order"], it["_id"]), default=None)


def _item_of(row: Row | None) -> str:
    return str(row["item_id"]) if row else ""
