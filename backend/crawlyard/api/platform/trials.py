"""Routes for trial runs, which show a site's size and traps before a workflow is saved."""

from uuid import UUID

from pydantic import Field

from crawlyard.actions.workflows.trials import Trial, TrialBounds, Trials
from crawlyard.api.access import Crawler
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.workflow_input import WorkflowChange, draft_of
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.runs.trial_results import TrialResult
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import WireModel
from crawlyard.settings import Settings

router = public_router("workflows", "/orgs/{oid}/trials")


class TrialIn(WorkflowChange):
    cid: UUID | None = None
    max_pages: int = Field(500, ge=1, le=2000)
    max_seconds: int = Field(60, ge=1, le=600)


class TrialOut(WireModel):
    id: str
    state: State
    state_reason: str | None
    finished: bool
    visited: int
    max_pages: int
    max_seconds: int
    result: TrialResult | None
    """It is there once the trial has finished, if it fetched anything."""


@router.post("")
async def start_trial(
    body: TrialIn, actor: Crawler, settings: Use[Settings], trials: Use[Trials]
) -> TrialOut:
    """Takes a workflow's fields. What they leave out comes from `cid`, or the crawling defaults."""
    bounds = TrialBounds(body.max_pages, body.max_seconds)
    return _out(await trials.start(actor, draft_of(body, settings), body.cid, bounds))


@router.get("/{trial_id}")
async def get_trial(trial_id: str, actor: Crawler, trials: Use[Trials]) -> TrialOut:
    return _out(await trials.get(actor, trial_id))


@router.post("/{trial_id}/stop")
async def stop_trial(trial_id: str, actor: Crawler, trials: Use[Trials]) -> Success:
    await trials.stop(actor, trial_id)
    return Success()


def _out(trial: Trial) -> TrialOut:
    run = trial.run
    return TrialOut(
        id=run.id,
        state=run.state,
        state_reason=trial.state_reason,
        finished=not run.active,
        visited=run.counts.done,
        max_pages=run.page_limit,
        max_seconds=run.time_limit,
        result=trial.result,
    )
