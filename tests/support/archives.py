"""Reads archives with other people's code: zipfile, warcio and py-wacz."""

import gzip
import io
import json
import zipfile
from dataclasses import dataclass
from functools import cached_property

import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.cli import main as warcio

ODD_PATHS = [
    "/folder/",
    "/folder/deeper/?page=2",
    "/doubled//slash",
    "/%7Euser/a%2Fb",
    "/caf%C3%A9/",
    "/twice%2541",
    "/image?url=%2Fa.png%3Fv%3D1&w=64",
    "/order?a-b=1&a=2",
    f"/session?PHPSESSID={'a1' * 16}&x=1",
    f"/(S({'d' * 24}))/page.aspx",
]
"""ReplayWeb.page and pywb have different index keys for each."""


@dataclass
class Capture:
    url: str
    status: int
    body: bytes
    http: object
    warc: object


class Wacz:
    def __init__(self, data):
        self.data = data
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self.manifest = json.loads(self.zip.read("datapackage.json"))

    def members(self, folder):
        return [name for name in self.zip.namelist() if name.startswith(folder)]

    def rows(self, name):
        return [json.loads(line) for line in self.zip.read(name).splitlines()]

    @property
    def pages(self):
        return [row for name in self.members("pages/") for row in self.rows(name)[1:]]

    @property
    def log(self):
        return [row for name in self.members("logs/") for row in self.rows(name)]

    @property
    def index(self):
        return gzip.decompress(self.zip.read("indexes/index.cdx.gz")).splitlines()

    @property
    def raw_records(self):
        return b"".join(gzip.decompress(self.zip.read(it)) for it in self.members("archive/"))

    @property
    def captures(self):
        for name in self.members("archive/"):
            for record in ArchiveIterator(self.zip.open(name), check_digests="raise"):
                body = record.raw_stream.read()
                if record.rec_type == "response":
                    url = record.rec_headers["WARC-Target-URI"]
                    status = int(record.http_headers.get_statuscode())
                    yield Capture(url, status, body, record.http_headers, record.rec_headers)

    def validate(self, folder):
        """Checks it with `wacz validate` and `warcio check`, and follows each line of the index."""
        from wacz.main import main as wacz  # Slow to import.

        (folder / "checked.wacz").write_bytes(self.data)
        warcs = [self.zip.extract(name, folder) for name in self.members("archive/")]
        assert wacz(["validate", "-f", str(folder / "checked.wacz")]) == 0
        with pytest.raises(SystemExit, match=r"^0$"):
            warcio(["check", *warcs])
        index = self.index
        assert index == sorted(index)
        for line in index:
            entry = json.loads(line.split(b" ", 2)[2])
            with (folder / "archive" / entry["filename"]).open("rb") as warc:
                warc.seek(entry["offset"])
                member = warc.read(entry["length"])
            assert gzip.decompress(member).endswith(b"\r\n\r\n")
            headers = next(ArchiveIterator(io.BytesIO(member))).rec_headers
            assert headers["WARC-Target-URI"] == entry["url"]
            assert headers["WARC-Payload-Digest"] == entry["digest"]


class Download:
    """A multi-WACZ, or a plain one."""

    def __init__(self, data):
        outer = Wacz(data)
        self.zip, self.manifest = outer.zip, outer.manifest
        assert self.zip.testzip() is None
        self.files = [outer]
        if self.manifest["profile"] == "multi-wacz-package":
            self.files = [Wacz(self.zip.read(it["path"])) for it in self.manifest["resources"]]

    @cached_property
    def captures(self):
        return {it.url: it for file in self.files for it in file.captures}

    @cached_property
    def resources(self):
        """What was made rather than fetched, by URN."""
        return {
            record.rec_headers["WARC-Target-URI"]: record.raw_stream.read()
            for file in self.files
            for name in file.members("archive/")
            for record in ArchiveIterator(file.zip.open(name))
            if record.rec_type == "resource"
        }

    @property
    def pages(self):
        return [page for file in self.files for page in file.pages]

    @property
    def page_urls(self):
        return sorted(page["url"] for page in self.pages)

    @property
    def log(self):
        return [line for file in self.files for line in file.log]

    def validate(self, folder):
        for file in self.files:
            file.validate(folder)


def assert_whole(crawl, site, paths, tmp_path):
    assert crawl.paths() == sorted(paths)
    assert {page["status"] for page in crawl.pages()} == {200}
    download = crawl.download()
    assert download.page_urls == sorted(map(site.url, paths))
    for path, route in site.routes.items():
        body = route.body.encode() if isinstance(route.body, str) else route.body
        assert download.captures[site.url(path)].body == body, path
    download.validate(tmp_path)
