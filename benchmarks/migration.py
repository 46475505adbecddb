"""Migrating the first release's database, with a million pages and as many ledger rows"""

import asyncio
import os
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import psutil

from benchmarks.measuring import Usage, report
from crawlyard.domain.ownership import all_schemas
from crawlyard.storage.migrations import migrate
from crawlyard.storage.mongo import Database
from tests.upgrade.kept_data import KEPT
from tests.upgrade.lone_mongod import copies_of, kept_rows, lone_mongod

COUNT = int(os.environ.get("ROWS", 1_000_000))
_LARGE = ("pages", "ledger")


def run(folder: Path) -> None:
    (data := folder / "data").mkdir()
    with lone_mongod(data) as url:
        asyncio.run(_fill(url, folder / "kept"))
        # A new process, so that its memory is the migration's alone.
        migrating = get_context("spawn").Process(target=_migrate, args=(url,))
        migrating.start()
        migrating.join()
        assert migrating.exitcode == 0


async def _fill(url: str, folder: Path) -> None:
    rows = await asyncio.to_thread(kept_rows, KEPT / "3b7a5fc", folder)
    with closing(Database(url)) as database:
        for name, own in rows.items():
            await database.named(name).insert_many(own)
        for schema in (it for it in all_schemas() if it.name in _LARGE):
            for batch in copies_of(rows[schema.name], COUNT):
                await database[schema].insert_many(batch)
            await database[schema].create_indexes(schema.indexes)


def _migrate(url: str) -> None:
    async def work() -> None:
        with closing(Database(url)) as database:
            await migrate(database, schemas)

    schemas, own = all_schemas(), psutil.Process()
    before, started = own.memory_info().rss, perf_counter()
    with Usage(lambda: [own]) as usage:
        asyncio.run(work())
    report(f"{COUNT:,} pages and as many ledger rows", f"{perf_counter() - started:.0f} s")
    megabytes = f"{usage.peak_bytes / 2**20:.0f} MiB, of which {before / 2**20:.0f} at its start"
    report("Peak memory of the migrating process", megabytes)
