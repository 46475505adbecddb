"""Puts a segment's parts into object storage, at URLs that the api has signed."""

import asyncio
import base64
import hashlib
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from xml.etree import ElementTree

import aiohttp
from yarl import URL

from crawlyard.egress.connector import trusting
from crawlyard.protocol import storage_trouble
from crawlyard.worker.storage_watch import StorageFailed, StorageOperation

STALL_SECONDS = 120
_NO_CEILING = aiohttp.ClientTimeout(sock_connect=10)


def md5_of(chunks: Iterator[bytes]) -> str:
    """Computes the value of a Content-MD5 header."""
    digest = hashlib.md5(usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return base64.b64encode(digest.digest()).decode()


class Uploader:
    """Sends bytes to object storage, and says in plain words why that failed."""

    def __init__(self, session: aiohttp.ClientSession, extra_certificates: str | None) -> None:
        self._session = session
        self._tls = trusting(extra_certificates) if extra_certificates else True

    async def put(
        self, url: str, chunks: Iterator[bytes], size: int, md5: str, operation: StorageOperation
    ) -> None:
        """Uploads one part, or raises StorageFailed."""

        async def sent() -> AsyncIterator[bytes]:
            for chunk in chunks:
                operation.expect_answer()
                stall.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
                yield chunk

        operation.expect_answer()
        try:
            async with asyncio.timeout(STALL_SECONDS) as stall:
                try:
                    status, body = await self._send(url, sent(), size, md5)
                except aiohttp.ClientError:
                    # Garage hangs up on a body that it refuses, and its answer is lost with the
                    # connection. An empty one gets the answer, or fails the checksum.
                    status, body = await self._send(url, b"", 0, md5)
                    if status == 200 or b"Digest</Code>" in body:
                        raise StorageFailed("Object storage breaks off uploads") from None
        except aiohttp.ClientConnectorCertificateError:
            raise StorageFailed(storage_trouble.UNTRUSTED) from None
        except aiohttp.ClientError:
            raise StorageFailed(storage_trouble.UNREACHABLE) from None
        except TimeoutError:
            raise StorageFailed(storage_trouble.SILENT) from None
        if status != 200:
            raise StorageFailed(_refusal(status, body))
        operation.expect_answer(math.inf)

    async def _send(
        self, url: str, data: AsyncIterator[bytes] | bytes, size: int, md5: str
    ) -> tuple[int, bytes]:
        async with self._session.put(
            URL(url, encoded=True),
            data=data,
            headers={"Content-Length": str(size), "Content-MD5": md5},
            allow_redirects=False,
            ssl=self._tls,
            timeout=_NO_CEILING,
        ) as reply:
            return reply.status, await reply.read()


def _refusal(status: int, body: bytes) -> str:
    code = message = ""
    with suppress(ElementTree.ParseError):  # A proxy in front of it answers in HTML.
        said = ElementTree.fromstring(body)
        code, message = said.findtext("Code", ""), said.findtext("Message", "")
    return storage_trouble.refusal(status, code, message)
