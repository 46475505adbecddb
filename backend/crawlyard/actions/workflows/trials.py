"""Starts, reads and stops trial runs, which show a site's size before a workflow is saved."""

import asyncio
import secrets
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.kinds.trial import TrialDetails
from crawlyard.actions.runs.start import RunStarts, lowest_limit
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.workflows.drafts import DraftChecks, WorkflowDraft
from crawlyard.actions.workflows.previews import WorkflowPreviews
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.trial_results import TrialResult, TrialResultStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.validation import one_source_of_seeds
from crawlyard.errors import NotFound, Throttled
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import State

MAX_PER_ORG = 5
MAX_BYTES = 500 * 10**6
"""What a trial downloads waits in the bucket, uncharged, until it ends."""


@dataclass(frozen=True)
class TrialBounds:
    pages: int
    seconds: int


@dataclass(frozen=True)
class Trial:
    run: Run
    state_reason: str | None
    result: TrialResult | None
    """It is there once the trial has ended, if it fetched anything."""


@dataclass
class Trials:
    _transactions: Transactions
    _orgs: OrgStore
    _profiles: ProfileStore
    _results: TrialResultStore
    _runs: RunStore
    _seed_lists: SeedListStore
    _audit: AuditLog
    _capabilities: Capabilities
    _draft_checks: DraftChecks
    _previews: WorkflowPreviews
    _run_starts: RunStarts

    async def start(
        self, actor: Actor, draft: WorkflowDraft, workflow_id: UUID | None, bounds: TrialBounds
    ) -> Trial:
        """Starts a trial of the draft as it would be saved: as a new workflow, or over this one."""
        actor.require(Role.CRAWLER)
        org_id = actor.org_id
        _, typed = await self._draft_checks.checked(draft)
        config, fields = await self._previews.as_if_saved(actor, draft, workflow_id)
        seeds, seed_count = await self._first_seeds(org_id, typed, config, workflow_id, bounds)
        run = self._new_run(org_id, config, fields, bounds)
        run.details = TrialDetails(untried_seeds=seed_count - len(seeds.encoded))
        self._capabilities.require(config.renderer, run.crawler_channel, run.proxy_id)

        async def write() -> Trial:
            org = await self._orgs.lock(org_id)
            await self._check_room(org)
            if run.profile_id:
                await self._profiles.claim(org_id, run.profile_id)
            seed_list = await self._seed_lists.add(org_id, seeds)
            run.seed_list_id, run.seed_count = seed_list.id, seed_list.count
            self._run_starts.fit_to_means(org, run)
            await self._run_starts.add(run)
            await self._audit.record(actor, "start_trial", url=seed_list.first)
            return Trial(run, None, None)

        return await self._transactions.run(write)

    async def get(self, actor: Actor, trial_id: str) -> Trial:
        run = await self._find(actor, trial_id)
        result = None if run.active else await self._results.find(run)
        return Trial(run, TrialDetails.of(run).state_reason, result)

    async def stop(self, actor: Actor, trial_id: str) -> None:
        """Ends a trial early, with a result for what it has seen. One that has ended is left so."""
        run, ending = await self._find(actor, trial_id), Ending(state=State.STOPPED_BY_USER)
        await self._audit.change(
            actor, "stop_trial", lambda: self._runs.request_ending(run, ending)
        )

    async def _find(self, actor: Actor, trial_id: str) -> Run:
        actor.require(Role.CRAWLER)
        run = await self._runs.find(actor.org_id, trial_id)
        if run is None or not TrialDetails.fit(run):
            raise NotFound("trial_not_found", "There is no such trial run, or it has expired.")
        return run

    async def _check_room(self, org: Org) -> None:
        if refusal := org.refusal_to_write():
            raise refusal
        others = await self._runs.active_in(org.id)
        if sum(TrialDetails.fit(it) and not it.ending for it in others) >= MAX_PER_ORG:
            message = f"An organisation may have {MAX_PER_ORG} trial runs under way."
            raise Throttled("too_many_trials", message)

    async def _first_seeds(
        self,
        org_id: UUID,
        typed: NewSeeds | None,
        config: CrawlConfig,
        workflow_id: UUID | None,
        bounds: TrialBounds,
    ) -> tuple[NewSeeds, int]:
        """As many seeds as the trial can visit, and how many there are in all.

        They are copied, because a seed file or a workflow may be deleted while it runs.
        """
        lists = self._seed_lists
        if typed and config.seed_file_id:
            raise one_source_of_seeds()
        stored = None
        if workflow_id or not typed:
            list_id = await self._previews.stored_seed_list(org_id, config, workflow_id)
            stored = await lists.get(org_id, list_id)
        logins = lists.logins(stored) if stored else {}
        if typed:
            seeds = await asyncio.to_thread(typed.inheriting, logins)
            first = NewSeeds(seeds.encoded[: bounds.pages], seeds.logins, seeds.limits_depth)
            return first, len(seeds.encoded)
        assert stored is not None
        encoded = await lists.read(org_id, stored.id, 0, bounds.pages)
        return NewSeeds(encoded, logins, stored.limits_depth), stored.count

    def _new_run(
        self, org_id: UUID, config: CrawlConfig, fields: dict[str, Any], bounds: TrialBounds
    ) -> Run:
        run_id = f"trial-{secrets.token_hex(10)}"
        changes = {"limit": lowest_limit(config.limit, bounds.pages), "screenshots": False}
        return Run(
            id=run_id,
            org_id=org_id,
            item_id=run_id,
            details=TrialDetails(),
            config=config.model_copy(update=changes),
            time_limit=lowest_limit(fields.get("crawl_timeout"), bounds.seconds),
            size_limit=lowest_limit(fields.get("max_crawl_size"), MAX_BYTES),
            crawler_channel=fields.get("crawler_channel") or "default",
            profile_id=fields.get("profile_id"),
            proxy_id=fields.get("proxy_id"),
        )
