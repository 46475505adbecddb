"""Transactions go on after MongoDB has restarted, or a process has died in the middle of one."""

import asyncio
import sys
from contextlib import asynccontextmanager, closing, suppress

import pytest
from pymongo import MongoClient
from pymongo.errors import OperationFailure

from crawlyard.localstack.data_dir import locked_data_dir
from crawlyard.localstack.mongod import Mongod
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from crawlyard.storage import orphans
from crawlyard.storage.mongo import Database
from tests.support.waiting import eventually

ROW, ADD_ONE = {"_id": "row"}, {"$inc": {"count": 1}}
HOLD_A_ROW = """
import asyncio, sys
from crawlyard.storage.mongo import Database

async def main():
    database = Database(sys.argv[1])
    rows, where = database.named(sys.argv[2]), {"_id": sys.argv[3]}

    async def work():
        await rows.update(where, {"$inc": {"count": 100}})
        print("holding", flush=True)
        await asyncio.Event().wait()

    await database.transaction(work)

asyncio.run(main())
"""


async def die_in_a_transaction(url, collection, row_id):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOLD_A_ROW, url, collection, row_id, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert await process.stdout.readline() == b"holding\n"
    finally:
        process.kill()
        await process.wait()


async def add_one_once_free(url):
    """Outside any transaction, and sooner than MongoDB by itself would allow."""
    with MongoClient(url, timeoutMS=45_000) as client:
        await asyncio.to_thread(client.get_default_database().rows.update_one, ROW, ADD_ONE)


@asynccontextmanager
async def ending_orphans(url):
    async def keep_ending():
        while True:
            await database.orphans.end()
            await asyncio.sleep(0.05)

    with closing(Database(url)) as database:
        task = asyncio.create_task(keep_ending())
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


@pytest.fixture
def plain_user(stack, org):
    """The URL of a database with one row, for a user who may only read and write it.

    The stack's controller is another user, so it does not see this one's transactions.
    """
    url, name = stack.server_settings["mongo_url"], f"test-{org.id}"
    with MongoClient(url) as client:
        client[name].command("createUser", "plain", pwd="password", roles=["readWrite"])
        client[name].rows.insert_one({**ROW, "count": 0})
        yield f"mongodb://plain:password@127.0.0.1:{client.address[1]}/{name}?directConnection=true"
        client[name].command("dropUser", "plain")


async def test_a_connection_from_before_mongodb_was_ready_does_not_stop_transactions(tmp_path):
    programs = Programs(Settings().cache)
    await programs.install("mongod")
    with locked_data_dir(tmp_path / "data") as data:
        mongod = Mongod(programs.path("mongod"), data)
        async with mongod.daemon:
            await mongod.ready()
            with MongoClient(mongod.url) as client, closing(Database(mongod.url)) as database:
                # A restart passes through this state, for longer on a busy machine.
                client.admin.command("replSetStepDown", 600, force=True)
                client.admin.command("replSetMaintenance", True)
                await database.ping()
                client.admin.command("replSetMaintenance", False)
                client.admin.command("replSetFreeze", 0)
                await mongod.ready()

                rows = database.named("rows")
                await database.transaction(lambda: rows.update(ROW, ADD_ONE, upsert=True))
                assert await rows.find_one(ROW) == {**ROW, "count": 1}


async def test_a_crawl_does_not_wait_for_a_dead_processes_transaction(org, site, stack):
    site.serve_pages(1)
    gate = site.hold("/page/0000")
    crawl = org.start(site.url())
    gate.wait_until_reached()
    await die_in_a_transaction(stack.server_settings["mongo_url"], "runs", crawl.id)
    gate.release()
    crawl.wait(seconds=45)  # MongoDB by itself would take 60.
    eventually(lambda: "ended an abandoned transaction" in stack.output)


async def test_a_plain_user_ends_a_dead_transaction_and_spares_a_slow_one(plain_user, monkeypatch):
    monkeypatch.setattr(orphans, "SILENT_SECONDS", 600)
    tries = []
    with closing(Database(plain_user)) as database:
        rows = database.named("rows")

        async def slow():
            tries.append(await rows.insert({"_id": "slow"}))
            await die_in_a_transaction(plain_user, "rows", "row")
            await add_one_once_free(plain_user)

        async with ending_orphans(plain_user):
            await database.transaction(slow)
        assert len(tries) == 1
        assert await rows.find({}, [("_id", 1)]) == [{**ROW, "count": 1}, {"_id": "slow"}]


async def test_a_living_transaction_that_is_ended_runs_again_and_counts_once(
    plain_user, monkeypatch
):
    monkeypatch.setattr(orphans, "SILENT_SECONDS", 0.1)
    tries = []
    with closing(Database(plain_user)) as database:
        rows = database.named("rows")

        async def work():
            tries.append(await rows.update(ROW, ADD_ONE))
            if len(tries) == 1:
                async with ending_orphans(plain_user):
                    await add_one_once_free(plain_user)
            if len(tries) == 2:  # What it meets if it is ended in the middle of a statement.
                raise OperationFailure("operation was interrupted", 11601)

        await database.transaction(work)
        assert len(tries) == 3
        assert await rows.find_one(ROW) == {**ROW, "count": 2}
