"""Uploads that are on their way in, and the storage that each has been charged so far."""

from uuid import UUID

from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Record, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

INTAKES = CollectionSchema("intakes", owner=Owner.org(), exported=False, indexes=[index("org_id")])
"""An intake outlives its item, because clearing it up refunds what it was charged."""


class Intake(Record):
    id: str
    """The `run_id` of the files and pages that it makes."""
    org_id: UUID
    item_id: str
    is_replacement: bool
    charged: int = 0
    closed: bool = False
    replaced_id: str | None = None
    """The intake whose files have given way to this one's."""

    @property
    def page_owner(self) -> str:
        """A replacement's pages wait under an id that no item has."""
        return self.id if self.is_replacement else self.item_id


class IntakeStore:
    def __init__(self, database: Database) -> None:
        self._intakes = database[INTAKES]

    async def add(self, intake: Intake) -> None:
        await self._intakes.insert(intake.to_row())

    async def update_if_open(self, intake: Intake, **fields: object) -> Intake | None:
        """Returns it as it was. In a transaction."""
        where = {**_only(intake), "closed": False}
        before = Intake.maybe(await self._intakes.find_one(where))
        await self._intakes.update(where, setting(**fields))
        return before

    async def close(self, intake: Intake) -> Intake | None:
        """Waits for a transaction that is writing it, so what was recorded is then certain."""
        return Intake.maybe(await self._intakes.update_and_get(_only(intake), setting(closed=True)))

    async def delete(self, intake: Intake) -> bool:
        return bool(await self._intakes.delete(_only(intake)))

    async def total_charged(self, org_id: UUID) -> int:
        return await self._intakes.total({"org_id": org_id}, "charged")


def _only(intake: Intake) -> Row:
    return {"_id": intake.id, "org_id": intake.org_id}
