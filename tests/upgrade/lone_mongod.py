"""A real MongoDB without the rest of the platform, for testing and measuring migrations."""

import asyncio
import shutil
import subprocess
from contextlib import contextmanager
from itertools import cycle, islice
from uuid import uuid4

from pymongo import MongoClient

from crawlyard.localstack.ports import free_port
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.waiting import eventually


@contextmanager
def _running(folder, *options):
    programs, port = Programs(Settings().cache), free_port()
    asyncio.run(programs.install("mongod"))
    argv = [
        *(programs.path("mongod"), "--quiet", "--nounixsocket", "--bind_ip=127.0.0.1"),
        *(f"--port={port}", f"--dbpath={folder}", f"--logpath={folder / 'log'}", *options),
        "--wiredTigerCacheSizeGB=1",
        "--setParameter=diagnosticDataCollectionEnabled=false",
        "--setParameter=minSnapshotHistoryWindowInSeconds=5",
    ]
    url = f"mongodb://127.0.0.1:{port}/crawlyard?directConnection=true"
    client = MongoClient(url, uuidRepresentation="standard", serverSelectionTimeoutMS=120_000)
    environment = {"GLIBC_TUNABLES": "glibc.pthread.rseq=1"}
    with subprocess.Popen(argv, env=environment, stdout=subprocess.DEVNULL) as process, client:
        try:
            yield url, port, client
        finally:
            process.kill()


@contextmanager
def lone_mongod(folder):
    """Gives the URL of a new replica set of one member."""
    with _running(folder, "--replSet=lone") as (url, port, client):
        members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
        client.admin.command("replSetInitiate", {"_id": "lone", "members": members})
        eventually(lambda: client.admin.command("hello")["isWritablePrimary"])
        yield url


def kept_rows(kept, folder):
    """The rows of each collection in a kept data directory, but for its dead processes' leases."""
    shutil.unpack_archive(kept / "data.tar.xz", folder)
    with _running(folder / "mongodb") as (_, _, client):
        database = client.get_default_database()
        names = set(database.list_collection_names()) - {"leases"}
        return {name: rows for name in names if (rows := list(database[name].find()))}


def copies_of(rows, count):
    """Batches of pages or ledger rows like these, each with an id, a URL and a place of its own."""

    def copy(number, row):
        own = uuid4()
        # A ledger row's id is bytes, and begins with those of its run.
        row_id = row["_id"][:10] + own.bytes[:14] if isinstance(row["_id"], bytes) else own
        return {**row, "_id": row_id, "url": f"{row['url']}?{number}", "order": number}

    copies = map(copy, range(count), cycle(rows))
    while batch := list(islice(copies, 10_000)):
        yield batch
