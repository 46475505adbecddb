"""Adds exclusions to a running crawl and removes them, and brings its queue into line."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.crawls.queue_edits import QueueEdits
from crawlyard.actions.revisions import WorkflowRevisions
from crawlyard.actions.runs.live_queue import STRETCH, LiveQueues, checked_pattern
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.clock import after
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import DropExcluded
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.queue import Frontier
from crawlyard.frontier.reader import QueueReader
from crawlyard.protocol.config import MAX_PATTERNS, CrawlConfig, as_list
from crawlyard.protocol.entries import Entry, Settled, Sighting
from crawlyard.protocol.seeds import scope_of
from crawlyard.urls.actions import is_allowed
from crawlyard.urls.patterns import Pattern
from crawlyard.urls.scope import Skip
from crawlyard.urls.traps import TOO_LONG

INLINE_SECONDS = 1
RECHECK_AFTER_SECONDS = 2.5
"""By then a worker that is not held up has committed what the old rules skipped."""


@dataclass
class CrawlExclusions:
    _audit: AuditLog
    _items: ItemStore
    _ledger: Ledger
    _runs: RunStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _live_queues: LiveQueues
    _queue_edits: QueueEdits
    _run_steering: RunSteering
    _workflow_revisions: WorkflowRevisions

    async def add(self, actor: Actor, crawl_id: str, regex: str) -> None:
        """Excludes what a regex matches, from the crawl and from its workflow."""
        actor.require(Role.CRAWLER)
        pattern = await checked_pattern(regex)
        # A pattern that is too slow on the queue is refused now, before any worker has it.
        if run := await self._runs.find(actor.org_id, crawl_id):
            with suppress(QueueLost):
                async with self._live_queues.queue_of(run) as connection:
                    sample = await QueueReader(connection).read(0, 0, 1000)
                    await self._live_queues.matching(pattern, sample.urls)
        change = partial(self._change, actor, crawl_id, regex, adding=True)
        await self._audit.change(actor, "add_exclusion", change, crawl_id=crawl_id, regex=regex)
        if not await self.drop_excluded(actor.org_id, crawl_id, regex, INLINE_SECONDS):
            await self._tasks.add(actor.org_id, DropExcluded(run_id=crawl_id, regex=regex))

    async def remove(self, actor: Actor, crawl_id: str, regex: str) -> None:
        """Takes an exclusion back. The controller then queues what it had kept out."""
        actor.require(Role.CRAWLER)
        change = partial(self._change, actor, crawl_id, regex, adding=False)
        await self._audit.change(actor, "remove_exclusion", change, crawl_id=crawl_id, regex=regex)

    async def drop_excluded(
        self, org_id: UUID, run_id: str, regex: str, seconds: float = float("inf")
    ) -> bool:
        """Takes the pages that an exclusion matches out of the queue.

        It returns False if time ran out. It only tidies the queue: workers would skip these pages
        in any case.
        """
        run = await self._runs.find(org_id, run_id)
        if run is None or regex not in run.added_exclusions:
            return True
        give_up, pattern = monotonic() + seconds, await checked_pattern(regex)
        with suppress(Invalid):
            async with aclosing(self._take_matching(run, pattern)) as batches:
                async for taken in batches:
                    if taken:
                        skipped = [Settled(it, "skipped", Skip.EXCLUDED, 0) for it in taken]
                        await self._queue_edits.write(run, skipped, [])
                    if monotonic() > give_up:
                        return False
                    current = await self._runs.find(org_id, run_id)
                    if current is None or regex not in current.added_exclusions:
                        break
        return True

    async def recheck_excluded(self, run: Run) -> None:
        """Queues the pages that only a removed exclusion, or a trap since allowed, had kept out."""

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
                    await self._queue_edits.write(run, [], sightings)
            if run.config.allow_traps:
                await self.queue_allowed_traps(run)
        await self._runs.finish_recheck(run)

    async def queue_allowed_traps(self, run: Run, pattern: str | None = None) -> int:
        """Queues the traps that `allowTraps` matches, or that are listed under `pattern`."""
        allowed, queued = as_list(run.config.allow_traps), 0

        def taken_back(rows: list[LedgerRow]) -> list[Sighting]:
            return [
                Sighting(replace(row.entry, lineage="", is_deferred=False), by_request=True)
                for row in rows
                if row.detail != TOO_LONG
                and (row.detail == pattern or is_allowed(row.entry.url, allowed))
            ]

        async for rows in self._ledger.read(run, ["skipped"], Skip.TRAP):
            if sightings := await asyncio.to_thread(taken_back, rows):
                queued += await self._queue_edits.write(run, [], sightings)
        return queued

    async def _take_matching(self, run: Run, pattern: Pattern) -> AsyncGenerator[list[Entry]]:
        """Takes matching pages out of Redis, or finds them in the ledger while there is none."""
        try:
            async with self._live_queues.queue_of(run) as connection:
                reader, cursor = QueueReader(connection), 0
                while (stretch := await reader.read(cursor, 0, STRETCH // 2)).urls:
                    found = await self._live_queues.matching(pattern, stretch.urls)
                    yield await Frontier(connection).take_out([stretch.urls[at] for at in found])
                    cursor = stretch.cursor
        except QueueLost:
            async for rows in self._ledger.read(run, ["queued"]):
                pages = [row.entry for row in rows if row.entry.kind == "page"]
                found = await self._live_queues.matching(pattern, [it.url for it in pages])
                yield [pages[at] for at in found]

    async def _change(self, actor: Actor, crawl_id: str, regex: str, *, adding: bool) -> None:
        def edited(patterns: list[str]) -> list[str]:
            return [it for it in patterns if it != regex] + [regex] * adding

        def applied(config: CrawlConfig) -> CrawlConfig:
            patterns = edited(as_list(config.exclude))
            if len(patterns) > MAX_PATTERNS:
                raise Invalid(
                    "too_many_exclusions", f"A crawl may have at most {MAX_PATTERNS} exclusions."
                )
            return config.model_copy(update={"exclude": patterns})

        run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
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
        item = await self._items.update(actor.org_id, crawl_id, config=config)
        if item and item.workflow_id:
            workflow = await self._workflows.get(actor.org_id, item.workflow_id)
            await self._workflow_revisions.revise(
                workflow, actor.user_id, {"config": applied(workflow.config)}
            )
