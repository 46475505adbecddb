"""QA runs. Each fills an item of its own, so it is committed and sealed as a crawl is."""

import re
import secrets
from collections.abc import Sequence
from uuid import UUID

from crawlyard.actions.items.damage import SMALL_FILE_BYTES, check_files
from crawlyard.actions.items.delete_items import delete_qa_item
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import mirror_qa
from crawlyard.actions.workflows.capabilities import require
from crawlyard.clock import now
from crawlyard.domain.items.item import Item
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import SUCCESSFUL, State

MAX_PER_CRAWL = 100
"""Each adds its scores to every page's row."""


async def start_qa(platform: Platform, org_id: UUID, crawl_id: str, user_id: UUID) -> str:
    async def write() -> str:
        crawl = await platform.items.get(org_id, crawl_id)
        await _check(platform, await platform.orgs.lock(org_id), crawl)
        run_id = f"qa-{now():%Y%m%d%H%M%S}-{secrets.token_hex(6)}"
        channels = platform.settings.channel_images
        channel = crawl.crawler_channel if crawl.crawler_channel in channels else "default"
        captured = crawl.config or CrawlConfig()
        shared = {
            "id": run_id,
            "org_id": org_id,
            "subject_id": crawl.id,
            "config": CrawlConfig(
                scope_type="page",
                renderer="browser",
                # What a page shows can depend on these.
                lang=captured.lang,
                user_agent=captured.user_agent,
                post_load_delay=captured.post_load_delay,
            ),
            "seed_list_id": crawl.seed_list_id,
            "seed_count": await platform.captures.next_place(org_id, crawl.id),
            "scale": crawl.scale,
            "crawler_channel": channel,
        }
        await platform.runs.add(Run.model_validate({**shared, "kind": "qa", "item_id": run_id}))
        own = {"type": "qa", "user_id": user_id, "name": crawl.name, "first_seed": crawl.first_seed}
        item = Item.model_validate(shared | own)
        item.image = channels[channel] or item.image
        await platform.items.add(item)
        await mirror_qa(platform, org_id, crawl.id)
        return run_id

    # Damage would otherwise show as low scores. Large crawls take too long to read here.
    files = await platform.files.of_item(org_id, crawl_id)
    await check_files(platform, files, are_suspect=sum(it.size for it in files) <= SMALL_FILE_BYTES)
    return await platform.transaction(write)


async def end_qa(platform: Platform, org_id: UUID, crawl_id: str, state: State) -> None:
    crawl = await platform.items.get(org_id, crawl_id)
    run = await platform.runs.find(org_id, crawl.active_qa_id) if crawl.active_qa_id else None
    if run is None or not run.active:
        raise Invalid("qa_not_running", "This crawl has no QA run that is active.")
    await platform.runs.request_ending(run, Ending(state=state))


async def qa_run(platform: Platform, crawl: Item, run_id: str) -> Item:
    item = await platform.items.find(crawl.org_id, run_id)
    if item is None or item.subject_id != crawl.id:
        raise qa_not_found()
    return item


def qa_not_found() -> NotFound:
    return NotFound("crawl_qa_not_found", "This crawl has no such QA run, or it has not finished.")


async def delete_qa_runs(
    platform: Platform, org_id: UUID, crawl_id: str, run_ids: Sequence[str]
) -> int:
    """All of them or none."""

    async def write() -> int:
        crawl = await platform.items.get(org_id, crawl_id)
        items = [await qa_run(platform, crawl, run_id) for run_id in dict.fromkeys(run_ids)]
        for item in items:
            if item.finished is None:
                raise qa_not_found()
            await delete_qa_item(platform, item)
        await mirror_qa(platform, org_id, crawl_id)
        return len(items)

    return await platform.transaction(write)


async def _check(platform: Platform, org: Org, crawl: Item) -> None:
    refusal, oldest = org.refusal_to_write(), platform.settings.min_qa_crawler_version
    if refusal and org.read_only:
        raise refusal
    if crawl.finished is None:
        raise Invalid("crawl_not_finished", "QA needs a crawl that has finished.")
    if crawl.state not in SUCCESSFUL:
        raise Invalid("crawl_did_not_succeed", "QA needs a crawl that succeeded.")
    if oldest and _as_version(crawl.crawler_version) < _as_version(oldest):
        message = (
            f"It was crawled by version {crawl.crawler_version}, and QA needs {oldest} or newer."
        )
        raise Invalid("qa_not_supported_for_crawl", message)
    if crawl.active_patch_id:
        raise Invalid("patch_already_running", "QA has to wait for this crawl's patch to end.")
    if crawl.active_qa_id:
        raise Invalid("qa_already_running", "This crawl has a QA run that is active.")
    if not crawl.file_count or crawl.page_count <= crawl.file_page_count + crawl.error_page_count:
        raise Invalid("invalid_crawl_for_qa", "This crawl has no HTML page to replay.")
    if crawl.qa_run_count >= MAX_PER_CRAWL:
        raise Invalid("too_many_qa_runs", f"A crawl may have {MAX_PER_CRAWL} QA runs; delete one.")
    if refusal:
        raise refusal
    require(platform, "browser")


def _as_version(text: str) -> list[int]:
    numbers = [int(it) for it in re.findall(r"\d+", text)]
    return [*numbers, 0, 0][:3]
