"""Starts a patch: a further run that adds pages to a finished crawl, and retries its failures."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.crawls.queue_edits import QueueEdits
from crawlyard.actions.kinds.patch import PatchDetails
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.actions.runs.start import RunStarts, lowest_limit
from crawlyard.clock import now
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.ledger import Ledger, Shortfall
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.config import CrawlConfig, as_list
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.settings import Settings
from crawlyard.urls.actions import is_allowed
from crawlyard.urls.scope import Skip

DISTANCE_SECONDS = 2
_INHERITED = {
    "org_id",
    "item_id",
    "added_exclusions",
    "seed_list_id",
    "profile_id",
    "proxy_id",
    "dedupe_scope",
    "has_indexed_sources",
    "time_limit",
    "size_limit",
    "crawler_channel",
    "filename_template",
}


@dataclass(frozen=True)
class PatchRequest:
    """What a patch is to fetch: some URLs, and whole kinds of the crawl's shortfalls."""

    urls: Sequence[str] = ()
    retry_failed: bool = False
    retry_incomplete: bool = False
    add_missed: bool = False


@dataclass
class Patches:
    _settings: Settings
    _audit: AuditLog
    _files: FileStore
    _items: ItemStore
    _ledger: Ledger
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _workflows: WorkflowStore
    _capabilities: Capabilities
    _crawl_reports: CrawlReports
    _ledger_updates: LedgerUpdates
    _queue_edits: QueueEdits
    _regex_pool: RegexPool
    _run_starts: RunStarts

    async def start(self, actor: Actor, crawl_id: str, request: PatchRequest) -> str:
        """Starts a patch, and returns its id."""
        actor.require(Role.CRAWLER)
        org_id = actor.org_id
        _check_idle(await self._crawl_reports.get_crawl(org_id, crawl_id))
        await self._keep_distance(org_id, crawl_id)
        original = await self._runs.first_of_item(org_id, crawl_id)
        placed = await self._queue_edits.sightings_of(original, request.urls)
        asked = {it.entry.url: it.entry for it in placed}

        async def write() -> str:
            item = await self._crawl_reports.get_crawl(org_id, crawl_id)
            _check_idle(item)
            org = await self._orgs.get(org_id)
            crawl = await self._runs.first_of_item(org_id, crawl_id)
            if refusal := org.refusal_to_write():
                raise refusal
            self._capabilities.require(crawl.config.renderer, crawl.crawler_channel, crawl.proxy_id)
            if crawl.profile_id:  # Without its login, a patch would replace pages by a login form.
                await self._profiles.claim(org_id, crawl.profile_id)
            most = lowest_limit(org.quotas.max_pages_per_crawl, self._settings.max_pages_per_crawl)
            known = await self._ledger.find(crawl, asked)
            new = sum(url not in known or not known[url].page_id for url in asked)
            _check_room(item, most, new)
            plan = await self._plan(item, crawl, request, most, new)
            if not (asked or plan.reads_ledger):
                raise Invalid("nothing_to_patch", _why_nothing(request))
            config = await self._config(item, crawl)
            if await self._needs_browser(crawl, plan, known.values()):
                config.renderer = "auto" if config.renderer == "http" else config.renderer
            if config.renderer == "auto" and config.custom_behaviors:
                config.renderer = "browser"
            sightings = await self._sightings(config, asked, known)
            # An earlier run's last log lines carry the sequence after its last commit.
            sequence = 1 + max(it.sequence for it in await self._runs.of_item(org_id, crawl_id))
            patch = Run(
                **crawl.model_dump(include=_INHERITED),
                id=f"patch-{now():%Y%m%d%H%M%S}-{secrets.token_hex(6)}",
                details=plan,
                config=config,
                page_limit=most,
                seed_count=crawl.counts.rows if plan.reads_ledger else 0,
                first_sequence=sequence,
                sequence=sequence,
                sealed_sequence=sequence,
            )
            await self._run_starts.add(patch)
            await self._ledger_updates.write(patch, sightings=sightings)
            await self._items.update(
                org_id,
                crawl_id,
                active_patch_id=patch.id,
                patch_count=item.patch_count + 1,
                last_patch_state=patch.state,
                last_patch_reason=None,
            )
            return patch.id

        details = {**vars(request), "crawl_id": crawl_id, "urls": len(request.urls)}
        return await self._audit.change(actor, "patch_crawl", write, **details)

    async def _plan(
        self, item: Item, crawl: Run, request: PatchRequest, most_pages: int, new_urls: int
    ) -> PatchDetails:
        """Keeps of a request's options those that have something to do."""

        async def has(shortfall: Shortfall) -> bool:
            rows = self._ledger.shortfalls_between(crawl, shortfall, 0, crawl.counts.rows, most=1)
            return bool(await rows)

        plan = PatchDetails(
            retries_failed=request.retry_failed and await has("failed"),
            retries_incomplete=request.retry_incomplete and await has("incomplete"),
        )
        if request.add_missed and await has("missed"):
            _check_room(item, most_pages, new_urls + 1)
            room = most_pages - _listed(item) - new_urls
            last = await self._ledger.place_of_missed(crawl, room) if most_pages else None
            plan.missed_up_to = last or crawl.counts.rows
        return plan

    async def _needs_browser(
        self, crawl: Run, plan: PatchDetails, asked: Iterable[LedgerRow]
    ) -> bool:
        """Tells whether some page of the patch lacked a browser, and can now have one."""
        if plan.retries_incomplete and await self._ledger.needs_browser(crawl):
            self._capabilities.require("browser")
            return True
        return bool(self._capabilities.browser) and any(it.flaw == "needs_browser" for it in asked)

    async def _config(self, item: Item, crawl: Run) -> CrawlConfig:
        """Copies the crawl's config, with the actions, certificates and behaviours set now."""
        changes: dict[str, object] = {"fail_on_failed_seed": False}
        if item.workflow_id:
            with suppress(NotFound):
                workflow = await self._workflows.get(crawl.org_id, item.workflow_id)
                changes["allow_actions"] = workflow.config.allow_actions
                changes["custom_behaviors"] = workflow.config.custom_behaviors
                changes["skip_tls_verification"] = workflow.config.skip_tls_verification
        return crawl.config.model_copy(update=changes)

    async def _sightings(
        self, config: CrawlConfig, asked: dict[str, Entry], known: dict[str, LedgerRow]
    ) -> list[Sighting]:
        """Makes the patch's first queue entries.

        A URL that the crawl has met keeps its seed, depth and source. An action stays one, since
        the evidence may have been on a page that the patch does not read.
        """

        def sighting(url: str) -> Sighting:
            if (row := known.get(url)) is None:
                return Sighting(asked[url])
            if row.reason == Skip.ACTION and not is_allowed(url, as_list(config.allow_actions)):
                return Sighting(row.entry, Skip.ACTION, row.detail)
            return Sighting(row.entry)

        return await self._regex_pool.run(lambda: list(map(sighting, asked)))

    async def _keep_distance(self, org_id: UUID, crawl_id: str) -> None:
        """Waits until the crawl's last file is some seconds old.

        A player asks for a time in whole seconds and shows the nearest capture, which could be the
        failure that a patch has replaced if the two were close.
        """
        if files := await self._files.of_item(org_id, crawl_id):
            age = (now() - files[-1].created).total_seconds()
            await asyncio.sleep(min(DISTANCE_SECONDS - age, DISTANCE_SECONDS))


def _check_idle(item: Item) -> None:
    """Refuses a crawl that has an active run.

    Two racing starts both write the item, so the loser comes here again.
    """
    if item.finished is None:
        message = "A patch needs a crawl that has finished. Until then, add URLs to its queue."
        raise Invalid("crawl_not_finished", message)
    if item.active_patch_id:
        raise Invalid("patch_already_running", "This crawl has a patch that is active.")
    if item.active_qa_id:
        raise Invalid("qa_already_running", "A patch has to wait for this crawl's QA run to end.")


def _listed(item: Item) -> int:
    return item.stats.done + item.stats.failed


def _check_room(item: Item, most_pages: int, new: int) -> None:
    if most_pages and new and _listed(item) + new > most_pages:
        message = f"A crawl may have {most_pages} pages, and this one has {_listed(item)}."
        raise Invalid("page_limit_reached", message)


def _why_nothing(request: PatchRequest) -> str:
    options = {
        "failed": request.retry_failed,
        "is incomplete": request.retry_incomplete,
        "was missed": request.add_missed,
    }
    if asked := [words for words, is_asked in options.items() if is_asked]:
        return f"Nothing in this crawl {' or '.join(asked)}."
    return "Give urls, retryFailed, retryIncomplete or addMissed."
