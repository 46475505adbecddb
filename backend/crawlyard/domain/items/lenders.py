"""Keeps a row for each stored file from which other files may borrow bytes. It can outlive it."""

from collections.abc import Collection, Mapping
from typing import Any, Literal
from uuid import UUID

from crawlyard.domain.items.files import WaczFile
from crawlyard.storage.locations import Location
from crawlyard.storage.mongo import Database
from crawlyard.storage.objects import Fixity
from crawlyard.storage.records import Record, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

LENDERS = CollectionSchema(
    "lenders",
    owner=Owner.org(),
    exported=True,
    indexes=[index(f"org_id {it}") for it in ("item_id", "first_item_id", "scopes")],
)


class Lender(Record):
    id: UUID
    """That of its file."""
    org_id: UUID
    item_id: str
    """The crawl that it counts towards."""
    first_item_id: str
    state: Literal["file", "inherited", "freed"] = "file"
    """Once its file is deleted, a borrower inherits it. With no borrower left, it is freed."""
    location: Location
    first_location: Location
    size: int
    sha256: str
    table_bytes: int = 0
    """Of the `KeptRanges` at the end of a remnant. 0 while the object is as it was written."""
    scopes: list[str] = []
    """Those whose index lists what its file holds."""
    generation: int = 0
    """Rises when it loses bytes, so that a file that was packed before cannot be recorded."""
    uses: int = 0
    """Rises when borrowers come or go, so that a trim that began before cannot be recorded."""
    trims: int = 0
    """How many have begun. Only the latest can be recorded."""

    @classmethod
    def of(cls, file: WaczFile) -> "Lender":
        return cls(
            id=file.id,
            org_id=file.org_id,
            item_id=file.item_id,
            first_item_id=file.item_id,
            location=file.location,
            first_location=file.location,
            size=file.object_size,
            sha256=file.stored_sha256 or file.sha256,
        )


class LenderStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lenders = database[LENDERS]

    async def add(self, lender: Lender) -> None:
        """Adds a row, unless there is one."""
        row = lender.to_row()
        await self._lenders.update({"_id": row.pop("_id")}, {"$setOnInsert": row}, upsert=True)

    async def find(self, org_id: UUID, lender_id: UUID) -> Lender | None:
        return Lender.maybe(await self._lenders.find_one({"_id": lender_id, "org_id": org_id}))

    def find_from_thread(self, org_id: UUID, lender_id: UUID) -> Lender | None:
        return self._database.wait_in_thread(self.find(org_id, lender_id))

    async def by_id(self, org_id: UUID, lender_ids: Collection[UUID]) -> list[Lender]:
        """Finds those that are not freed."""
        return await self._unfreed(org_id, _id={"$in": list(lender_ids)}) if lender_ids else []

    async def counting_towards(self, org_id: UUID, item_id: str) -> list[Lender]:
        return await self._unfreed(org_id, item_id=item_id)

    async def written_by(self, org_id: UUID, item_id: str) -> list[Lender]:
        return await self._unfreed(org_id, first_item_id=item_id)

    async def any_in(self, org_id: UUID, scope: str) -> bool:
        return await self._lenders.exists({"org_id": org_id, "scopes": scope})

    async def ids_in(self, org_id: UUID, scope: str) -> set[UUID]:
        rows = await self._lenders.find({"org_id": org_id, "scopes": scope}, fields=["_id"])
        return {it["_id"] for it in rows}

    async def put_in(
        self, org_id: UUID, lender_ids: Collection[UUID], scope: str, *, inside: bool
    ) -> None:
        change = {"$addToSet" if inside else "$pull": {"scopes": scope}}
        await self._lenders.update_many(
            {"_id": {"$in": list(lender_ids)}, "org_id": org_id}, change
        )

    async def use(self, org_id: UUID, generations: Mapping[UUID, int]) -> bool:
        """Notes a change of borrowers. False if one of the lenders has lost bytes meanwhile."""
        same = [{"_id": lender_id, "generation": it} for lender_id, it in generations.items()]
        where = {"org_id": org_id, "$or": same}
        return not same or await self._lenders.update_many(where, {"$inc": {"uses": 1}}) == len(
            same
        )

    async def update(self, lender: Lender, **fields: Any) -> None:
        await self._lenders.update({"_id": lender.id, "org_id": lender.org_id}, setting(**fields))

    async def begin_trim(self, org_id: UUID, lender_id: UUID) -> Lender | None:
        where = {"_id": lender_id, "org_id": org_id}
        return Lender.maybe(await self._lenders.update_and_get(where, {"$inc": {"trims": 1}}))

    async def record_trim(
        self, seen: Lender, location: Location, stored: Fixity, table_bytes: int
    ) -> Lender | None:
        """Moves a lender to its remnant. None if it has been used, trimmed or freed since."""
        same = seen.model_dump(include={"org_id", "generation", "uses", "trims"})
        change = setting(
            location=vars(location),
            size=stored.size,
            sha256=stored.sha256,
            table_bytes=table_bytes,
            generation=seen.generation + 1,
        )
        return Lender.maybe(await self._lenders.update_and_get({"_id": seen.id, **same}, change))

    async def inherited_bytes(self, org_id: UUID) -> int:
        return await self._lenders.total({"org_id": org_id, "state": "inherited"}, "size")

    async def delete(self, org_id: UUID, lender_id: UUID) -> None:
        await self._lenders.delete({"_id": lender_id, "org_id": org_id})

    async def _unfreed(self, org_id: UUID, **where: object) -> list[Lender]:
        rows = await self._lenders.find({"org_id": org_id, "state": {"$ne": "freed"}, **where})
        return [Lender.from_row(it) for it in rows]
