"""Changes what a running crawl will fetch: exclusions, and URLs added by hand."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from time import monotonic
from uuid import UUID

from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.revisions import WorkflowRevisions
from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.runs.live_queue import STRETCH, LiveQueues, checked_pattern
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import after
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.bookkeeping import Bookkeeping
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import DropExcluded
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.queue import Frontier
from crawlyard.frontier.reader import QueueReader
from crawlyard.protocol.config import MAX_PATTERNS, CrawlConfig, as_list
from crawlyard.protocol.entries import Entry, Settled, Sighting
from crawlyard.protocol.seeds import scope_of
from crawlyard.urls.parse import without_fragment
from crawlyard.urls.patterns import Pattern
from crawlyard.urls.scope import Skip

INLINE_SECONDS = 1
RECHECK_AFTER_SECONDS = 2.5
"""By then a worker that is not held up has committed what the old rules skipped."""
SEEDS_CONSULTED = 100


@dataclass
class QueueEdits:
    _transactions: Transactions
    _items: ItemStore
    _ledger: Ledger
    _runs: RunStore
    _seed_lists: SeedListStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _ledger_updates: LedgerUpdates
    _live_queues: LiveQueues
    _regex_pool: RegexPool
    _run_steering: RunSteering
    _workflow_revisions: WorkflowRevisions

    async def add_exclusion(self, org_id: UUID, crawl_id: str, regex: str, by: UUID) -> None:
        pattern = await checked_pattern(regex)
        # A pattern that is too slow on the queue is refused now, before any worker has it.
        if run := await self._runs.find(org_id, crawl_id):
            with suppress(QueueLost):
                async with self._live_queues.queue_of(run) as connection:
                    await self._live_queues.matching(
                        pattern, (await QueueReader(connection).read(0, 0, 1000)).urls
                    )
        await self._transactions.run(lambda: self._change(org_id, crawl_id, regex, by, adding=True))
        if not await self.drop_excluded(org_id, crawl_id, regex, INLINE_SECONDS):
            await self._tasks.add(org_id, DropExcluded(run_id=crawl_id, regex=regex))

    async def remove_exclusion(self, org_id: UUID, crawl_id: str, regex: str, by: UUID) -> None:
        await self._transactions.run(
            lambda: self._change(org_id, crawl_id, regex, by, adding=False)
        )

    async def drop_excluded(
        self, org_id: UUID, run_id: str, regex: str, seconds: float = float("inf")
    ) -> bool:
        """Tidies the queue; False if time ran out. Workers would skip these pages in any case."""
        run = await self._runs.find(org_id, run_id)
        if run is None or regex not in run.added_exclusions:
            return True
        give_up, pattern = monotonic() + seconds, await checked_pattern(regex)
        with suppress(Invalid):
            async with aclosing(self._take_matching(run, pattern)) as batches:
                async for taken in batches:
                    if taken:
                        skipped = [Settled(it, "skipped", Skip.EXCLUDED, 0) for it in taken]
                        await self._write(run, skipped, [])
                    if monotonic() > give_up:
                        return False
                    current = await self._runs.find(org_id, run_id)
                    if current is None or regex not in current.added_exclusions:
                        break
        return True

    async def recheck_excluded(self, run: Run) -> None:
        """Queues the pages that only a removed exclusion had kept out."""

        def allowed(entries: list[Entry]) -> list[Sighting]:
            scopes = {
                it: scope_of(it, run.config, run.added_exclusions)
                for it in {e.seed for e in entries}
            }
            verdicts = ((it, scopes[it.seed].judge(it.url, it.depth, 0)) for it in entries)
            return [
                Sighting(replace(entry, hops=max(entry.hops, hops)), by_request=True)
                for entry, hops in verdicts
                if not isinstance(hops, Skip)
            ]

        with suppress(Invalid):  # It has been asked to end meanwhile.
            async for rows in self._ledger.read(run, ["skipped"], Skip.EXCLUDED):
                pages = [row.entry for row in rows if row.entry.kind == "page"]
                if sightings := await asyncio.to_thread(allowed, pages):
                    await self._write(run, [], sightings)
        await self._runs.finish_recheck(run)

    async def fill_room_under_limit(self, run: Run) -> bool:
        """Queues pages that the limit turned away, for places that duplicates have given back."""
        room = run.page_limit - run.counts.found
        entries = await self._ledger.turned_away(run, room) if room > 0 else []
        if entries:
            with suppress(Invalid):  # It has been asked to end meanwhile.
                await self._write(run, [], [Sighting(it, by_request=True) for it in entries])
        return bool(entries)

    async def add_urls(self, org_id: UUID, crawl_id: str, urls: Sequence[str]) -> dict[str, str]:
        """They are fetched even if out of scope, and their links are judged by the crawl's scope.

        Returns what became of each: `queued`, `already_known`, `excluded`, `action` or `limit`.
        """
        run = await self._run_steering.steerable_run(org_id, crawl_id)
        while (
            run.page_limit
            and run.counts.found < run.page_limit
            and run.seeds_loaded < run.seed_count
        ):
            await self._ledger_updates.load_some_seeds(
                run
            )  # They have first call on the page limit.
            run = await self._run_steering.steerable_run(org_id, crawl_id)
        sightings = await self.sightings_of(run, urls)
        ledger_update = await self._write(run, [], sightings)
        queued = {entry.url for entry in ledger_update.queued}

        def fate(sighting: Sighting) -> str:
            if (row := ledger_update.row(sighting.entry.key)).outcome == "skipped":
                return Skip.ACTION if row.reason == Skip.ACTION else sighting.skip or Skip.LIMIT
            return "queued" if sighting.entry.url in queued else "already_known"

        return {url: fate(sighting) for url, sighting in zip(urls, sightings, strict=True)}

    async def sightings_of(self, run: Run, urls: Sequence[str]) -> list[Sighting]:
        """URLs that a user asks for, each under the first seed whose scope holds it."""
        assert run.seed_list_id is not None
        seeds = await self._seed_lists.read(run.org_id, run.seed_list_id, 0, SEEDS_CONSULTED)

        def judge() -> list[Sighting]:
            scopes = {seed: scope_of(seed, run.config, run.added_exclusions) for seed in seeds}
            sightings, give_up = [], monotonic() + 10
            for url in urls:
                if monotonic() > give_up:
                    raise Invalid(
                        "invalid_regex", "The crawl's regexes took over 10 s on these URLs."
                    )
                seed = next(
                    (seed for seed, scope in scopes.items() if scope.contains(url)), seeds[0]
                )
                address = url if scopes[seed].keeps_fragments else without_fragment(url)
                skip = Skip.EXCLUDED if scopes[seed].excludes(address) else None
                sightings.append(
                    Sighting(Entry(address, seed=seed, depth=1), skip, by_request=True)
                )
            return sightings

        return await self._regex_pool.run(judge)

    async def _take_matching(self, run: Run, pattern: Pattern) -> AsyncGenerator[list[Entry]]:
        """Out of Redis; or, as during a pause, from the ledger that the next queue is built
        from."""
        try:
            async with self._live_queues.queue_of(run) as connection:
                reader, cursor = QueueReader(connection), 0
                while (stretch := await reader.read(cursor, 0, STRETCH // 2)).urls:
                    urls = [
                        stretch.urls[at]
                        for at in await self._live_queues.matching(pattern, stretch.urls)
                    ]
                    yield await Frontier(connection).take_out(urls)
                    cursor = stretch.cursor
        except QueueLost:
            async for rows in self._ledger.read(run, ["queued"]):
                pages = [row.entry for row in rows if row.entry.kind == "page"]
                yield [
                    pages[at]
                    for at in await self._live_queues.matching(pattern, [it.url for it in pages])
                ]

    async def _write(
        self, run: Run, settled: Sequence[Settled], sightings: Sequence[Sighting]
    ) -> Bookkeeping:
        """The ledger first. If Redis then misses it, the queue is loaded again before the run
        ends."""

        async def write() -> tuple[Run, Bookkeeping]:
            current = await self._run_steering.lock_if_steerable(run.org_id, run.id)
            return current, await self._ledger_updates.write(current, settled, sightings)

        current, ledger_update = await self._transactions.run(write)
        with suppress(QueueLost):
            async with self._live_queues.queue_of(current) as connection:
                await Frontier(connection).offer(ledger_update.queued, page_limit=0)
        return ledger_update

    async def _change(
        self, org_id: UUID, crawl_id: str, regex: str, by: UUID, *, adding: bool
    ) -> None:
        def edited(patterns: list[str]) -> list[str]:
            return [it for it in patterns if it != regex] + [regex] * adding

        def applied(config: CrawlConfig) -> CrawlConfig:
            patterns = edited(as_list(config.exclude))
            if len(patterns) > MAX_PATTERNS:
                raise Invalid(
                    "too_many_exclusions", f"A crawl may have at most {MAX_PATTERNS} exclusions."
                )
            return config.model_copy(update={"exclude": patterns})

        run = await self._run_steering.steerable_run(org_id, crawl_id)
        if adding and regex in as_list(run.config.exclude):
            raise Invalid("exclusion_already_exists", "The crawl already has this exclusion.")
        if not adding and regex not in as_list(run.config.exclude):
            raise Invalid("exclusion_not_found", "The crawl has no such exclusion.")
        config = applied(run.config)
        await self._runs.update(
            run,
            config=config,
            added_exclusions=edited(run.added_exclusions),
            exclusions_version=run.exclusions_version + 1,
            recheck_excluded_at=run.recheck_excluded_at if adding else after(RECHECK_AFTER_SECONDS),
            recheck_at_end=run.recheck_at_end or not adding,
        )
        item = await self._items.update(org_id, crawl_id, config=config)
        if item and item.workflow_id:
            workflow = await self._workflows.get(org_id, item.workflow_id)
            await self._workflow_revisions.revise(
                workflow, by, {"config": applied(workflow.config)}
            )
