"""Streams stored files so that a download with wrong bytes never reaches its end.

The last bytes of each file are held back until its SHA-256 has matched.
"""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass

from crawlyard.actions.files.damage import FileDamage
from crawlyard.archive.multi_wacz import Piece, Span
from crawlyard.domain.items.files import WaczFile
from crawlyard.retrieval.file_bytes import FileBytes

KEEP_ALIVE_SECONDS = 5


@dataclass
class CheckedStreams:
    _file_bytes: FileBytes
    _file_damage: FileDamage

    async def check(self, files: Iterable[WaczFile]) -> None:
        """Raises if one of the files is damaged, for a caller that must know before it begins."""
        await self._file_damage.check_files(files)

    async def stream(
        self, pieces: Iterable[Piece], files: Mapping[str, WaczFile], is_resumed: bool
    ) -> AsyncGenerator[bytes]:
        """Gives the pieces' bytes, from `files`, which are by key.

        A part of a file is checked only if it is the rest of a download.
        """
        for piece in pieces:
            if isinstance(piece, bytes):
                yield piece
                continue
            file = files[piece.key]
            if len(piece) == file.size:
                chunks = self._whole_file(file)
            elif is_resumed:
                chunks = self._rest_of_file(file, piece)
            else:
                chunks = self._file_bytes.stream(file, piece.start, piece.stop)
            async with self._file_damage.naming_damage(file), aclosing(chunks):
                async for chunk in chunks:
                    yield chunk

    async def _whole_file(self, file: WaczFile) -> AsyncGenerator[bytes]:
        digest, left = hashlib.sha256(), file.size
        loop = asyncio.get_running_loop()
        # A thread hashes each chunk while it is sent and the next is read.
        with ThreadPoolExecutor(1, "hash") as thread:
            hashing = loop.run_in_executor(thread, digest.update, b"")
            async with aclosing(self._file_bytes.stream(file, 0, file.size)) as chunks:
                async for chunk in chunks:
                    await hashing
                    hashing = loop.run_in_executor(thread, digest.update, chunk)
                    if (left := left - len(chunk)) <= 0:
                        await hashing
                        if digest.hexdigest() != file.sha256:
                            raise await self._file_damage.record_damage(file, "changed")
                    yield chunk

    async def _rest_of_file(self, file: WaczFile, rest: Span) -> AsyncGenerator[bytes]:
        """The wrong bytes may be among those that the client has, so the whole is read on the
        side."""
        checking, left = asyncio.create_task(self._file_damage.matches_hash(file)), len(rest)
        try:
            async with aclosing(self._file_bytes.stream(file, rest.start, rest.stop)) as chunks:
                async for chunk in chunks:
                    if (left := left - len(chunk)) <= 0:
                        # A byte now and then keeps clients and proxies from giving up meanwhile.
                        while len(chunk) > 1 and not await _is_done_soon(checking):
                            yield chunk[:1]
                            chunk = chunk[1:]
                        if not await checking:
                            raise await self._file_damage.record_damage(file, "changed")
                    yield chunk
        finally:
            checking.cancel()
            checking.add_done_callback(lambda it: it.cancelled() or it.exception())


async def _is_done_soon(task: asyncio.Task[bool]) -> bool:
    await asyncio.wait([task], timeout=KEEP_ALIVE_SECONDS)
    return task.done()
