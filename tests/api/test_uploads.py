import gzip
import hashlib
import json
import socket
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import urlsplit
from uuid import UUID, uuid4

from tests.support.archives import Download
from tests.support.client import CRAWLER, Org, ok, refusal
from tests.support.foreign_archives import (
    arc_records,
    gzipped,
    html,
    inflating_warc,
    multi_wacz,
    response,
    url_of,
    wacz,
    warc,
)
from tests.support.instance import all_gone
from tests.support.made_documents import line, pdf
from tests.support.site import Reply, page
from tests.support.waiting import eventually

MIB = 2**20
NOTHING = {"objects": 0, "parts": 0, "charged": 0, "rows": 0}


def held(stack, org):
    own = {"org_id": UUID(org.id)}
    with stack.database() as database:
        rows = sum(
            database[it].count_documents(own) for it in ("intakes", "items", "files", "pages")
        )
        rows += database.tasks.count_documents({**own, "kind": "clear_intake"})
    return {
        "objects": sum(stack.stored_objects(org.id).values()),
        "parts": len(begun(stack, org)),
        "charged": org.info()["bytesStored"],
        "rows": rows,
    }


def begun(stack, org):
    return stack.s3().list_multipart_uploads(Bucket="crawlyard", Prefix=org.id).get("Uploads", [])


def urls(org, path):
    return [it["url"] for it in org.items(f"{path}/pages")]


def large_warc(size):
    return warc("otter") + response(url_of("film"), bytes(size), "video/mp4")


@contextmanager
def sending(stack, org, data, query=""):
    """Gives a socket on which a chunked upload has begun with `data`."""
    with socket.create_connection(("127.0.0.1", urlsplit(stack.url).port), 60) as connection:
        connection.sendall(
            f"PUT /api/orgs/{org.id}/uploads/stream?filename=a.warc{query} HTTP/1.1\r\nHost: x\r\n"
            f"Authorization: Bearer {org.token}\r\nTransfer-Encoding: chunked\r\n\r\n"
            f"{len(data):x}\r\n".encode()
            + data
            + b"\r\n"
        )
        yield connection


def test_a_wacz_becomes_an_item_that_replays_downloads_and_is_found(stack, org, site, anonymous):
    site.fallback = Reply()
    events = ("uploadFinished", "addedToCollection", "uploadDeleted")
    ok(org.post("/event-webhook-urls", json={it: site.url(f"/{it}") for it in events}))
    data, collection = wacz("otter", "heron"), org.collect()
    added = ok(org.upload(data, name="River", tags="a,b", collections=collection, replaceId="none"))
    item_id = added.pop("id")
    assert UUID(item_id.removeprefix("upload-"))
    assert added == {"added": True, "storageQuotaReached": False}

    path = f"/uploads/{item_id}"
    item = ok(org.get(f"{path}/replay.json"))
    assert (item["type"], item["state"], item["cid"]) == ("upload", "complete", None)
    assert (item["name"], item["tags"], item["pageCount"]) == ("River", ["a", "b"], 2)
    (file,) = item["resources"]
    assert file["hash"] == hashlib.sha256(data).hexdigest()
    assert anonymous.get(stack.url + file["path"]).content == data
    assert [it["filename"] for it in item["initialPages"]] == [file["name"]] * 2
    assert Download(org.get(f"{path}/download").content).files[0].data == data
    both = [url_of("otter"), url_of("heron")]
    assert urls(org, path) == urls(org, f"/collections/{collection}") == both
    hits = eventually(lambda: org.items("/search", q="heron lives", crawlId=item_id))
    assert [it["url"] for it in hits] == [url_of("heron")]
    assert held(stack, org) == {"objects": len(data), "parts": 0, "charged": len(data), "rows": 4}

    ok(org.post("/uploads/delete", json={"crawl_ids": [item_id]}))
    eventually(lambda: len(site.requests) == 3 and held(stack, org) == NOTHING)
    sent = {it.path[1:]: json.loads(it.body) for it in site.requests}
    assert sent["uploadFinished"]["resources"][0]["name"] == file["name"]
    assert sent["addedToCollection"]["itemIds"] == [sent["uploadDeleted"]["itemId"]] == [item_id]


def test_a_form_of_warcs_and_nested_waczs_is_one_item_of_plain_waczs(stack, org):
    nested = multi_wacz(one=wacz("vole"), more=multi_wacz(one=wacz("newt")))
    contents = {
        "a.warc": large_warc(17 * MIB),
        "é.warc.gz": gzip.compress(warc("otter")),
        "c": nested,
    }
    files = [("uploads", it) for it in contents.items()]
    path = f"/uploads/{UUID(ok(org.put('/uploads/formdata', files=files, data={'x': 'y'}))['id'])}"

    item = ok(org.get(path))
    assert item["name"].startswith("New Upload @ ")
    assert (item["fileCount"], item["pageCount"], item["uniquePageCount"]) == (4, 5, 4)
    assert urls(org, path) == [url_of(it) for it in ("otter", "film", "otter", "vole", "newt")]
    download = Download(org.get(f"{path}/download").content)
    assert download.captures[url_of("otter")].body == html("otter")
    assert len(download.captures[url_of("film")].body) == 17 * MIB
    now = held(stack, org)
    assert now["objects"] == now["charged"] == item["fileSize"]


def test_a_damaged_arc_is_accepted_and_its_damage_is_named(org):
    data = gzipped(arc_records("otter", "heron"))[:-12]
    added = ok(org.upload(data, "old.arc.gz"))
    (fault,) = added["damage"]
    assert (fault["file"], fault["url"]) == ("old.arc.gz", url_of("heron"))
    assert "cut short" in fault["message"]
    item = ok(org.get(f"/uploads/{added['id']}"))
    assert (item["pageCount"], item["damageCount"], item["damage"]) == (2, 1, [fault])
    hits = eventually(lambda: org.items("/search", q="otter lives"))
    assert [(it["url"], it["ts"][:10]) for it in hits] == [(url_of("otter"), "2001-02-03")]


def test_a_warc_of_files_is_listed_and_searched_also_as_a_replacement(stack, org):
    def files(words):
        report = response(url_of("report.pdf"), pdf(line(words)), "application/pdf")
        return report + response(url_of("harbour-map.gif"), b"GIF89a", "image/gif")

    def found(words):
        return [it["url"] for it in org.items("/search", q=words)]

    item_id = ok(org.upload(files("Otters were counted")))["id"]
    both = [url_of("report.pdf"), url_of("harbour-map.gif")]
    assert urls(org, f"/uploads/{item_id}") == both
    eventually(lambda: found("otters") + found("harbour") == both)
    ok(org.upload(files("Herons were counted"), replaceId=item_id))
    eventually(lambda: found("herons") and not found("otters"))
    with stack.database() as database:
        assert database.document_texts.count_documents({"item_id": item_id}) == 1


def test_a_download_has_as_many_pages_when_it_is_uploaded(admin, org, site):
    def cut(request):
        request.begin("text/html", 100)
        request.wfile.write(b"<p>Half")

    site.serve({"/": page("/a", "/missing", "/later", "/cut", "/a.txt", extra="<img src=/logo>")})
    site.serve({"/a": page(), "/a.txt": Reply("Text", mime="text/plain"), "/cut": cut})
    patched, again = (it.wait() for it in [org.start(site.url()), org.start(site.url("/a"))])
    site.serve({"/later": page(), "/logo": Reply(b"GIF89a", mime="image/gif")})
    patched.patch(retryFailed=True)

    def uploaded(owner, path):
        return f"/uploads/{ok(other.upload(owner.get(f'{path}/download').content))['id']}"

    def counts(owner, path):
        info = ok(owner.get(path))
        return info["pageCount"], info["uniquePageCount"], sorted(urls(owner, path))

    crawl, collection = f"/crawls/{patched.id}", f"/collections/{org.collect(patched.id, again.id)}"
    with admin.new_org() as other:
        copy = uploaded(org, crawl)
        assert counts(other, copy) == counts(org, crawl)
        assert ok(other.get(copy))["stats"]["failed"] == patched.info()["stats"]["failed"] == 2
        first = uploaded(org, collection)
        second = uploaded(other, first)
        assert counts(other, second) == counts(other, first) == counts(org, collection)
        data = Download(other.get(f"{second}/download").content)
    original = Download(org.get(f"{collection}/download").content)
    assert [it.data for it in data.files] == [it.data for it in original.files]


def test_a_replacement_swaps_files_and_pages_only_if_it_succeeds(stack, admin, org):
    collection = org.collect()
    item_id = ok(org.upload(wacz("otter", "heron"), name="River", collections=collection))["id"]
    before, data = held(stack, org), wacz("vole")
    key = ok(org.post("/api-keys", json={"name": "Another member", "role": CRAWLER}))["key"]
    with Org(stack.url, key, org.id) as member:
        assert refusal(member.upload(data, replaceId=item_id)) == (403, "not_allowed")
    half_sound = multi_wacz(good=data, bad=data[:-30])
    reply = org.upload(half_sound, replaceId=item_id)
    assert refusal(reply) == (400, "upload_failed")
    assert "site.wacz: bad.wacz: it is cut short" in reply.json()["message"]
    assert held(stack, org) == before

    assert ok(org.upload(data, replaceId=item_id, tags="new"))["id"] == item_id
    (item,) = org.items("/uploads")
    assert (item["name"], item["tags"], item["collectionIds"]) == ("River", ["new"], [collection])
    assert urls(org, f"/uploads/{item_id}") == [url_of("vole")]
    totals = ok(org.get(f"/collections/{collection}"))
    assert (totals["pageCount"], totals["uniquePageCount"]) == (1, 1)
    assert held(stack, org) == {"objects": len(data), "parts": 0, "charged": len(data), "rows": 3}

    with admin.new_org() as other:
        reply = other.upload(data, collections=collection)
        assert refusal(reply) == (400, "invalid_collection_id")
        assert ok(other.upload(data, replaceId=item_id))["id"] != item_id
    assert org.items("/uploads") == [item]

    with sending(stack, org, data, f"&replaceId={item_id}") as connection:
        eventually(lambda: held(stack, org)["rows"] > 3)
        ok(org.post("/uploads/delete", json={"crawl_ids": [item_id]}))
        eventually(lambda: not stack.stored_objects(org.id))
        connection.sendall(b"0\r\n\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 409")
    eventually(lambda: held(stack, org) == NOTHING)


def test_what_is_refused_leaves_nothing(stack, org):
    def form(content, content_type="multipart/form-data; boundary=b"):
        return org.put("/uploads/formdata", content=content, headers={"Content-Type": content_type})

    part = b'--b\r\nContent-Disposition: form-data; name="uploads"\r\n\r\n' + warc("otter")
    replies = {
        "letter.pdf: it is not a WACZ, a WARC or an ARC": org.upload(b"%PDF-1.7", "letter.pdf"),
        "it is empty": org.upload(b""),
        "it inflates to more than": org.upload(inflating_warc(1000)),
        "nested more than": org.upload(multi_wacz(a=multi_wacz(b=multi_wacz(c=multi_wacz(d=b""))))),
        "not multipart/form-data": form(part, "application/zip"),
        "the form is malformed": form(b"--b\r\nnot a header\r\n\r\n"),
        "the form is cut short": form(part),
        "no file in a field named uploads": org.put("/uploads/formdata", files={"f": wacz("a")}),
    }
    for cause, reply in replies.items():
        assert refusal(reply) == (400, "upload_failed")
        assert cause in reply.json()["message"]
    for unknown in ("x", uuid4()):
        assert refusal(org.upload(wacz("a"), collections=unknown)) == (400, "invalid_collection_id")
    assert org.upload(wacz("a"), tags="x" * 201).status_code == 422
    ok(org.post("/read-only", json={"readOnly": True}))
    assert refusal(org.upload(wacz("a"))) == (403, "org_set_to_read_only")
    assert held(stack, org) == NOTHING


def test_the_quota_stops_an_upload_before_its_end(stack, org):
    org.set_quotas(storageQuota=5 * MIB)
    with sending(stack, org, large_warc(9 * MIB)) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 403")
    data = wacz("otter")
    org.set_quotas(storageQuota=len(data) - 1)
    for content in (data, iter([data]), warc("otter")):  # The WARC outgrows it as it is packed.
        assert refusal(org.upload(content)) == (403, "storage_quota_reached")
    assert held(stack, org) == NOTHING
    org.set_quotas(storageQuota=len(data))
    assert ok(org.upload(data))["storageQuotaReached"]


def test_bytes_are_charged_as_they_arrive_and_refunded_when_the_client_hangs_up(stack, org):
    with sending(stack, org, large_warc(10 * MIB)):
        eventually(lambda: begun(stack, org) and org.info()["bytesStored"] >= 8 * MIB)
        ok(org.post("/recalculate-storage"))
        assert org.info()["bytesStored"] >= 8 * MIB
        assert org.items("/uploads") == []
    eventually(lambda: held(stack, org) == NOTHING)


def test_a_hang_up_while_the_file_is_being_read_leaves_nothing(stack, org):
    def sandboxes():
        return set(stack.processes("sandbox_child")) & set(stack.role("api").children())

    others = sandboxes()
    with sending(stack, org, warc(*map(str, range(20_000)))) as connection:
        connection.sendall(b"0\r\n\r\n")
        (reader,) = eventually(lambda: sandboxes() - others)
        reader.suspend()
    eventually(lambda: held(stack, org) == NOTHING and all_gone([reader]))


def test_a_controller_clears_up_after_an_api_that_has_gone_silent(stack, org):
    with sending(stack, org, large_warc(10 * MIB)) as connection:
        eventually(lambda: begun(stack, org))
        with stack.database() as database:  # As if the api had stopped putting the task off.
            overdue = {"$set": {"due": datetime.now(UTC), "claims": 1}}
            database.tasks.update_many({"org_id": UUID(org.id)}, overdue)
        eventually(lambda: held(stack, org) == NOTHING)
        connection.sendall(b"0\r\n\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 503")
    assert held(stack, org) == NOTHING
