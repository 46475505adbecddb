"""Wires the real services and stores over mongomock-motor, so that rules are tested with no server.

Only the connection is replaced. A failed transaction is undone and unique indexes hold, but nothing
races, expires or reaches a bucket: tests of those need real servers.
"""

from collections import Counter
from copy import deepcopy
from unittest.mock import DEFAULT, patch

import mongomock.aggregate
import mongomock.collection
import mongomock.filtering
from mongomock_motor import AsyncMongoMockClient

from crawlyard.actions.connect import wire
from crawlyard.domain.ownership import all_schemas
from crawlyard.keys import Keys
from crawlyard.settings import Settings
from crawlyard.storage import mongo
from crawlyard.storage.objects import ObjectStore


def wire_in_memory(**settings):
    """A `Wiring` over an empty database."""
    with patch.multiple(mongo, Connection=_Connection, Claims=_NoClaims, Orphans=DEFAULT):
        database = mongo.Database("in memory")
    objects = object.__new__(ObjectStore)  # It has no bucket, so any use of it fails.
    return wire(Settings(**settings), database, objects, Keys("a secret for tests"))


class _Connection:
    """Stands for a replica set whose primary is always there."""

    has_primary, election, endpoints = True, None, ()

    def __init__(self, url, wait_seconds):
        self.client = self
        self.database = AsyncMongoMockClient(tz_aware=True)["crawlyard"]
        self.database.command = self._count
        for schema in all_schemas():
            for index in schema.indexes:
                if index.options.get("unique"):
                    keys = [(field, 1) for field in index.fields]
                    self.database.delegate[schema.name].create_index(keys, **index.options)

    async def start_session(self):
        return _Session(self.database.delegate._store._collections)

    async def ready(self):
        pass

    def raise_if_away(self):
        pass

    def waited(self, since):
        return 0

    async def _count(self, command, **_):
        return {"n": await self.database[command["count"]].count_documents(command["query"])}


class _NoClaims:
    """There is no other process to claim a row."""

    def __init__(self, turns):
        pass

    def is_claimed_by_another(self, row):
        return False

    async def refresh(self):
        pass

    async def withdraw(self, rows):
        pass


class _Session:
    """Undoes a transaction by putting back a copy of every collection."""

    def __init__(self, collections):
        self._collections = collections

    def __bool__(self):
        return False  # mongomock refuses any session that is true.

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    def start_transaction(self, **_):
        self._before = {name: deepcopy(it._documents) for name, it in self._collections.items()}

    async def commit_transaction(self):
        pass

    async def abort_transaction(self):
        for name, collection in self._collections.items():
            collection._documents.clear()
            collection._documents.update(self._before.get(name, {}))


def _sort_by_count(rows, _, field):
    counts = Counter(row.get(field.removeprefix("$")) for row in rows)
    return [{"_id": value, "count": count} for value, count in counts.most_common()]


def _values_at(path, row, values_at=mongomock.filtering.iter_key_candidates):
    """To MongoDB, `ending.state` is missing where `ending` is null, and so it matches null."""
    return [mongomock.filtering.NOTHING] if path and row is None else values_at(path, row)


# Where mongomock 4.3 differs from MongoDB in what the stores use.
mongomock.aggregate._PIPELINE_HANDLERS["$sortByCount"] = _sort_by_count
mongomock.filtering.iter_key_candidates = _values_at
mongomock.collection.BSON = None  # It checks rows with an encoder that refuses UUIDs.
