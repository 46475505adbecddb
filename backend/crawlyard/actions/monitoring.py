"""Tells an orchestrator whether the servers answer, and a monitoring system how busy they are."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.errors import SetupError, Unavailable
from crawlyard.protocol.states import ACTIVE
from crawlyard.storage.leases import PRESENCE, count_held
from crawlyard.storage.locations import Storages
from crawlyard.storage.mongo import Database, DatabaseError

READY_SECONDS = 3


@dataclass(frozen=True)
class Figures:
    """Totals over all organisations."""

    crawls_by_state: Mapping[str, int]
    tasks_due_by_kind: Mapping[str, int]
    controllers: int
    stored_bytes: int


@dataclass
class Monitoring:
    _database: Database
    _storages: Storages
    _items: ItemStore
    _orgs: OrgStore
    _tasks: TaskStore

    async def check_ready(self) -> None:
        checks = [("MongoDB", self._database.ping), *(("S3", it.ping) for it in self._storages)]
        for name, check in checks:
            try:
                await asyncio.wait_for(check(), READY_SECONDS)
            except (TimeoutError, DatabaseError, SetupError):
                raise Unavailable("not_ready", f"{name} does not answer.") from None

    async def figures(self) -> Figures:
        crawls = await self._items.active_by_state_in_all_orgs()
        return Figures(
            crawls_by_state={state.value: crawls.get(state, 0) for state in ACTIVE},
            tasks_due_by_kind=await self._tasks.kinds_due_in_all_orgs(),
            controllers=await count_held(self._database, PRESENCE),
            stored_bytes=await self._orgs.bytes_in_all_orgs(),
        )
