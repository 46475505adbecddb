"""Says what a crawl would do with a link, before the workflow is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Literal, get_args
from uuid import UUID

from crawlyard.actions.regex_pool import RegexPool
from crawlyard.domain.workflows.seed_files import SeedFileStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.validation import check_config
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig, Seed, as_list
from crawlyard.protocol.seeds import scope_of, seed_entry, seed_url
from crawlyard.urls.actions import action_in, is_allowed
from crawlyard.urls.parse import split_login, without_fragment
from crawlyard.urls.patterns import BATCH_SECONDS, PatternTooSlow
from crawlyard.urls.scope import Skip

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
class ScopeChecks:
    _seed_files: SeedFileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _regex_pool: RegexPool

    async def judge_link(
        self,
        org_id: UUID,
        url: str,
        config: CrawlConfig,
        seeds: Sequence[Seed],
        *,
        workflow_id: UUID | None,
        logged_in: bool,
    ) -> Judgement:
        stored = [] if seeds else await self._stored_seeds(org_id, config, workflow_id)
        link = split_login(url)[0]

        def judge() -> Judgement:
            check_config(config, seeds)
            is_guarded = logged_in or any(split_login(it.url)[1] for it in seeds)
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

    async def _stored_seeds(
        self, org_id: UUID, config: CrawlConfig, workflow_id: UUID | None
    ) -> list[str]:
        if config.seed_file_id:
            list_id = (await self._seed_files.get(org_id, config.seed_file_id)).seed_list_id
        elif workflow_id:
            list_id = (await self._workflows.get(org_id, workflow_id)).seed_list_id
        else:
            raise Invalid("no_seeds", "config.seeds: a workflow needs at least one seed.")
        return await self._seed_lists.read(org_id, list_id, 0, SEEDS_TRIED)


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
