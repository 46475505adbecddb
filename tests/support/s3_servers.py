"""S3 servers that others wrote, each with an empty bucket, on loopback."""

import json
import os
import re
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from crawlyard.localstack.ports import free_port
from tests.support import conda
from tests.support.waiting import eventually

BUCKET, PREFIX = "archives", "crawlyard"
ROOT = ("root-user", "root-password")
MANUAL = Path(__file__).parents[2] / "docs/storage.md"


@dataclass
class Server:
    url: str
    """For Crawlyard."""
    s3: object
    """With every right, for looking on."""
    bucket: str = BUCKET
    prefix: str = PREFIX
    settings: dict = field(default_factory=dict)
    environment: dict = field(default_factory=dict)

    def at(self, key):
        return {"Bucket": self.bucket, "Key": f"{self.prefix}/{key}"}

    def objects(self, folder=""):
        listing = self.s3.list_objects_v2(Bucket=self.bucket, Prefix=f"{self.prefix}/{folder}")
        return {
            it["Key"].removeprefix(f"{self.prefix}/"): it["Size"]
            for it in listing.get("Contents", [])
        }

    def unfinished(self, key):
        """By its exact key, which is the one way that MinIO answers."""
        listing = self.s3.list_multipart_uploads(Bucket=self.bucket, Prefix=self.at(key)["Key"])
        return listing.get("Uploads", [])


def garage(stack):
    """A folder in the bucket of a running `serve`, with no word of its region."""
    prefix = f"shared/{uuid4().hex}"
    url = stack.server_settings["s3_url"].replace("?region=garage", f"/{prefix}")
    return Server(url, stack.s3(), "crawlyard", prefix)


@contextmanager
def minio(folder):
    """Crawlyard's user has the manual's policy and nothing more, and its key is not in the URL."""
    programs, port = conda.installed("minio-server", "minio-client"), free_port()
    environment = {
        "HOME": str(folder),
        "PATH": os.environ["PATH"],
        "MINIO_ROOT_USER": ROOT[0],
        "MINIO_ROOT_PASSWORD": ROOT[1],
        "MINIO_SITE_REGION": "eu-west-2",
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MC_UPDATE": "off",
        "MC_HOST_own": f"http://{':'.join(ROOT)}@127.0.0.1:{port}",
    }

    def administer(*words):
        argv = [programs / "mc", "admin", *words]
        subprocess.run(argv, env=environment, check=True, capture_output=True)

    argv = [programs / "minio", "server", "--address", f"127.0.0.1:{port}", folder / "data"]
    with _running(argv, environment, folder, port, "eu-west-2") as s3:
        policy = folder / "policy.json"
        policy.write_text(re.search(r"```json\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
        administer("policy", "create", "own", "narrow", policy)
        administer("user", "add", "own", "crawler", "a/secret+with=signs")
        administer("policy", "attach", "own", "narrow", "--user", "crawler")
        server = Server(f"http://127.0.0.1:{port}/{BUCKET}/{PREFIX}?credentials=chain", s3)
        server.environment = {
            "AWS_ACCESS_KEY_ID": "crawler",
            "AWS_SECRET_ACCESS_KEY": "a/secret+with=signs",
        }
        server.administer = administer
        yield server


@contextmanager
def seaweedfs(folder):
    port, config = free_port(), folder / "s3.json"
    login = {"accessKey": ROOT[0], "secretKey": ROOT[1]}
    root = {"name": "root", "credentials": [login], "actions": ["Admin", "Read", "Write", "List"]}
    config.write_text(json.dumps({"identities": [root]}))
    ports = ["master.port", "volume.port", "filer.port"]
    argv = [
        conda.installed("seaweedfs") / "weed",
        "server",
        *("-s3", "-ip=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *(f"-dir={folder}", f"-s3.config={config}", f"-s3.port={port}"),
        *("-master.volumeSizeLimitMB=256", "-volume.max=32"),
        *(f"-{it}={free_port()}" for it in [*ports, *(f"{it}.grpc" for it in [*ports, "s3.port"])]),
    ]
    with _running(argv, {"HOME": str(folder)}, folder, port, "us-east-1") as s3:
        yield Server(f"http://{':'.join(ROOT)}@127.0.0.1:{port}/{BUCKET}/{PREFIX}", s3)


@contextmanager
def _running(argv, environment, folder, port, region):
    s3 = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id=ROOT[0],
        aws_secret_access_key=ROOT[1],
        region_name=region,
        config=Config(request_checksum_calculation="when_required", proxies={}),
    )
    log = folder / "server.log"

    def has_bucket():
        assert process.poll() is None, log.read_text()
        with suppress(BotoCoreError, ClientError):
            return s3.list_buckets()["Buckets"] or s3.create_bucket(Bucket=BUCKET)

    with log.open("w") as output:
        process = subprocess.Popen(argv, env=environment, cwd=folder, stdout=output, stderr=output)
    try:
        eventually(has_bucket, interval=0.2)
        yield s3
    finally:
        process.kill()
        process.wait()
