"""Stores extract jobs and their results, until both expire."""

from collections.abc import Mapping
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.extractions.extraction import Extraction, UrlResult, extraction_not_found
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import setting
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index, unique

EXTRACTIONS = CollectionSchema(
    "extractions",
    owner=Owner.org(),
    exported=False,
    indexes=[index("org_id is_active"), EXPIRING],
    encrypted=["request"],
)
EXTRACTION_RESULTS = CollectionSchema(
    "extraction_results",
    owner=Owner.org(),
    exported=False,
    indexes=[unique("org_id extraction_id position"), EXPIRING],
)
EXTRACTION_CHARGES = CollectionSchema(
    "extraction_charges", owner=Owner.org(), exported=False, indexes=[index("org_id")]
)
"""What each job's results were charged. These rows have no TTL, which would refund nothing."""


class ExtractionStore:
    def __init__(self, database: Database) -> None:
        self._jobs = database[EXTRACTIONS]
        self._results = database[EXTRACTION_RESULTS]
        self._charges = database[EXTRACTION_CHARGES]

    async def find(self, org_id: UUID, job_id: UUID) -> Extraction | None:
        return Extraction.maybe(await self._jobs.find_one({"_id": job_id, **_alive(org_id)}))

    async def get(self, org_id: UUID, job_id: UUID) -> Extraction:
        if job := await self.find(org_id, job_id):
            return job
        raise extraction_not_found()

    async def count_active(self, org_id: UUID) -> int:
        return await self._jobs.count({**_alive(org_id), "is_active": True})

    async def begin(self, org_id: UUID, job_id: UUID, position: int) -> Extraction | None:
        """Marks a URL as in flight, so that a cancel lets it finish. None if it has a result."""
        where = {"_id": job_id, **_alive(org_id), "pending.0": position}
        return Extraction.maybe(await self._jobs.update_and_get(where, setting(is_in_flight=True)))

    async def save(self, job: Extraction, results: Mapping[int, UrlResult]) -> int:
        """Stores `job` with new results, by their URLs' positions, and returns their bytes.

        Call it in the transaction that read or made `job`, so that racing writers conflict.
        """
        for position, result in results.items():
            job.settle(position, result)
        row = {**job.to_row(), "is_active": bool(job.pending)}
        await self._jobs.update({"_id": job.id}, {"$set": row}, upsert=True)
        shared = {"org_id": job.org_id, "extraction_id": job.id, "expires": job.expires}
        # As text, because a model's keys and numbers need not be ones that MongoDB takes.
        texts = {at: it.model_dump_json() for at, it in results.items()}
        await self._results.insert_many(
            [{**shared, "position": at, "json": it} for at, it in texts.items()]
        )
        return sum(len(it.encode()) for it in texts.values())

    async def add_charge(self, job: Extraction, size: int) -> bool:
        """Notes that a job was charged more bytes, and says whether they are its first."""
        where = {"_id": job.id, "org_id": job.org_id}
        row = await self._charges.update_and_get(where, {"$inc": {"size": size}}, upsert=True)
        return row is not None and row["size"] == size

    async def total_charged(self, org_id: UUID) -> int:
        return await self._charges.total({"org_id": org_id}, "size")

    async def delete(self, org_id: UUID, job_id: UUID) -> int:
        """Deletes what is left of a job, and returns its charge. Call it in a transaction."""
        where = {"_id": job_id, "org_id": org_id}
        charge = await self._charges.find_one(where)
        await self._charges.delete(where)
        await self._jobs.delete(where)
        await self._results.delete({"org_id": org_id, "extraction_id": job_id})
        return int(charge["size"]) if charge else 0

    async def results(self, job: Extraction) -> list[UrlResult]:
        """Returns a result for each URL, as they stood when `job` was read."""
        where = {"org_id": job.org_id, "extraction_id": job.id, "position": {"$nin": job.pending}}
        rows = {row["position"]: row["json"] for row in await self._results.find(where)}
        if len(rows) + len(job.pending) < len(job.urls):
            raise extraction_not_found()  # It has expired just now.
        return [
            UrlResult.model_validate_json(rows[position])
            if position in rows
            else UrlResult(url=url, status="processing")
            for position, url in enumerate(job.urls)
        ]


def _alive(org_id: UUID) -> Row:
    return {"org_id": org_id, "expires": {"$gt": now()}}
