"""Brings a database that an earlier release wrote up to the schema that this one reads.

`migrate` runs the steps that `steps` lists, and `batches` helps a step to rewrite many rows. Every
other module is one step. A step works on plain rows and imports no model, because models go on
changing after it is written.
"""

import asyncio
import hashlib
from uuid import uuid4

from crawlyard.errors import SetupError
from crawlyard.storage.leases import LEASE_SECONDS, Leases
from crawlyard.storage.migrations.steps import STEPS
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import INDEXES

_SCHEMA = {"_id": "schema"}


async def migrate(database: Database) -> None:
    wanted = {
        "version": len(STEPS) + 1,
        "indexes": hashlib.sha256(repr(INDEXES).encode()).hexdigest(),
    }
    leases = Leases(database, uuid4().hex)
    while await database["meta"].find_one(_SCHEMA) != {**_SCHEMA, **wanted}:
        if not await leases.acquire("migration"):
            await asyncio.sleep(0.1)
            continue
        renewing = asyncio.create_task(_renew(leases))
        try:
            await _upgrade(database)
            await database["meta"].update(_SCHEMA, {"$set": wanted}, upsert=True)
        finally:
            renewing.cancel()
            await leases.release_all()


async def _upgrade(database: Database) -> None:
    latest = len(STEPS) + 1
    schema = await database["meta"].find_one(_SCHEMA)
    version = schema["version"] if schema else latest
    if version > latest:
        raise SetupError(
            f"The database has schema version {version} but this Crawlyard reads only up to "
            f"{latest}: install a newer release."
        )
    for number in range(version, latest):
        await STEPS[number - 1](database)
        await database["meta"].update(_SCHEMA, {"$set": {"version": number + 1}})
    await asyncio.gather(*(database[name].create_indexes(it) for name, it in INDEXES.items()))


async def _renew(leases: Leases) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 3)
        await leases.renew_all()
