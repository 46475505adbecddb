"""What each kind of database call does when a failover takes its answer away.

MongoDB's own fail points put the fault at the exact moment, which a kill does only by chance.
"""

import asyncio
import signal
import socket
import socketserver
import threading
from contextlib import ExitStack, aclosing, closing
from uuid import uuid4

import dns.message
import dns.rcode
import dns.resolver
import dns.rrset
import pytest
from pymongo.read_concern import ReadConcern

from crawlyard.errors import SetupError
from crawlyard.storage.leases import Leases
from crawlyard.storage.mongo import Database
from tests.faults.test_database import ADD_ONE, ROW, die_in_a_transaction, ending_orphans
from tests.support.replica_set import NAME, UNSAFE, ReplicaSet
from tests.support.waiting import until

pytestmark = pytest.mark.faults
# The write is made, but the primary steps down before it can say that a majority has it.
UNCONFIRMED = {
    "writeConcernError": {"code": 189, "errmsg": "stepped down"},
    "errorLabels": ["RetryableWriteError"],
}
CUT_OFF = {"closeConnection": True}


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    with ReplicaSet(tmp_path_factory.mktemp("replicas")) as replicas:
        yield replicas


@pytest.fixture
def url(replicas):
    return replicas.new_database(uuid4().hex)


@pytest.fixture
async def database(url):
    with closing(Database(url + UNSAFE)) as database:
        await database.named("rows").insert({**ROW, "count": 0})
        yield database


def failing(replicas, command, times, fault):
    return replicas.primary.failing(
        "failCommand", {"times": times}, failCommands=[command], **fault
    )


async def test_a_write_whose_answer_is_lost_counts_once(replicas, database):
    rows = database.named("rows")
    with failing(replicas, "update", 1, UNCONFIRMED):
        await rows.update(ROW, ADD_ONE)
    with failing(replicas, "findAndModify", 1, UNCONFIRMED):
        assert await rows.update_and_get(ROW, ADD_ONE) == {**ROW, "count": 2}
    with failing(replicas, "insert", 1, UNCONFIRMED):
        await rows.insert({"_id": "other"})
    with failing(replicas, "delete", 1, UNCONFIRMED):
        assert await rows.delete({"_id": "other"}) == 1


@pytest.mark.parametrize(
    ("command", "fault", "attempts"),
    [
        ("commitTransaction", UNCONFIRMED, 1),
        ("commitTransaction", CUT_OFF, 1),
        ("update", CUT_OFF, 4),
    ],
)
async def test_a_transaction_counts_once(replicas, database, command, fault, attempts):
    rows, begun = database.named("rows"), []

    async def work():
        begun.append(True)
        await rows.update(ROW, ADD_ONE)

    with failing(replicas, command, 3, fault):  # The driver alone tries twice.
        await database.transaction(work)
    assert (await rows.find_one(ROW), len(begun)) == ({**ROW, "count": 1}, attempts)


async def test_calls_that_the_driver_does_not_repeat_are_repeated(replicas, database):
    rows, many = database.named("rows"), {"kind": "many"}
    await rows.insert_many([{"_id": it, "group": it % 3, **many} for it in range(300)])
    with failing(replicas, "count", 1, CUT_OFF):
        assert await rows.count(many) == 300
    with failing(replicas, "getMore", 1, CUT_OFF):
        assert len(await rows.aggregate([{"$match": many}])) == 300
    with failing(replicas, "getMore", 2, CUT_OFF):
        batches = rows.batches(many, [("group", -1), ("_id", 1)], fields=["kind"], size=70)
        read = [row["_id"] async for batch in batches for row in batch]
    assert read == [*range(2, 300, 3), *range(1, 300, 3), *range(0, 300, 3)]
    with failing(replicas, "update", 1, CUT_OFF):
        assert await rows.update_many(many, {"$set": {"seen": True}}) == 300
    with failing(replicas, "delete", 1, CUT_OFF):
        assert await rows.delete({"seen": True}) == 300


async def test_a_write_is_neither_answered_nor_read_until_a_majority_has_it(replicas, database):
    rows = database.named("rows")
    on_primary = database.connection.database.rows.with_options(read_concern=ReadConcern("local"))
    with ExitStack() as faults:
        for member in replicas.secondaries:
            faults.enter_context(member.failing("stopReplProducer"))
        await asyncio.sleep(0.2)
        writing = asyncio.create_task(rows.update(ROW, ADD_ONE))
        await until(lambda: on_primary.find_one({"count": 1}))
        assert await rows.find_one(ROW) == {**ROW, "count": 0}
        assert await rows.count({"count": 1}) == 0
        assert not writing.done()
    await writing
    assert await rows.find_one(ROW) == {**ROW, "count": 1}


async def test_a_new_primary_is_not_read_until_it_shows_every_confirmed_write(replicas, database):
    rows = database.named("rows")
    with ExitStack() as faults:
        for member in replicas.secondaries:
            faults.enter_context(member.failing("disableSnapshotting"))
        await rows.update(ROW, ADD_ONE)
        await asyncio.to_thread(replicas.step_down)
        reading = asyncio.create_task(rows.find_one(ROW))
        await asyncio.wait([reading], timeout=1)
    assert await reading == {**ROW, "count": 1}


async def test_changes_and_the_ending_of_orphans_go_on_after_a_failover(replicas, database, url):
    rows, seen = database.named("rows"), []

    async def watch():
        async with aclosing(database.changes({"operationType": "insert"})) as changes:
            async for _, row_id in changes:
                seen.append(row_id)

    async def is_watching():
        await rows.insert({"_id": uuid4()})
        return seen

    async def has_seen_all():
        return seen[-2:] == ["during", "after"]

    watching = asyncio.create_task(watch())
    await until(is_watching)
    async with ending_orphans(url + UNSAFE):
        await asyncio.gather(asyncio.to_thread(replicas.step_down), rows.insert({"_id": "during"}))
        await rows.insert({"_id": "after"})
        await until(has_seen_all)
        watching.cancel()
        await die_in_a_transaction(url, "rows", "row")
        await asyncio.wait_for(rows.update(ROW, ADD_ONE), 45)  # MongoDB by itself would take 60.
    assert await rows.find_one(ROW) == {**ROW, "count": 1}


async def test_a_lease_is_not_taken_from_a_holder_that_could_not_renew_it(replicas, database):
    holder, rival = Leases(database, "holder"), Leases(database, "rival")
    assert await holder.acquire("run")
    await database.named("leases").update({"_id": "run"}, [{"$set": {"expires": "$$NOW"}}])
    (primary := replicas.primary.process).send_signal(signal.SIGSTOP)
    await asyncio.sleep(3)
    primary.send_signal(signal.SIGCONT)
    assert not await rival.acquire("run")
    await until(lambda: rival.acquire("run"))


@pytest.fixture
def srv_records(replicas, monkeypatch):
    """A DNS server on loopback that lists the members. Every host name leads to loopback."""

    class Answering(socketserver.BaseRequestHandler):
        def handle(self):
            query = dns.message.from_wire(self.request[0])
            reply, name = dns.message.make_response(query), query.question[0].name
            kind, *values = records.get(name.to_text(), (None,))
            if kind:
                reply.answer.append(dns.rrset.from_text(name, 60, "IN", kind, *values))
            else:
                reply.set_rcode(dns.rcode.NXDOMAIN)
            self.request[1].sendto(reply.to_wire(), self.client_address)

    records = {
        "_mongodb._tcp.db.crawlyard.test.": (
            "SRV",
            *(f"0 0 {it.port} member.crawlyard.test." for it in replicas.members),
        ),
        "db.crawlyard.test.": ("TXT", f'"replicaSet={NAME}"'),
    }
    look_up = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest, **options: look_up("127.0.0.1", *rest, **options)
    )
    with socketserver.UDPServer(("127.0.0.1", 0), Answering) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        resolver = dns.resolver.Resolver(configure=False)
        resolver.nameservers, resolver.port = ["127.0.0.1"], server.server_address[1]
        monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
        yield
        server.shutdown()


async def test_an_srv_url_finds_the_members(replicas, url, srv_records):
    name = url.partition("?")[0].rpartition("/")[2]
    srv_url = f"mongodb+srv://plain:password@db.crawlyard.test/{name}?tls=false"
    with closing(Database(srv_url)) as database:
        await database.check()
        rows = database.named("rows")
        await database.transaction(lambda: rows.update(ROW, ADD_ONE, upsert=True))
        assert await rows.find_one(ROW) == {**ROW, "count": 1}
        # These are what crawled sites are kept from.
        assert set(database.endpoints) == {it.address for it in replicas.members}

    with (
        closing(Database(srv_url.replace("@db.", "@wrong."))) as database,
        pytest.raises(SetupError, match=r"does not exist: _mongodb\._tcp\.wrong\.") as raised,
    ):
        await database.check()
    assert "password" not in str(raised.value)


async def test_a_url_with_another_sets_name_is_explained(url):
    with (
        closing(Database(url.replace(f"={NAME}", "=other"), wait_seconds=0)) as database,
        pytest.raises(SetupError, match="no member in the replica set that the URL names"),
    ):
        await database.check()
