"""Connects to MongoDB and S3, and gives the wiring from which a role builds its services."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path
from time import monotonic

import structlog
from pydantic import SecretStr

from crawlyard.actions.kinds import find_kinds
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.clients.scraper import ScraperClient
from crawlyard.domain.ownership import all_schemas
from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.settings import Settings
from crawlyard.storage.locations import DEFAULT_STORAGE, Storages
from crawlyard.storage.migrations import migrate
from crawlyard.storage.mongo import Database
from crawlyard.storage.objects import ObjectStore
from crawlyard.storage.secret import load_keys
from crawlyard.wiring import Wiring


@asynccontextmanager
async def connect(settings: Settings, key_file: Path | None = None) -> AsyncIterator[Wiring]:
    mongo_url = _required(settings.mongo_url, "MONGO_URL")
    s3_url = _required(settings.s3_url, "S3_URL")
    with (
        closing(Database(mongo_url, wait_seconds=5)) as database,
        closing(ObjectStore(s3_url, settings.ca_bundle)) as objects,
    ):
        await _await_servers(database, objects, settings.start_wait_seconds)
        await migrate(database, all_schemas())
        secret = settings.secret_key.get_secret_value() if settings.secret_key else None
        keys = await load_keys(database, secret, key_file)
        wiring = wire(settings, database, objects, keys)
        async with aclosing(wiring.get(ScraperClient)):
            yield wiring


def wire(settings: Settings, database: Database, objects: ObjectStore, keys: Keys) -> Wiring:
    """Makes the wiring over these connections, with every kind of run registered."""
    wiring = Wiring(settings, database, Storages(**{DEFAULT_STORAGE: objects}), keys)
    for kind in find_kinds():
        wiring.get(RunKinds).register(wiring.get(kind))
    return wiring


async def _await_servers(database: Database, objects: ObjectStore, seconds: float) -> None:
    give_up = monotonic() + seconds
    for check in (database.check, objects.check):
        while True:
            try:
                await check()
                break
            except SetupError as error:
                if monotonic() >= give_up:
                    raise
                structlog.get_logger().info("waiting to start", reason=str(error))
                await asyncio.sleep(1)


def _required(value: SecretStr | None, name: str) -> str:
    if value is None:
        raise SetupError(f"Set CRAWLYARD_{name}, or use `crawlyard serve`, which brings its own.")
    return value.get_secret_value()
