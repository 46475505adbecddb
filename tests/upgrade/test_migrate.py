"""The migration as a whole, on the rows that the first release wrote."""

import asyncio
import tracemalloc
from itertools import count

import pytest
from pymongo import MongoClient

from crawlyard.storage.leases import PRESENCE, Leases
from crawlyard.storage.migrations import batches, earlier_release, migrate
from crawlyard.storage.migrations.steps import STEPS
from crawlyard.storage.mongo import Collection
from crawlyard.storage.schema import VERSION
from tests.support.waiting import until
from tests.upgrade.kept_data import KEPT
from tests.upgrade.lone_mongod import copies_of, kept_rows

WRITES = ("insert", "insert_many", "update", "update_many", "update_each", "delete")


@pytest.fixture(scope="module")
def old_rows(tmp_path_factory):
    return kept_rows(KEPT / "3b7a5fc", tmp_path_factory.mktemp("kept"))


async def restore(database, rows):
    async def put_back(name):
        await database.named(name).delete({})
        await database.named(name).insert_many(rows[name])

    await asyncio.gather(*map(put_back, rows))


async def contents(database, names):
    return {name: await database.named(name).find({}, [("_id", 1)]) for name in names}


@pytest.mark.large
async def test_a_migration_that_is_cut_short_after_any_write_ends_as_a_whole_one_does(
    database, old_rows, monkeypatch
):
    await restore(database, old_rows)
    before = await contents(database, old_rows)
    await migrate(database, [])
    after = await contents(database, old_rows)
    changed = {name: rows for name, rows in before.items() if rows != after[name]}
    whole = {name: after[name] for name in changed}

    def dying_after(write):
        async def call(self, *arguments, **options):
            result = await write(self, *arguments, **options)
            if self._name != "leases" and next(writes) == allowed:
                raise InterruptedError
            return result

        return call

    for name in WRITES:
        monkeypatch.setattr(Collection, name, dying_after(getattr(Collection, name)))
    monkeypatch.setattr(batches, "BATCH_ROWS", 10)
    writes, allowed, stopped_in = count(1), 0, []
    while None not in stopped_in:
        await restore(database, changed)
        writes, allowed = count(1), len(stopped_in) + 1
        with pytest.raises(InterruptedError):
            await migrate(database, [])
        schema = await database.named("meta").find_one({"_id": "schema"})
        assert schema["version"] == VERSION, "the first release would open half-migrated rows"
        stopped_in.append(schema.get("reached"))
        await migrate(database, [])
        assert await contents(database, changed) == whole, f"after write {allowed}"
    assert await contents(database, old_rows) == after
    assert set(stopped_in) == {*range(1, VERSION + 1), None}


async def test_no_step_runs_while_a_controller_of_the_earlier_release_is_alive(
    database, monkeypatch
):
    await database.named("meta").insert({"_id": "schema", "version": 1})
    controller, looks, look = Leases(database, "earlier"), [], earlier_release.expiry_times
    is_alive = await controller.acquire(f"{PRESENCE}earlier")

    async def renew_and_look(*arguments):
        if is_alive:
            await controller.renew_all()
        looks.append(await database.named("meta").find_one({}))
        return await look(*arguments)

    async def has_looked_often():
        return len(looks) > 3

    monkeypatch.setattr(earlier_release, "expiry_times", renew_and_look)
    monkeypatch.setattr(earlier_release, "WATCH_SECONDS", 0.01)
    migrating = asyncio.create_task(migrate(database, []))
    await until(has_looked_often)
    is_alive = False  # As after a kill, its lease stays.
    await migrating
    assert {it["version"] for it in looks} == {1}
    assert (await database.named("meta").find_one({}))["version"] == VERSION


async def test_no_step_runs_while_an_api_of_the_earlier_release_is_ending(
    database, mongo_server, monkeypatch
):
    await database.named("meta").insert({"_id": "schema", "version": 1})
    versions, look = [], database.orphans.processes

    async def note_and_look():
        versions.append((await database.named("meta").find_one({}))["version"])
        return await look()

    async def has_looked_often():
        return len(versions) > 2

    monkeypatch.setattr(database.orphans, "processes", note_and_look)
    with MongoClient(mongo_server, appname="crawlyard-0123456789ab") as earlier:
        earlier.admin.command("ping")
        migrating = asyncio.create_task(migrate(database, []))
        await until(has_looked_often)
    await migrating
    assert set(versions) == {1}
    assert (await database.named("meta").find_one({}))["version"] == VERSION


def test_each_step_has_a_version():
    assert len(STEPS) + 1 == VERSION


@pytest.mark.large
async def test_ten_times_the_rows_take_no_more_memory(database, old_rows):
    async def peak_bytes(count):
        await restore(database, old_rows)
        for name in ("pages", "ledger"):
            for batch in copies_of(old_rows[name], count):
                await database.named(name).insert_many(batch)
        tracemalloc.start()
        try:
            await migrate(database, [])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few = await peak_bytes(20_000)
    assert await peak_bytes(200_000) < few + 2 * 2**20
