"""Turns rows into typed records, and answers the paged, sorted and filtered lists of the API."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Collection, Filter, Row, Sort

_FAR_SKIP = 1000
MAX_DISTINCT = 10_000


class Record(BaseModel):
    """A model that is stored as one row. A subclass declares `id`, which becomes `_id`."""

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls.model_validate({"id": row["_id"], **row})

    @classmethod
    def maybe(cls, row: Row | None) -> Self | None:
        return None if row is None else cls.from_row(row)

    def to_row(self) -> Row:
        row = self.model_dump(by_alias=False)
        return {"_id": row.pop("id"), **row}


def stored(value: Any) -> Any:
    return value.model_dump(by_alias=False) if isinstance(value, BaseModel) else value


def setting(**fields: Any) -> Row:
    """An update that sets these fields, whose values may be models."""
    return {"$set": {name: stored(value) for name, value in fields.items()}}


Entry = TypeVar("Entry")
Kind = TypeVar("Kind", bound=Record)


@dataclass(frozen=True)
class Listing(Generic[Entry]):
    entries: list[Entry]
    total: int


@dataclass(frozen=True)
class Window:
    """Which page of a list is wanted, and in what order."""

    page: int = 1
    size: int = 1000
    sort_by: str | None = None
    direction: int | None = None

    @property
    def skip(self) -> int:
        return (self.page - 1) * self.size

    def sort(self, keys: Mapping[str, str], default: Sort, direction: int = -1) -> Sort:
        """The order that was asked for, in the stored fields that `keys` gives for each name."""
        if self.direction not in (None, 1, -1):
            raise Invalid("invalid_sort_direction", "sortDirection must be 1 or -1.")
        if not self.sort_by:
            return default
        if self.sort_by not in keys:
            raise Invalid("invalid_sort_by", f"sortBy must be one of: {', '.join(keys)}.")
        fields = [*keys[self.sort_by].split(), "_id"]
        return [(field, self.direction or direction) for field in fields]


async def list_records(
    kind: type[Kind],
    collection: Collection,
    where: Filter,
    sort: Sort,
    window: Window,
    total: int | None = None,
    without: str | None = None,
) -> Listing[Kind]:
    """Reads one page of a list. The matches are counted unless the caller knows their `total`."""
    fields = {without: 0} if without else None

    async def find() -> list[Row]:
        if window.skip < _FAR_SKIP:
            return await collection.find(
                where, sort, skip=window.skip, limit=window.size, fields=fields
            )
        # Asked for ids alone, MongoDB skips along the index and reads no document on the way.
        found = await collection.find(
            where, sort, skip=window.skip, limit=window.size, fields={"_id": 1}
        )
        ids = [row["_id"] for row in found]
        by_id = {
            row["_id"]: row for row in await collection.find({"_id": {"$in": ids}}, fields=fields)
        }
        return [by_id[it] for it in ids if it in by_id]

    if total is None:
        rows, total = await asyncio.gather(find(), collection.count(where))
    else:
        rows = await find()
    return Listing([kind.from_row(row) for row in rows], total)


async def tag_counts(
    collection: Collection, where: Filter, weight: int | str = 1
) -> dict[str, int]:
    """Counts each tag, the most used first. `weight` is for rows that stand for several things."""
    rows = await collection.aggregate(
        [
            {"$match": where},
            {"$unwind": "$tags"},
            {"$group": {"_id": "$tags", "count": {"$sum": weight}}},
            {"$sort": {"count": -1, "_id": 1}},
            {"$limit": MAX_DISTINCT},
        ]
    )
    return {row["_id"]: row["count"] for row in rows}


async def distinct(collection: Collection, where: Filter, field: str) -> list[Any]:
    """The sorted values that a field has in the matching rows, leaving out empty ones."""
    rows = await collection.aggregate(
        [
            {"$match": {**where, field: {"$nin": [None, ""]}}},
            {"$group": {"_id": f"${field}"}},
            {"$sort": {"_id": 1}},
            {"$limit": MAX_DISTINCT},
        ]
    )
    return [row["_id"] for row in rows]


async def as_typed(collection: Collection, within: Filter, **texts: str | None) -> Row:
    """A filter for fields that equal the texts which a user gave.

    Some clients percent-encode a text twice, so one that finds nothing is decoded once more.
    """
    where = {}
    for field, text in texts.items():
        if text:
            literal = unquote(text) == text or await collection.exists({**within, field: text})
            where[field] = text if literal else unquote(text)
    return where


def tagged(tags: Sequence[str], match_any: bool) -> Row:
    return {"tags": {"$in" if match_any else "$all": list(tags)}} if tags else {}


def literal(text: str) -> str:
    """Escapes a user's text for a `$regex`."""
    return re.escape(text).replace("\0", r"\x00")
