"""Finds, in a file that was sealed without an index of its parts, the records to refer to."""

import hashlib
import io
import zlib
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO

from crawlyard.archive.package import Package
from crawlyard.archive.records import MAX_HEAD_BYTES, HttpHead, read_records
from crawlyard.archive.revisits import can_be_original
from crawlyard.archive.untrusted import chunks_of, inflated, reading, window
from crawlyard.archive.validators import fields_of, head_to_keep, variant_of
from crawlyard.archive.warc import GZIP
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.shared_parts import SharedPart
from crawlyard.protocol.originals import Original
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.retrieval.file_bytes import FileBytes

REQUEST_BYTES = 8192


def anonymous_identity(proxy_id: str | None) -> str:
    """That of a crawl without a login. A proxy counts, since sites answer by where it is."""
    return f"anonymous/{proxy_id or ''}"


@dataclass
class StoredOriginals:
    _archives: StoredArchives
    _file_bytes: FileBytes

    def of_file(self, file: WaczFile, identity: str) -> Generator[SharedPart]:
        """Reads a WACZ that a crawl has sealed. It blocks."""
        with closing(self._archives.open(file)) as archive, reading():
            places = {
                (it.offset, it.length)
                for it in archive.entries()
                if it.status == 200 and it.method == "GET"
            }
            package = Package(self._file_bytes.open(file))
            name = package.warcs[0]
            warc = package.open(name)
            for offset, length in sorted(places):
                if original := _original_at(warc, offset, length):
                    start = package.start_of(name) + offset
                    extents = list(self._file_bytes.extents(file, start, start + length))
                    yield SharedPart(original.key, extents, original, identity)


def _original_at(file: IO[bytes], offset: int, length: int) -> Original | None:
    record = next(read_records(inflated(window(file, offset, length))))
    if not can_be_original(record):
        return None
    http = record.http_head(start := record.read(MAX_HEAD_BYTES))
    key = hashlib.sha256()
    for chunk in chunks_of(window(file, offset, length)):
        key.update(chunk)
    head = variant = ""
    if http and (sent := _request_at(file, offset + length)):
        head = head_to_keep(start[: http.length])
        variant = variant_of(sent.headers, fields_of(start[: http.length]))
    digest = record.fields["warc-payload-digest"]
    return Original(record.url, key.hexdigest(), length, digest, head, variant)


def _request_at(file: IO[bytes], offset: int) -> HttpHead | None:
    """No index lists a request, but it follows its response. None if it is not a small one."""
    file.seek(offset)
    inflater = zlib.decompressobj(GZIP)
    with suppress(zlib.error):
        data = inflater.decompress(file.read(REQUEST_BYTES), MAX_HEAD_BYTES)
        if inflater.eof and (record := next(read_records(io.BytesIO(data)))).type == "request":
            return record.http_head(record.read(MAX_HEAD_BYTES))
    return None
