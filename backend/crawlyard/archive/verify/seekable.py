"""Opens the members that are read by offset."""

from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from crawlyard.archive.package import Package
from crawlyard.archive.untrusted import Allowance, chunks_of, window
from crawlyard.archive.verify.report import Place


class SeekableMembers(ExitStack):
    """A deflated member is unpacked to disk, because each seek in it would start over."""

    def __init__(self, package: Package, allowance: Allowance, place: Place) -> None:
        super().__init__()
        self._package = package
        self._allowance = allowance
        self._place = place
        self._opened: dict[str, IO[bytes] | None] = {}
        self._unpacked: IO[bytes] | None = None

    def open(self, name: str) -> IO[bytes] | None:
        """None if it is missing or cannot be read. It is the same object each time."""
        if name in self._package.members and name not in self._opened:
            self._opened[name] = None
            with self._place.inside(name).catching():
                file = self._package.open(name)
                if not self._package.is_stored(name):
                    self._place.inside(name).note("it is deflated, but players need it stored")
                    file = self._unpack(file)
                self._opened[name] = file
        return self._opened.get(name)

    def _unpack(self, file: IO[bytes]) -> IO[bytes]:
        # One scratch file for all, as there can be more members than file descriptors.
        self._unpacked = self._unpacked or self.enter_context(TemporaryFile())  # noqa: SIM115
        start = self._unpacked.seek(0, 2)
        for chunk in chunks_of(file):
            self._allowance.spend(len(chunk))
            self._unpacked.write(chunk)
        return window(self._unpacked, start, self._unpacked.tell() - start)
