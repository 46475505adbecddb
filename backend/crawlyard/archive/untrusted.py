"""What reading other people's archives needs: a name for damage, and a bound on inflation."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from isal import igzip, isal_zlib

from crawlyard.errors import Invalid

CHUNK_BYTES = 2**20
GZIP_MAGIC = b"\x1f\x8b"
FREE_BYTES = 128 * 2**20
MAX_RATIO = 100
ENTRY_BYTES = 1024
"""What a record or a line costs beside its bytes, so that millions of tiny ones add up too."""
_DAMAGE: tuple[Any, ...] = (gzip.BadGzipFile, isal_zlib.error, zlib.error, zipfile.BadZipFile)


class BadArchive(Invalid):
    """A file is damaged or is no archive. `cause` is a clause; `place` is where, if known."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__("bad_archive", f"{place[:300]}: {cause}" if place else cause)
        self.cause = cause
        self.place = place

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.place)


class CutShort(BadArchive):
    """The file ends before it should, as after an interrupted download."""


@dataclass
class Allowance:
    """How many more bytes may come out of a file."""

    left: float = float("inf")

    @classmethod
    def for_size(cls, size: int) -> "Allowance":
        return cls(FREE_BYTES + MAX_RATIO * size)

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise BadArchive(f"it inflates to more than {MAX_RATIO} times its size")


@contextmanager
def reading(place: str = "") -> Iterator[None]:
    """Turns what the ZIP and gzip readers raise into BadArchive, and says where it happened."""
    try:
        yield
    except BadArchive as error:
        if not place:
            raise
        raise type(error)(str(error), place) from None
    except EOFError:
        raise CutShort("its compressed data is cut short", place) from None
    except _DAMAGE as error:
        raise BadArchive(f"it is damaged ({error!s:.200})", place) from None


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK_BYTES):
        yield chunk


def observed(file: IO[bytes], see: Callable[[bytes], object]) -> io.BufferedReader:
    """Wraps a file so that `see` is shown every byte that is read."""
    return io.BufferedReader(_Observed(file, see), 2**16)


def inflated(file: IO[bytes], allowance: Allowance | None = None) -> IO[bytes]:
    """Opens a file's content, whether it is plain, one gzip member or many."""
    source = observed(file, len)
    plain: Any = source
    if source.peek(2).startswith(GZIP_MAGIC):
        plain = igzip.IGzipFile(fileobj=source, mode="rb")  # type: ignore[no-untyped-call]
    spend = (allowance or Allowance()).spend
    return observed(plain, lambda data: spend(len(data)))


def lines_of(file: IO[bytes], max_bytes: int, allowance: Allowance | None) -> Iterator[bytes]:
    """Yields a file's lines, stripped, and refuses one that is longer than `max_bytes`."""
    while line := file.readline(max_bytes + 1):
        if len(line) > max_bytes:
            raise BadArchive(f"a line is longer than {max_bytes} bytes")
        if allowance:
            allowance.spend(ENTRY_BYTES)
        yield line.removeprefix(b"\xef\xbb\xbf").strip()


def window(file: IO[bytes], start: int, size: int) -> IO[bytes]:
    """Opens part of a file as a file. Several may be read by turns."""

    def read(at: int, count: int) -> bytes:
        file.seek(start + at)
        return file.read(count)

    return io.BufferedReader(RangeReader(read, size))


class RangeReader(io.RawIOBase):
    """A seekable file whose bytes come from a function."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        """Wraps `read`, which takes an offset and a length."""
        self._read = read
        self._size = size
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:
            raise OSError("a seek before the start of the file")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._at)
        data = self._read(self._at, count) if count > 0 else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


class _Observed(io.RawIOBase):
    def __init__(self, file: IO[bytes], see: Callable[[bytes], object]) -> None:
        self._file = file
        self._see = see

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        self._see(data)
        buffer[: len(data)] = data
        return len(data)
