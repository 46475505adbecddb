"""A real MongoDB without the rest of the platform, for testing and measuring migrations."""

import asyncio
import subprocess
from contextlib import contextmanager

from pymongo import MongoClient

from crawlyard.localstack.ports import free_port
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.waiting import eventually


@contextmanager
def lone_mongod(folder):
    """Gives the URL of a new replica set of one member."""
    programs = Programs(Settings().cache)
    asyncio.run(programs.install("mongod"))
    program, port = programs.path("mongod"), free_port()
    argv = [
        *(program, "--quiet", "--nounixsocket", "--bind_ip=127.0.0.1", f"--port={port}"),
        *(f"--dbpath={folder}", f"--logpath={folder / 'log'}", "--replSet=lone"),
        "--wiredTigerCacheSizeGB=1",
        "--setParameter=diagnosticDataCollectionEnabled=false",
        "--setParameter=minSnapshotHistoryWindowInSeconds=5",
    ]
    url = f"mongodb://127.0.0.1:{port}/crawlyard?directConnection=true"
    with subprocess.Popen(argv, env={"GLIBC_TUNABLES": "glibc.pthread.rseq=1"}) as process:
        try:
            with MongoClient(url, serverSelectionTimeoutMS=120_000) as client:
                members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
                client.admin.command("replSetInitiate", {"_id": "lone", "members": members})
                eventually(lambda: client.admin.command("hello")["isWritablePrimary"])
            yield url
        finally:
            process.kill()
