"""Takes back a pattern that a crawl has left out as a trap."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.crawls.exclusions import RECHECK_AFTER_SECONDS, CrawlExclusions
from crawlyard.actions.crawls.patches import Patches, PatchRequest
from crawlyard.actions.revisions import WorkflowRevisions
from crawlyard.actions.runs.live_queue import checked_pattern
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.clock import after
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.left_out import LeftOutStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.config import MAX_PATTERNS, CrawlConfig, as_list
from crawlyard.urls.shapes import regex_of
from crawlyard.urls.traps import TOO_LONG

MAX_PATCHED = 10_000


@dataclass(frozen=True)
class TakenBack:
    """The regex that now allows a pattern, how many URLs were added, and the patch if any."""

    regex: str
    added: int
    patch: str | None = None


@dataclass
class TrapTakeBack:
    _audit: AuditLog
    _items: ItemStore
    _left_out: LeftOutStore
    _runs: RunStore
    _workflows: WorkflowStore
    _crawl_exclusions: CrawlExclusions
    _crawl_reports: CrawlReports
    _patches: Patches
    _run_steering: RunSteering
    _workflow_revisions: WorkflowRevisions

    async def take_back(self, actor: Actor, crawl_id: str, pattern: str) -> TakenBack:
        """Fetches what was left out, by a patch if need be, and allows it from now on."""
        actor.require(Role.CRAWLER)
        item = await self._crawl_reports.get_crawl(actor.org_id, crawl_id)
        urls = await self._left_out.urls(actor.org_id, crawl_id, pattern, MAX_PATCHED)
        if not urls:
            raise Invalid("trap_not_found", "This crawl has left nothing out under that pattern.")
        if pattern == TOO_LONG:
            raise Invalid("url_too_long", f"A URL that is {TOO_LONG} cannot be fetched.")
        await checked_pattern(regex := regex_of(pattern))
        record = partial(self._audit.change, actor, "allow_trap", crawl_id=crawl_id, regex=regex)
        if item.finished:
            patch = await self._patches.start(actor, crawl_id, PatchRequest(urls))
            await record(partial(self._allow_in_workflow, actor, item, regex))
            return TakenBack(regex, len(urls), patch)

        async def allow() -> Run:
            run = await self._run_steering.steerable_run(actor.org_id, crawl_id)
            config = _allowing(run.config, regex)
            await self._items.update(actor.org_id, crawl_id, config=config)
            await self._allow_in_workflow(actor, item, regex)
            changed = await self._runs.update(
                run,
                config=config,
                exclusions_version=run.exclusions_version + 1,
                # For what workers leave out until they hear of it.
                recheck_excluded_at=after(RECHECK_AFTER_SECONDS),
                recheck_at_end=True,
            )
            return changed or run

        run = await record(allow)
        return TakenBack(regex, await self._crawl_exclusions.queue_allowed_traps(run, pattern))

    async def _allow_in_workflow(self, actor: Actor, item: Item, regex: str) -> None:
        if item.workflow_id:
            with suppress(NotFound):
                workflow = await self._workflows.get(actor.org_id, item.workflow_id)
                changes = {"config": _allowing(workflow.config, regex)}
                await self._workflow_revisions.revise(workflow, actor.user_id, changes)


def _allowing(config: CrawlConfig, regex: str) -> CrawlConfig:
    allowed = list(dict.fromkeys([*as_list(config.allow_traps), regex]))
    if len(allowed) > MAX_PATTERNS:
        raise Invalid("too_many_patterns", f"allowTraps may have at most {MAX_PATTERNS} regexes.")
    return config.model_copy(update={"allow_traps": allowed})
