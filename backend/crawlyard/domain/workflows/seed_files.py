"""Stores uploaded seed files, as the list that was read from each and notes on its lines."""

from datetime import datetime
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import now
from crawlyard.content.seed_file import LineNote
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Listing, Record, Window
from crawlyard.storage.schema import CollectionSchema, Owner, index

SEED_FILES = CollectionSchema(
    "seed_files", owner=Owner.org(), exported=True, indexes=[index("org_id created _id")]
)
SEED_FILE_NOTES = CollectionSchema(
    "seed_file_notes", owner=Owner.org(), exported=True, indexes=[index("org_id file_id first")]
)
NOTES_PER_ROW = 5000
"""A file's own row holds its first notes. Any further ones have rows of this size."""


class StoredSeedFile(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    name: str
    size: int
    sha256: str
    created: datetime = Field(default_factory=now)
    user_id: UUID
    seed_list_id: UUID
    first_seed: str
    seed_count: int
    line_counts: dict[str, int]
    notes: list[LineNote] = []


class SeedFileStore:
    def __init__(self, database: Database) -> None:
        self._files = database[SEED_FILES]
        self._notes = database[SEED_FILE_NOTES]

    async def add(self, file: StoredSeedFile) -> None:
        row, owner = file.to_row(), {"org_id": file.org_id, "file_id": file.id}
        notes = row["notes"]
        await self._files.insert({**row, "notes": notes[:NOTES_PER_ROW]})
        for first in range(NOTES_PER_ROW, len(notes), NOTES_PER_ROW):
            further = notes[first : first + NOTES_PER_ROW]
            await self._notes.insert({"_id": uuid4(), **owner, "first": first, "notes": further})

    async def get(self, org_id: UUID, file_id: UUID) -> StoredSeedFile:
        row = await self._files.find_one({"_id": file_id, "org_id": org_id})
        if row is None:
            raise NotFound("seed_file_not_found", "There is no such seed file.")
        return StoredSeedFile.from_row(row)

    async def with_all_notes(self, org_id: UUID, file_id: UUID) -> StoredSeedFile:
        file = await self.get(org_id, file_id)
        for row in await self._notes.find({"org_id": org_id, "file_id": file_id}, [("first", 1)]):
            file.notes += (LineNote(**it) for it in row["notes"])
        return file

    async def claim(self, org_id: UUID, file_id: UUID) -> StoredSeedFile:
        """Reads a file and writes to its row, so that using it conflicts with deleting it."""
        await self._files.update({"_id": file_id, "org_id": org_id}, {"$inc": {"claims": 1}})
        return await self.get(org_id, file_id)

    async def page(self, org_id: UUID, window: Window) -> Listing[StoredSeedFile]:
        """Lists the files newest first, without their notes."""
        rows = await self._files.find(
            {"org_id": org_id},
            [("created", -1), ("_id", -1)],
            skip=window.skip,
            limit=window.size,
            fields=[name for name in StoredSeedFile.model_fields if name != "notes"],
        )
        total = await self._files.count({"org_id": org_id})
        return Listing([StoredSeedFile.from_row(row) for row in rows], total)

    async def refers_to_seed_list(self, org_id: UUID, list_id: UUID) -> bool:
        return await self._files.exists({"org_id": org_id, "seed_list_id": list_id})

    async def total_size(self, org_id: UUID) -> int:
        return await self._files.total({"org_id": org_id}, "size")

    async def delete(self, org_id: UUID, file_id: UUID) -> None:
        await self._files.delete({"_id": file_id, "org_id": org_id})
        await self._notes.delete({"org_id": org_id, "file_id": file_id})
