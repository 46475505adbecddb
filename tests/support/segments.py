"""Builds segments as a worker does, and reads WACZs that are in memory, without any server."""

from contextlib import closing
from types import SimpleNamespace
from uuid import uuid4

from crawlyard.archive.segment import encode_exchange
from crawlyard.archive.warc import Exchange, hash_response
from crawlyard.domain.items.files import WaczFile
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import ObjectMissing

HEADS = b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


def add_response(writer, url, body, time):
    """Returns its address."""
    exchange = Exchange(url, time, None, *HEADS)
    digests = hash_response(exchange, [body])
    return writer.add(encode_exchange(exchange, [body], digests, "text/html", 200))


class Bucket(dict):
    """Bytes by key. It remembers which keys were read."""

    def __init__(self):
        self.reads, storages = [], Storages(default=self)
        self.archives = StoredArchives(
            storages, FileBytes(storages, None), SimpleNamespace(scratch_dir=None)
        )

    def read(self, key, start, stop):
        self.reads.append(key)
        if key not in self:
            raise ObjectMissing(key)
        yield self[key][start:stop]

    def add_file(self, data, **fields):
        """Returns its row."""
        key = uuid4().hex
        self[key] = data
        return WaczFile.model_construct(
            id=uuid4(), location=Location("default", key), size=len(data), **fields
        )


def find_in_wacz(data, url):
    bucket = Bucket()
    with closing(bucket.archives.open(bucket.add_file(data))) as archive:
        capture = archive.find([url], None, 2**20)
        return archive.complete(capture, 2**20) if capture and capture.revisit else capture
