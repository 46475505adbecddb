"""Writers that want the same rows take turns, and those that cannot be served are refused."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from contextvars import Context
from uuid import UUID, uuid4

import pytest

from crawlyard.errors import Unavailable
from crawlyard.storage import turns
from crawlyard.storage.mongo import Database
from crawlyard.storage.turns import users_request
from tests.support import writes
from tests.support.client import ok
from tests.support.waiting import eventually, until

AT_ONCE = 12
ROW, OTHER, ADD_ONE = {"_id": "row"}, {"_id": "other"}, {"$inc": {"count": 1}}


def undone_transactions(stack):
    with stack.database() as database:
        return database.command("serverStatus")["transactions"]["totalAborted"]


def test_writes_of_each_kind_at_once_all_succeed_with_few_attempts(stack, admin):
    with admin.new_org() as org:
        for kind, prepare in writes.KINDS.items():
            calls, before = prepare(org, AT_ONCE), undone_transactions(stack)
            outcomes = writes.send(org, calls)
            assert [it for it in outcomes if it.status != 200] == [], kind
            # After these two, the controller's own transactions would be counted as well.
            if kind not in ("crawl starts", "batch scrapes"):
                assert undone_transactions(stack) - before <= 2 * AT_ONCE, kind
        ok(admin.delete(f"/orgs/{org.id}"))


def test_a_line_that_is_behind_refuses_new_writes_and_holds_up_nothing_else(
    stack, admin, org, site
):
    site.serve_pages(5)
    gate = site.hold("/")
    crawl = org.start(site.url())
    gate.wait_until_reached()
    sent = []

    def is_refused():
        sent.append(threads.submit(writes.send, org, [writes.new_collection()]))
        return any(it.done() for it in sent)

    with (
        ThreadPoolExecutor(100) as threads,
        stack.database() as database,
        database.client.start_session() as session,
        session.start_transaction(),
    ):
        database.orgs.update_one({"_id": UUID(org.id)}, {"$inc": {"locks": 1}}, session=session)
        gate.release()
        eventually(is_refused, interval=0.5)
        assert not sent[0].done(), "a newcomer is refused, and not whoever has waited longest"
        admin.new_org().collect()
        crawl.wait_for_pages(1)

    outcomes = [it.result()[0] for it in sent]
    refused = [it for it in outcomes if it.status != 200]
    assert {(it.status, it.body["detail"], it.retry_after) for it in refused} == {
        (503, "database_busy", "1")
    }
    assert len(org.items("/collections")) == len(outcomes) - len(refused) > 0
    crawl.wait()


@pytest.fixture
def url(stack):
    return stack.server_settings["mongo_url"].replace("/crawlyard?", f"/test-{uuid4()}?")


@pytest.fixture
async def database(url):
    with closing(Database(url)) as database:
        await database.named("rows").insert_many([{**it, "count": 0} for it in (ROW, OTHER)])
        yield database


@asynccontextmanager
async def holding(database, row):
    """A transaction of this process has written the row, and commits at the end."""
    held, over = asyncio.Event(), asyncio.Event()

    async def work():
        await database.named("rows").update(row, ADD_ONE)
        held.set()
        await over.wait()

    task = asyncio.create_task(database.transaction(work))
    await held.wait()
    yield
    over.set()
    await task


def acting_as(is_request):
    return users_request(may_be_refused=True) if is_request else turns.going_first()


async def join_line(database, name, *, is_request):
    """Starts a transaction that adds its name to the row, and lets it reach the line."""
    tried = asyncio.Event()

    async def work():
        tried.set()
        await database.named("rows").update(ROW, {"$push": {"names": name}})

    with acting_as(is_request):
        task = asyncio.create_task(database.transaction(work))
    await tried.wait()
    await asyncio.wait([task], timeout=0.1)
    return task


async def test_the_platforms_writes_go_first_and_only_requests_are_refused(database, monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAITING", 3)
    async with holding(database, ROW):
        first, leaving, third, too_many = [
            await join_line(database, name, is_request=True) for name in "abcd"
        ]
        with pytest.raises(Unavailable, match="busy"):
            await too_many
        commit = await join_line(database, "commit", is_request=False)
        leaving.cancel()
    await asyncio.gather(first, third, commit)
    assert (await database.named("rows").find_one(ROW))["names"] == ["commit", "a", "c"]


async def test_a_request_is_refused_for_waiting_long_but_not_for_working_long(
    database, monkeypatch
):
    monkeypatch.setattr(turns, "REQUEST_SECONDS", 0.5)
    async with holding(database, ROW):
        with pytest.raises(Unavailable, match="busy"):
            await (await join_line(database, "waits", is_request=True))
    monkeypatch.setattr(turns, "REQUEST_SECONDS", 1.5)
    rows, attempts = database.named("rows"), []

    async def work():
        attempts.append(await rows.find_one(ROW))
        if len(attempts) == 1:
            await asyncio.create_task(rows.update(ROW, ADD_ONE), context=Context())
            await asyncio.sleep(1.6)
        await rows.update(ROW, ADD_ONE)

    with users_request(may_be_refused=True):
        await database.transaction(work)
    assert (len(attempts), await rows.find_one(ROW)) == (2, {**ROW, "count": 3})


async def test_single_writes_that_wait_leave_the_rows_holder_a_thread(database):
    rows = database.named("rows")
    async with asyncio.timeout(50):
        async with holding(database, ROW):
            waiting = asyncio.gather(*(rows.update(ROW, ADD_ONE) for _ in range(200)))
            await asyncio.sleep(0.1)
            assert (await rows.find_one(ROW))["count"] == 0
        await waiting
    assert (await rows.find_one(ROW))["count"] == 201


async def test_writers_that_want_two_rows_in_either_order_all_get_through(database):
    rows, attempts = database.named("rows"), []

    async def write(*wanted):
        async def work():
            attempts.append(wanted)
            for row in wanted:
                await rows.update(row, ADD_ONE)

        await database.transaction(work)

    await asyncio.gather(*(write(*it) for it in [(ROW, OTHER), (OTHER, ROW)] * 20))
    assert [it["count"] for it in await rows.find({})] == [40, 40]
    assert len(attempts) <= 3 * 40


@pytest.mark.parametrize("is_request", [False, True])
async def test_a_process_gets_in_at_a_row_that_another_never_leaves_free(database, url, is_request):
    rows, stopped = database.named("rows"), asyncio.Event()

    async def keep_writing():
        while not stopped.is_set():
            with users_request(may_be_refused=True):
                await database.transaction(lambda: rows.update(ROW, ADD_ONE))

    async def count_is_above(count):
        return (await rows.find_one(ROW))["count"] > count

    async def slow_work():
        """The row changes between its first read and its write, unless the others stand back."""
        await second.named("rows").find_one(OTHER)
        await asyncio.sleep(0.3)
        await second.named("rows").update(ROW, {"$set": {"got_in": True}})

    flood = asyncio.gather(*(keep_writing() for _ in range(5)))
    await until(lambda: count_is_above(5))
    with closing(Database(url)) as second, acting_as(is_request):
        await second.transaction(slow_work)
    row = await rows.find_one(ROW)
    await until(lambda: count_is_above(row["count"]))
    stopped.set()
    await flood
    assert row["got_in"]
    assert await database.named("row_claims").count({}) == 0


async def test_a_claim_does_not_undo_a_transaction_that_has_the_row_already(database, url):
    rows, attempts, claim_is_seen = database.named("rows"), [], asyncio.Event()

    async def work():
        attempts.append(await rows.update(ROW, ADD_ONE))
        await claim_is_seen.wait()
        await rows.update(ROW, ADD_ONE)

    async def has_begun():
        return attempts

    first = asyncio.create_task(database.transaction(work))
    await until(has_begun)
    with closing(Database(url)) as second:
        rival = asyncio.create_task(
            second.transaction(lambda: second.named("rows").update(ROW, ADD_ONE))
        )
        await until(lambda: database.named("row_claims").count({}))
        await asyncio.sleep(0.15)
        await database.transaction(lambda: rows.update(OTHER, ADD_ONE))  # Each looks at the claims.
        claim_is_seen.set()
        await asyncio.gather(first, rival)
    assert (len(attempts), (await rows.find_one(ROW))["count"]) == (1, 3)
