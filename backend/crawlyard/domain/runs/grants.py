"""Shares each host's request budget among all the workers, of any organisation, that want it."""

import asyncio
import time
from collections.abc import Mapping
from typing import TypedDict
from weakref import WeakValueDictionary

from crawlyard.clock import after
from crawlyard.protocol.messages import Grant
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

GRANT_SECONDS = 6
TURN_SECONDS = 6
"""How long a worker keeps its slot when there are more workers than slots."""

HOST_GRANTS = CollectionSchema(
    "host_grants",
    owner=Owner.platform(),
    exported=False,
    indexes=[index("holders.worker"), index("holders.run"), EXPIRING],
)


class Holder(TypedDict):
    """A worker's hold on some of a host's slots."""

    worker: str
    run: str
    held: int
    expires: float


def share_out(
    holders: list[Holder], asking: Holder, slots: int, now: float
) -> tuple[int, list[Holder]]:
    """Works out the asking worker's slots, and the host's new list of holders.

    `asking["held"]` is what it may be using. A slot passes on only after its holder has reported
    giving it up, or has gone silent.
    """
    others = [it for it in holders if it["worker"] != asking["worker"] and it["expires"] > now]
    # Runs share first, and then the workers of each, so scale buys no larger share.
    ordered = sorted([*others, asking], key=lambda it: (it["run"], it["worker"]))
    runs = list(dict.fromkeys(it["run"] for it in ordered))
    own = [it["worker"] for it in ordered if it["run"] == asking["run"]]
    turn = int(now // TURN_SECONDS)
    for_run = _part(slots, runs.index(asking["run"]), len(runs), turn)
    fair = _part(for_run, own.index(asking["worker"]), len(own), turn // len(runs))
    granted = max(0, min(fair, slots - sum(it["held"] for it in others)))
    return granted, [*others, {**asking, "held": max(granted, asking["held"])}]


def _part(slots: int, rank: int, among: int, turn: int) -> int:
    """Gives one sharer its slots. Spare ones go round, if some would otherwise never get one."""
    each, spare = divmod(slots, among)
    return each + ((rank + (0 if each else turn * spare)) % among < spare)


class GrantStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._hosts = database[HOST_GRANTS]
        self._slots = settings.host_concurrency
        self._rate = settings.host_rate
        self._renewing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def renew(self, run_id: str, worker: str, claims: Mapping[str, int]) -> dict[str, Grant]:
        """Renews a worker's grants for the hosts that it claims, and gives up its others."""
        where = {"$or": [{"_id": {"$in": list(claims)}}, {"holders.worker": worker}]}
        rows = {row["_id"]: row for row in await self._hosts.find(where)}
        if rows.keys() - claims.keys():
            await self._leave({"_id": {"$nin": list(claims)}}, "worker", worker)
        granted = await asyncio.gather(
            *(
                self._renew(host, rows.get(host), run_id, worker, held)
                for host, held in claims.items()
            )
        )
        return {
            host: Grant(slots, self._rate * slots / self._slots, GRANT_SECONDS)
            for host, slots in zip(claims, granted, strict=True)
        }

    async def release_worker(self, worker: str) -> None:
        await self._leave({}, "worker", worker)

    async def release_run(self, run_id: str) -> None:
        await self._leave({}, "run", run_id)

    async def _leave(self, hosts: Row, field: str, value: str) -> None:
        await self._hosts.update_many(
            {**hosts, f"holders.{field}": value},
            {"$pull": {"holders": {field: value}}, "$inc": {"version": 1}},
        )

    async def _renew(self, host: str, row: Row | None, run_id: str, worker: str, held: int) -> int:
        # Of workers that race for a host's row one wins, and all the others would race again.
        lock = self._renewing.setdefault(host, asyncio.Lock())
        has_waited = lock.locked()
        async with lock:
            if has_waited:
                row = await self._hosts.find_one({"_id": host})
            return await self._swap(host, row, run_id, worker, held)

    async def _swap(self, host: str, row: Row | None, run_id: str, worker: str, held: int) -> int:
        while True:
            now = time.time()
            asking = Holder(worker=worker, run=run_id, held=held, expires=now + GRANT_SECONDS)
            granted, holders = share_out(row["holders"] if row else [], asking, self._slots, now)
            version = row["version"] if row else 0
            fields = {"holders": holders, "version": version + 1, "expires": after(600)}
            try:
                await self._hosts.update(
                    {"_id": host, "version": version}, {"$set": fields}, upsert=True
                )
            except Duplicate:
                row = await self._hosts.find_one({"_id": host})
            else:
                return granted
