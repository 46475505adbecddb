from dataclasses import asdict
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Header, Query, Request
from pydantic import Field

from crawlyard import SOFTWARE
from crawlyard.actions.once import Asked, Result, once
from crawlyard.actions.runs.start_crawl import start_crawl
from crawlyard.actions.workflows import save_workflow
from crawlyard.actions.workflows.crawling_defaults import with_defaults
from crawlyard.api.access import Crawler, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.filters import Described, TagCounts, states_named
from crawlyard.api.platform.org_models import QuotaFlags, quota_flags
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.platform.workflow_input import WorkflowChange, WorkflowIn, checked_fields
from crawlyard.api.platform.workflow_models import (
    RevisionOut,
    WorkflowOut,
    seeds_page,
    workflows_out,
)
from crawlyard.api.routing import canonical_body, public_router
from crawlyard.domain.workflows.store import WorkflowFilter
from crawlyard.protocol.config import Seed
from crawlyard.protocol.seeds import decode_seed
from crawlyard.protocol.wire import WireModel

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")
SEEDS_IN_A_REVISION = 100


class WorkflowAdded(Added, QuotaFlags):
    id: UUID
    run_now_job: str | None = Field(alias="run_now_job")


class WorkflowUpdated(Updated, QuotaFlags):
    settings_changed: bool = Field(alias="settings_changed")
    metadata_changed: bool = Field(alias="metadata_changed")
    started: str | None


class WorkflowDeleted(Success):
    status: Literal["deleted", "deactivated"]


class Started(WireModel):
    started: str


class SearchValues(WireModel):
    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]
    workflow_ids: list[UUID]


class Channel(WireModel):
    id: str
    image: str


class Channels(WireModel):
    channels: list[Channel]


class Proxy(WireModel):
    id: str
    label: str


class Proxies(WireModel):
    servers: list[Proxy]


async def _asked(
    request: Request,
    member: Crawler,
    platform: ThePlatform,
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Asked:
    # Keyed, because a body can hold a seed's password.
    fingerprint = platform.keys.sign("request", request.url.path + await canonical_body(request))
    return Asked(member.org_id, member.user_id, idempotency_key, fingerprint)


async def _filter(
    described: Described,
    userid: UUID | None = None,
    modified_by: Annotated[UUID | None, Query(alias="modifiedBy")] = None,
    schedule: bool | None = None,
    profile_ids: Annotated[list[UUID] | None, Query(alias="profileIds")] = None,
    last_states: Annotated[list[str] | None, Query(alias="lastCrawlState")] = None,
    running: Annotated[bool | None, Query(alias="isCrawlRunning")] = None,
    search: Annotated[
        str | None, Query(max_length=200, description="Part of the name or of the first seed")
    ] = None,
) -> WorkflowFilter:
    return WorkflowFilter(
        **asdict(described),
        created_by=userid,
        modified_by=modified_by,
        scheduled=schedule,
        profile_ids=profile_ids or (),
        last_states=states_named(last_states),
        running=running,
        search=search,
    )


@router.post("", include_in_schema=False)
@router.post("/")
async def create_workflow(
    body: WorkflowIn,
    member: Crawler,
    asked: Annotated[Asked, Depends(_asked)],
    platform: ThePlatform,
) -> WorkflowAdded:
    """What the request leaves out is taken from the organisation's crawling defaults."""
    fields, seeds = await checked_fields(platform, body)
    fields = await with_defaults(platform, member.org, fields)
    fields["job_type"] = body.job_type or "custom"
    made = await save_workflow.create_workflow(
        platform, asked, fields, seeds, run_now=bool(body.run_now)
    )
    member.audited.update(cid=str(made["workflow_id"]), crawl_id=made["crawl_id"], name=body.name)
    return WorkflowAdded(
        id=made["workflow_id"], run_now_job=made["crawl_id"], **quota_flags(member.org)
    )


@router.get("")
async def list_workflows(
    member: Viewer,
    wanted: Annotated[WorkflowFilter, Depends(_filter)],
    window: Sorting,
    platform: ThePlatform,
) -> Paged[WorkflowOut]:
    found = await platform.workflows.page(member.org_id, wanted, window)
    shown = await workflows_out(platform, member.org_id, found.entries, with_config=False)
    return paged(shown, found.total, window)


@router.get("/tags")
async def list_workflow_tags(member: Viewer, platform: ThePlatform) -> list[str]:
    return sorted(await platform.workflows.tag_counts(member.org_id))


@router.get("/tagCounts")
async def count_workflow_tags(member: Viewer, platform: ThePlatform) -> TagCounts:
    return TagCounts.of(await platform.workflows.tag_counts(member.org_id))


@router.get("/search-values")
async def list_search_values(member: Viewer, platform: ThePlatform) -> SearchValues:
    stored = {
        "names": "name",
        "descriptions": "description",
        "first_seeds": "first_seed",
        "workflow_ids": "_id",
    }
    return SearchValues(
        **{
            name: await platform.workflows.distinct(member.org_id, it)
            for name, it in stored.items()
        }
    )


@router.get("/crawler-proxies")
async def list_proxies(_: Crawler, platform: ThePlatform) -> Proxies:
    return Proxies(servers=[Proxy(id=name, label=name) for name in platform.settings.proxy_pools])


@router.get("/crawler-channels")
async def list_crawler_channels(_: Crawler, platform: ThePlatform) -> Channels:
    images = platform.settings.channel_images.items()
    return Channels(channels=[Channel(id=name, image=image or SOFTWARE) for name, image in images])


@router.get("/{cid}")
async def get_workflow(cid: UUID, member: Viewer, platform: ThePlatform) -> WorkflowOut:
    workflow = await platform.workflows.get(member.org_id, cid)
    return (await workflows_out(platform, member.org_id, [workflow], with_config=True))[0]


@router.patch("/{cid}/", include_in_schema=False)
@router.patch("/{cid}")
async def update_workflow(
    cid: UUID, body: WorkflowChange, member: Crawler, platform: ThePlatform
) -> WorkflowUpdated:
    """Changes only the fields that are sent, within `config` too. There, null resets one."""
    fields, seeds = await checked_fields(platform, body)
    member.audited.update(fields=sorted(fields))
    changed = await save_workflow.update_workflow(
        platform, member.org_id, cid, member.user_id, fields, seeds, run_now=bool(body.run_now)
    )
    return WorkflowUpdated(
        settings_changed=changed.settings,
        metadata_changed=changed.metadata,
        started=changed.started,
        **quota_flags(member.org),
    )


@router.delete("/{cid}")
async def delete_workflow(cid: UUID, member: Crawler, platform: ThePlatform) -> WorkflowDeleted:
    return WorkflowDeleted(status=await save_workflow.delete_workflow(platform, member.org_id, cid))


@router.post("/{cid}/run")
async def run_workflow(
    cid: UUID, member: Crawler, asked: Annotated[Asked, Depends(_asked)], platform: ThePlatform
) -> Started:
    async def act() -> Result:
        return {"crawl_id": await start_crawl(platform, member.org_id, cid, member.user_id)}

    member.audited.update(await once(platform, asked, act))
    return Started(started=member.audited["crawl_id"])


@router.get("/{cid}/seeds")
async def list_workflow_seeds(
    cid: UUID, member: Viewer, window: Paging, platform: ThePlatform
) -> Paged[Seed]:
    workflow = await platform.workflows.get(member.org_id, cid)
    return await seeds_page(
        platform, member.org_id, workflow.seed_list_id, workflow.seed_count, window
    )


@router.get("/{cid}/revs")
async def list_revisions(
    cid: UUID, member: Viewer, window: Sorting, platform: ThePlatform
) -> Paged[RevisionOut]:
    """Oldest first unless `sortDirection` is -1. `config.seeds` is null where it had over 100."""
    await platform.workflows.get(member.org_id, cid)
    found = await platform.workflows.revisions(member.org_id, cid, window)
    seeds = {
        list_id: await platform.seed_lists.read(member.org_id, list_id, 0, SEEDS_IN_A_REVISION + 1)
        for list_id in {revision.seed_list_id for revision in found.entries}
    }
    shown = [RevisionOut.model_validate(revision) for revision in found.entries]
    for out, revision in zip(shown, found.entries, strict=True):
        if out.config and len(seeds[revision.seed_list_id]) <= SEEDS_IN_A_REVISION:
            out.config.seeds = [decode_seed(seed) for seed in seeds[revision.seed_list_id]]
    return paged(shown, found.total, window)
