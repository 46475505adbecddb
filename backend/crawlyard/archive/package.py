"""Opens a WACZ or a multi-WACZ from any tool."""

import io
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import orjson
from isal import isal_zlib

from crawlyard.archive.digests import Digest, DigestCheck
from crawlyard.archive.untrusted import (
    Allowance,
    BadArchive,
    CutShort,
    chunks_of,
    reading,
    window,
)

MANIFEST = "datapackage.json"
ZIP_MAGIC = b"PK"
MAX_MEMBERS = 50_000
MAX_MANIFEST_BYTES = 16 * 2**20
MAX_NESTING = 3
LOCAL_HEADER = struct.Struct("<4s22xHH")


@dataclass(frozen=True)
class Listed:
    """What the manifest says of a member."""

    digest: Digest | None
    size: int | None


def is_from_crawlyard(manifest: dict[str, Any]) -> bool:
    return str(manifest.get("software")).startswith("Crawlyard ")


class Package:
    """The members and the manifest of a WACZ that nobody has vouched for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._starts: dict[str, int] = {}
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, struct.error) as error:
            file.seek(0)
            if file.read(2) != ZIP_MAGIC:
                raise BadArchive("it is not a WACZ, which is a ZIP file") from None
            if "not a zip file" in str(error):
                raise CutShort("it is cut short: the ZIP directory at its end is missing") from None
            raise BadArchive(f"its ZIP directory is damaged ({error!s:.200})") from None
        files = [it for it in self._zip.infolist() if not it.filename.endswith("/")]
        self.members = {it.filename: it for it in files}
        if len(files) > MAX_MEMBERS:
            raise BadArchive(f"it holds more than {MAX_MEMBERS} files")
        if len(files) > len(self.members):
            twice = next(it for it in files if self.members[it.filename] is not it)
            raise BadArchive(f"it holds {twice.filename:.300} twice")

    @cached_property
    def manifest(self) -> dict[str, Any]:
        if MANIFEST not in self.members:
            raise BadArchive(f"it is a ZIP file but not a WACZ: it has no {MANIFEST}")
        return self.json(MANIFEST)

    @cached_property
    def listed(self) -> dict[str, Listed]:
        resources = self.manifest.get("resources")
        found = {}
        for it in resources if isinstance(resources, list) else []:
            if isinstance(it, dict) and isinstance(path := it.get("path") or it.get("name"), str):
                facts = it["stats"] if isinstance(it.get("stats"), dict) else it  # Before 1.0.
                size = facts.get("bytes", facts.get("size"))
                size = size if isinstance(size, int) else None
                found[path] = Listed(Digest.parse(facts.get("hash")), size)
        return found

    @cached_property
    def warcs(self) -> list[str]:
        return self.named("archive/", ".warc", ".warc.gz")

    @property
    def inner_packages(self) -> list[str]:
        """Lists the WACZs inside a multi-WACZ. Any other WACZ has none."""
        inner = [it for it in self.named("", ".wacz") if not it.startswith("__MACOSX/")]
        return [] if self.warcs else inner

    def named(self, folder: str, *endings: str) -> list[str]:
        return [it for it in self.members if it.startswith(folder) and it.lower().endswith(endings)]

    def is_stored(self, name: str) -> bool:
        """Tells whether a member lies in the ZIP without compression."""
        return self.members[name].compress_type == zipfile.ZIP_STORED

    def start_of(self, name: str) -> int:
        """Finds where in the ZIP a member's bytes begin."""
        return self._start(self.members[name])

    def open(self, name: str) -> IO[bytes]:
        """Opens a member as a file. Seeking is slow unless the member is stored."""
        info = self.members.get(name)
        if info is None:
            raise BadArchive("it is missing")
        if info.flag_bits & 0x61:
            raise BadArchive("it is encrypted")
        start = self._start(info)
        if self.is_stored(name):
            return window(self._file, start, info.compress_size)
        # zipfile puts no bound on what the other methods give at once.
        if info.compress_type != zipfile.ZIP_DEFLATED:
            raise BadArchive("it is compressed with a method other than Deflate")
        try:
            return self._zip.open(info)
        except UnicodeDecodeError:
            raise BadArchive("its name is damaged") from None

    def checked(
        self, name: str, allowance: Allowance | None = None, *, against_manifest: bool = True
    ) -> Iterator[bytes]:
        """Yields a member's bytes, and raises after the last if they are not those packed."""
        listed = self.listed.get(name) if against_manifest else None
        digest, size, crc = DigestCheck(listed.digest if listed else None), 0, 0
        with reading(name):
            for chunk in chunks_of(self.open(name)):
                if allowance:
                    allowance.spend(len(chunk))
                digest.update(chunk)
                size, crc = size + len(chunk), isal_zlib.crc32(chunk, crc)
                yield chunk
            if listed and listed.size not in (None, size):
                raise BadArchive(f"it has {size} bytes, but {MANIFEST} says {listed.size}")
            if digest.failed:
                raise BadArchive(f"its hash is not the one in {MANIFEST}")
            # Browsertrix writes 0 for the members of a multi-WACZ.
            if self.members[name].CRC not in (0, crc):
                raise BadArchive("it is damaged: its CRC is wrong")

    def read(self, name: str, max_bytes: int) -> bytes:
        with reading(name):
            data = self.open(name).read(max_bytes + 1)
            if len(data) > max_bytes:
                raise BadArchive(f"it inflates to more than {max_bytes} bytes")
        return data

    def json(self, name: str) -> dict[str, Any]:
        try:
            value = orjson.loads(self.read(name, MAX_MANIFEST_BYTES).removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError:
            value = None
        if not isinstance(value, dict):
            raise BadArchive("it is not a JSON object", name)
        return value

    def _start(self, info: zipfile.ZipInfo) -> int:
        """Finds where a member's bytes begin, after its local header."""
        if info.filename not in self._starts:
            if not 0 <= info.header_offset <= self._size - LOCAL_HEADER.size:
                raise BadArchive("the ZIP directory places it outside the file")
            self._file.seek(info.header_offset)
            magic, *lengths = LOCAL_HEADER.unpack(self._file.read(LOCAL_HEADER.size))
            start = info.header_offset + LOCAL_HEADER.size + sum(lengths)
            if magic != b"PK\3\4" or start + info.compress_size > self._size:
                raise BadArchive("it is not where the ZIP directory places it")
            self._starts[info.filename] = start
        return self._starts[info.filename]
