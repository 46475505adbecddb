"""Does durable tasks. One may run twice if its controller dies, so each is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic

import structlog

from crawlyard.actions.accounts.mail import Mail
from crawlyard.actions.collections.index_building import IndexBuilding
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.collections.public_copies import PublicCopies
from crawlyard.actions.crawls.exclusions import CrawlExclusions
from crawlyard.actions.documents import DocumentSender
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.files.trimming import Trimming
from crawlyard.actions.items.concerns import CrawlConcerns
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.actions.jobs.collect import JobCollector
from crawlyard.actions.jobs.events import JobEvents
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.orgs.deletion import OrgDeletion
from crawlyard.actions.pages.changes import CrawlComparisons
from crawlyard.actions.pages.document_reading import DocumentReading
from crawlyard.actions.scraping.extractions import ExtractionService
from crawlyard.actions.uploads.intakes import IntakeService
from crawlyard.actions.uploads.older_uploads import OlderUploads
from crawlyard.actions.webhooks import Webhooks
from crawlyard.controller.waking import Alarm
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.tasks import payloads
from crawlyard.domain.tasks.store import TASK_LEASE_SECONDS, Queued, Task, TaskStore, back_off
from crawlyard.storage.mongo import DatabaseError

log = structlog.get_logger()


@dataclass(frozen=True)
class Handler(Generic[Queued]):
    payload: type[Queued]
    carry_out: Callable[[Task[Queued]], Awaitable[float | None]]
    """Returns None when the task is done, or the seconds after which to run it again."""
    at_once: int
    """Each kind has its own limit, so that slow tasks of one kind hold up no other."""


class TaskHandlers:
    """Says which service does each kind of task."""

    def __init__(
        self,
        job_collector: JobCollector,
        jobs: JobService,
        job_events: JobEvents,
        item_deletion: ItemDeletion,
        org_deletion: OrgDeletion,
        intakes: IntakeService,
        exclusions: CrawlExclusions,
        extractions: ExtractionService,
        reading: DocumentReading,
        older_uploads: OlderUploads,
        sender: DocumentSender,
        snapshots: SnapshotService,
        damage: FileDamage,
        trimming: Trimming,
        membership: CollectionMembership,
        public_copies: PublicCopies,
        concerns: CrawlConcerns,
        comparisons: CrawlComparisons,
        webhooks: Webhooks,
        mail: Mail,
        index_building: IndexBuilding,
    ) -> None:
        async def purge_item(task: Task[payloads.PurgeItem]) -> float | None:
            return None if await item_deletion.purge_item(task.org, task.details.item_id) else 0.5

        async def purge_org(task: Task[payloads.PurgeOrg]) -> float | None:
            return None if await org_deletion.purge_org(task.org) else 0.5

        async def clear_intake(task: Task[payloads.ClearIntake]) -> None:
            await intakes.clear_intake(Intake(org_id=task.org, **task.details.intake.model_dump()))

        async def drop_excluded(task: Task[payloads.DropExcluded]) -> None:
            await exclusions.drop_excluded(task.org, task.details.run_id, task.details.regex)

        async def expire_snapshot(task: Task[payloads.ExpireSnapshot]) -> None:
            await snapshots.expire_snapshot(task.org, task.details.item_id, task.details.id)

        async def describe_collection(task: Task[payloads.DescribeCollection]) -> None:
            await membership.describe_pages(task.org, task.details.id, task.details.version)

        async def review_crawl(task: Task[payloads.ReviewCrawl]) -> None:
            await concerns.review(task.org, task.details.item_id)

        self.all: list[Handler[Any]] = [
            Handler(payloads.CollectJob, job_collector.collect_job, 4),
            Handler(payloads.CollectJobSlowly, job_collector.collect_job, 4),
            Handler(payloads.ExpireJob, jobs.expire_job, 2),
            Handler(payloads.SendJobEvents, job_events.send_job_events, 20),
            Handler(payloads.PurgeItem, purge_item, 2),
            Handler(payloads.TrimLender, trimming.trim_lender, 2),
            Handler(payloads.PurgeOrg, purge_org, 1),
            Handler(payloads.ClearIntake, clear_intake, 2),
            Handler(payloads.DropExcluded, drop_excluded, 2),
            Handler(payloads.ExtractUrl, extractions.extract_url, 4),
            Handler(payloads.ExpireExtraction, extractions.expire, 2),
            Handler(payloads.ReadDocuments, reading.read_documents, 2),
            Handler(payloads.ReadDocumentsSlowly, reading.read_documents, 2),
            Handler(payloads.ReadOlderUpload, older_uploads.read_older_upload, 1),
            Handler(payloads.DropStaged, sender.drop_staged, 2),
            Handler(payloads.ExpireSnapshot, expire_snapshot, 2),
            Handler(payloads.RecheckFile, damage.recheck_file, 1),
            Handler(payloads.DescribeCollection, describe_collection, 1),
            Handler(payloads.ReviewCrawl, review_crawl, 1),
            Handler(payloads.HashMarkdown, comparisons.hash_markdown, 1),
            Handler(payloads.CopyForVisitors, public_copies.copy_for_visitors, 2),
            Handler(payloads.SendWebhook, webhooks.deliver_webhook, 50),
            Handler(payloads.SendMail, mail.deliver_letter, 2),
            Handler(payloads.BuildDedupeIndex, index_building.build_index, 2),
            Handler(payloads.DropDedupeIndex, index_building.drop_index, 1),
        ]


class TaskRunner:
    """Claims the tasks that are due, and runs each one's handler while renewing the claim."""

    def __init__(self, tasks: TaskStore, handlers: TaskHandlers) -> None:
        self._handlers = {it.payload.kind: it for it in handlers.all}
        assert self._handlers.keys() == payloads.PAYLOADS.keys(), "each kind needs a handler"
        self._tasks = tasks
        self._alarm = Alarm()

    def wake(self) -> None:
        self._alarm.ring()

    async def run(self) -> None:
        running: dict[str, set[asyncio.Task[None]]] = {kind: set() for kind in self._handlers}
        async with asyncio.TaskGroup() as group:
            while True:
                for kind, due in (await self._tasks.kinds_due_in_all_orgs()).items():
                    handler = self._handlers[kind]
                    while due and len(running[kind]) < handler.at_once:
                        task = await self._tasks.claim_in_all_orgs(handler.payload)
                        if task is None:
                            break
                        work = group.create_task(self._carry_out(handler, task))
                        running[kind].add(work)
                        work.add_done_callback(running[kind].discard)
                        work.add_done_callback(lambda _: self.wake())
                await self._alarm.wait(1)

    async def _carry_out(self, handler: Handler[Queued], task: Task[Queued]) -> None:
        renewing = asyncio.create_task(self._renew(task))
        try:
            again_in, errors = await handler.carry_out(task), 0
        except Exception:
            kind, errors = task.details.kind, task.errors + 1
            log.exception("task failed, and will be tried again", kind=kind, task=str(task.id))
            again_in = back_off(errors)
        finally:
            renewing.cancel()
        if again_in is None:
            await self._tasks.finish(task)
        else:
            await self._tasks.postpone(replace(task, errors=errors), again_in)

    async def _renew(self, task: Task[payloads.Payload]) -> None:
        while True:
            await asyncio.sleep(TASK_LEASE_SECONDS / 3)
            with suppress(DatabaseError):
                await self._tasks.postpone(task, TASK_LEASE_SECONDS)
