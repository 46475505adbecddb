"""Stores lists of seeds. A list never changes, so a crawl can always show those that it used."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID, uuid4

import orjson
from pydantic import Field

from crawlyard.errors import Invalid
from crawlyard.keys import Keys
from crawlyard.protocol.config import Seed
from crawlyard.protocol.seeds import decode_seed, encode_seed, seed_url
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Record, Window
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique
from crawlyard.urls.parse import origin_of, split_login

CHUNK_SEEDS = 1000
CHUNK_CHARACTERS = 2**20
MAX_LOGINS = 1000

SEED_LISTS = CollectionSchema(
    "seed_lists", owner=Owner.org(), exported=True, indexes=[index("org_id")], encrypted=["logins"]
)
SEED_CHUNKS = CollectionSchema(
    "seed_chunks", owner=Owner.org(), exported=True, indexes=[unique("org_id list_id start")]
)


class SeedList(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    count: int
    first: str
    digest: str
    limits_depth: bool = False
    """Whether any seed has its own depth or extra hops."""
    logins: str | None = None
    """Encrypted: the `user:password@` of seeds, by origin."""


@dataclass
class NewSeeds:
    """Seeds that are ready to be stored, with their passwords taken out."""

    encoded: list[str]
    logins: dict[str, str]
    limits_depth: bool = False

    @classmethod
    def of(cls, seeds: Iterable[Seed | str]) -> "NewSeeds":
        """Prepares seeds for storing. A string is a URL that has already been parsed."""
        new = cls([], {})
        for seed in seeds:
            if isinstance(seed, str):
                new.encoded.append(new._take_login(seed))
                continue
            urls = {"url": new._take_login(seed.url)}
            if isinstance(seed.sitemap, str):
                urls["sitemap"] = new._take_login(seed.sitemap)
            new.encoded.append(encode_seed(seed.model_copy(update=urls)))
            new.limits_depth |= bool(seed.extra_hops) or (seed.depth or 0) > 0
        return new

    @property
    def digest(self) -> str:
        return hashlib.sha256("\n".join(self.encoded).encode()).hexdigest()

    def inheriting(self, logins: dict[str, str]) -> "NewSeeds":
        """Keeps the earlier list's login for each site that stays, as replies leave them out."""
        origins = {origin_of(seed_url(it)) for it in self.encoded} if logins else set()
        kept = {origin: login for origin, login in logins.items() if origin in origins}
        return replace(self, logins=kept | self.logins)

    def _take_login(self, url: str) -> str:
        url, login = split_login(url) if "@" in url else (url, None)
        if login:
            self.logins[origin_of(url)] = login
            if len(self.logins) > MAX_LOGINS:
                raise Invalid("too_many_logins", f"At most {MAX_LOGINS} sites may have a login.")
        return url


class SeedListStore:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._lists = database[SEED_LISTS]
        self._chunks = database[SEED_CHUNKS]
        self._keys = keys

    async def add(self, org_id: UUID, seeds: NewSeeds) -> SeedList:
        seed_list = SeedList(
            org_id=org_id,
            count=len(seeds.encoded),
            first=seed_url(seeds.encoded[0]),
            digest=seeds.digest,
            limits_depth=seeds.limits_depth,
            logins=self._keys.encrypt(orjson.dumps(seeds.logins).decode())
            if seeds.logins
            else None,
        )
        await self._lists.insert(seed_list.to_row())
        owner = {"org_id": org_id, "list_id": seed_list.id}
        await self._chunks.insert_many([{**owner, **chunk} for chunk in _chunks(seeds.encoded)])
        return seed_list

    async def get(self, org_id: UUID, list_id: UUID) -> SeedList:
        row = await self._lists.find_one({"_id": list_id, "org_id": org_id})
        assert row is not None, "a list is kept for as long as anything refers to it"
        return SeedList.from_row(row)

    def holds(self, seed_list: SeedList, seeds: NewSeeds) -> bool:
        """Whether the list has these seeds. Those that come without their passwords count."""
        same_logins = not seeds.logins or seeds.logins == self.logins(seed_list)
        return seed_list.digest == seeds.digest and same_logins

    async def delete(self, org_id: UUID, list_id: UUID) -> None:
        await self._chunks.delete({"org_id": org_id, "list_id": list_id})
        await self._lists.delete({"_id": list_id, "org_id": org_id})

    def logins(self, seed_list: SeedList) -> dict[str, str]:
        return orjson.loads(self._keys.decrypt(seed_list.logins)) if seed_list.logins else {}

    async def page(self, org_id: UUID, list_id: UUID, total: int, window: Window) -> Listing[Seed]:
        seeds = await self.read(org_id, list_id, window.skip, window.size)
        return Listing([decode_seed(it) for it in seeds], total)

    async def read(self, org_id: UUID, list_id: UUID, start: int, count: int) -> list[str]:
        where = {
            "org_id": org_id,
            "list_id": list_id,
            "start": {"$gt": start - CHUNK_SEEDS, "$lt": start + count},
        }
        seeds: list[str] = []
        for chunk in await self._chunks.find(where, [("start", 1)]):
            seeds += chunk["seeds"][max(0, start - chunk["start"]) :]
        return seeds[:count]


def _chunks(seeds: Sequence[str]) -> Iterator[Row]:
    start = size = 0
    for at, seed in enumerate(seeds, 1):
        size += len(seed)
        if at - start == CHUNK_SEEDS or size >= CHUNK_CHARACTERS or at == len(seeds):
            yield {"start": start, "seeds": seeds[start:at]}
            start, size = at, 0
