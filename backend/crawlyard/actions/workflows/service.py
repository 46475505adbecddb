"""Creates, changes, runs and deletes workflows."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.crawls.start import CrawlStarts
from crawlyard.actions.idempotency import Idempotency, KeyedRequest, Result
from crawlyard.actions.revisions import Changed, WorkflowRevisions
from crawlyard.actions.runs.start import lowest_limit
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.workflows.defaults import WorkflowDefaults
from crawlyard.actions.workflows.drafts import DraftChecks, WorkflowDraft
from crawlyard.actions.workflows.seed_files import SeedFileService
from crawlyard.clock import now
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.replies.store import ReplyStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.seed_files import SeedFileStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.validation import check_content_check, no_seeds, one_source_of_seeds
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig

DOUBLE_CLICK_SECONDS = 5


@dataclass(frozen=True)
class CreatedWorkflow:
    id: UUID
    crawl_id: str | None
    """The crawl that was started with it, if any."""


@dataclass(frozen=True)
class UpdatedWorkflow:
    changed: Changed
    crawl_id: str | None
    """The crawl that was started with the change, if any."""


@dataclass
class WorkflowService:
    _transactions: Transactions
    _orgs: OrgStore
    _profiles: ProfileStore
    _replies: ReplyStore
    _runs: RunStore
    _seed_files: SeedFileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _audit: AuditLog
    _capabilities: Capabilities
    _collection_membership: CollectionMembership
    _crawl_starts: CrawlStarts
    _defaults: WorkflowDefaults
    _draft_checks: DraftChecks
    _idempotency: Idempotency
    _index_statuses: IndexStatuses
    _seed_file_service: SeedFileService
    _revisions: WorkflowRevisions

    async def create(
        self, actor: Actor, draft: WorkflowDraft, request: KeyedRequest
    ) -> CreatedWorkflow:
        """Saves a new workflow, with the organisation's defaults for what it leaves out."""
        actor.require(Role.CRAWLER)
        org_id, user_id = actor.org_id, actor.user_id
        given, seeds = await self._draft_checks.checked(draft)
        fields = await self._defaults.applied_to(actor.org, given)
        repeat_key = f"{user_id}/create/{self._idempotency.fingerprint(request)}"
        config = CrawlConfig.model_validate(fields["config"])
        await self._capabilities.check_tools(org_id, config)

        async def act() -> Result:
            earlier = await self._replies.find(org_id, repeat_key) if draft.run_now else None
            if earlier and await self._runs.active_among(org_id, [earlier.result["crawl_id"]]):
                return earlier.result
            org = await self._orgs.lock(org_id)
            await self._claim_what_is_named(org_id, fields)
            crawling = await self._config_and_seeds(org, config, seeds, None)
            workflow = Workflow(
                org_id=org_id, created_by=user_id, modified_by=user_id, **(fields | crawling)
            )
            workflow.auto_add_collections = _collections_to_join(workflow)
            check_content_check(workflow)
            workflow.next_run = next_tick(workflow.schedule, workflow.schedule_timezone, now())
            await self._workflows.add(workflow)
            result: Result = {"workflow_id": workflow.id, "crawl_id": None}
            if draft.must_run or (draft.run_now and not org.refusal_to_write()):
                result["crawl_id"] = await self._crawl_starts.start_crawl(
                    org_id, workflow.id, user_id
                )
                await self._replies.keep(org_id, repeat_key, "", result, DOUBLE_CLICK_SECONDS)
            return result

        async def write() -> CreatedWorkflow:
            result = await self._idempotency.once(actor, request, act)
            made = CreatedWorkflow(result["workflow_id"], result["crawl_id"])
            await self._audit.record(
                actor, "create_workflow", cid=made.id, crawl_id=made.crawl_id, name=fields["name"]
            )
            return made

        return await self._transactions.run(write)

    async def update(
        self, actor: Actor, workflow_id: UUID, draft: WorkflowDraft
    ) -> UpdatedWorkflow:
        """Changes only the fields that the draft names, within its config too."""
        actor.require(Role.CRAWLER)
        org_id, user_id = actor.org_id, actor.user_id
        fields, seeds = await self._draft_checks.checked(draft)
        if "config" in fields:
            stored = await self._workflows.get(org_id, workflow_id, active=True)
            await self._capabilities.check_tools(org_id, stored.config.changed(fields["config"]))

        async def write() -> UpdatedWorkflow:
            workflow = await self._workflows.get(org_id, workflow_id, active=True)
            org, wanted = await self._orgs.get(org_id), dict(fields)
            await self._claim_what_is_named(org_id, fields)
            if "config" in fields:
                # Merged here, so that a change that someone else makes at the same moment stays.
                config = workflow.config.changed(fields["config"])
                wanted |= await self._config_and_seeds(org, config, seeds, workflow)
            revised = workflow.model_copy(update=wanted)
            wanted["auto_add_collections"] = _collections_to_join(revised)
            check_content_check(revised, workflow)
            changed = await self._revisions.revise(workflow, user_id, wanted)
            if not draft.run_now or workflow.is_running or org.refusal_to_write():
                return UpdatedWorkflow(changed, None)
            started = await self._crawl_starts.start_crawl(org_id, workflow_id, user_id)
            return UpdatedWorkflow(changed, started)

        return await self._audit.change(
            actor, "update_workflow", write, cid=workflow_id, fields=sorted(fields)
        )

    async def run(self, actor: Actor, workflow_id: UUID, request: KeyedRequest) -> str:
        """Starts a crawl of the workflow, and returns the crawl's id."""
        actor.require(Role.CRAWLER)

        async def act() -> Result:
            started = await self._crawl_starts.start_crawl(actor.org_id, workflow_id, actor.user_id)
            return {"crawl_id": started}

        async def write() -> str:
            crawl_id: str = (await self._idempotency.once(actor, request, act))["crawl_id"]
            await self._audit.record(actor, "run_workflow", cid=workflow_id, crawl_id=crawl_id)
            return crawl_id

        return await self._transactions.run(write)

    async def delete(self, actor: Actor, workflow_id: UUID) -> Literal["deleted", "deactivated"]:
        """Deletes a workflow. One that has run is only hidden, because its crawls refer to it."""
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()
        org_id = actor.org_id

        async def write() -> Literal["deleted", "deactivated"]:
            workflow = await self._workflows.get(org_id, workflow_id)
            if workflow.is_running:
                raise Invalid("crawl_running_cant_deactivate", "Stop the workflow's crawl first.")
            if workflow.crawl_attempt_count:
                await self._workflows.update(org_id, workflow_id, inactive=True, next_run=None)
                return "deactivated"
            for list_id in await self._workflows.delete(workflow):
                await self._seed_file_service.drop_list_if_unused(org_id, list_id)
            return "deleted"

        return await self._audit.change(actor, "delete_workflow", write, cid=workflow_id)

    async def _claim_what_is_named(self, org_id: UUID, fields: dict[str, Any]) -> None:
        if profile_id := fields.get("profile_id"):
            await self._profiles.claim(org_id, profile_id)
        await self._collection_membership.claim_collections(
            org_id, fields.get("auto_add_collections", ())
        )
        if collection_id := fields.get("dedupe_coll_id"):
            await self._collection_membership.claim_collections(org_id, [collection_id])
            await self._index_statuses.ensure_index(org_id, collection_id)

    async def _config_and_seeds(
        self, org: Org, config: CrawlConfig, seeds: NewSeeds | None, old: Workflow | None
    ) -> dict[str, Any]:
        lists = self._seed_lists
        if seeds and config.seed_file_id:
            raise one_source_of_seeds()
        seed_list = await lists.get(org.id, old.seed_list_id) if old else None
        if config.seed_file_id:
            file = await self._seed_files.claim(org.id, config.seed_file_id)
            seed_list = await lists.get(org.id, file.seed_list_id)
        elif seeds and not (seed_list and lists.holds(seed_list, seeds)):
            if seed_list:
                seeds = await asyncio.to_thread(seeds.inheriting, lists.logins(seed_list))
            seed_list = await lists.add(org.id, seeds)
        if seed_list is None:
            raise no_seeds()
        if quota := org.quotas.max_pages_per_crawl:
            config = config.model_copy(update={"limit": lowest_limit(config.limit, quota)})
        return {
            "config": config,
            "seed_list_id": seed_list.id,
            "first_seed": seed_list.first,
            "seed_count": seed_list.count,
        }


def _collections_to_join(workflow: Workflow) -> list[UUID]:
    """A crawl joins the collection that it is deduplicated against, for later crawls' sake."""
    joined, source = workflow.auto_add_collections, workflow.dedupe_coll_id
    return [*joined, source] if source and source not in joined else joined
