"""Brings a database that an earlier release wrote up to the schema that this one reads.

`migrate` waits for the `earlier_release` to end and runs the steps that `steps` lists. `batches`
helps a step to rewrite many rows, and every other module is one step. A step works on plain rows
and imports no model, because models go on changing after it is written.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from uuid import uuid4

import structlog

from crawlyard.errors import SetupError
from crawlyard.storage.leases import LEASE_SECONDS, Leases
from crawlyard.storage.migrations import earlier_release
from crawlyard.storage.migrations.steps import STEPS
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import META, VERSION, CollectionSchema

_SCHEMA = {"_id": "schema"}
log = structlog.get_logger()


async def migrate(database: Database, schemas: Sequence[CollectionSchema]) -> None:
    """Returns once the database is up to date. Of processes that start together, one does it."""
    indexes = repr([(it.name, it.indexes) for it in schemas])
    wanted = {"version": VERSION, "indexes": hashlib.sha256(indexes.encode()).hexdigest()}
    leases = Leases(database, uuid4().hex)
    while await database[META].find_one(_SCHEMA) != {**_SCHEMA, **wanted}:
        if not await leases.acquire("migration"):
            await asyncio.sleep(0.1)
            continue
        renewing = asyncio.create_task(_renew(leases))
        try:
            await _upgrade(database, schemas)
            finished = {"$set": wanted, "$unset": {"reached": ""}}
            await database[META].update(_SCHEMA, finished, upsert=True)
        finally:
            renewing.cancel()
            await leases.release_all()


async def _upgrade(database: Database, schemas: Sequence[CollectionSchema]) -> None:
    row = await database[META].find_one(_SCHEMA) or {"version": VERSION}
    if row["version"] > VERSION:
        raise SetupError(
            f"The database has schema version {row['version']} but this Crawlyard reads only up "
            f"to {VERSION}: install a newer release."
        )
    reached: int = row.get("reached") or row["version"]
    if reached < VERSION:
        await earlier_release.wait_for_its_end(database)
        # The version rises first, so that no earlier release opens half-migrated rows.
        await database[META].update(_SCHEMA, {"$set": {"version": VERSION, "reached": reached}})
    # An old unique index could refuse what a step writes, and a new one what it has yet to rewrite.
    await asyncio.gather(*(database[it].drop_indexes_except(it.indexes) for it in schemas))
    for version, step in enumerate(STEPS[reached - 1 :], reached + 1):
        log.info("migrating the database", to_version=version, last_version=VERSION)
        await step(database)
        await database[META].update(_SCHEMA, {"$set": {"reached": version}})
    await asyncio.gather(*(database[it].create_indexes(it.indexes) for it in schemas))


async def _renew(leases: Leases) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 3)
        await leases.renew_all()
