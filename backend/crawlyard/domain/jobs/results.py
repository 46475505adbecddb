"""Stores a job's documents and failures, which are only added to, and a batch's pending URLs."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from uuid import uuid4

import orjson
from isal import isal_zlib

from crawlyard.clock import now
from crawlyard.domain.jobs.job import Job
from crawlyard.protocol.scraping import Document, warn
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique
from crawlyard.urls.parse import similarity_key

MAX_STORED_BYTES = 12 * 2**20
BYTES_PER_PAGE = 10 * 2**20
MAX_ERRORS_LISTED = 10_000
_LARGE = ("rawHtml", "html", "screenshot", "markdown", "links", "images")

JOB_DOCUMENTS = CollectionSchema(
    "job_documents",
    owner=Owner.item("job_id"),
    exported=True,
    indexes=[unique("org_id job_id order"), index("org_id job_id likeness")],
)
JOB_FAILURES = CollectionSchema(
    "job_failures", owner=Owner.item("job_id"), exported=True, indexes=[index("org_id job_id _id")]
)
JOB_URLS = CollectionSchema(
    "job_urls", owner=Owner.item("job_id"), exported=False, indexes=[unique("org_id job_id place")]
)


@dataclass(frozen=True)
class BatchUrl:
    """One URL of a batch. A repeat has a place of its own."""

    place: int
    given: str
    url: str


@dataclass(frozen=True)
class PackedDocument:
    """A Document as it is served, compressed, because every poll reads them all again."""

    body: bytes
    size: int
    similarity_key: bytes | None
    """None for a page that failed."""

    @classmethod
    def of(cls, document: Document) -> "PackedDocument":
        for name in _LARGE:
            plain = orjson.dumps(document)
            if len(body := isal_zlib.compress(plain)) <= MAX_STORED_BYTES:
                break
            if document.pop(name, None):
                warn(
                    document,
                    f"Its {name} is too large for a job's results. The archive has the page.",
                )
        about = document["metadata"]
        return cls(body, len(plain), None if "error" in about else similarity_key(about["url"]))


@dataclass(frozen=True)
class Failure:
    url: str
    error: str
    id: str = field(default_factory=lambda: str(uuid4()))
    timestamp: datetime = field(default_factory=now)


class ResultStore:
    def __init__(self, database: Database) -> None:
        self._documents = database[JOB_DOCUMENTS]
        self._failures = database[JOB_FAILURES]
        self._pending = database[JOB_URLS]

    async def add_pending(self, job: Job, urls: Sequence[BatchUrl]) -> None:
        await self._pending.insert_many([{**_of(job), **asdict(it)} for it in urls])

    async def pending(self, job: Job, count: int) -> list[BatchUrl]:
        rows = await self._pending.find(_of(job), [("place", 1)], limit=count)
        return [BatchUrl(row["place"], row["given"], row["url"]) for row in rows]

    async def add(
        self,
        job: Job,
        documents: Sequence[PackedDocument],
        failures: Sequence[Failure],
        answered: Sequence[BatchUrl],
    ) -> None:
        """Appends a step's results, in the transaction that advances the job."""
        await self._documents.insert_many(
            [
                {
                    **_of(job),
                    "order": at,
                    "body": it.body,
                    "size": it.size,
                    "likeness": it.similarity_key,
                }
                for at, it in enumerate(documents, job.documents)
            ]
        )
        await self._failures.insert_many([{**_of(job), **asdict(it)} for it in failures])
        if answered:
            await self._pending.delete(
                {**_of(job), "place": {"$in": [it.place for it in answered]}}
            )

    async def known_similarity_keys(self, job: Job, keys: Collection[bytes]) -> set[bytes]:
        where = {**_of(job), "likeness": {"$in": list(keys)}}
        return {row["likeness"] for row in await self._documents.find(where, fields=["likeness"])}

    async def documents(self, job: Job, skip: int, count: int) -> list[orjson.Fragment]:
        """Reads documents that `job` has counted. Large ones come fewer at a time."""

        def between(stop: int) -> Row:
            return {**_of(job), "order": {"$gte": skip, "$lt": min(stop, job.documents)}}

        if skip >= job.documents:
            return []
        size = fitting = 0
        for row in await self._documents.find(
            between(skip + count), [("order", 1)], fields=["size"]
        ):
            if (size := size + row["size"]) > BYTES_PER_PAGE and fitting:
                break
            fitting += 1
        rows = await self._documents.find(between(skip + fitting), [("order", 1)], fields=["body"])
        return await asyncio.to_thread(
            lambda: [orjson.Fragment(isal_zlib.decompress(row["body"])) for row in rows]
        )

    async def failures(self, job: Job) -> list[Failure]:
        rows = await self._failures.find(_of(job), [("_id", 1)], limit=MAX_ERRORS_LISTED)
        return [Failure(row["url"], row["error"], row["id"], row["timestamp"]) for row in rows]


def _of(job: Job) -> Row:
    return {"org_id": job.org_id, "job_id": job.id}
