"""The sealed WACZ files of items."""

import re
import secrets
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.archive.cdxj import timestamp17
from crawlyard.clock import now
from crawlyard.storage.locations import Location
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Record, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

DEFAULT_TEMPLATE = "@ts-@hostsuffix.wacz"
_ID_HASH = {"$mod": [{"$toHashedIndexKey": "$_id"}, 2**42]}
_LATER_PARTS = ({"$cond": [f"${it}", 1, 0]} for it in ("texts", "scans"))
_PARTS_HASH = {"$multiply": [_ID_HASH, {"$add": [1, *_LATER_PARTS]}]}
"""It changes when a file gains a part."""
_OF_OLDER_RELEASE: Row = {"texts": None, "scans": {"$exists": False}}

Account = Literal["crawls", "uploads"]
Problem = Literal["missing", "cut_short", "changed"]
_PROBLEMS: dict[Problem, str] = {
    "missing": "is missing from object storage",
    "cut_short": "is cut short in object storage",
    "changed": "has changed in object storage: it no longer matches its SHA-256",
}

FILES = CollectionSchema(
    "files",
    owner=Owner.item(deleted_early=True),
    exported=True,
    indexes=[unique("org_id item_id name"), index("borrows created")],
)


class Damage(BaseModel):
    problem: Problem
    found: datetime = Field(default_factory=now)


def describe_damage(name: str, problem: Problem) -> str:
    return f"The file {name} {_PROBLEMS[problem]}."


class PublicCopy(BaseModel):
    """What visitors get in place of a file. It is made when the file is first published."""

    location: Location
    size: int
    sha256: str
    crc: int
    records_start: int
    records_stop: int
    """Where its WARC lies."""


class WaczFile(Record):
    id: UUID
    org_id: UUID
    item_id: str
    run_id: str
    name: str
    location: Location
    size: int
    sha256: str
    crc: int
    created: datetime
    first_sequence: int
    last_sequence: int
    """The commits of the run that it holds."""
    shifts: dict[str, int] = {}
    """By segment id, what must be added to an address's offset to find its record in this file."""
    stored_size: int | None = None
    """Of its object, if that is thin: it leaves out what is stored elsewhere."""
    stored_sha256: str | None = None
    map_bytes: int = 0
    """Of the `FileMap` at the end of a thin object."""
    borrows: list[UUID] = []
    """The lenders that hold the rest."""
    charged_to: Account | None = None
    """The part of its organisation's storage that it counts towards, if any."""
    marked_partial: bool = False
    """Whether its own manifest says that the crawl was incomplete."""
    report_digest: str | None = None
    """Of the summary of the crawl's URLs, if it carries one."""
    series: int | None = None
    """Shared by those files of an upload that were one patched crawl."""
    texts: Literal["pending", "ready"] | None = None
    """Of the documents in it, if they are to be read."""
    scans: Literal["pending", "ready"] | None = None
    """Of an upload's documents that need OCR. They are read last, so that they hold up no other."""
    next_text: int = 0
    """The order of the first page that has not been looked at in the pass that is under way."""
    public_copy: PublicCopy | None = None
    damage: Damage | None = None
    last_check: datetime | None = None
    """When it was last read only to compare it with its hash."""
    wrong_bytes_at: datetime | None = None
    """When it or its public copy last turned out to differ from what a client may hold."""

    @property
    def key(self) -> str:
        """Its key, which holds an id and so tells it from the objects of every storage."""
        return self.location.key

    @property
    def object_size(self) -> int:
        return self.size if self.stored_size is None else self.stored_size

    @property
    def is_at_scans(self) -> bool:
        """Whether its scans are all that is left to read."""
        return (self.texts, self.scans) == ("ready", "pending")

    @property
    def player_label(self) -> str:
        """Tells the player which files make up one crawl, and which of those are patches."""
        if self.series is not None:  # Each of these replaces pages of those before it.
            return f"patch/{self.item_id}/{self.series}"
        if self.charged_to == "uploads":
            return self.item_id
        return f"{'crawl' if self.run_id == self.item_id else 'patch'}/{self.item_id}"

    def has_commit(self, run_id: str, sequence: int) -> bool:
        return self.run_id == run_id and self.first_sequence <= sequence <= self.last_sequence


class FilePart(NamedTuple):
    """What search indexes in one go. A file's documents are read later than its pages."""

    file_id: UUID
    kind: Literal["pages", "documents", "scans"]


def _parts(rows: list[Row]) -> frozenset[FilePart]:
    documents = (FilePart(it["_id"], "documents") for it in rows if it.get("texts"))
    scans = (FilePart(it["_id"], "scans") for it in rows if it.get("scans"))
    return frozenset(FilePart(it["_id"], "pages") for it in rows).union(documents, scans)


def file_name(template: str | None, run_id: str, created: datetime, taken: set[str]) -> str:
    """Safe as a key, in a URL and as a ZIP member, whatever the template says."""
    values = {
        "ts": timestamp17(created),
        "hostsuffix": run_id[-14:],
        "hostname": run_id,
        "id": run_id,
    }
    filled = re.sub(
        "@(ts|hostsuffix|hostname|id)", lambda it: values[it[1]], template or DEFAULT_TEMPLATE
    )
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", filled.removesuffix(".wacz"))[:150]
    stem = re.sub(r"\.+", ".", stem).strip(".-") or values["ts"]
    name, number = f"{stem}.wacz", 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}.wacz"
    return name


def uploaded_name(given: str) -> str:
    """As safe as `file_name`. Random characters before the first dot make it unique."""
    base = re.sub(r"\.(wacz|zip|warc|warc\.gz|gz)$", "", re.split(r"[/\\]", given)[-1], flags=re.I)
    safe = re.sub(r"\.+", ".", re.sub(r"[^A-Za-z0-9_.-]+", "-", base))[:120].strip(".-")
    stem, dot, rest = (safe or "upload").partition(".")
    return f"{stem}-{secrets.token_hex(4)}{dot}{rest}.wacz"


@dataclass(frozen=True)
class Inventory:
    """The parts of all the files of an organisation."""

    parts: frozenset[FilePart]
    digest: int


class FileStore:
    def __init__(self, database: Database) -> None:
        self._files = database[FILES]

    async def add(self, file: WaczFile) -> None:
        await self._files.insert(file.to_row())

    async def find(self, org_id: UUID, file_id: UUID) -> WaczFile | None:
        return WaczFile.maybe(await self._files.find_one({"_id": file_id, "org_id": org_id}))

    async def lock(self, file: WaczFile) -> bool:
        """Makes a transaction conflict with the file's deletion. False if that has happened."""
        return await self._files.update({"_id": file.id}, {"$inc": {"locks": 1}})

    async def of_item(self, org_id: UUID, item_id: str) -> list[WaczFile]:
        rows = await self._files.find({"org_id": org_id, "item_id": item_id}, [("created", 1)])
        return [WaczFile.from_row(row) for row in rows]

    async def of_items(self, org_id: UUID, item_ids: Collection[str]) -> list[WaczFile]:
        where = {"org_id": org_id, "item_id": {"$in": list(item_ids)}}
        return [
            WaczFile.from_row(it)
            for it in await self._files.find(where, [("created", 1), ("_id", 1)])
        ]

    async def by_id(self, org_id: UUID, file_ids: Collection[UUID]) -> list[WaczFile]:
        rows = await self._files.find({"_id": {"$in": list(file_ids)}, "org_id": org_id})
        return [WaczFile.from_row(row) for row in rows]

    async def borrowers(self, org_id: UUID, lender_id: UUID) -> AsyncIterator[WaczFile]:
        where = {"borrows": lender_id, "org_id": org_id}
        async for rows in self._files.batches(where, fields={"shifts": 0}, size=100):
            for row in rows:
                yield WaczFile.from_row(row)

    async def items_borrowing(self, org_id: UUID, lender_id: UUID) -> list[str]:
        """Lists the items whose files borrow from a lender, the earliest first."""
        where = {"borrows": lender_id, "org_id": org_id}
        rows = await self._files.find(where, [("created", 1)], fields=["item_id"])
        return list(dict.fromkeys(it["item_id"] for it in rows))

    async def parts_of_items(self, org_id: UUID, item_ids: Collection[str]) -> frozenset[FilePart]:
        where = {"org_id": org_id, "item_id": {"$in": list(item_ids)}}
        return _parts(await self._files.find(where, fields=["texts", "scans"]))

    async def pending_parts(self, org_id: UUID) -> frozenset[FilePart]:
        """Lists the files' documents that are still being read."""
        where = {"org_id": org_id, "$or": [{"texts": "pending"}, {"scans": "pending"}]}
        rows = await self._files.find(where, fields=["texts"])
        unread = (FilePart(it["_id"], "documents") for it in rows if it["texts"] == "pending")
        return frozenset(FilePart(it["_id"], "scans") for it in rows).union(unread)

    async def advance_texts(
        self, file: WaczFile, next_text: int | None, *, has_scans: bool = False
    ) -> bool:
        """Records how far a pass over a file's documents is. `next_text` is None at its end.

        False if the file is gone, or another controller has taken this step.
        """
        name = "scans" if file.is_at_scans else "texts"
        where = {"_id": file.id, name: "pending", "next_text": file.next_text}
        change: Row = {"next_text": next_text or 0} | ({"scans": "pending"} if has_scans else {})
        if next_text is None:
            change[name] = "ready"
        return await self._files.update(where, {"$set": change})

    async def of_older_uploads(self, org_id: UUID) -> list[UUID]:
        """Lists the uploaded files that a release which read no documents of uploads stored."""
        where = {"org_id": org_id, "charged_to": "uploads", **_OF_OLDER_RELEASE}
        return [it["_id"] for it in await self._files.find(where, fields=["_id"])]

    async def catch_up(self, file: WaczFile, has_documents: bool) -> bool:
        """Makes such a file's row like a new one's. False if it is gone, or that has been done."""
        change = setting(texts="pending" if has_documents else None, scans=None, next_text=0)
        return await self._files.update({"_id": file.id, **_OF_OLDER_RELEASE}, change)

    async def keep_public_copy(self, file: WaczFile, copy: PublicCopy) -> bool:
        """Records a file's public copy. False if the file is gone, or has another by now."""
        free = [{"public_copy": None}, {"public_copy.location.key": copy.location.key}]
        return await self._files.update({"_id": file.id, "$or": free}, setting(public_copy=copy))

    async def drop_public_copy(self, file: WaczFile, copy: PublicCopy) -> None:
        where = {"_id": file.id, "public_copy.location.key": copy.location.key}
        await self._files.update(where, setting(public_copy=None, wrong_bytes_at=now()))

    async def set_damage(self, file: WaczFile, damage: Damage | None) -> None:
        """Marks or unmarks a file, unless its mark has changed since `file` was read."""
        has_changed = any(it and it.problem == "changed" for it in (file.damage, damage))
        wrong = {"wrong_bytes_at": now()} if has_changed else {}
        where = {"_id": file.id, "damage.found": file.damage.found if file.damage else None}
        await self._files.update(where, setting(damage=damage, **wrong))

    async def claim_check(self, file: WaczFile, unless_since: datetime) -> bool:
        """Takes the turn to read a file for a check. False if another has begun since then."""
        where = {"_id": file.id, "last_check": {"$not": {"$gt": unless_since}}}
        return await self._files.update(where, setting(last_check=now()))

    async def inventory(self, org_id: UUID, known: Inventory | None = None) -> Inventory:
        """`known` if it still holds, which is far quicker to check than to read again."""
        where = {"org_id": org_id}
        if known:
            group = {"_id": None, "digest": {"$sum": _PARTS_HASH}}
            sums = await self._files.aggregate([{"$match": where}, {"$group": group}])
            if sum(row["digest"] for row in sums) == known.digest:
                return known
        rows = await self._files.find(where, fields={"hash": _PARTS_HASH, "texts": 1, "scans": 1})
        return Inventory(_parts(rows), sum(row["hash"] for row in rows))

    async def owner_in_all_orgs(self, file_id: UUID) -> UUID | None:
        row = await self._files.find_one({"_id": file_id})
        return row["org_id"] if row else None

    async def owners_in_all_orgs(self) -> list[UUID]:
        rows = await self._files.aggregate([{"$group": {"_id": "$org_id"}}])
        return [row["_id"] for row in rows]

    async def charges(self, org_id: UUID, item_id: str | None = None) -> dict[Account, int]:
        """The bytes that an organisation's files, or one item's, are charged to each account."""
        where = {"org_id": org_id} | ({"item_id": item_id} if item_id else {})
        group = {"_id": "$charged_to", "size": {"$sum": {"$ifNull": ["$stored_size", "$size"]}}}
        rows = await self._files.aggregate([{"$match": where}, {"$group": group}])
        return {row["_id"]: row["size"] for row in rows if row["_id"]}

    async def delete_of_item(self, org_id: UUID, item_id: str) -> None:
        await self._files.delete({"org_id": org_id, "item_id": item_id})
