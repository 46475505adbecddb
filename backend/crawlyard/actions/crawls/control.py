"""Stops, cancels, pauses, resumes and scales a crawl. Asking again changes nothing."""

from dataclasses import dataclass
from functools import partial

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.items.deletion import ItemDeletion, check_may_delete
from crawlyard.actions.revisions import WorkflowRevisions
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.domain.items.item import DedupeStats, Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Ending
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.protocol.states import FAILED, PAUSED, State


@dataclass
class CrawlControl:
    _audit: AuditLog
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore
    _workflows: WorkflowStore
    _item_deletion: ItemDeletion
    _run_states: RunStates
    _run_steering: RunSteering
    _workflow_revisions: WorkflowRevisions

    async def stop(self, actor: Actor, crawl_id: str) -> None:
        """Ends a crawl, or its active patch, as one that has succeeded."""
        actor.require(Role.CRAWLER)
        end = partial(self._run_steering.end_crawl, actor.org_id, crawl_id, State.STOPPED_BY_USER)
        await self._audit.change(actor, "stop_crawl", end, crawl_id=crawl_id)

    async def cancel(self, actor: Actor, crawl_id: str, *, discard: bool) -> None:
        """Cancels a crawl, or its active patch. What it has captured stays unless discarded."""
        actor.require(Role.CRAWLER)
        if discard:
            actor.refuse_if_read_only()

        async def write() -> None:
            if discard:
                await self._cancel_and_discard(actor, crawl_id)
            else:
                await self._run_steering.end_crawl(actor.org_id, crawl_id, State.CANCELED)

        await self._audit.change(actor, "cancel_crawl", write, crawl_id=crawl_id, discard=discard)

    async def pause(self, actor: Actor, crawl_id: str) -> None:
        actor.require(Role.CRAWLER)

        async def write() -> None:
            run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
            await self._runs.request_ending(run, Ending(state=State.PAUSED))
            await self._items.update(actor.org_id, crawl_id, should_pause=True)

        await self._audit.change(actor, "pause_crawl", write, crawl_id=crawl_id)

    async def resume(self, actor: Actor, crawl_id: str) -> None:
        actor.require(Role.CRAWLER)

        async def write() -> None:
            run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
            if run.ending is None:
                return
            if refusal := (await self._orgs.get(actor.org_id)).refusal_to_write():
                raise refusal
            resumed = await self._runs.withdraw_pause(run)
            await self._items.update(actor.org_id, crawl_id, should_pause=False)
            if resumed and resumed.state in PAUSED:
                await self._run_states.change_state(resumed, State.STARTING)

        await self._audit.change(actor, "resume_crawl", write, crawl_id=crawl_id)

    async def scale(self, actor: Actor, crawl_id: str, scale: int) -> None:
        """Sets how many workers a crawl has, and its workflow's later crawls too."""
        actor.require(Role.CRAWLER)

        async def write() -> None:
            run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
            await self._runs.update(run, scale=scale)
            item = await self._items.update(actor.org_id, crawl_id, scale=scale)
            if item and item.workflow_id:
                workflow = await self._workflows.get(actor.org_id, item.workflow_id)
                await self._workflow_revisions.revise(workflow, actor.user_id, {"scale": scale})

        await self._audit.change(actor, "scale_crawl", write, crawl_id=crawl_id, scale=scale)

    async def _cancel_and_discard(self, actor: Actor, crawl_id: str) -> None:
        """Throws a crawl's data away, unless it has succeeded or is about to."""
        org_id = actor.org_id
        check_may_delete(await self._items.get(org_id, crawl_id), actor.may_delete_only)
        await self._run_steering.end_crawl(org_id, crawl_id, State.CANCELED)
        run = await self._runs.find(org_id, crawl_id)
        if run and run.active and run.ending and run.ending.state is State.CANCELED:
            await self._run_states.change_state(run, State.CANCELED)
        item = await self._items.get(org_id, crawl_id)
        if item.state not in FAILED or item.discarded:
            return
        if item.active_patch_id and (patch := await self._runs.find(org_id, item.active_patch_id)):
            await self._run_states.change_state(patch, State.CANCELED)
        await self._item_deletion.release_files(item)
        counts = ("page_count", "error_page_count", "file_page_count", "file_size", "file_count")
        saved = DedupeStats() if item.dedupe_stats else None
        await self._items.update(
            org_id,
            crawl_id,
            discarded=True,
            dedupe_stats=saved,
            stats=Stats(),
            concerns=[],
            **dict.fromkeys(counts, 0),
        )
