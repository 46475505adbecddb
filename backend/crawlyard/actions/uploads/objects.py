"""Writes an upload's objects, as they arrive and as they are unpacked. All of it blocks."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from typing import IO
from uuid import UUID, uuid4

from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.uploads.intakes import IntakeService
from crawlyard.archive.untrusted import BadArchive, RangeReader, reading
from crawlyard.content.uploaded import SNIFF_BYTES, is_zip
from crawlyard.domain.items.files import uploaded_name
from crawlyard.domain.items.intakes import Intake
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import Fixity

MAX_FILES = 2000
CHARGE_BYTES = 4 * 2**20
READ_AHEAD_BYTES = 8 * 2**20


@dataclass(frozen=True)
class FileStart:
    """The bytes that follow, up to the next of these, are a file."""

    name: str


Pieces = AsyncIterator[FileStart | bytes]


@dataclass(frozen=True)
class Stored:
    id: UUID
    given_name: str
    name: str
    location: Location
    fixity: Fixity
    is_zip: bool


class UploadObjects:
    def __init__(
        self,
        intake: Intake,
        bridge: ThreadBridge,
        declared_size: int,
        storages: Storages,
        intake_service: IntakeService,
    ) -> None:
        self._expected_bytes = declared_size
        self._storages = storages
        self._intake_service = intake_service
        self._intake = intake
        self._bridge = bridge
        self._charged = 0

    def receive(self, pieces: Pieces) -> list[Stored]:
        piece: FileStart | bytes | None

        def take() -> FileStart | bytes | None:
            return self._bridge.wait(lambda: anext(pieces, None))

        def content() -> Iterator[bytes]:
            nonlocal piece
            while isinstance(piece := take(), bytes):
                yield piece

        files: list[Stored] = []
        piece, size = take(), 0
        while isinstance(piece, FileStart):
            check_count(len(files) + 1)
            with reading(piece.name):
                files.append(self.write_archive(piece.name, content(), beside=size))
            size += files[-1].fixity.size
        if not files:
            raise BadArchive("the form has no file in a field named uploads")
        self._charge(size)
        self._expected_bytes = size
        return files

    def write_archive(self, given_name: str, chunks: Iterator[bytes], beside: int) -> Stored:
        """Stores a WACZ, a WARC or an ARC. A file of another kind is refused at its first bytes."""
        start = b""
        while len(start) < SNIFF_BYTES and (chunk := next(chunks, None)) is not None:
            start += chunk
        zipped = is_zip(start[:SNIFF_BYTES])
        return self.write(given_name, chain([start], chunks), beside, zipped=zipped)

    def write(
        self, given_name: str, chunks: Iterable[bytes], beside: int, *, zipped: bool
    ) -> Stored:
        """Stores one file, which must fit in the quota `beside` so many other bytes."""

        def charged() -> Iterator[bytes]:
            size = beside
            for chunk in chunks:
                self._bridge.check()
                size += len(chunk)
                if size >= self._charged + CHARGE_BYTES:
                    self._charge(size)
                yield chunk

        intake, file_id, name = self._intake, uuid4(), uploaded_name(given_name)
        key = object_keys.uploaded_file(intake.org_id, intake.item_id, intake.id, file_id, name)
        location = Location(self._storages.for_writing(intake.org_id), key)
        fixity = self._storages.of(location).write(key, charged(), self._expected_bytes)
        return Stored(file_id, given_name, name, location, fixity, zipped)

    @contextmanager
    def open(self, file: Stored) -> Iterator[IO[bytes]]:
        def read(start: int, length: int) -> bytes:
            self._bridge.check()
            return b"".join(
                self._storages.of(file.location).read(file.location.key, start, start + length)
            )

        with BufferedReader(RangeReader(read, file.fixity.size), READ_AHEAD_BYTES) as opened:
            yield opened

    def delete(self, file: Stored) -> None:
        self._bridge.wait(lambda: self._storages.delete(file.location))

    def _charge(self, total: int) -> None:
        self._bridge.wait(lambda: self._intake_service.charge(self._intake, total))
        self._charged = total


def check_count(files: int) -> None:
    if files > MAX_FILES:
        raise BadArchive(f"an upload may hold at most {MAX_FILES} files")
