"""Does durable tasks. One may run twice if its controller dies, so each is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import structlog

from crawlyard.actions.accounts.mail import Mail
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.collections.public_copies import PublicCopies
from crawlyard.actions.crawls.queue_edits import QueueEdits
from crawlyard.actions.documents import DocumentSender
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.actions.jobs.collect import JobCollector
from crawlyard.actions.jobs.events import JobEvents
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.orgs.deletion import OrgDeletion
from crawlyard.actions.pages.document_reading import DocumentReading
from crawlyard.actions.scraping.extractions import ExtractionService
from crawlyard.actions.uploads.intakes import IntakeService
from crawlyard.actions.webhooks import Webhooks
from crawlyard.controller.waking import Alarm
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.tasks.store import TASK_LEASE_SECONDS, Task, TaskKind, TaskStore, back_off
from crawlyard.storage.mongo import DatabaseError

log = structlog.get_logger()
Handler = Callable[[Task], Awaitable[float | None]]
"""Returns None when done, or the seconds after which to run again."""


async def _purge_item(item_deletion: ItemDeletion, task: Task) -> float | None:
    return None if await item_deletion.purge_item(task.org, task.details["item_id"]) else 0.5


async def _purge_org(org_deletion: OrgDeletion, task: Task) -> float | None:
    return None if await org_deletion.purge_org(task.org) else 0.5


async def _clear_intake(intake_service: IntakeService, task: Task) -> None:
    await intake_service.clear_intake(Intake.model_validate(task.details["intake"]))


async def _drop_excluded(queue_edits: QueueEdits, task: Task) -> None:
    await queue_edits.drop_excluded(task.org, task.details["run_id"], task.details["regex"])


async def _expire_snapshot(snapshot_service: SnapshotService, task: Task) -> None:
    await snapshot_service.expire_snapshot(task.org, task.details["item_id"], task.details["id"])


async def _describe_collection(collection_membership: CollectionMembership, task: Task) -> None:
    await collection_membership.describe_pages(
        task.org, task.details["id"], task.details["version"]
    )


class TaskHandlers:
    def __init__(
        self,
        job_collector: JobCollector,
        jobs: JobService,
        job_events: JobEvents,
        item_deletion: ItemDeletion,
        org_deletion: OrgDeletion,
        intakes: IntakeService,
        queue_edits: QueueEdits,
        extractions: ExtractionService,
        reading: DocumentReading,
        sender: DocumentSender,
        snapshots: SnapshotService,
        damage: FileDamage,
        membership: CollectionMembership,
        public_copies: PublicCopies,
        webhooks: Webhooks,
        mail: Mail,
    ) -> None:
        # Each kind has its own places, so that slow tasks of one kind hold up no other.
        self.by_kind: dict[TaskKind, tuple[Handler, int]] = {
            "collect_job": (job_collector.collect_job, 4),
            "collect_job_slowly": (job_collector.collect_job, 4),
            "expire_job": (jobs.expire_job, 2),
            "send_job_events": (job_events.send_job_events, 20),
            "purge_item": (partial(_purge_item, item_deletion), 2),
            "purge_org": (partial(_purge_org, org_deletion), 1),
            "clear_intake": (partial(_clear_intake, intakes), 2),
            "drop_excluded": (partial(_drop_excluded, queue_edits), 2),
            "extract_url": (extractions.extract_url, 4),
            "read_documents": (reading.read_documents, 2),
            "read_documents_slowly": (reading.read_documents, 2),
            "drop_staged": (sender.drop_staged, 2),
            "expire_snapshot": (partial(_expire_snapshot, snapshots), 2),
            "recheck_file": (damage.recheck_file, 1),
            "describe_collection": (partial(_describe_collection, membership), 1),
            "copy_for_visitors": (public_copies.copy_for_visitors, 2),
            "send_webhook": (webhooks.deliver_webhook, 50),
            "send_mail": (mail.deliver_letter, 2),
        }


class TaskRunner:
    def __init__(self, tasks: TaskStore, handlers: TaskHandlers) -> None:
        self._handlers = handlers.by_kind
        self._tasks = tasks
        self._alarm = Alarm()

    def wake(self) -> None:
        self._alarm.ring()

    async def run(self) -> None:
        running: dict[TaskKind, set[asyncio.Task[None]]] = {kind: set() for kind in self._handlers}
        async with asyncio.TaskGroup() as group:
            while True:
                due = await self._tasks.kinds_due_in_all_orgs()
                for kind in due.keys() & self._handlers.keys():
                    handler, places = self._handlers[kind]
                    while len(running[kind]) < places:
                        task = await self._tasks.claim_in_all_orgs(kind)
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
            again_in = await handler(task)
            task.errors = 0
        except Exception:
            log.exception("task failed, and will be tried again", kind=task.kind, task=str(task.id))
            task.errors += 1
            again_in = back_off(task.errors)
        finally:
            renewing.cancel()
        if again_in is None:
            await self._tasks.finish(task)
        else:
            await self._tasks.postpone(task, again_in)

    async def _renew(self, task: Task) -> None:
        while True:
            await asyncio.sleep(TASK_LEASE_SECONDS / 3)
            with suppress(DatabaseError):
                await self._tasks.postpone(task, TASK_LEASE_SECONDS)
