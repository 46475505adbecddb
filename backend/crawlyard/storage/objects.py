"""The objects in one S3 bucket. boto3 blocks, so the async methods run it in threads."""

import asyncio
import hashlib
import io
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

from botocore.exceptions import ClientError, ReadTimeoutError
from isal import isal_zlib

from crawlyard.archive.untrusted import RangeReader
from crawlyard.storage import multipart
from crawlyard.storage.s3_client import Bucket, code_of, status_of
from crawlyard.storage.s3_client import ObjectStoreError as ObjectStoreError
from crawlyard.storage.s3_url import read_s3_url

CHUNK_BYTES = 2**20
UPLOAD_URL_SECONDS = 900
SIZE_SECONDS = 20
"""A commit waits for `size`, and its crawl must soon say why it stands still."""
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


class FixityMeter:
    """Measures the bytes that pass through it."""

    def __init__(self) -> None:
        self._digest, self._size, self._crc = hashlib.sha256(), 0, 0

    def measure(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._digest.update(chunk)
            self._crc = isal_zlib.crc32(chunk, self._crc)
            self._size += len(chunk)
            yield chunk

    @property
    def fixity(self) -> Fixity:
        return Fixity(self._size, self._digest.hexdigest(), self._crc)


class ObjectStore:
    def __init__(self, url: str, ca_bundle: Path | None = None) -> None:
        self._bucket = Bucket(read_s3_url(url), ca_bundle)
        self._threads = ThreadPoolExecutor(64, "s3")

    @property
    def endpoint(self) -> str:
        return self._bucket.url.endpoint

    async def check(self) -> None:
        await self._run(self._bucket.check)

    async def ping(self) -> None:
        await self._run(self._bucket.ping)

    def close(self) -> None:
        self._bucket.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def upload_url(self, key: str, md5: str | None = None) -> str:
        """Signs a URL for one PUT. AWS refuses a Content-MD5 that the signature leaves out."""
        fields = self._bucket.at(key) | ({"ContentMD5": md5} if md5 else {})
        sign = self._bucket.s3.generate_presigned_url
        # Signing may first have to renew a role's credentials.
        return await self._run(lambda: sign("put_object", fields, UPLOAD_URL_SECONDS))

    async def size(self, key: str) -> int | None:
        def ask() -> int | None:
            try:
                return self._bucket.s3.head_object(**self._bucket.at(key))["ContentLength"]
            except ClientError as error:
                if self._is_missing(key, error):
                    return None
                raise

        try:
            return await asyncio.wait_for(self._run(ask), SIZE_SECONDS)
        except TimeoutError:
            raise ReadTimeoutError(endpoint_url=self.endpoint) from None

    async def listed_size(self, key: str) -> int | None:
        return await self._run(lambda: self._listed_size(key))

    def read(self, key: str, start: int, stop: int) -> Iterator[bytes]:
        """Yields a range of an object's bytes. It blocks."""
        if start < stop:
            with closing(self._open(key, start, stop)) as body:
                while chunk := body.read(CHUNK_BYTES):
                    yield chunk

    def open(self, key: str, size: int, read_ahead: int = CHUNK_BYTES) -> IO[bytes]:
        """Opens an object as a file that can seek. It blocks, and reads `read_ahead` at a time."""

        def read(at: int, count: int) -> bytes:
            return b"".join(self.read(key, at, at + count))

        return io.BufferedReader(RangeReader(read, size), read_ahead)

    async def stream(self, key: str, start: int, stop: int) -> AsyncGenerator[bytes]:
        if start < stop:
            with closing(await self._run(lambda: self._open(key, start, stop))) as body:
                while chunk := await self._run(lambda: body.read(CHUNK_BYTES)):
                    yield chunk

    def write(self, key: str, chunks: Iterable[bytes], expected_bytes: int = 0) -> Fixity:
        """Stores an object, whole or not at all. It blocks, and a rough size is enough."""
        meter = FixityMeter()
        parts = multipart.in_parts(meter.measure(chunks), expected_bytes)
        first = next(parts, b"")
        if len(first) < multipart.PART_BYTES:
            self._bucket.s3.put_object(**self._bucket.at(key), Body=first)
        else:
            multipart.write_parts(self._bucket, self._threads, key, chain([first], parts))
        return meter.fixity

    async def keys(self, prefix: str) -> AsyncGenerator[list[str]]:
        listing = self._bucket.s3.get_paginator("list_objects_v2")
        pages, root = iter(listing.paginate(**self._bucket.under(prefix))), self._bucket.url.prefix
        while page := await self._run(lambda: next(pages, None)):
            yield [it["Key"].removeprefix(root) for it in page.get("Contents", [])]

    async def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), 8):
            batch = keys[start : start + 8]
            await asyncio.gather(*(self._run(partial(self._bucket.delete, it)) for it in batch))

    async def abort_uploads(self, prefix: str, begun_before: datetime | None = None) -> None:
        await self._run(lambda: multipart.abort_under(self._bucket, prefix, begun_before))

    def _open(self, key: str, start: int, stop: int) -> Any:
        place = self._bucket.at(key)
        try:
            reply = self._bucket.s3.get_object(**place, Range=f"bytes={start}-{stop - 1}")
        except ClientError as error:
            if code_of(error) == "InvalidRange":
                raise ObjectCutShort(key) from None
            if self._is_missing(key, error):
                raise ObjectMissing(key) from None
            raise
        if reply["ContentLength"] < stop - start:
            reply["Body"].close()
            raise ObjectCutShort(key)
        return reply["Body"]

    def _is_missing(self, key: str, error: ClientError) -> bool:
        """A bare 404 may be the bucket's or a proxy's, and a narrow policy turns 404 into 403.

        The listing settles it, or raises with the cause, which an answer to HEAD cannot carry.
        """
        if code_of(error) == "NoSuchKey":
            return True
        return status_of(error) in (400, 403, 404) and self._listed_size(key) is None

    def _listed_size(self, key: str) -> int | None:
        asked = self._bucket.under(key)
        found = self._bucket.s3.list_objects_v2(**asked, MaxKeys=1).get("Contents", [])
        return next((it["Size"] for it in found if it["Key"] == asked["Prefix"]), None)

    async def _run(self, call: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)
