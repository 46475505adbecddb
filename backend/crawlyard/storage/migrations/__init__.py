"""Brings a database that an earlier release wrote up to the schema that this one reads.

`migrate` runs the steps that `steps` lists, and `batches` helps a step to rewrite many rows. Every
other module is one step. A step works on plain rows and imports no model, because models go on
changing after it is written.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from uuid import uuid4

from crawlyard.errors import SetupError
from crawlyard.storage.leases import LEASE_SECONDS, Leases
from crawlyard.storage.migrations.steps import STEPS
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import META, CollectionSchema, declared_in

_SCHEMA = {"_id": "schema"}


async def migrate(database: Database) -> None:
    """Returns once the database is up to date. Of processes that start together, one does it."""
    schemas = declared_in("crawlyard.domain", "crawlyard.storage")
    indexes = [(it.name, it.indexes) for it in schemas]
    wanted = {
        "version": len(STEPS) + 1,
        "indexes": hashlib.sha256(repr(indexes).encode()).hexdigest(),
    }
    leases = Leases(database, uuid4().hex)
    while await database[META].find_one(_SCHEMA) != {**_SCHEMA, **wanted}:
        if not await leases.acquire("migration"):
            await asyncio.sleep(0.1)
            continue
        renewing = asyncio.create_task(_renew(leases))
        try:
            await _upgrade(database, schemas)
            await database[META].update(_SCHEMA, {"$set": wanted}, upsert=True)
        finally:
            renewing.cancel()
            await leases.release_all()


async def _upgrade(database: Database, schemas: Sequence[CollectionSchema]) -> None:
    latest = len(STEPS) + 1
    schema = await database[META].find_one(_SCHEMA)
    version = schema["version"] if schema else latest
    if version > latest:
        raise SetupError(
            f"The database has schema version {version} but this Crawlyard reads only up to "
            f"{latest}: install a newer release."
        )
    # An old unique index could refuse what a step writes, and a new one what it has yet to rewrite.
    await asyncio.gather(*(database[it].drop_indexes_except(it.indexes) for it in schemas))
    for number in range(version, latest):
        await STEPS[number - 1](database)
        await database[META].update(_SCHEMA, {"$set": {"version": number + 1}})
    await asyncio.gather(*(database[it].create_indexes(it.indexes) for it in schemas))


async def _renew(leases: Leases) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 3)
        await leases.renew_all()
