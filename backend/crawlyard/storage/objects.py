"""One S3 bucket. boto3 blocks, so the async methods run it in threads."""

import asyncio
import hashlib
import io
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import IO, Any, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from isal import isal_zlib

from crawlyard.archive.untrusted import RangeReader
from crawlyard.errors import SetupError

CHUNK_BYTES = 2**20
UPLOAD_PART_BYTES = 8 * 2**20
UPLOAD_URL_SECONDS = 900
ObjectStoreError = (BotoCoreError, ClientError)
Result = TypeVar("Result")


class ObjectMissing(Exception):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


class ObjectCutShort(ObjectMissing):
    """The object exists, but ends before the range that was asked for does."""


@dataclass(frozen=True)
class Fixity:
    size: int
    sha256: str
    crc: int


class ObjectStore:
    def __init__(self, url: str) -> None:
        """`url` is `http(s)://KEY:SECRET@host[:port]/bucket[/prefix][?region=NAME]`."""
        parts = urlsplit(url)
        self._bucket, _, prefix = parts.path.strip("/").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        address = parts.netloc.rpartition("@")[2]
        has_port = address.rpartition(":")[2].isdecimal()
        if not (parts.scheme in ("http", "https") and self._bucket and parts.password):
            raise SetupError("CRAWLYARD_S3_URL must look like https://KEY:SECRET@host/bucket.")
        default_port = 443 if parts.scheme == "https" else 80
        self.endpoint = address if has_port else f"{address}:{default_port}"
        self._threads = ThreadPoolExecutor(64, "s3")
        self._s3 = boto3.Session().client(
            "s3",
            endpoint_url=f"{parts.scheme}://{address}",
            aws_access_key_id=unquote(parts.username or ""),
            aws_secret_access_key=unquote(parts.password or ""),
            region_name=parse_qs(parts.query).get("region", ["us-east-1"])[0],
            config=Config(
                signature_version="s3v4",
                s3={"addressing_style": "path"},
                # Not every S3 server knows the newer checksums. Signing covers each body.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
                retries={"mode": "standard", "max_attempts": 2},
                connect_timeout=3,
                read_timeout=60,
                max_pool_connections=64,
            ),
        )

    async def check(self) -> None:
        try:
            await self._run(lambda: self._s3.list_objects_v2(Bucket=self._bucket, MaxKeys=1))
        except ClientError as error:
            reason = error.response["Error"].get("Message", "").rstrip(".")
            raise SetupError(
                f"S3 at {self.endpoint} refused access to the bucket {self._bucket}: {reason}."
            ) from None
        except BotoCoreError:
            raise SetupError(f"S3 at {self.endpoint} cannot be reached.") from None

    def close(self) -> None:
        self._s3.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def upload_url(self, key: str) -> str:
        return self._s3.generate_presigned_url("put_object", self._at(key), UPLOAD_URL_SECONDS)

    async def size(self, key: str) -> int | None:
        try:
            return (await self._run(lambda: self._s3.head_object(**self._at(key))))["ContentLength"]
        except ClientError as error:
            if _is_missing(error):
                return None
            raise

    async def listed_size(self, key: str) -> int | None:
        """Unlike `size`, it raises if the 404 is a missing bucket's, or a proxy's in an outage."""
        whole_key = self._prefix + key
        listing = await self._run(
            lambda: self._s3.list_objects_v2(Bucket=self._bucket, Prefix=whole_key, MaxKeys=1)
        )
        found = listing.get("Contents", [])
        return next((it["Size"] for it in found if it["Key"] == whole_key), None)

    def read(self, key: str, start: int, stop: int) -> Iterator[bytes]:
        """Blocks."""
        if start < stop:
            with closing(self._open(key, start, stop)) as body:
                while chunk := body.read(CHUNK_BYTES):
                    yield chunk

    def open(self, key: str, size: int, read_ahead: int = CHUNK_BYTES) -> IO[bytes]:
        """As a file that can seek. It blocks, and asks for `read_ahead` bytes at a time."""

        def read(at: int, count: int) -> bytes:
            return b"".join(self.read(key, at, at + count))

        return io.BufferedReader(RangeReader(read, size), read_ahead)

    async def stream(self, key: str, start: int, stop: int) -> AsyncGenerator[bytes]:
        if start < stop:
            with closing(await self._run(lambda: self._open(key, start, stop))) as body:
                while chunk := await self._run(lambda: body.read(CHUNK_BYTES)):
                    yield chunk

    def write(self, key: str, chunks: Iterable[bytes]) -> Fixity:
        """Blocks. The object appears whole or not at all."""
        digest, size, crc = hashlib.sha256(), 0, 0

        def parts() -> Iterator[bytes]:
            nonlocal size, crc
            pending: list[bytes] = []
            sent = 0
            for chunk in chunks:
                digest.update(chunk)
                crc = isal_zlib.crc32(chunk, crc)
                size += len(chunk)
                pending.append(chunk)
                # Parts grow with the object, because S3 takes at most 10,000 of them.
                if size - sent >= max(UPLOAD_PART_BYTES, size // 2000):
                    yield b"".join(pending)
                    pending, sent = [], size
            if pending:
                yield b"".join(pending)

        remaining = parts()
        first = next(remaining, b"")
        if len(first) < UPLOAD_PART_BYTES:
            self._s3.put_object(**self._at(key), Body=first)
        else:
            self._write_in_parts(key, chain([first], remaining))
        return Fixity(size, digest.hexdigest(), crc)

    async def keys(self, prefix: str) -> AsyncGenerator[list[str]]:
        listing = self._s3.get_paginator("list_objects_v2")
        pages = iter(listing.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix))
        while page := await self._run(lambda: next(pages, None)):
            yield [it["Key"].removeprefix(self._prefix) for it in page.get("Contents", [])]

    async def delete(self, keys: Sequence[str]) -> None:
        def delete_one(key: str) -> None:
            self._s3.delete_object(**self._at(key))

        loop = asyncio.get_running_loop()
        for start in range(0, len(keys), 8):
            batch = keys[start : start + 8]
            await asyncio.gather(
                *(loop.run_in_executor(self._threads, delete_one, k) for k in batch)
            )

    async def delete_under(
        self, prefix: str, keep: Callable[[str], bool] = lambda _: False
    ) -> None:
        async for keys in self.keys(prefix):
            await self.delete([key for key in keys if not keep(key)])

    async def abort_uploads(self, prefix: str, begun_before: datetime | None = None) -> None:
        def abort() -> None:
            listing = self._s3.get_paginator("list_multipart_uploads")
            for page in listing.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix):
                for upload in page.get("Uploads", []):
                    if begun_before is None or upload["Initiated"] < begun_before:
                        self._s3.abort_multipart_upload(
                            Bucket=self._bucket, Key=upload["Key"], UploadId=upload["UploadId"]
                        )

        await self._run(abort)

    def _write_in_parts(self, key: str, parts: Iterable[bytes]) -> None:
        upload = self._at(key)
        upload["UploadId"] = self._s3.create_multipart_upload(**upload)["UploadId"]
        sending: deque[Future[Any]] = deque()
        tags: list[str] = []
        try:
            for number, part in enumerate(parts, 1):
                if len(sending) == 2:
                    tags.append(sending.popleft().result()["ETag"])
                sending.append(
                    self._threads.submit(
                        self._s3.upload_part, **upload, PartNumber=number, Body=part
                    )
                )
            tags += [sent.result()["ETag"] for sent in sending]
            self._s3.complete_multipart_upload(
                **upload,
                MultipartUpload={
                    "Parts": [{"ETag": tag, "PartNumber": at} for at, tag in enumerate(tags, 1)]
                },
            )
        except BaseException:
            wait(sending)  # A part that lands after the abort can stay stored.
            with suppress(*ObjectStoreError):
                self._s3.abort_multipart_upload(**upload)
            raise

    def _open(self, key: str, start: int, stop: int) -> Any:
        try:
            reply = self._s3.get_object(**self._at(key), Range=f"bytes={start}-{stop - 1}")
        except ClientError as error:
            if _is_missing(error):
                raise ObjectMissing(key) from None
            if error.response["Error"].get("Code") == "InvalidRange":
                raise ObjectCutShort(key) from None
            raise
        if reply["ContentLength"] < stop - start:
            reply["Body"].close()
            raise ObjectCutShort(key)
        return reply["Body"]

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    async def _run(self, call: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)


def _is_missing(error: ClientError) -> bool:
    return error.response["Error"].get("Code") in ("404", "NoSuchKey")
