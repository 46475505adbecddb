"""Small archives written without Crawlyard's code, so that a test can bend any part of one."""

import gzip
import hashlib
import io
import json
import zipfile

DATE, TIMESTAMP = "2026-01-02T03:04:05Z", "20260102030405"
HTTP_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


def sha256(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def record(url, body=b"hello", head=HTTP_HEAD, fields=None):
    """A field that is None is left out."""
    fields = {
        "WARC-Type": "response",
        "WARC-Record-ID": f"<urn:x:{url}>",
        "WARC-Date": DATE,
        "WARC-Target-URI": url,
        "Content-Type": "application/http; msgtype=response",
        "WARC-Block-Digest": sha256(head + body),
        "WARC-Payload-Digest": sha256(body),
        "Content-Length": len(head + body),
    } | (fields or {})
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"WARC/1.1\r\n{lines}\r\n".encode() + head + body + b"\r\n\r\n"


def json_lines(rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def keyed_line(entry):
    entry = dict(entry)
    return f"{entry.pop('key')} {entry.pop('ts')} ".encode() + json_lines([entry])


def zipped(members, method=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def with_manifest(members, **fields):
    resources = [
        {"name": name, "path": name, "hash": sha256(data), "bytes": len(data)}
        for name, data in members.items()
    ]
    fields = {"profile": "data-package", "wacz_version": "1.1.1", "resources": resources} | fields
    manifest = json.dumps(fields).encode()
    digest = json.dumps({"path": "datapackage.json", "hash": sha256(manifest)}).encode()
    return members | {"datapackage.json": manifest, "datapackage-digest.json": digest}


class Draft:
    """Three pages, `http://a.test/0` to `/2`. Hashes are made last, so they hide no change."""

    def __init__(self, second=None, *, compressed=True):
        urls = [f"http://a.test/{number}" for number in range(3)]
        records = [record(urls[0]), second or record(urls[1]), record(urls[2])]
        self.compressed = compressed
        self.warc_name = "archive/a.warc.gz" if compressed else "archive/a.warc"
        self.warc, self.entries = bytearray(), []
        for number, data in enumerate(records):
            data = gzip.compress(data, mtime=0) if compressed else data
            place = {"filename": self.warc_name[8:], "offset": len(self.warc), "length": len(data)}
            key = {"key": f"test,a)/{number}", "ts": TIMESTAMP}
            self.entries.append(key | {"url": urls[number], "status": 200} | place)
            self.warc += data
        self.pages = [{"format": "json-pages-1.0"}, *({"url": it, "ts": DATE} for it in urls)]

    def members(self, edit_pointers=lambda pointers: None):
        members = {self.warc_name: bytes(self.warc), "pages/pages.jsonl": json_lines(self.pages)}
        if not self.compressed:
            return members | {"indexes/index.cdxj": b"".join(map(keyed_line, self.entries))}
        blocks, pointers = b"", []
        for entry in self.entries:
            block = gzip.compress(keyed_line(entry), mtime=0)
            place = {"offset": len(blocks), "length": len(block), "digest": sha256(block)}
            pointers.append({"key": entry["key"], "ts": entry["ts"]} | place)
            blocks += block
        edit_pointers(pointers)
        meta = b'!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}\n'
        idx = meta + b"".join(map(keyed_line, pointers))
        return members | {"indexes/index.cdx.gz": blocks, "indexes/index.idx": idx}

    def wacz(self):
        return zipped(with_manifest(self.members()))
