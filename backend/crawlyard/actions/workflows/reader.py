"""Shows members their workflows, with each one's seeds, revisions and last crawl."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowFilter, WorkflowStore
from crawlyard.domain.workflows.workflow import Revision, Workflow
from crawlyard.protocol.config import Seed
from crawlyard.protocol.seeds import decode_seed
from crawlyard.storage.records import Listing, Window

SEEDS_IN_A_REVISION = 100


@dataclass(frozen=True)
class WorkflowView:
    """A workflow with its last crawl, and the names of what it refers to."""

    workflow: Workflow
    profile_name: str | None
    created_by_name: str
    modified_by_name: str
    last_crawl: Item | None
    last_started_by_name: str | None


@dataclass(frozen=True)
class DistinctValues:
    """What the organisation's workflows can be searched by."""

    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]
    workflow_ids: list[UUID]


@dataclass
class WorkflowReader:
    _items: ItemStore
    _profiles: ProfileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _actor_names: ActorNames

    async def get(self, actor: Actor, workflow_id: UUID) -> WorkflowView:
        workflow = await self._workflows.get(actor.org_id, workflow_id)
        [view] = await self._views(actor.org_id, [workflow])
        return view

    async def page(
        self, actor: Actor, wanted: WorkflowFilter, window: Window
    ) -> Listing[WorkflowView]:
        found = await self._workflows.page(actor.org_id, wanted, window)
        return Listing(await self._views(actor.org_id, found.entries), found.total)

    async def tag_counts(self, actor: Actor) -> dict[str, int]:
        return await self._workflows.tag_counts(actor.org_id)

    async def distinct_values(self, actor: Actor) -> DistinctValues:
        return DistinctValues(
            names=await self._workflows.distinct(actor.org_id, "name"),
            descriptions=await self._workflows.distinct(actor.org_id, "description"),
            first_seeds=await self._workflows.distinct(actor.org_id, "first_seed"),
            workflow_ids=await self._workflows.distinct(actor.org_id, "_id"),
        )

    async def seeds(self, actor: Actor, workflow_id: UUID, window: Window) -> Listing[Seed]:
        workflow = await self._workflows.get(actor.org_id, workflow_id)
        return await self._seed_lists.page(
            actor.org_id, workflow.seed_list_id, workflow.seed_count, window
        )

    async def revisions(
        self, actor: Actor, workflow_id: UUID, window: Window
    ) -> Listing[tuple[Revision, list[Seed] | None]]:
        """Lists a workflow's earlier settings, each with its seeds unless it had too many."""
        await self._workflows.get(actor.org_id, workflow_id)
        found = await self._workflows.revisions(actor.org_id, workflow_id, window)
        seeds = {}
        for list_id in {it.seed_list_id for it in found.entries}:
            read = await self._seed_lists.read(actor.org_id, list_id, 0, SEEDS_IN_A_REVISION + 1)
            if len(read) <= SEEDS_IN_A_REVISION:
                seeds[list_id] = [decode_seed(it) for it in read]
        return Listing([(it, seeds.get(it.seed_list_id)) for it in found.entries], found.total)

    async def _views(self, org_id: UUID, workflows: Sequence[Workflow]) -> list[WorkflowView]:
        last_ids = [it.last_crawl.id for it in workflows if it.last_crawl]
        crawls = await self._items.by_id(org_id, last_ids)
        people = [user for it in workflows for user in (it.created_by, it.modified_by)]
        names = await self._actor_names.actors([*people, *(it.user_id for it in crawls.values())])
        profiles = await self._profiles.names([org_id], {it.profile_id for it in workflows})

        def view(workflow: Workflow) -> WorkflowView:
            last = crawls.get(workflow.last_crawl.id) if workflow.last_crawl else None
            return WorkflowView(
                workflow,
                profile_name=profiles.get(workflow.profile_id),
                created_by_name=names[workflow.created_by].name,
                modified_by_name=names[workflow.modified_by].name,
                last_crawl=last,
                last_started_by_name=names[last.user_id].name if last else None,
            )

        return [view(it) for it in workflows]
