"""MongoDB as a single-node replica set on loopback."""

import asyncio
from contextlib import closing
from pathlib import Path

from crawlyard.launch.children import plain_environment
from crawlyard.localstack.daemon import Daemon
from crawlyard.localstack.data_dir import DataDir
from crawlyard.storage import replica_set
from crawlyard.storage.erase_key import delete_dropped_files, erase_key
from crawlyard.storage.mongo import Database
from crawlyard.storage.secret import copy_kept_key

_USER = "crawlyard"
_PARAMETERS = (
    "diagnosticDataCollectionEnabled=false",
    "shutdownTimeoutMillisForSignaledShutdown=0",  # There is no other member to hand over to.
    "minSnapshotHistoryWindowInSeconds=5",  # The default keeps five minutes of old rows in memory.
)


class Mongod:
    """The MongoDB of one data directory: its process, its user and its URL."""

    def __init__(self, program: Path, data: DataDir) -> None:
        self._program = program
        self._data = data
        self._port = data.port("mongodb_port")
        self._password = data.secret("mongodb_password")
        self._member_key = data.secret("mongodb_key")
        self._member_key_file = data.write_private("mongodb.key", self._member_key)
        self.url = (
            f"mongodb://{_USER}:{self._password}@127.0.0.1:{self._port}/crawlyard"
            "?authSource=admin&directConnection=true"
        )
        self.daemon = self._daemon(f"--replSet={replica_set.NAME}", "--oplogSize=1024")

    async def ready(self) -> None:
        await self._become_primary()
        with closing(Database(self.url)) as database:
            was_kept = await copy_kept_key(database, self._data.key_file)
        if was_kept:
            await self._erase_secret_key()

    async def _erase_secret_key(self) -> None:
        """Restarts MongoDB outside its replica set, which is the only way to replace the oplog."""
        async with self.daemon.stopped(), self._daemon() as alone:
            await asyncio.to_thread(erase_key, self._port, self._member_key, alone.check_starting)
        await self._become_primary()
        await asyncio.to_thread(delete_dropped_files, self.url)

    async def _become_primary(self) -> None:
        await asyncio.to_thread(
            replica_set.ensure_primary,
            self._port,
            _USER,
            self._password,
            self.daemon.check_starting,
        )

    def _daemon(self, *more: str) -> Daemon:
        options = {
            "--dbpath": self._data.folder("mongodb"),
            "--bind_ip": "127.0.0.1",
            "--port": self._port,
            "--keyFile": self._member_key_file,
            "--wiredTigerCacheSizeGB": 1,
        }
        argv = [f"{name}={value}" for name, value in options.items()]
        argv += [f"--setParameter={parameter}" for parameter in _PARAMETERS]
        return Daemon(
            "MongoDB",
            [self._program, "--quiet", "--nounixsocket", *argv, *more],
            # Without this, MongoDB 8 crashes on Linux 6.19 to 7.0.
            {**plain_environment(), "GLIBC_TUNABLES": "glibc.pthread.rseq=1"},
            self._data.path,
            self._data.folder("logs") / "mongodb.log",
            stop_seconds=60,
        )
