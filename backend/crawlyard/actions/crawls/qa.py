"""Starts, ends and deletes a crawl's QA runs."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.crawls.qa_results import qa_not_found
from crawlyard.actions.files.damage import SMALL_FILE_BYTES, FileDamage
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.kinds.qa import QaDetails, QaRuns, qa_already_running
from crawlyard.actions.runs.start import RunStarts
from crawlyard.clock import now
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.settings import Settings

MAX_PER_CRAWL = 100
"""Each adds its scores to every page's row."""


@dataclass
class QaService:
    _settings: Settings
    _audit: AuditLog
    _captures: CaptureStore
    _files: FileStore
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore
    _capabilities: Capabilities
    _file_damage: FileDamage
    _item_deletion: ItemDeletion
    _qa_runs: QaRuns
    _run_starts: RunStarts

    async def start(self, actor: Actor, crawl_id: str) -> str:
        """Starts a QA run of a finished crawl, and returns its id."""
        actor.require(Role.CRAWLER)
        org_id = actor.org_id

        async def write() -> str:
            crawl = await self._items.get(org_id, crawl_id)
            await self._check(await self._orgs.lock(org_id), crawl)
            run_id = f"qa-{now():%Y%m%d%H%M%S}-{secrets.token_hex(6)}"
            channels = self._settings.channel_images
            channel = crawl.crawler_channel if crawl.crawler_channel in channels else "default"
            captured = crawl.config or CrawlConfig()
            shared: dict[str, Any] = {
                "id": run_id,
                "org_id": org_id,
                "config": CrawlConfig(
                    scope_type="page",
                    renderer="browser",
                    # What a page shows can depend on these.
                    lang=captured.lang,
                    user_agent=captured.user_agent,
                    post_load_delay=captured.post_load_delay,
                    behavior_timeout=captured.behavior_timeout,
                    click_selector=captured.click_selector,
                ),
                "seed_list_id": crawl.seed_list_id,
                "seed_count": await self._captures.next_place(org_id, crawl.id),
                "scale": crawl.scale,
                "crawler_channel": channel,
            }
            details = QaDetails(crawl_id=crawl.id)
            await self._run_starts.add(Run(**shared, item_id=run_id, details=details))
            own = {
                "type": "qa",
                "subject_id": crawl.id,
                "user_id": actor.user_id,
                "name": crawl.name,
                "first_seed": crawl.first_seed,
            }
            item = Item.model_validate(shared | own)
            item.image = channels[channel] or item.image
            await self._items.add(item)
            await self._qa_runs.summarise_on_crawl(org_id, crawl.id)
            return run_id

        # Damage would otherwise show as low scores. Large crawls take too long to read here.
        files = await self._files.of_item(org_id, crawl_id)
        await self._file_damage.check_files(
            files, are_suspect=sum(it.size for it in files) <= SMALL_FILE_BYTES
        )
        return await self._audit.change(actor, "start_qa", write, crawl_id=crawl_id)

    async def stop(self, actor: Actor, crawl_id: str) -> None:
        """Ends a crawl's active QA run, and keeps the scores that it has."""
        actor.require(Role.CRAWLER)
        end = partial(self._end, actor.org_id, crawl_id, State.STOPPED_BY_USER)
        await self._audit.change(actor, "stop_qa", end, crawl_id=crawl_id)

    async def cancel(self, actor: Actor, crawl_id: str) -> None:
        """Ends a crawl's active QA run, and drops its scores."""
        actor.require(Role.CRAWLER)
        end = partial(self._end, actor.org_id, crawl_id, State.CANCELED)
        await self._audit.change(actor, "cancel_qa", end, crawl_id=crawl_id)

    async def delete(self, actor: Actor, crawl_id: str, run_ids: Sequence[str]) -> int:
        """Deletes finished QA runs, all of them or none, and returns how many."""
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()

        async def write() -> int:
            await self._items.get(actor.org_id, crawl_id)
            runs = {it.id: it for it in await self._items.qa_runs(actor.org_id, crawl_id)}
            for run_id in dict.fromkeys(run_ids):
                if run_id not in runs or runs[run_id].finished is None:
                    raise qa_not_found()
                await self._item_deletion.delete_qa_item(runs[run_id])
            await self._qa_runs.summarise_on_crawl(actor.org_id, crawl_id)
            return len(set(run_ids))

        details = {"crawl_id": crawl_id, "qa_run_ids": run_ids}
        return await self._audit.change(actor, "delete_qa", write, **details)

    async def _end(self, org_id: UUID, crawl_id: str, state: State) -> None:
        crawl = await self._items.get(org_id, crawl_id)
        run = await self._runs.find(org_id, crawl.active_qa_id) if crawl.active_qa_id else None
        if run is None or not run.active:
            raise Invalid("qa_not_running", "This crawl has no QA run that is active.")
        await self._runs.request_ending(run, Ending(state=state))

    async def _check(self, org: Org, crawl: Item) -> None:
        """Refuses a QA run that this crawl, its organisation or this deployment cannot have."""
        refusal, oldest = org.refusal_to_write(), self._settings.min_qa_crawler_version
        if refusal and org.read_only:
            raise refusal
        if crawl.finished is None:
            raise Invalid("crawl_not_finished", "QA needs a crawl that has finished.")
        if crawl.state not in SUCCESSFUL:
            raise Invalid("crawl_did_not_succeed", "QA needs a crawl that succeeded.")
        if oldest and _as_version(crawl.crawler_version) < _as_version(oldest):
            version = crawl.crawler_version
            message = f"It was crawled by version {version}, and QA needs {oldest} or newer."
            raise Invalid("qa_not_supported_for_crawl", message)
        if crawl.active_patch_id:
            raise Invalid("patch_already_running", "QA has to wait for this crawl's patch to end.")
        if crawl.active_qa_id:
            raise qa_already_running()
        listed = crawl.stats.done + crawl.stats.failed
        if not crawl.file_count or listed <= crawl.file_page_count + crawl.error_page_count:
            raise Invalid("invalid_crawl_for_qa", "This crawl has no HTML page to replay.")
        if crawl.qa_run_count >= MAX_PER_CRAWL:
            raise Invalid(
                "too_many_qa_runs", f"A crawl may have {MAX_PER_CRAWL} QA runs; delete one."
            )
        if refusal:
            raise refusal
        self._capabilities.require("browser")


def _as_version(text: str) -> list[int]:
    numbers = [int(it) for it in re.findall(r"\d+", text)]
    return [*numbers, 0, 0][:3]
