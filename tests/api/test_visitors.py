"""What someone without a login can fetch of a published collection, and for how long."""

import gzip
import hashlib
import io
import json
import os
import zipfile
from contextlib import closing
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import httpx
import pytest

from crawlyard.actions.files.links import ORGANISATION, check_signature
from crawlyard.errors import Forbidden
from crawlyard.keys import Keys
from tests.support import foreign_archives as foreign
from tests.support.archives import Download, Wacz
from tests.support.client import Client, ok, refusal
from tests.support.made_documents import line, pdf, rendered, saved
from tests.support.site import Reply, Site, page
from tests.support.waiting import eventually

PRIVATE = b"kept-from-visitors"


def talkative_upload():
    """A multi-WACZ whose WACZ tells of its crawl in every place where some tool does."""
    url = foreign.url_of("otter")
    records = {
        "": foreign.record("warcinfo", "", b"arguments: " + PRIVATE),
        url: foreign.response(url, foreign.html("otter")),
        f"{url}?request": foreign.record("request", url, b"GET / HTTP/1.1\r\nX: " + PRIVATE),
        f"{url}?outlinks": foreign.record("metadata", url, PRIVATE),
        "metadata://tool/log": foreign.record("resource", "metadata://tool/log", PRIVATE),
        f"{url}?mislabelled": foreign.record("resource", f"urn:pageinfo:{url}", PRIVATE),
    }
    warc, index = b"", b""
    for name, record in records.items():
        member = gzip.compress(record)
        # Each length runs on into the records that follow.
        entry = {"url": name, "filename": "data.warc.gz", "offset": len(warc), "length": 9999}
        entry |= dict.fromkeys(("req.http:cookie", "referrer"), PRIVATE.decode())
        index += f"test,a)/otter 20200102030405 {json.dumps(entry)}\n".encode()
        warc += member
    pages = [
        {"url": url, "ts": foreign.DATE, "note": PRIVATE.decode()},
        {"url": foreign.url_of(PRIVATE.decode()), "loadState": 0},
    ]
    members = foreign.with_manifest(
        {
            "archive/data.warc.gz": warc,
            "indexes/index.cdx": index,
            "pages/pages.jsonl": foreign.json_lines({"format": "json-pages-1.0"}, *pages),
            "pages/notes.txt": PRIVATE,
            "logs/crawl.log": PRIVATE,
            "crawl-config.yaml": PRIVATE,
        }
    )
    manifest = json.loads(members["datapackage.json"]) | {"config": PRIVATE.decode()}
    members["datapackage.json"] = json.dumps(manifest).encode()
    return foreign.multi_wacz(inner=foreign.zipped(members))


def unpacked(data):
    """All that can be read in it, however it is nested or compressed."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return data + b"".join(unpacked(archive.read(it)) for it in archive.namelist())
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


class Published:
    def __init__(self, org, *items, **fields):
        self.org = org
        self.id = org.collect(*items, access="public", **fields)
        self.at = f"/collections/{self.id}"
        self.by_id = f"/api/orgs/{org.id}{self.at}/public"
        self.by_slug = (
            f"/api/public/orgs/{org.info()['slug']}/collections/{ok(org.get(self.at))['slug']}"
        )

    def get(self, path, method="GET", **headers):
        url = self.org.server + path
        with Client(self.org.server) as visitor:
            return visitor.request(method, url, headers=headers)

    def shown(self):
        def with_every_file():
            reply = self.get(f"{self.by_id}/replay.json")
            shown = reply.json() if reply.status_code == 200 else None
            return shown and len(shown["resources"]) == shown["crawlCount"] and shown

        return eventually(with_every_file)

    def manifest(self):
        player = ok(self.get(f"{self.by_id}/player"))["url"]
        return parse_qs(urlsplit(player).query)["source"][0]


@pytest.fixture(scope="module")
def shelf(admin):
    with admin.new_org() as org, closing(Site()) as site:
        mark = PRIVATE.decode()
        site.serve({"/": page("/two"), "/two": page(title="Two")})
        org.crawled = org.crawl(site.url(), userAgent=mark, workflow={"name": mark}).id
        org.uploaded = ok(org.upload(talkative_upload()))["id"]
        yield org


def test_a_visitor_gets_the_captures_and_nothing_else(shelf, tmp_path):
    published = Published(shelf, shelf.crawled, shelf.uploaded)
    for file in Download(shelf.get(f"{published.at}/download").content).files:
        assert PRIVATE in unpacked(file.data), "members still get everything"
    shown = published.shown()
    texts = (f"{published.by_id}/pages", published.by_slug, published.manifest())
    assert not any(PRIVATE in published.get(it).content for it in texts)

    download = Download(whole := published.get(f"{published.by_slug}/download").content)
    assert PRIVATE not in unpacked(whole)
    assert download.page_urls == sorted(download.captures)
    assert len(download.captures) == 3
    assert b"The otter lives here" in download.captures[foreign.url_of("otter")].body
    download.files[0].validate(tmp_path)
    for listed, file in zip(shown["resources"], download.files, strict=True):
        assert published.get(listed["path"]).content == file.data
        assert listed["hash"] == hashlib.sha256(file.data).hexdigest()
        assert {it.split("/")[0] for it in file.zip.namelist()} == {
            *("archive", "indexes", "pages", "datapackage.json", "datapackage-digest.json")
        }
        as_a_member = listed["path"].replace(f"collection={published.id}&", "")
        assert published.get(as_a_member).status_code == 403
    assert ok(shelf.upload(whole))["added"]


def test_a_page_that_failed_names_no_host(shelf):
    failed = {"url": "http://failed.test/", "ts": foreign.DATE, "loadState": 0}
    pages = foreign.wacz_members("otter")["pages/pages.jsonl"] + foreign.json_lines(failed)
    item = ok(shelf.upload(foreign.wacz("otter", changed={"pages/pages.jsonl": pages})))["id"]
    shown = Published(shelf, item).shown()
    assert shown["topPageHosts"] == [{"host": urlsplit(foreign.url_of("otter")).netloc, "count": 1}]
    assert shown["pageCount"] == 1


def test_without_a_download_records_come_one_at_a_time(shelf):
    published = Published(shelf, shelf.crawled)
    [file] = published.shown()["resources"]
    copy = Wacz(published.get(file["path"]).content)
    ok(shelf.patch(published.at, json={"allowPublicDownload": False}))

    def status(start, last=""):
        return published.get(file["path"], Range=f"bytes={start}-{last}").status_code

    entry = json.loads(copy.index[0].split(b" ", 2)[2])
    start = copy.data.index(b"\x1f\x8b") + entry["offset"]
    last = start + entry["length"] - 1
    assert [status(0, 29), status(start, last), status("", 65558)] == [206] * 3
    assert [status(0), status(1), status(start), status(0, last)] == [403] * 4
    assert [status(start, last + 1), status(start + 1, last), status("", 10**9)] == [403] * 3
    stale = {"Range": f"bytes={start}-{last}", "If-Range": '"other"'}
    for headers in ({}, stale, {"Range": "bytes=0-5,6-"}):
        assert refusal(published.get(file["path"], **headers)) == (403, "not_allowed")
    assert published.get(file["path"], "HEAD").headers["Content-Length"] == str(file["size"])
    assert published.get(f"{published.by_slug}/download").status_code == 403


def test_in_a_collection_that_is_sent_back_either_field_makes_it_private(org):
    at = f"/collections/{org.collect(access='unlisted')}"
    for edit, access in (
        ({"caption": "Otters"}, "unlisted"),
        ({"isPublic": False}, "private"),
        ({"isPublic": True}, "private"),
        ({"access": "public"}, "public"),
        ({"access": "private"}, "private"),
        ({"access": "unlisted"}, "unlisted"),
    ):
        ok(org.patch(at, json=ok(org.get(at)) | edit))
        assert ok(org.get(at))["access"] == access, edit


WITHDRAWALS = {
    "private": lambda it, item: it.org.patch(it.at, json={"access": "private"}),
    "collection deleted": lambda it, item: it.org.delete(it.at),
    "org deleted": lambda it, item: it.org.delete(f"{it.org.server}/api/orgs/{it.org.id}"),
    "item removed": lambda it, item: it.org.post(f"{it.at}/remove", json={"crawlIds": [item]}),
    "item deleted": lambda it, item: it.org.post("/uploads/delete", json={"crawl_ids": [item]}),
}


@pytest.mark.parametrize("change", WITHDRAWALS)
def test_links_end_with_what_they_lead_to(admin, stack, change):
    with admin.new_org() as org:
        item = ok(org.upload(foreign.wacz("otter")))["id"]
        published = Published(org, item)
        ok(org.put(f"{published.at}/thumbnail", content=saved(rendered(pdf(line("A"))), "PNG")))
        shown, manifest, slug = published.shown(), published.manifest(), published.by_slug
        of_item = [it["resources"][0]["path"] for it in (shown, ok(published.get(manifest)))]
        of_item.append(f"{slug}/download")
        listings = [manifest, slug, f"{published.by_id}/pages", f"{published.by_id}/replay.json"]
        pictures = [shown["thumbnail"]["path"], f"{slug}/thumbnail"]
        for path in (*of_item, *listings, *pictures):
            reply = published.get(path)
            assert (reply.status_code, reply.headers["Cache-Control"]) == (200, "no-store"), path

        ok(WITHDRAWALS[change](published, item))
        ended = of_item if change.startswith("item") else [*of_item, *listings, *pictures]
        assert {published.get(it).status_code for it in ended} <= {400, 404}
        assert not any(item in published.get(it).text for it in listings)
        if change in ("item deleted", "org deleted"):
            eventually(lambda: not stack.stored_objects(org.id))


def test_a_download_under_way_is_broken_off(org, site):
    size = 40 * 2**20  # More than the sockets between the two can hold.
    crawl = org.crawl(site.serve({"/": Reply(os.urandom(size), mime="video/mp4")}))
    published = Published(org, crawl.id)
    [file] = published.shown()["resources"]
    with (
        httpx.Client(base_url=org.server, trust_env=False, timeout=120) as visitor,
        visitor.stream("GET", file["path"]) as one,
        visitor.stream("GET", f"{published.by_slug}/download") as both,
    ):
        ok(WITHDRAWALS["item removed"](published, crawl.id))
        chunks = [it.iter_raw(2**16) for it in (one, both)]
        for reading in chunks:
            with pytest.raises(httpx.RemoteProtocolError):
                eventually(lambda it=reading: next(it) is None, interval=0.02)


def test_what_an_earlier_version_published_is_copied_at_the_first_visit(org, stack):
    made = Published(org, ok(org.upload(talkative_upload()))["id"])
    [before] = made.shown()["resources"]
    with stack.database() as database:
        own = {"org_id": UUID(org.id)}
        eventually(lambda: not database.tasks.count_documents(own | {"kind": "copy_for_visitors"}))
        database.files.update_many(own, {"$unset": {"public_copy": 1}})
    assert made.get(before["path"]).status_code == 404
    assert PRIVATE not in unpacked(made.get(made.shown()["resources"][0]["path"]).content)


def test_an_earlier_versions_links_end_because_they_do_not_say_who_got_them():
    keys, org, file, expires = Keys("a secret"), UUID(int=1), UUID(int=2), 2**40
    signature = keys.sign("file-link", f"{org}/{file}/{expires}")
    with pytest.raises(Forbidden):
        check_signature(keys, f"{org}/{file}", ORGANISATION, expires, signature)
