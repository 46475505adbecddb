"""Garage as a single-node S3 server on loopback, which syncs every write to disk."""

import asyncio
import json
import subprocess
import time
from pathlib import Path
from typing import Any

from crawlyard.launch.children import plain_environment
from crawlyard.localstack.data_dir import DataDir
from crawlyard.localstack.service import Service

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


class _NotYet(Exception):
    pass


class Garage:
    def __init__(self, program: Path, data: DataDir) -> None:
        port, rpc_port = data.port("s3_port"), data.port("garage_rpc_port")
        self._key, self._secret = f"GK{data.secret('s3_key', 12)}", data.secret("s3_secret")
        data.folder("garage")
        text = _CONFIG.format(port=port, rpc_port=rpc_port, rpc_secret=data.secret("garage_rpc"))
        self._command = [str(program), "-c", str(data.write_private("garage.toml", text))]
        self.url = f"http://{self._key}:{self._secret}@127.0.0.1:{port}/{_BUCKET}?region=garage"
        self.rpc_endpoint = f"127.0.0.1:{rpc_port}"
        self.service = Service(
            "Garage (S3)",
            [*self._command, "server"],
            {**plain_environment(), "RUST_LOG": "warn", "NO_COLOR": "1"},
            data.path,
            data.folder("logs") / "garage.log",
            # It would wait for idle connections to end. Every write is on disk already.
            stop_seconds=1,
        )

    async def ready(self) -> None:
        await asyncio.to_thread(self._set_up_until_done)

    def _set_up_until_done(self) -> None:
        while True:
            self.service.check_starting()
            try:
                return self._set_up()
            except _NotYet:
                time.sleep(0.05)

    def _set_up(self) -> None:
        """Each step looks before it acts, so a start that was cut short can be carried on."""
        status = self._call("GetClusterStatus")
        if status["layoutVersion"] == 0:
            # With one node, capacity is only a weight. It limits nothing.
            role = {"id": status["nodes"][0]["id"], "zone": "local", "capacity": 10**12, "tags": []}
            self._call("UpdateClusterLayout", {"roles": [role]})
            self._call("ApplyClusterLayout", {"version": 1})
        if not self._call("ListKeys"):
            key = {"accessKeyId": self._key, "secretAccessKey": self._secret, "name": _BUCKET}
            self._call("ImportKey", key)
        buckets = self._call("ListBuckets") or [
            self._call("CreateBucket", {"globalAlias": _BUCKET})
        ]
        permissions = {"read": True, "write": True, "owner": True}
        grant = {"bucketId": buckets[0]["id"], "accessKeyId": self._key, "permissions": permissions}
        self._call("AllowBucketKey", grant)

    def _call(self, endpoint: str, payload: object = None) -> Any:
        result = subprocess.run(
            [*self._command, "json-api", endpoint, "-"],
            input=json.dumps(payload).encode(),
            capture_output=True,
            cwd=self.service.cwd,
            env=self.service.env,
            start_new_session=True,
        )
        if result.returncode:
            raise _NotYet
        return json.loads(result.stdout)
