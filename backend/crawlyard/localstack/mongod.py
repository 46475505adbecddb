"""MongoDB as a single-node replica set on loopback."""

import asyncio
from pathlib import Path

from crawlyard.launch.children import plain_environment
from crawlyard.localstack.data_dir import DataDir
from crawlyard.localstack.service import Service
from crawlyard.storage import replica_set

_USER = "crawlyard"
_PARAMETERS = (
    "diagnosticDataCollectionEnabled=false",
    "shutdownTimeoutMillisForSignaledShutdown=0",  # There is no other member to hand over to.
    "minSnapshotHistoryWindowInSeconds=5",  # The default keeps five minutes of old rows in memory.
)


class Mongod:
    def __init__(self, program: Path, data: DataDir) -> None:
        self._port = data.port("mongodb_port")
        self._password = data.secret("mongodb_password")
        key_file = data.write_private("mongodb.key", data.secret("mongodb_key"))
        self.url = (
            f"mongodb://{_USER}:{self._password}@127.0.0.1:{self._port}/crawlyard"
            "?authSource=admin&directConnection=true"
        )
        options = {
            "--dbpath": data.folder("mongodb"),
            "--bind_ip": "127.0.0.1",
            "--port": self._port,
            "--replSet": replica_set.NAME,
            "--keyFile": key_file,
            "--oplogSize": 1024,
            "--wiredTigerCacheSizeGB": 1,
        }
        argv = [f"{name}={value}" for name, value in options.items()]
        argv += [f"--setParameter={parameter}" for parameter in _PARAMETERS]
        self.service = Service(
            "MongoDB",
            [program, "--quiet", "--nounixsocket", *argv],
            # Without this, MongoDB 8 crashes on Linux 6.19 to 7.0.
            {**plain_environment(), "GLIBC_TUNABLES": "glibc.pthread.rseq=1"},
            data.path,
            data.folder("logs") / "mongodb.log",
            stop_seconds=60,
        )

    async def ready(self) -> None:
        await asyncio.to_thread(
            replica_set.ensure_primary,
            self._port,
            _USER,
            self._password,
            self.service.check_starting,
        )
