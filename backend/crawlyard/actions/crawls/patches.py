"""Starts a patch: a further run that adds pages to a finished crawl, and retries its failures."""

import asyncio
import secrets
from collections.abc import Sequence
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
from crawlyard.domain.runs.ledger import Ledger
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
    "time_limit",
    "size_limit",
    "crawler_channel",
    "filename_template",
}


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

    async def start(
        self, actor: Actor, crawl_id: str, urls: Sequence[str], retry_failed: bool
    ) -> str:
        """Starts a patch that fetches the URLs, and the crawl's failures too if asked."""
        actor.require(Role.CRAWLER)
        org_id = actor.org_id
        _check_idle(await self._crawl_reports.get_crawl(org_id, crawl_id))
        await self._keep_distance(org_id, crawl_id)
        original = await self._runs.first_of_item(org_id, crawl_id)
        placed = await self._queue_edits.sightings_of(original, urls)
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
            retries = retry_failed and await self._ledger.failures(crawl, 0, crawl.counts.rows, 1)
            if not asked and not retries:
                message = (
                    "Nothing in this crawl failed." if retry_failed else "Give urls or retryFailed."
                )
                raise Invalid("nothing_to_patch", message)
            most = lowest_limit(org.quotas.max_pages_per_crawl, self._settings.max_pages_per_crawl)
            config = await self._config(item, crawl)
            sightings = await self._sightings(item, crawl, config, asked, most)
            # An earlier run's last log lines carry the sequence after its last commit.
            sequence = 1 + max(it.sequence for it in await self._runs.of_item(org_id, crawl_id))
            patch = Run(
                **crawl.model_dump(include=_INHERITED),
                id=f"patch-{now():%Y%m%d%H%M%S}-{secrets.token_hex(6)}",
                details=PatchDetails(),
                config=config,
                page_limit=most,
                seed_count=crawl.counts.rows if retries else 0,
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

        details = {"crawl_id": crawl_id, "urls": len(urls), "retry_failed": retry_failed}
        return await self._audit.change(actor, "patch_crawl", write, **details)

    async def _config(self, item: Item, crawl: Run) -> CrawlConfig:
        """Copies the crawl's config, with the actions and certificates that are allowed now."""
        changes: dict[str, object] = {"fail_on_failed_seed": False}
        if item.workflow_id:
            with suppress(NotFound):
                workflow = await self._workflows.get(crawl.org_id, item.workflow_id)
                changes["allow_actions"] = workflow.config.allow_actions
                changes["skip_tls_verification"] = workflow.config.skip_tls_verification
        return crawl.config.model_copy(update=changes)

    async def _sightings(
        self,
        item: Item,
        crawl: Run,
        config: CrawlConfig,
        asked: dict[str, Entry],
        most_pages: int,
    ) -> list[Sighting]:
        """Makes the patch's first queue entries, within the page limit.

        A URL that the crawl has met keeps its seed, depth and source. An action stays one, since
        the evidence may have been on a page that the patch does not read.
        """
        known = await self._ledger.find(crawl, asked)
        new = sum(url not in known or not known[url].page_id for url in asked)
        listed = item.stats.done + item.stats.failed
        if most_pages and new and listed + new > most_pages:
            message = f"A crawl may have {most_pages} pages, and this one has {listed}."
            raise Invalid("page_limit_reached", message)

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
