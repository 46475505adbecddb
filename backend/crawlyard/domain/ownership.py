"""Deletes the rows that an organisation, an item, a run or a user owns, in whatever collection.

Each collection's declaration names its owner (`storage/schema.py`), so a new collection is cleared
up with the others and no list has to be kept.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from uuid import UUID

from crawlyard import domain, storage
from crawlyard.storage.mongo import Database, Filter
from crawlyard.storage.schema import CollectionSchema, OwnerKind


@cache
def all_schemas() -> Sequence[CollectionSchema]:
    """Finds the declaration of every collection, whether or not this process uses its store."""
    modules = (
        import_module(module.name)
        for package in (domain, storage)
        for module in walk_packages(package.__path__, f"{package.__name__}.")
    )
    values = (value for module in modules for value in vars(module).values())
    return sorted({it for it in values if isinstance(it, CollectionSchema)}, key=lambda it: it.name)


@dataclass(frozen=True)
class OwnedRows:
    """One owner's rows, as a filter for each collection that can hold some."""

    database: Database
    kind: OwnerKind
    filters: dict[CollectionSchema, Filter]

    async def delete_early_ones(self) -> None:
        """Deletes the few rows that must not wait for the rest, such as those that give access."""
        for schema, where in self.filters.items():
            if schema.owner.deleted_early and schema.owner.kind == self.kind:
                await self.database[schema].delete(where)

    async def delete_all(self) -> None:
        """Deletes the owner's own row last, so that a repeat after a crash still finds the rest."""
        for schema in sorted(self.filters, key=lambda it: it.owner.field == "_id"):
            await self.database[schema].delete(self.filters[schema])


class Ownership:
    """Finds the rows of an owner."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_org(self, org_id: UUID) -> OwnedRows:
        """The organisation's rows and its items'. Its runs' rows are found run by run."""
        of_items: dict[CollectionSchema, Filter] = {
            it: {"org_id": org_id} for it in all_schemas() if it.owner.kind == "item"
        }
        return OwnedRows(self._database, "org", of_items | _filters("org", org_id))

    def of_item(self, org_id: UUID, item_id: str) -> OwnedRows:
        """The item's rows. Its runs' rows are found run by run."""
        return OwnedRows(self._database, "item", _filters("item", item_id, org_id=org_id))

    def of_run(self, org_id: UUID, run_id: str) -> OwnedRows:
        return OwnedRows(self._database, "run", _filters("run", run_id, org_id=org_id))

    def of_users(self, user_ids: Collection[UUID]) -> OwnedRows:
        return OwnedRows(self._database, "user", _filters("user", {"$in": list(user_ids)}))


def _filters(kind: OwnerKind, owner: object, **within: UUID) -> dict[CollectionSchema, Filter]:
    return {it: {it.owner.field: owner, **within} for it in all_schemas() if it.owner.kind == kind}
