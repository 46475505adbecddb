"""Holds a migration back while an earlier release runs, since that would write outdated rows."""

import asyncio
from time import monotonic

import structlog

from crawlyard.storage.connection import APP_SUFFIX
from crawlyard.storage.leases import LEASE_SECONDS, PRESENCE, expiry_times
from crawlyard.storage.mongo import Database

WATCH_SECONDS = LEASE_SECONDS / 2
"""A living controller renews its lease twice in this time."""
ENDING_SECONDS = 45
"""Kubernetes kills a pod 30 s after asking it to end."""
log = structlog.get_logger()


async def wait_for_its_end(database: Database) -> None:
    await _wait_for_controllers(database)
    await _wait_for_connections(database)


async def _wait_for_controllers(database: Database) -> None:
    """Waits for as long as a controller is alive. This release's start only after the migration.

    A lease that has lapsed proves nothing, because the upgrade may have restarted MongoDB, so this
    watches for renewals.
    """
    seen = await expiry_times(database, PRESENCE)
    while seen:
        await asyncio.sleep(WATCH_SECONDS)
        before, seen = seen, await expiry_times(database, PRESENCE)
        if seen.items() <= before.items():
            return
        log.warning("waiting to migrate: stop the earlier release's api, controller and search")


async def _wait_for_connections(database: Database) -> None:
    """Gives an api that was stopped together with the controllers the time to end.

    It waits no longer, because a connection does not say which database it is for, and so may be
    another deployment's.
    """
    give_up = monotonic() + ENDING_SECONDS
    while any(not it.endswith(APP_SUFFIX) for it in await database.orphans.processes()):
        if monotonic() > give_up:
            log.warning("migrating, although an earlier release is still connected to this server")
            return
        await asyncio.sleep(0.25)
