"""Says in which storage an object lies, so that rows stay right when there are several buckets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from crawlyard.errors import SetupError
from crawlyard.storage.objects import ObjectStore

DEFAULT_STORAGE = "default"
"""The name of the bucket that `CRAWLYARD_S3_URL` gives."""


@dataclass(frozen=True)
class Location:
    storage: str
    key: str


class Storages:
    """The deployment's buckets, by name."""

    def __init__(self, **by_name: ObjectStore) -> None:
        self._by_name = by_name

    def __iter__(self) -> Iterator[ObjectStore]:
        return iter(self._by_name.values())

    def for_writing(self, org_id: UUID) -> str:
        """Names the storage that takes this organisation's new objects."""
        return DEFAULT_STORAGE

    def of(self, location: Location) -> ObjectStore:
        with suppress(KeyError):
            return self._by_name[location.storage]
        raise SetupError(
            f"{location.key} is in the storage {location.storage}, which is not set up."
        )

    async def delete(self, *locations: Location) -> None:
        for name in {it.storage for it in locations}:
            within = [it for it in locations if it.storage == name]
            await self.of(within[0]).delete([it.key for it in within])

    async def delete_under(self, prefix: str, keep: Iterable[Location] = ()) -> None:
        """Deletes the objects with this prefix in every storage, also those that no row names."""
        kept = set(keep)
        for name, objects in self._by_name.items():
            async for keys in objects.keys(prefix):
                await objects.delete([it for it in keys if Location(name, it) not in kept])

    async def abort_uploads(self, prefix: str) -> None:
        for objects in self:
            await objects.abort_uploads(prefix)
