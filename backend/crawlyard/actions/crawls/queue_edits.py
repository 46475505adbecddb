"""Adds URLs to a running crawl's queue, from outside its workers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.runs.live_queue import LiveQueues
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerUpdate
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.errors import Invalid
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.queue import Frontier
from crawlyard.protocol.entries import Entry, Settled, Sighting
from crawlyard.protocol.seeds import scope_of
from crawlyard.urls.parse import without_fragment
from crawlyard.urls.scope import Skip

SEEDS_CONSULTED = 100


@dataclass
class QueueEdits:
    _transactions: Transactions
    _audit: AuditLog
    _ledger: Ledger
    _seed_lists: SeedListStore
    _ledger_updates: LedgerUpdates
    _live_queues: LiveQueues
    _regex_pool: RegexPool
    _run_steering: RunSteering

    async def fill_room_under_limit(self, run: Run) -> bool:
        """Queues pages that the limit turned away, for places that duplicates have given back."""
        room = run.page_limit - run.counts.found
        entries = await self._ledger.turned_away(run, room) if room > 0 else []
        if entries:
            with suppress(Invalid):  # It has been asked to end meanwhile.
                await self.write(run, [], [Sighting(it, by_request=True) for it in entries])
        return bool(entries)

    async def add_urls(self, actor: Actor, crawl_id: str, urls: Sequence[str]) -> dict[str, str]:
        """Queues URLs even if they are out of scope. Their links are judged by the crawl's scope.

        Returns what became of each: `queued`, `already_known`, `excluded`, `action` or `limit`.
        """
        actor.require(Role.CRAWLER)
        run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
        # The seeds have first call on the page limit.
        while run.counts.found < run.page_limit and run.seeds_loaded < run.seed_count:
            await self._ledger_updates.load_some_seeds(run)
            run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
        sightings = await self.sightings_of(run, urls)

        async def write() -> tuple[Run, LedgerUpdate, dict[str, str]]:
            current, ledger_update = await self._record(run, [], sightings)
            fates = dict(zip(urls, _fates(sightings, ledger_update), strict=True))
            added = sum(it == "queued" for it in fates.values())
            await self._audit.record(actor, "add_urls", crawl_id=crawl_id, added=added)
            return current, ledger_update, fates

        current, ledger_update, fates = await self._transactions.run(write)
        await self._offer(current, ledger_update)
        return fates

    async def sightings_of(self, run: Run, urls: Sequence[str]) -> list[Sighting]:
        """Places each URL that a user asks for under the first seed whose scope holds it."""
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

    async def write(
        self, run: Run, settled: Sequence[Settled], sightings: Sequence[Sighting]
    ) -> int:
        """Records outcomes and new URLs, offers those to Redis, and says how many were queued."""
        record = partial(self._record, run, settled, sightings)
        current, ledger_update = await self._transactions.run(record)
        await self._offer(current, ledger_update)
        return len(ledger_update.queued)

    async def _record(
        self, run: Run, settled: Sequence[Settled], sightings: Sequence[Sighting]
    ) -> tuple[Run, LedgerUpdate]:
        current = await self._run_steering.lock_if_steerable(run.org_id, run.id)
        return current, await self._ledger_updates.write(current, settled, sightings)

    async def _offer(self, run: Run, ledger_update: LedgerUpdate) -> None:
        # A changed row may be a suspect that a user has now asked for.
        rows = (ledger_update.new | ledger_update.changed).values()
        waiting = [it.entry for it in rows if it.outcome == "queued"]
        # If Redis misses them, the queue is loaded again from the ledger before the run ends.
        with suppress(QueueLost):
            async with self._live_queues.queue_of(run) as connection:
                await Frontier(connection).offer(waiting, page_limit=0)


def _fates(sightings: Sequence[Sighting], ledger_update: LedgerUpdate) -> Iterator[str]:
    queued = {entry.url for entry in ledger_update.queued}
    for sighting in sightings:
        if (row := ledger_update.row(sighting.entry.key)).outcome == "skipped":
            yield Skip.ACTION if row.reason == Skip.ACTION else sighting.skip or Skip.LIMIT
        else:
            yield "queued" if sighting.entry.url in queued else "already_known"
