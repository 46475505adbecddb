"""Stores profiles, which are saved logins that crawls can use."""

import hashlib
from collections.abc import Collection
from datetime import datetime
from uuid import UUID, uuid4

import orjson
from pydantic import Field, TypeAdapter

from crawlyard.clock import now
from crawlyard.errors import NotFound, TooLarge
from crawlyard.keys import Keys
from crawlyard.protocol.sessions import Login
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Record, Window, list_records, tag_counts
from crawlyard.storage.schema import CollectionSchema, Owner, index

MAX_LOGIN_BYTES = 8 * 2**20

_SORTS = {"modified": "modified", "created": "created", "name": "name", "url": "first_origin"}

PROFILES = CollectionSchema(
    "profiles",
    owner=Owner.org(),
    exported=True,
    indexes=[index(f"org_id {order} _id") for order in _SORTS.values()],
)
PROFILE_LOGINS = CollectionSchema(
    "profile_logins",
    owner=Owner.org(),
    exported=False,
    indexes=[index("org_id")],
    encrypted=["login"],
)


class Profile(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    name: str
    description: str | None = ""
    tags: list[str] = []
    origins: list[str] = []
    first_origin: str | None = None
    base_id: UUID | None = None
    crawler_channel: str = "default"
    proxy_id: str | None = None
    created: datetime = Field(default_factory=now)
    created_by: UUID
    modified: datetime = Field(default_factory=now)
    modified_by: UUID
    version: int = 0
    """Rises with each login that is saved."""
    size: int = 0
    sha256: str = ""


class ProfileStore:
    """Keeps each login encrypted and apart from its profile, so that no list reads it."""

    def __init__(self, database: Database, keys: Keys) -> None:
        self._profiles = database[PROFILES]
        self._logins = database[PROFILE_LOGINS]
        self._keys = keys

    async def get(self, org_id: UUID, profile_id: UUID) -> Profile:
        return _found(await self._profiles.find_one({"_id": profile_id, "org_id": org_id}))

    async def claim(self, org_id: UUID, profile_id: UUID) -> Profile:
        """Reads a profile and writes to its row, so that using it conflicts with deleting it."""
        where = {"_id": profile_id, "org_id": org_id}
        return _found(await self._profiles.update_and_get(where, {"$inc": {"locks": 1}}))

    async def names(
        self, org_ids: Collection[UUID], ids: Collection[UUID | None]
    ) -> dict[UUID | None, str]:
        where = {"_id": {"$in": list(ids)}, "org_id": {"$in": list(org_ids)}}
        rows = await self._profiles.find(where, fields=["name"]) if any(ids) else []
        return {row["_id"]: row["name"] for row in rows}

    async def page(self, org_id: UUID, user_id: UUID | None, window: Window) -> Listing[Profile]:
        where = {"org_id": org_id, **({"created_by": user_id} if user_id else {})}
        sort = window.sort(_SORTS, [(it, window.direction or -1) for it in ("modified", "_id")])
        return await list_records(Profile, self._profiles, where, sort, window)

    async def tag_counts(self, org_id: UUID) -> dict[str, int]:
        return await tag_counts(self._profiles, {"org_id": org_id})

    async def count(self, org_id: UUID) -> int:
        return await self._profiles.count({"org_id": org_id})

    async def total_size(self, org_id: UUID) -> int:
        return await self._profiles.total({"org_id": org_id}, "size")

    async def save(self, profile: Profile, login: Login | None) -> Profile:
        where = {"_id": profile.id, "org_id": profile.org_id}
        if login:
            login.version = profile.version + 1
            sealed = self._keys.encrypt(orjson.dumps(login).decode())
            if len(sealed) > MAX_LOGIN_BYTES:
                raise TooLarge("profile_too_large", f"A profile may hold {MAX_LOGIN_BYTES} bytes.")
            await self._logins.update(where, {"$set": {"login": sealed}}, upsert=True)
            profile = profile.model_copy(
                update={
                    "version": login.version,
                    "origins": login.origins,
                    "first_origin": next(iter(login.origins), None),
                    "size": len(sealed),
                    "sha256": hashlib.sha256(sealed.encode()).hexdigest(),
                }
            )
        await self._profiles.update(where, {"$set": profile.to_row()}, upsert=True)
        return profile

    async def login(self, org_id: UUID, profile_id: UUID) -> Login | None:
        row = await self._logins.find_one({"_id": profile_id, "org_id": org_id})
        return TypeAdapter(Login).validate_json(self._keys.decrypt(row["login"])) if row else None

    async def delete(self, profile: Profile) -> None:
        for collection in (self._profiles, self._logins):
            await collection.delete({"_id": profile.id, "org_id": profile.org_id})


def _found(row: Row | None) -> Profile:
    if row is None:
        raise NotFound("profile_not_found", "There is no such profile.")
    return Profile.from_row(row)
