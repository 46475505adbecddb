"""What a workflow would do, asked while its form is still being filled in. Nothing is stored."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query
from pydantic import Field

from crawlyard.actions.workflows.defaults import WorkflowDefaults
from crawlyard.actions.workflows.scope_checks import ScopeChecks, Verdict
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.platform.workflow_input import ConfigIn
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.clock import now
from crawlyard.content.seed_file import LineNote, read_typed_seeds
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.wire import HttpUrl, Timestamp, WireModel

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")
RUNS_SHOWN = 5


class TypedSeeds(WireModel):
    text: str = Field(max_length=4 * 2**20)


class SeedsRead(WireModel):
    urls: list[str]
    notes: list[LineNote]
    line_counts: dict[str, int]


class ScopeQuestion(WireModel):
    url: HttpUrl
    config: ConfigIn
    profileid: UUID | Literal[""] | None = None
    cid: UUID | None = None


class ScopeAnswer(WireModel):
    verdict: Verdict
    seed: str
    pattern: str | None
    action: str | None = Field(None, exclude_if=lambda it: it is None)
    """The evidence, if it is excluded because it would do something."""


class NextRuns(WireModel):
    runs: list[Timestamp]


@router.post("/check-seeds")
async def check_seeds(body: TypedSeeds, _: Crawler) -> SeedsRead:
    """Reads a list as a seed file is read."""
    read = await asyncio.to_thread(read_typed_seeds, body.text)
    return SeedsRead(urls=read.urls, notes=read.notes, line_counts=read.counts)


@router.post("/check-scope")
async def check_scope(
    body: ScopeQuestion,
    actor: Crawler,
    workflow_store: Use[WorkflowStore],
    scope_checks: Use[ScopeChecks],
    workflow_defaults: Use[WorkflowDefaults],
) -> ScopeAnswer:
    """For a link on a seed's page, as if these settings were saved.

    What they leave out is taken from workflow `cid`, or else from the crawling defaults.
    """
    fields: dict[str, Any] = {"config": body.config.sent()}
    if "profileid" in body.model_fields_set:
        fields["profile_id"] = body.profileid
    if body.cid:
        workflow = await workflow_store.get(actor.org_id, body.cid)
        fields.setdefault("profile_id", workflow.profile_id)
        config = workflow.config.changed(fields["config"])
    else:
        fields = await workflow_defaults.with_defaults(actor.org, fields)
        config = CrawlConfig.model_validate(fields["config"])
    judgement = await scope_checks.judge_link(
        actor.org_id,
        body.url,
        config,
        body.config.seeds or [],
        workflow_id=body.cid,
        logged_in=bool(fields.get("profile_id")),
    )
    return ScopeAnswer.model_validate(judgement)


@router.get("/next-runs")
async def list_next_runs(
    _: Viewer,
    schedule: Annotated[str, Query(max_length=500)] = "",
    timezone: Annotated[str, Query(max_length=500)] = "UTC",
) -> NextRuns:
    def ticks() -> list[datetime]:
        found = [now()]
        while len(found) <= RUNS_SHOWN and (tick := next_tick(schedule, timezone, found[-1])):
            found.append(tick)
        return found[1:]

    return NextRuns(runs=await asyncio.to_thread(ticks))
