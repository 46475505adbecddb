from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from uuid import UUID

from crawlyard.domain.orgs.naming import comparable
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Invalid, NotFound
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.records import Listing, Window, list_records

_SORTS = {"name": "name_key", "slug": "slug_key", "readOnly": "read_only"}


def org_not_found() -> NotFound:
    return NotFound("org_not_found", "There is no such organisation, or you are not a member.")


class OrgStore:
    def __init__(self, database: Database) -> None:
        self._orgs = database["orgs"]

    async def add(self, org: Org) -> None:
        with _names_are_unique():
            await self._orgs.insert({**org.to_row(), **_keys(org.name, org.slug)})

    async def get(self, org_id: UUID) -> Org:
        row = await self._orgs.find_one({"_id": org_id})
        if row is None:
            raise org_not_found()
        return Org.from_row(row)

    async def find_default(self) -> Org | None:
        return Org.maybe(await self._orgs.find_one({"default": True}))

    async def page(self, among: Collection[UUID] | None, window: Window) -> Listing[Org]:
        """`among` is None for a superuser."""
        by_name = [("name_key", window.direction or 1)]
        sort = [("default", -1), *window.sort(_SORTS, by_name, direction=1)]
        where = {} if among is None else {"_id": {"$in": list(among)}}
        return await list_records(Org, self._orgs, where, sort, window)

    async def ids_in_all_orgs(self) -> AsyncIterator[UUID]:
        for row in await self._orgs.find({}, fields=["_id"]):
            yield row["_id"]

    async def count_crawls(self, org_id: UUID, change: int) -> None:
        if not await self._orgs.update({"_id": org_id}, {"$inc": {"crawls_listed": change}}):
            raise org_not_found()

    async def charge_crawl_bytes(self, org_id: UUID, size: int) -> None:
        change = {"bytes_stored": size, "bytes_stored_crawls": size}
        await self._orgs.update({"_id": org_id}, {"$inc": change})


def _keys(name: str, slug: str) -> Row:
    return {"name_key": comparable(name), "slug_key": comparable(slug)}


@contextmanager
def _names_are_unique() -> Iterator[None]:
    try:
        yield
    except Duplicate as duplicate:
        what = "slug" if "slug_key" in duplicate.fields else "name"
        raise Invalid(f"duplicate_org_{what}", f"Another organisation has this {what}.") from None
