"""Garage as a single-node S3 server on loopback, which syncs every write to disk."""

import asyncio
import json
import subprocess
from pathlib import Path
from typing import Any

from crawlyard.launch.children import plain_environment
from crawlyard.localstack.data_dir import DataDir
from crawlyard.localstack.garage_setup import NotYet, set_up_garage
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
        await asyncio.to_thread(
            set_up_garage, self._call, self._key, self._secret, _BUCKET, self.service.check_starting
        )

    def _call(self, endpoint: str, payload: object) -> Any:
        result = subprocess.run(
            [*self._command, "json-api", endpoint, "-"],
            input=json.dumps(payload).encode(),
            capture_output=True,
            cwd=self.service.cwd,
            env=self.service.env,
            start_new_session=True,
        )
        if result.returncode:
            raise NotYet
        return json.loads(result.stdout)
