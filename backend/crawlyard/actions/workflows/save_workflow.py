"""Creates, changes and deletes workflows."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from crawlyard.actions.collections.membership import claim_collections
from crawlyard.actions.documents.tools import check_tools
from crawlyard.actions.once import Asked, Result, once
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.start_crawl import lowest_limit, start_crawl
from crawlyard.actions.workflows.seed_files import drop_seed_list_if_unused
from crawlyard.clock import now
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.domain.workflows.workflow import METADATA, Workflow
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig

DOUBLE_CLICK_SECONDS = 5


@dataclass(frozen=True)
class Changed:
    settings: bool
    metadata: bool
    started: str | None = None


async def create_workflow(
    platform: Platform,
    asked: Asked,
    fields: dict[str, Any],
    seeds: NewSeeds | None,
    *,
    run_now: bool,
) -> Result:
    """Gives `workflow_id`, and `crawl_id` if a crawl was started."""
    org_id, user_id = asked.org_id, asked.user_id
    repeat_key = f"{user_id}/create/{asked.fingerprint}"
    config = CrawlConfig.model_validate(fields["config"])
    await check_tools(platform, org_id, config)

    async def act() -> Result:
        earlier = await platform.replies.find(org_id, repeat_key) if run_now else None
        if earlier and await platform.runs.active_among(org_id, [earlier.result["crawl_id"]]):
            return earlier.result
        org = await platform.orgs.lock(org_id)
        await _claim_what_is_named(platform, org_id, fields)
        crawling = await _config_and_seeds(platform, org, config, seeds, None)
        workflow = Workflow(
            org_id=org_id, created_by=user_id, modified_by=user_id, **(fields | crawling)
        )
        workflow.next_run = next_tick(workflow.schedule, workflow.schedule_timezone, now())
        await platform.workflows.add(workflow)
        result: Result = {"workflow_id": workflow.id, "crawl_id": None}
        if run_now and not org.refusal_to_write():
            result["crawl_id"] = await start_crawl(platform, org_id, workflow.id, user_id)
            await platform.replies.keep(org_id, repeat_key, "", result, DOUBLE_CLICK_SECONDS)
        return result

    return await once(platform, asked, act)


async def update_workflow(
    platform: Platform,
    org_id: UUID,
    workflow_id: UUID,
    user_id: UUID,
    fields: dict[str, Any],
    seeds: NewSeeds | None,
    *,
    run_now: bool,
) -> Changed:
    if "config" in fields:
        stored = await platform.workflows.get(org_id, workflow_id, active=True)
        await check_tools(platform, org_id, stored.config.changed(fields["config"]))

    async def write() -> Changed:
        workflow = await platform.workflows.get(org_id, workflow_id, active=True)
        org, wanted = await platform.orgs.get(org_id), dict(fields)
        await _claim_what_is_named(platform, org_id, fields)
        if "config" in fields:
            # Merged here, so that a change that someone else makes at the same moment stays.
            config = workflow.config.changed(fields["config"])
            wanted |= await _config_and_seeds(platform, org, config, seeds, workflow)
        changed = await revise(platform, workflow, user_id, wanted)
        if not run_now or workflow.is_running or org.refusal_to_write():
            return changed
        started = await start_crawl(platform, org_id, workflow_id, user_id)
        return Changed(changed.settings, changed.metadata, started)

    return await platform.transaction(write)


async def revise(
    platform: Platform, workflow: Workflow, user_id: UUID, wanted: dict[str, Any]
) -> Changed:
    """In a transaction."""
    before = workflow.model_dump(by_alias=False)
    after = workflow.model_copy(update=wanted)
    changes = {k: v for k, v in after.model_dump(by_alias=False).items() if v != before[k]}
    changed = Changed(bool(changes.keys() - METADATA), bool(changes.keys() & METADATA))
    if changes.keys() & {"schedule", "schedule_timezone"}:
        changes["next_run"] = next_tick(after.schedule, after.schedule_timezone, now())
    if changes:
        changes |= {"rev": workflow.rev + 1, "modified": now(), "modified_by": user_id}
        await platform.workflows.update(workflow.org_id, workflow.id, **changes)
    if changed.settings:
        await platform.workflows.save_revision(workflow)
    return changed


async def delete_workflow(
    platform: Platform, org_id: UUID, workflow_id: UUID
) -> Literal["deleted", "deactivated"]:
    """One that has run is kept out of sight, because its crawls refer to it."""

    async def write() -> Literal["deleted", "deactivated"]:
        workflow = await platform.workflows.get(org_id, workflow_id)
        if workflow.is_running:
            raise Invalid("crawl_running_cant_deactivate", "Stop the workflow's crawl first.")
        if workflow.crawl_attempt_count:
            await platform.workflows.update(org_id, workflow_id, inactive=True, next_run=None)
            return "deactivated"
        for list_id in await platform.workflows.delete(workflow):
            await drop_seed_list_if_unused(platform, org_id, list_id)
        return "deleted"

    return await platform.transaction(write)


async def _claim_what_is_named(platform: Platform, org_id: UUID, fields: dict[str, Any]) -> None:
    if profile_id := fields.get("profile_id"):
        await platform.profiles.claim(org_id, profile_id)
    await claim_collections(platform, org_id, fields.get("auto_add_collections", ()))


async def _config_and_seeds(
    platform: Platform, org: Org, config: CrawlConfig, seeds: NewSeeds | None, old: Workflow | None
) -> dict[str, Any]:
    lists = platform.seed_lists
    if seeds and config.seed_file_id:
        raise Invalid("use_one_of_seeds_or_seedfile", "Give config.seeds or seedFileId, not both.")
    seed_list = await lists.get(org.id, old.seed_list_id) if old else None
    if config.seed_file_id:
        file = await platform.seed_files.claim(org.id, config.seed_file_id)
        seed_list = await lists.get(org.id, file.seed_list_id)
    elif seeds and not (seed_list and lists.holds(seed_list, seeds)):
        if seed_list:
            seeds = await asyncio.to_thread(seeds.inheriting, lists.logins(seed_list))
        seed_list = await lists.add(org.id, seeds)
    if seed_list is None:
        raise Invalid("no_seeds", "config.seeds: a workflow needs at least one seed.")
    if quota := org.quotas.max_pages_per_crawl:
        config = config.model_copy(update={"limit": lowest_limit(config.limit, quota)})
    return {
        "config": config,
        "seed_list_id": seed_list.id,
        "first_seed": seed_list.first,
        "seed_count": seed_list.count,
    }
