"""Routes for creating, reading, changing, running and deleting workflows."""

from dataclasses import asdict
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Header, Query, Request
from pydantic import Field

from crawlyard import SOFTWARE
from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.workflows.reader import WorkflowReader
from crawlyard.actions.workflows.service import WorkflowService
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.filters import Described, TagCounts, states_named
from crawlyard.api.platform.org_models import QuotaFlags, quota_flags
from crawlyard.api.platform.replies import Added, Success, Updated
from crawlyard.api.platform.workflow_input import WorkflowChange, WorkflowIn, draft_of
from crawlyard.api.platform.workflow_models import (
    RevisionOut,
    WorkflowOut,
    revision_out,
    workflow_out,
)
from crawlyard.api.routing import canonical_body, public_router
from crawlyard.api.services import Use
from crawlyard.domain.workflows.store import WorkflowFilter
from crawlyard.protocol.config import Seed
from crawlyard.protocol.wire import WireModel
from crawlyard.settings import Settings

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")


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


async def _keyed_request(
    request: Request, idempotency_key: Annotated[str | None, Header(max_length=255)] = None
) -> KeyedRequest:
    return KeyedRequest(idempotency_key, request.url.path + await canonical_body(request))


Keyed = Annotated[KeyedRequest, Depends(_keyed_request)]


async def _filter(
    described: Described,
    userid: UUID | None = None,
    modified_by: Annotated[UUID | None, Query(alias="modifiedBy")] = None,
    schedule: bool | None = None,
    profile_ids: Annotated[list[UUID] | None, Query(alias="profileIds")] = None,
    dedupe_coll_id: Annotated[UUID | None, Query(alias="dedupeCollId")] = None,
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
        dedupe_coll_id=dedupe_coll_id,
        last_states=states_named(last_states),
        running=running,
        search=search,
    )


@router.post("", include_in_schema=False)
@router.post("/")
async def create_workflow(
    body: WorkflowIn,
    actor: Crawler,
    request: Keyed,
    settings: Use[Settings],
    workflows: Use[WorkflowService],
) -> WorkflowAdded:
    """What the request leaves out is taken from the organisation's crawling defaults."""
    made = await workflows.create(actor, draft_of(body, settings), request)
    return WorkflowAdded(id=made.id, run_now_job=made.crawl_id, **quota_flags(actor.org))


@router.get("")
async def list_workflows(
    actor: Viewer,
    wanted: Annotated[WorkflowFilter, Depends(_filter)],
    window: Sorting,
    workflows: Use[WorkflowReader],
) -> Paged[WorkflowOut]:
    found = await workflows.page(actor, wanted, window)
    return paged((workflow_out(it, with_config=False) for it in found.entries), found.total, window)


@router.get("/tags")
async def list_workflow_tags(actor: Viewer, workflows: Use[WorkflowReader]) -> list[str]:
    return sorted(await workflows.tag_counts(actor))


@router.get("/tagCounts")
async def count_workflow_tags(actor: Viewer, workflows: Use[WorkflowReader]) -> TagCounts:
    return TagCounts.of(await workflows.tag_counts(actor))


@router.get("/search-values")
async def list_search_values(actor: Viewer, workflows: Use[WorkflowReader]) -> SearchValues:
    return SearchValues.model_validate(await workflows.distinct_values(actor))


@router.get("/crawler-proxies")
async def list_proxies(_: Crawler, settings: Use[Settings]) -> Proxies:
    return Proxies(servers=[Proxy(id=name, label=name) for name in settings.proxy_pools])


@router.get("/crawler-channels")
async def list_crawler_channels(_: Crawler, settings: Use[Settings]) -> Channels:
    images = settings.channel_images.items()
    return Channels(channels=[Channel(id=name, image=image or SOFTWARE) for name, image in images])


@router.get("/{cid}")
async def get_workflow(cid: UUID, actor: Viewer, workflows: Use[WorkflowReader]) -> WorkflowOut:
    return workflow_out(await workflows.get(actor, cid), with_config=True)


@router.patch("/{cid}/", include_in_schema=False)
@router.patch("/{cid}")
async def update_workflow(
    cid: UUID,
    body: WorkflowChange,
    actor: Crawler,
    settings: Use[Settings],
    workflows: Use[WorkflowService],
) -> WorkflowUpdated:
    """Changes only the fields that are sent, within `config` too. There, null resets one."""
    updated = await workflows.update(actor, cid, draft_of(body, settings))
    return WorkflowUpdated(
        settings_changed=updated.changed.settings,
        metadata_changed=updated.changed.metadata,
        started=updated.crawl_id,
        **quota_flags(actor.org),
    )


@router.delete("/{cid}")
async def delete_workflow(
    cid: UUID, actor: Crawler, workflows: Use[WorkflowService]
) -> WorkflowDeleted:
    return WorkflowDeleted(status=await workflows.delete(actor, cid))


@router.post("/{cid}/run")
async def run_workflow(
    cid: UUID, actor: Crawler, request: Keyed, workflows: Use[WorkflowService]
) -> Started:
    return Started(started=await workflows.run(actor, cid, request))


@router.get("/{cid}/seeds")
async def list_workflow_seeds(
    cid: UUID, actor: Viewer, window: Paging, workflows: Use[WorkflowReader]
) -> Paged[Seed]:
    found = await workflows.seeds(actor, cid, window)
    return paged(found.entries, found.total, window)


@router.get("/{cid}/revs")
async def list_revisions(
    cid: UUID, actor: Viewer, window: Sorting, workflows: Use[WorkflowReader]
) -> Paged[RevisionOut]:
    """Oldest first unless `sortDirection` is -1. `config.seeds` is null where it had over 100."""
    found = await workflows.revisions(actor, cid, window)
    return paged((revision_out(*it) for it in found.entries), found.total, window)
