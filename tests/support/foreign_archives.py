"""Builds WARCs and WACZs as other tools write them, without Crawlyard's own writers."""

import gzip
import hashlib
import io
import json
import zipfile
from uuid import uuid4

DATE = "2020-01-02T03:04:05Z"


def record(kind, url, block, **fields):
    head = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid4()}>",
        "WARC-Date": DATE,
        "WARC-Target-URI": url,
        **{name.replace("_", "-"): value for name, value in fields.items()},
        "Content-Length": len(block),
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in head.items())
    return f"WARC/1.0\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def response(url, body, mime="text/html", headers="", status=200, kind="response", **fields):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {mime}\r\n{headers}\r\n"
    return record(kind, url, head.encode() + body, **fields)


def html(word):
    return f"<title>About {word}</title><p>The {word} lives here".encode()


def url_of(word):
    return f"http://a.test/{word}"


def warc(*words):
    return b"".join(response(url_of(word), html(word)) for word in words)


def arc_records(*words, version=1):
    """The file's header and a record for each word, with the fields of that version of ARC."""
    more = "200 - - 0 old.arc " if version == 2 else ""

    def one(url, mime, block):
        line = f"{url} 127.0.0.1 20010203040506 {mime} {more}{len(block)}\n"
        return line.encode() + block + b"\n"

    legend = b"%d 0 Tests\nURL IP-address Archive-date Content-type Archive-length\n" % version
    head = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n"
    captures = (one(url_of(word), "text/html", head + html(word)) for word in words)
    return [one("filedesc://old.arc", "text/plain", legend), *captures]


def gzipped(records):
    return b"".join(map(gzip.compress, records))


def json_lines(*rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def zipped(members, method=zipfile.ZIP_STORED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def with_manifest(members, profile="data-package"):
    resources = [
        {"path": name, "bytes": len(it), "hash": f"sha256:{hashlib.sha256(it).hexdigest()}"}
        for name, it in members.items()
    ]
    manifest = {"profile": profile, "resources": resources}
    return {**members, "datapackage.json": json.dumps(manifest).encode()}


def wacz_members(*words):
    """With a plain index, and no text in the list of pages."""
    records, index = b"", []
    for word in words:
        member = gzip.compress(warc(word))
        entry = {"url": url_of(word), "mime": "text/html", "status": "200"}
        entry |= {"filename": "data.warc.gz", "offset": len(records), "length": len(member)}
        index.append(f"test,a)/{word} 20200102030405 {json.dumps(entry)}\n")
        records += member
    pages = [{"id": word, "url": url_of(word), "ts": DATE, "title": word} for word in words]
    return {
        "archive/data.warc.gz": records,
        "indexes/index.cdx": "".join(sorted(index)).encode(),
        "pages/pages.jsonl": json_lines({"format": "json-pages-1.0"}, *pages),
    }


def wacz(*words, changed=None):
    """A member that is changed to None is left out."""
    members = wacz_members(*words) | (changed or {})
    return zipped(with_manifest({name: it for name, it in members.items() if it is not None}))


def multi_wacz(**inner):
    members = {f"{name}.wacz": content for name, content in inner.items()}
    return zipped(with_manifest(members, "multi-wacz-package"))


def inflating_warc(megabytes):
    """One record of zeros, about a thousandth of its size."""
    head = record("resource", url_of("zeros"), b"").removesuffix(b"\r\n\r\n")
    head = head.replace(b"Length: 0", b"Length: %d" % (megabytes * 2**20))
    return gzip.compress(head) + gzip.compress(bytes(2**20)) * megabytes
