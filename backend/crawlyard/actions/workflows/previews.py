"""Says what a workflow would do with its seeds, a link and its schedule, before it is saved."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from time import monotonic
from typing import Any, Literal, get_args
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.workflows.defaults import WorkflowDefaults
from crawlyard.actions.workflows.drafts import WorkflowDraft
from crawlyard.clock import now
from crawlyard.content.seed_file import SeedFile, read_typed_seeds
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.workflows.schedule import next_tick
from crawlyard.domain.workflows.seed_files import SeedFileStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.validation import check_config, no_seeds
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig, as_list
from crawlyard.protocol.seeds import scope_of, seed_entry, seed_url
from crawlyard.urls.actions import action_in, is_allowed
from crawlyard.urls.parse import split_login, without_fragment
from crawlyard.urls.patterns import BATCH_SECONDS, PatternTooSlow
from crawlyard.urls.scope import Skip

RUNS_SHOWN = 5
SEEDS_TRIED = 10_000
Verdict = Literal["seed", "in_scope", "extra_hop", "excluded", "depth", "out_of_scope"]
"""Best first: one seed that lets a link in is enough."""
_SKIPPED: dict[Skip, Verdict] = {Skip.EXCLUDED: "excluded", Skip.DEPTH: "depth"}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    seed: str
    pattern: str | None = None
    """The workflow's exclusion that matched."""
    action: str | None = None
    """Or else the evidence that the URL would do something, which a login keeps a crawl from."""


@dataclass
class WorkflowPreviews:
    _seed_files: SeedFileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _defaults: WorkflowDefaults
    _regex_pool: RegexPool

    async def read_seeds(self, actor: Actor, text: str) -> SeedFile:
        """Reads a typed list of seeds as a seed file is read."""
        actor.require(Role.CRAWLER)
        return await asyncio.to_thread(read_typed_seeds, text)

    async def next_runs(self, schedule: str, timezone: str) -> list[datetime]:
        def ticks() -> list[datetime]:
            found = [now()]
            while len(found) <= RUNS_SHOWN and (tick := next_tick(schedule, timezone, found[-1])):
                found.append(tick)
            return found[1:]

        return await asyncio.to_thread(ticks)

    async def judge_link(
        self, actor: Actor, url: str, draft: WorkflowDraft, workflow_id: UUID | None = None
    ) -> Judgement:
        """Says what a crawl would do with a link on a seed's page, if the draft were saved.

        What the draft leaves out comes from the workflow, or else from the crawling defaults.
        """
        actor.require(Role.CRAWLER)
        config, fields = await self.as_if_saved(actor, draft, workflow_id)
        seeds = (draft.config.seeds if draft.config else None) or []
        stored = []
        if not seeds:
            list_id = await self.stored_seed_list(actor.org_id, config, workflow_id)
            stored = await self._seed_lists.read(actor.org_id, list_id, 0, SEEDS_TRIED)
        link = split_login(url)[0]

        def judge() -> Judgement:
            check_config(config, seeds)
            is_guarded = fields.get("profile_id") or any(split_login(it.url)[1] for it in seeds)
            is_open = not is_guarded or is_allowed(link, as_list(config.allow_actions))
            action = None if is_open else action_in(link)
            give_up, found = monotonic() + BATCH_SECONDS, []
            for seed in stored or NewSeeds.of(seeds[:SEEDS_TRIED]).encoded:
                found.append(_judge(link, seed, config, action))
                if monotonic() > give_up:
                    raise PatternTooSlow(
                        f"The regexes took more than {BATCH_SECONDS} s on this URL."
                    )
            return min(found, key=lambda it: get_args(Verdict).index(it.verdict))

        try:
            return await self._regex_pool.run(judge)
        except PatternTooSlow as slow:
            raise Invalid("invalid_regex", str(slow)) from None

    async def as_if_saved(
        self, actor: Actor, draft: WorkflowDraft, workflow_id: UUID | None
    ) -> tuple[CrawlConfig, dict[str, Any]]:
        """The config that a crawl would have, and those of its workflow's fields that are set."""
        fields = draft.fields | {"config": draft.config.sent() if draft.config else {}}
        if workflow_id:
            workflow = await self._workflows.get(actor.org_id, workflow_id)
            return workflow.config.changed(fields["config"]), dict(workflow) | draft.fields
        fields = await self._defaults.applied_to(actor.org, fields)
        return CrawlConfig.model_validate(fields["config"]), fields

    async def stored_seed_list(
        self, org_id: UUID, config: CrawlConfig, workflow_id: UUID | None
    ) -> UUID:
        """The id of the seeds that a draft has if it gives none itself."""
        if config.seed_file_id:
            return (await self._seed_files.get(org_id, config.seed_file_id)).seed_list_id
        if workflow_id:
            return (await self._workflows.get(org_id, workflow_id)).seed_list_id
        raise no_seeds()


def _judge(link: str, seed: str, config: CrawlConfig, action: str | None) -> Judgement:
    scope, start = scope_of(seed, config, [], _give_up), seed_url(seed)
    url = link if scope.keeps_fragments else without_fragment(link)
    if link == start or url == seed_entry(seed, config).url:
        return Judgement("seed", start)
    hops = scope.judge(url, depth=1, hops=0)
    if hops is Skip.EXCLUDED:
        source = next(it.source for it in scope.exclude if it.matches(url))
        return Judgement("excluded", start, source)
    if isinstance(hops, Skip):
        return Judgement(_SKIPPED.get(hops, "out_of_scope"), start)
    if action:
        return Judgement("excluded", start, action=action)
    return Judgement("extra_hop" if hops else "in_scope", start)


def _give_up(slow: PatternTooSlow) -> None:
    raise slow
