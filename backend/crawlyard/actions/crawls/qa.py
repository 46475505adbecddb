"""QA runs. Each fills an item of its own, so it is committed and sealed as a crawl is."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.files.damage import SMALL_FILE_BYTES, FileDamage
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.kinds.qa import QaDetails, QaRuns, qa_already_running
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import now
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.settings import Settings

MAX_PER_CRAWL = 100
"""Each adds its scores to every page's row."""


@dataclass
class QaService:
    _settings: Settings
    _transactions: Transactions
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

    async def start_qa(self, org_id: UUID, crawl_id: str, user_id: UUID) -> str:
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
                "user_id": user_id,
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
        return await self._transactions.run(write)

    async def end_qa(self, org_id: UUID, crawl_id: str, state: State) -> None:
        crawl = await self._items.get(org_id, crawl_id)
        run = await self._runs.find(org_id, crawl.active_qa_id) if crawl.active_qa_id else None
        if run is None or not run.active:
            raise Invalid("qa_not_running", "This crawl has no QA run that is active.")
        await self._runs.request_ending(run, Ending(state=state))

    async def qa_run(self, crawl: Item, run_id: str) -> Item:
        item = await self._items.find(crawl.org_id, run_id)
        if item is None or item.subject_id != crawl.id:
            raise qa_not_found()
        return item

    async def delete_qa_runs(self, org_id: UUID, crawl_id: str, run_ids: Sequence[str]) -> int:
        """All of them or none."""

        async def write() -> int:
            crawl = await self._items.get(org_id, crawl_id)
            items = [await self.qa_run(crawl, run_id) for run_id in dict.fromkeys(run_ids)]
            for item in items:
                if item.finished is None:
                    raise qa_not_found()
                await self._item_deletion.delete_qa_item(item)
            await self._qa_runs.summarise_on_crawl(org_id, crawl_id)
            return len(items)

        return await self._transactions.run(write)

    async def _check(self, org: Org, crawl: Item) -> None:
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
        if (
            not crawl.file_count
            or crawl.page_count <= crawl.file_page_count + crawl.error_page_count
        ):
            raise Invalid("invalid_crawl_for_qa", "This crawl has no HTML page to replay.")
        if crawl.qa_run_count >= MAX_PER_CRAWL:
            raise Invalid(
                "too_many_qa_runs", f"A crawl may have {MAX_PER_CRAWL} QA runs; delete one."
            )
        if refusal:
            raise refusal
        self._capabilities.require("browser")


def qa_not_found() -> NotFound:
    return NotFound("crawl_qa_not_found", "This crawl has no such QA run, or it has not finished.")


def _as_version(text: str) -> list[int]:
    numbers = [int(it) for it in re.findall(r"\d+", text)]
    return [*numbers, 0, 0][:3]
