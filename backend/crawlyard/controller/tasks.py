"""Does durable tasks. One may run twice if its controller dies, so each is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from crawlyard.actions.accounts.delete_org import purge_org
from crawlyard.actions.accounts.mail import deliver_letter
from crawlyard.actions.collections.membership import describe_pages
from crawlyard.actions.collections.public_copies import copy_for_visitors
from crawlyard.actions.documents.read_in_crawls import read_documents
from crawlyard.actions.documents.send import drop_staged
from crawlyard.actions.items.damage import recheck_file
from crawlyard.actions.items.delete_items import purge_item
from crawlyard.actions.items.snapshot import expire_snapshot
from crawlyard.actions.jobs.collect import collect_job
from crawlyard.actions.jobs.end import expire_job
from crawlyard.actions.jobs.events import send_job_events
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.edit_queue import drop_excluded
from crawlyard.actions.scraping.extract_url import extract_url
from crawlyard.actions.uploads.intake import clear_intake
from crawlyard.actions.webhooks import deliver_webhook
from crawlyard.controller.waking import Alarm
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.tasks.store import TASK_LEASE_SECONDS, Task, TaskKind, back_off
from crawlyard.storage.mongo import DatabaseError

log = structlog.get_logger()
Handler = Callable[[Platform, Task], Awaitable[float | None]]
"""Returns None when done, or the seconds after which to run again."""


async def _purge_item(platform: Platform, task: Task) -> float | None:
    return None if await purge_item(platform, task.org, task.details["item_id"]) else 0.5


async def _purge_org(platform: Platform, task: Task) -> float | None:
    return None if await purge_org(platform, task.org) else 0.5


async def _clear_intake(platform: Platform, task: Task) -> None:
    await clear_intake(platform, Intake.model_validate(task.details["intake"]))


async def _drop_excluded(platform: Platform, task: Task) -> None:
    await drop_excluded(platform, task.org, task.details["run_id"], task.details["regex"])


async def _expire_snapshot(platform: Platform, task: Task) -> None:
    await expire_snapshot(platform, task.org, task.details["item_id"], task.details["id"])


async def _describe_collection(platform: Platform, task: Task) -> None:
    await describe_pages(platform, task.org, task.details["id"], task.details["version"])


# Each kind has its own places, so that slow tasks of one kind hold up no other.
_HANDLERS: dict[TaskKind, tuple[Handler, int]] = {
    "collect_job": (collect_job, 4),
    "collect_job_slowly": (collect_job, 4),
    "expire_job": (expire_job, 2),
    "send_job_events": (send_job_events, 20),
    "purge_item": (_purge_item, 2),
    "purge_org": (_purge_org, 1),
    "clear_intake": (_clear_intake, 2),
    "drop_excluded": (_drop_excluded, 2),
    "extract_url": (extract_url, 4),
    "read_documents": (read_documents, 2),
    "read_documents_slowly": (read_documents, 2),
    "drop_staged": (drop_staged, 2),
    "expire_snapshot": (_expire_snapshot, 2),
    "recheck_file": (recheck_file, 1),
    "describe_collection": (_describe_collection, 1),
    "copy_for_visitors": (copy_for_visitors, 2),
    "send_webhook": (deliver_webhook, 50),
    "send_mail": (deliver_letter, 2),
}


class TaskRunner:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._alarm = Alarm()

    def wake(self) -> None:
        self._alarm.ring()

    async def run(self) -> None:
        running: dict[TaskKind, set[asyncio.Task[None]]] = {kind: set() for kind in _HANDLERS}
        async with asyncio.TaskGroup() as group:
            while True:
                due = await self._platform.tasks.kinds_due_in_all_orgs()
                for kind in due.keys() & _HANDLERS.keys():
                    handler, places = _HANDLERS[kind]
                    while len(running[kind]) < places:
                        task = await self._platform.tasks.claim_in_all_orgs(kind)
                        if task is None:
                            break
                        work = group.create_task(self._carry_out(handler, task))
                        running[kind].add(work)
                        work.add_done_callback(running[kind].discard)
                        work.add_done_callback(lambda _: self.wake())
                await self._alarm.wait(1)

    async def _carry_out(self, handler: Handler, task: Task) -> None:
        renewing = asyncio.create_task(self._renew(task))
        try:
            again_in = await handler(self._platform, task)
            task.errors = 0
        except Exception:
            log.exception("task failed, and will be tried again", kind=task.kind, task=str(task.id))
            task.errors += 1
            again_in = back_off(task.errors)
        finally:
            renewing.cancel()
        if again_in is None:
            await self._platform.tasks.finish(task)
        else:
            await self._platform.tasks.postpone(task, again_in)

    async def _renew(self, task: Task) -> None:
        while True:
            await asyncio.sleep(TASK_LEASE_SECONDS / 3)
            with suppress(DatabaseError):
                await self._platform.tasks.postpone(task, TASK_LEASE_SECONDS)
