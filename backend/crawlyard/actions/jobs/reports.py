"""Tells members how far their jobs are, and gives them the documents and errors."""

from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from crawlyard.actions.actor import Actor
from crawlyard.actions.jobs.room import WAITING_FOR_ROOM, Room
from crawlyard.clock import after
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import MAX_ERRORS_LISTED, Failure, ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.states import WAITING
from crawlyard.settings import Settings
from crawlyard.urls.scope import Skip

NEVER = datetime(9999, 12, 31, tzinfo=UTC)
"""When a kept job expires, because some clients must have a time."""


@dataclass(frozen=True)
class JobProgress:
    job: Job
    total: int
    """How many documents it will have, as far as is known."""
    expires: datetime
    """For a job that has not ended, the earliest that it could."""
    waiting_for: str | None
    """Why it is not getting on."""
    documents: list[orjson.Fragment]


@dataclass(frozen=True)
class JobErrors:
    failures: list[Failure]
    blocked_by_robots: list[str]


@dataclass(frozen=True)
class JobQueue:
    running: int
    waiting: int
    most: int
    """How many jobs an organisation may have under way."""


@dataclass
class JobReports:
    _settings: Settings
    _items: ItemStore
    _job_results: ResultStore
    _jobs: JobStore
    _ledger: Ledger
    _runs: RunStore

    async def get(self, actor: Actor, job_id: str) -> Job:
        """Gets a job of either kind. One whose crawl is in a collection counts as kept."""
        job = await self._jobs.get(actor.org_id, job_id)
        job.kept = job.kept or bool((await self._items.get(actor.org_id, job_id)).collection_ids)
        return job

    async def progress(
        self, actor: Actor, job_id: str, kind: JobKind, *, skip: int, count: int
    ) -> JobProgress:
        """Says how far a job is, with at most `count` of its documents after the first `skip`."""
        job = await self._jobs.get(actor.org_id, job_id, kind)
        item = await self._items.find(job.org_id, job.id) if job.is_active else None
        found = max(item.stats.found if item else 0, job.documents)
        expires = job.expires or after(self._settings.job_lifetime_seconds)
        reason = item.state_reason if item else None
        return JobProgress(
            job=job,
            total=job.url_count if job.kind == "batch" else found,
            expires=NEVER if job.kept else expires,
            waiting_for=WAITING_FOR_ROOM if item and Room(actor.org, job).must_wait else reason,
            documents=await self._job_results.documents(job, skip, count),
        )

    async def errors(self, actor: Actor, job_id: str, kind: JobKind) -> JobErrors:
        job = await self._jobs.get(actor.org_id, job_id, kind)
        run = await self._runs.find(job.org_id, job.id)
        blocked = await self._ledger.turned_away(run, MAX_ERRORS_LISTED, Skip.ROBOTS) if run else []
        return JobErrors(await self._job_results.failures(job), [it.url for it in blocked])

    async def active_crawls(self, actor: Actor) -> list[Job]:
        return [it for it in await self._jobs.active(actor.org_id) if it.kind == "crawl"]

    async def queue(self, actor: Actor) -> JobQueue:
        ids = [it.id for it in await self._jobs.active(actor.org_id)]
        items = await self._items.by_id(actor.org_id, ids)
        waiting = sum(it.state in WAITING for it in items.values())
        return JobQueue(len(ids) - waiting, waiting, self._settings.max_scrape_jobs)
