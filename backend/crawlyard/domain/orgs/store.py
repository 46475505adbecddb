"""Stores organisations, and keeps the counters of what each has used."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.orgs.org import Org, QuotaUpdate
from crawlyard.domain.orgs.quotas import QuotaChange
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.naming import comparable
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.records import Listing, Window, list_records, literal, setting, stored
from crawlyard.storage.schema import CollectionSchema, Owner, unique

Stored = Literal["crawls", "uploads", "seed_files", "profiles", "thumbnails", "jobs"]
MAX_QUOTA_UPDATES = 200
"""The audit log has the older ones."""
_SORTS = {"name": "name_key", "slug": "slug_key", "readOnly": "read_only"}

ORGS = CollectionSchema(
    "orgs",
    owner=Owner.org("_id", deleted_early=True),
    exported=True,
    indexes=[unique("name_key"), unique("slug_key"), unique("default", {"default": True})],
    encrypted=["webhook_logins"],
)


def org_not_found() -> NotFound:
    return NotFound("org_not_found", "There is no such organisation, or you are not a member.")


class OrgStore:
    def __init__(self, database: Database) -> None:
        self._orgs = database[ORGS]

    async def add(self, org: Org) -> None:
        with _names_are_unique():
            await self._orgs.insert({**org.to_row(), **_keys(org.name, org.slug)})

    async def find(self, org_id: UUID) -> Org | None:
        return Org.maybe(await self._orgs.find_one({"_id": org_id}))

    async def get(self, org_id: UUID) -> Org:
        org = await self.find(org_id)
        if org is None:
            raise org_not_found()
        return org

    async def find_by_slug(self, slug: str) -> Org | None:
        return Org.maybe(await self._orgs.find_one({"slug_key": comparable(slug)}))

    async def by_id(self, org_ids: Collection[UUID]) -> dict[UUID, Org]:
        rows = await self._orgs.find({"_id": {"$in": list(org_ids)}})
        return {row["_id"]: Org.from_row(row) for row in rows}

    async def update(self, org_id: UUID, **fields: Any) -> None:
        await self._orgs.update({"_id": org_id}, setting(**fields))

    async def rename(self, org_id: UUID, name: str, slug: str) -> None:
        with _names_are_unique():
            await self.update(org_id, name=name, slug=slug, **_keys(name, slug))

    async def lock(self, org_id: UUID) -> Org:
        """Reads an organisation, and makes other transactions that lock it wait for this one.

        Any that will write the row should begin so: it then waits before it has done any work.
        """
        row = await self._orgs.update_and_get({"_id": org_id}, {"$inc": {"locks": 1}})
        if row is None:
            raise org_not_found()
        return Org.from_row(row)

    async def change_quotas(self, org_id: UUID, change: QuotaChange) -> None:
        """Changes quotas, and the balances of granted time with them. Call it in a transaction."""
        org = await self.lock(org_id)
        quotas = change.applied_to(org.quotas)
        history = [*org.quota_updates, QuotaUpdate(modified=now(), update=quotas)]
        await self.update(
            org_id,
            quotas=quotas,
            time=org.time.regranted(org.quotas, quotas),
            quota_updates=[stored(update) for update in history[-MAX_QUOTA_UPDATES:]],
        )

    async def charge_exec_seconds(self, org_id: UUID, seconds: int, *, for_qa: bool) -> None:
        """Charges worker time to the organisation, if it exists. Call it in a transaction."""
        if org := await self.find(org_id):
            await self.update(
                org_id, time=org.time.charged(org.quotas, now(), seconds, for_qa=for_qa)
            )

    async def count(self, org_id: UUID, changes: Mapping[str, int]) -> None:
        await self._orgs.update({"_id": org_id}, {"$inc": changes})

    async def delete(self, org_id: UUID) -> None:
        await self._orgs.delete({"_id": org_id})

    async def find_default(self) -> Org | None:
        return Org.maybe(await self._orgs.find_one({"default": True}))

    async def page(
        self, among: Collection[UUID] | None, window: Window, search: str = ""
    ) -> Listing[Org]:
        """Lists the organisations `among` these, or with None all of them."""
        by_name = [("name_key", window.direction or 1)]
        sort = [("default", -1), *window.sort(_SORTS, by_name, direction=1)]
        where: Row = {} if among is None else {"_id": {"$in": list(among)}}
        if search:
            where["name_key"] = {"$regex": literal(comparable(search))}
        return await list_records(Org, self._orgs, where, sort, window)

    async def slugs_of_all_orgs(self) -> dict[UUID, str]:
        return {row["_id"]: row["slug"] for row in await self._orgs.find({}, fields=["slug"])}

    async def bytes_in_all_orgs(self) -> int:
        return await self._orgs.total({}, "bytes_stored")

    async def count_crawls(self, org_id: UUID, change: int) -> None:
        if not await self._orgs.update({"_id": org_id}, {"$inc": {"crawls_listed": change}}):
            raise org_not_found()

    async def charge_bytes(self, org_id: UUID, kind: Stored, size: int) -> None:
        await self.count(org_id, {"bytes_stored": size, f"bytes_stored_{kind}": size})


def _keys(name: str, slug: str) -> Row:
    return {"name_key": comparable(name), "slug_key": comparable(slug)}


@contextmanager
def _names_are_unique() -> Iterator[None]:
    try:
        yield
    except Duplicate as duplicate:
        what = "slug" if "slug_key" in duplicate.fields else "name"
        raise Invalid(f"duplicate_org_{what}", f"Another organisation has this {what}.") from None
