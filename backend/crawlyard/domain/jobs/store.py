"""Stores jobs. Each change is a compare-and-set, so that a repeated step does nothing."""

from typing import Any
from uuid import UUID

from crawlyard.domain.jobs.job import Job, JobSecrets
from crawlyard.errors import NotFound
from crawlyard.keys import Keys
from crawlyard.protocol.job_options import JobKind
from crawlyard.storage.mongo import Database, Filter
from crawlyard.storage.records import setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

JOBS = CollectionSchema(
    "jobs",
    owner=Owner.item("_id", deleted_early=True),
    exported=True,
    indexes=[index("org_id status created")],
    encrypted=["secrets"],
)


class JobStore:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._jobs = database[JOBS]
        self._keys = keys

    def seal(self, secrets: JobSecrets) -> str:
        return self._keys.encrypt(secrets.model_dump_json())

    def secrets(self, job: Job) -> JobSecrets:
        return JobSecrets.model_validate_json(self._keys.decrypt(job.secrets))

    async def add(self, job: Job) -> None:
        await self._jobs.insert(job.to_row())

    async def find(self, org_id: UUID, job_id: str) -> Job | None:
        return Job.maybe(await self._jobs.find_one({"_id": job_id, "org_id": org_id}))

    async def get(self, org_id: UUID, job_id: str, kind: JobKind | None = None) -> Job:
        job = await self.find(org_id, job_id)
        if job is None or kind not in (None, job.kind):
            raise NotFound("job_not_found", "There is no such job, or it has expired.")
        return job

    async def active(self, org_id: UUID) -> list[Job]:
        rows = await self._jobs.find({"org_id": org_id, "status": "scraping"}, [("created", 1)])
        return [Job.from_row(row) for row in rows]

    async def total_charged(self, org_id: UUID) -> int:
        return await self._jobs.total({"org_id": org_id}, "charged_bytes")

    async def advance(self, job: Job, next_page: int, **added: int) -> bool:
        """Counts a step and what it adds. Returns False if that step has been taken already."""
        counts = {name: getattr(job, name) + it for name, it in {"steps": 1, **added}.items()}
        seen = {"steps": job.steps, "status": "scraping"}
        return await self._change(job, seen, next_page=next_page, **counts)

    async def ask_to_cancel(self, job: Job) -> bool:
        return await self._change(job, {"status": "scraping"}, cancel_asked=True)

    async def end(self, job: Job, **fields: Any) -> bool:
        """Ends the job only if it is as the caller saw it, so that no cancel is missed."""
        seen = {"status": "scraping", "steps": job.steps, "cancel_asked": job.cancel_asked}
        return await self._change(job, seen, **fields)

    async def keep(self, job: Job) -> bool:
        return await self._change(job, {}, kept=True)

    async def note_delivery(self, job: Job, events_sent: int, failed_deliveries: int) -> bool:
        seen = {"events_sent": job.events_sent}
        return await self._change(
            job, seen, events_sent=events_sent, failed_deliveries=failed_deliveries
        )

    async def _change(self, job: Job, condition: Filter, **fields: Any) -> bool:
        where = {"_id": job.id, "org_id": job.org_id, **condition}
        return await self._jobs.update(where, setting(**fields))
