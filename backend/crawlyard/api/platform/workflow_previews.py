"""Routes that say what a workflow would do while its form is being filled in."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query
from pydantic import Field

from crawlyard.actions.workflows.behaviour_checks import BehaviourChecks
from crawlyard.actions.workflows.drafts import ConfigIn, WorkflowDraft
from crawlyard.actions.workflows.previews import Verdict, WorkflowPreviews
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.seed_file import LineNote
from crawlyard.protocol.wire import HttpUrl, Text, Timestamp, WireModel

router = public_router("workflows", "/orgs/{oid}/crawlconfigs")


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


class BehaviourQuestion(WireModel):
    custom_behavior: Text


class NextRuns(WireModel):
    runs: list[Timestamp]


@router.post("/check-seeds")
async def check_seeds(
    body: TypedSeeds, actor: Crawler, previews: Use[WorkflowPreviews]
) -> SeedsRead:
    """Reads a list as a seed file is read."""
    read = await previews.read_seeds(actor, body.text)
    return SeedsRead(urls=read.urls, notes=read.notes, line_counts=read.counts)


@router.post("/check-scope")
async def check_scope(
    body: ScopeQuestion, actor: Crawler, previews: Use[WorkflowPreviews]
) -> ScopeAnswer:
    """For a link on a seed's page, as if these settings were saved.

    What they leave out is taken from workflow `cid`, or else from the crawling defaults.
    """
    fields = {"profile_id": body.profileid} if "profileid" in body.model_fields_set else {}
    draft = WorkflowDraft(fields, body.config)
    judgement = await previews.judge_link(actor, body.url, draft, body.cid)
    return ScopeAnswer.model_validate(judgement)


@router.post("/validate/custom-behavior")
async def validate_custom_behaviour(
    body: BehaviourQuestion, actor: Crawler, checks: Use[BehaviourChecks]
) -> Success:
    """Downloads one entry of `customBehaviors`, and runs nothing of it."""
    await checks.check(actor, body.custom_behavior)
    return Success()


@router.get("/next-runs")
async def list_next_runs(
    _: Viewer,
    previews: Use[WorkflowPreviews],
    schedule: Annotated[str, Query(max_length=500)] = "",
    timezone: Annotated[str, Query(max_length=500)] = "UTC",
) -> NextRuns:
    return NextRuns(runs=await previews.next_runs(schedule, timezone))
