"""Stores API keys: bearer tokens for programs, each with a role in one organisation."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Listing, Record, Window, list_records, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

PREFIX = "cy_"

API_KEYS = CollectionSchema(
    "api_keys",
    owner=Owner.org(deleted_early=True),
    exported=True,
    indexes=[unique("digest"), index("org_id created _id")],
    hashed=["digest"],
)


class ApiKey(Record):
    """An API key. Its id stands for a user's in whatever it makes, so a revoked key is kept."""

    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    name: str
    role: Role
    digest: str
    hint: str
    created: datetime = Field(default_factory=now)
    created_by: UUID
    last_used: datetime | None = None
    revoked: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} (API key)"


class ApiKeyStore:
    def __init__(self, database: Database) -> None:
        self._keys = database[API_KEYS]

    async def create(self, org_id: UUID, name: str, role: Role, by: UUID) -> tuple[ApiKey, str]:
        secret = PREFIX + secrets.token_hex(24)
        key = ApiKey(
            org_id=org_id,
            name=name,
            role=role,
            digest=_digest(secret),
            hint=secret[:7],
            created_by=by,
        )
        await self._keys.insert(key.to_row())
        return key, secret

    async def find(self, org_id: UUID, key_id: UUID) -> ApiKey | None:
        return ApiKey.maybe(await self._keys.find_one({"_id": key_id, "org_id": org_id}))

    async def find_by_secret(self, secret: str) -> ApiKey | None:
        return ApiKey.maybe(await self._keys.find_one({"digest": _digest(secret)}))

    async def note_use(self, key: ApiKey) -> None:
        if key.last_used is None or key.last_used < after(-60):
            await self._keys.update({"_id": key.id}, setting(last_used=now()))

    async def page(self, org_id: UUID, window: Window) -> Listing[ApiKey]:
        where, sort = {"org_id": org_id, "revoked": False}, [("created", 1), ("_id", 1)]
        return await list_records(ApiKey, self._keys, where, sort, window)

    async def by_id(self, org_id: UUID, key_ids: Iterable[UUID]) -> dict[UUID, ApiKey]:
        rows = await self._keys.find({"_id": {"$in": list(key_ids)}, "org_id": org_id})
        return {row["_id"]: ApiKey.from_row(row) for row in rows}

    async def revoke(self, org_id: UUID, key_id: UUID) -> ApiKey:
        where = {"_id": key_id, "org_id": org_id, "revoked": False}
        if row := await self._keys.update_and_get(where, setting(revoked=True)):
            return ApiKey.from_row(row)
        raise NotFound("api_key_not_found", "There is no such API key.")

    async def descended_from(self, org_id: UUID, maker_id: UUID) -> set[UUID]:
        """The keys that a user or a key made, those that these made, and so on."""
        made = defaultdict(list)
        for row in await self._keys.find({"org_id": org_id}, fields=["created_by"]):
            made[row["created_by"]].append(row["_id"])
        found, makers = set(), [maker_id]
        while makers:
            keys = made[makers.pop()]
            found.update(keys)
            makers += keys
        return found

    async def limit(self, org_id: UUID, key_ids: Iterable[UUID], role: Role | None) -> int:
        """Lowers these keys to a role, or with None revokes them. Returns how many it changed."""
        where = {"_id": {"$in": list(key_ids)}, "org_id": org_id, "revoked": False}
        if role is None:
            return await self._keys.update_many(where, setting(revoked=True))
        return await self._keys.update_many({**where, "role": {"$gt": role}}, setting(role=role))

    async def labels_in_all_orgs(self, key_ids: Iterable[UUID]) -> dict[UUID, str]:
        rows = await self._keys.find({"_id": {"$in": list(key_ids)}})
        return {row["_id"]: ApiKey.from_row(row).label for row in rows}


def _digest(secret: str) -> str:
    """Hashes a secret, plainly, because it is random and far too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
