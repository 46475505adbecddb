"""Sets up Garage as a single-node S3 server on loopback, which syncs every write to disk."""

import asyncio
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crawlyard.launch.children import plain_environment
from crawlyard.localstack.daemon import Daemon
from crawlyard.localstack.data_dir import DataDir

_BUCKET = "crawlyard"
# SQLite, because Garage's other engine can be corrupted by an unclean shutdown.
# No compression, because archives are compressed already.
_CONFIG = """\
metadata_dir = "garage/meta"
data_dir = "garage/data"
db_engine = "sqlite"
metadata_fsync = true
data_fsync = true
replication_factor = 1
compression_level = "none"
block_size = "4M"
rpc_bind_addr = "127.0.0.1:{rpc_port}"
rpc_public_addr = "127.0.0.1:{rpc_port}"
rpc_secret = "{rpc_secret}"

[s3_api]
s3_region = "garage"
api_bind_addr = "127.0.0.1:{port}"
"""

Call = Callable[[str, object], Any]
"""Takes the name of an endpoint of Garage's admin API, and a payload or None."""


class GarageNotReady(Exception):
    """Garage did not answer, or refused."""


class Garage:
    """The Garage of one data directory: its configuration, its process and its bucket's URL."""

    def __init__(self, program: Path, data: DataDir) -> None:
        port, rpc_port = data.port("s3_port"), data.port("garage_rpc_port")
        self._key, self._secret = f"GK{data.secret('s3_key', 12)}", data.secret("s3_secret")
        data.folder("garage")
        text = _CONFIG.format(port=port, rpc_port=rpc_port, rpc_secret=data.secret("garage_rpc"))
        self._command = [str(program), "-c", str(data.write_private("garage.toml", text))]
        self.url = f"http://{self._key}:{self._secret}@127.0.0.1:{port}/{_BUCKET}?region=garage"
        self.rpc_endpoint = f"127.0.0.1:{rpc_port}"
        self.daemon = Daemon(
            "Garage (S3)",
            [*self._command, "server"],
            {**plain_environment(), "RUST_LOG": "warn", "NO_COLOR": "1"},
            data.path,
            data.folder("logs") / "garage.log",
            # It would wait for idle connections to end. Every write is on disk already.
            stop_seconds=1,
        )

    async def ready(self) -> None:
        await asyncio.to_thread(
            set_up_garage, self._call, self._key, self._secret, _BUCKET, self.daemon.check_starting
        )

    def _call(self, endpoint: str, payload: object) -> Any:
        result = subprocess.run(
            [*self._command, "json-api", endpoint, "-"],
            input=json.dumps(payload).encode(),
            capture_output=True,
            cwd=self.daemon.cwd,
            env=self.daemon.env,
            start_new_session=True,
        )
        if result.returncode:
            raise GarageNotReady
        return json.loads(result.stdout)


def set_up_garage(
    call: Call, key: str, secret: str, bucket: str, keep_waiting: Callable[[], None]
) -> None:
    """Gives a new single-node Garage its layout, key and bucket.

    Each step looks before it acts, so a set-up that was cut short can be carried on.
    `keep_waiting` raises to give up.
    """
    while True:
        keep_waiting()
        try:
            return _set_up(call, key, secret, bucket)
        except GarageNotReady:
            time.sleep(0.05)


def _set_up(call: Call, key: str, secret: str, bucket: str) -> None:
    status = call("GetClusterStatus", None)
    if status["layoutVersion"] == 0:
        # With one node, capacity is only a weight. It limits nothing.
        role = {"id": status["nodes"][0]["id"], "zone": "local", "capacity": 10**12, "tags": []}
        call("UpdateClusterLayout", {"roles": [role]})
        call("ApplyClusterLayout", {"version": 1})
    if not call("ListKeys", None):
        call("ImportKey", {"accessKeyId": key, "secretAccessKey": secret, "name": bucket})
    buckets = call("ListBuckets", None) or [call("CreateBucket", {"globalAlias": bucket})]
    permissions = {"read": True, "write": True, "owner": True}
    grant = {"bucketId": buckets[0]["id"], "accessKeyId": key, "permissions": permissions}
    call("AllowBucketKey", grant)
