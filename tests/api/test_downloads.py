import hashlib
import zipfile
from urllib.parse import unquote

import httpx
import pytest

from tests.support.archives import Download
from tests.support.client import ok


@pytest.fixture
def crawl(org, site):
    site.serve_pages(10, images=True)
    return org.crawl(site.url())


def test_every_download_is_named_after_the_item(crawl):
    ok(crawl.org.patch(f"/crawls/{crawl.id}", json={"name": "Café: 1/2"}))
    started = crawl.info()["started"][:19].replace("T", " ").replace(":", "")
    endings = {"/download": ".wacz", "/logs": ".log", "/markdown.jsonl": ".jsonl"}
    for path, ending in (endings | {"/urls?format=csv": "-urls.csv"}).items():
        header = unquote(crawl.get(path).headers["Content-Disposition"])
        rest = f" - 1-2 {started}{ending}"
        assert header == f"attachment; filename=\"Cafe{rest}\"; filename*=UTF-8''Café{rest}"


def test_download_is_a_stored_multi_wacz_with_a_length_and_can_resume(crawl, tmp_path):
    reply = crawl.get("/download")
    assert reply.headers["Content-Type"] == "application/wacz+zip"
    assert int(reply.headers["Content-Length"]) == len(reply.content)
    download = Download(reply.content)
    file = ok(crawl.get("/replay.json"))["resources"][0]
    assert download.zip.namelist() == [file["name"], "datapackage.json"]
    for member in download.zip.infolist():
        assert (member.compress_type, member.date_time[:3]) == (zipfile.ZIP_STORED, (1980, 1, 1))
    assert download.manifest["resources"] == [
        {
            "name": file["name"],
            "path": file["name"],
            "hash": f"sha256:{file['hash']}",
            "bytes": file["size"],
        }
    ]
    download.validate(tmp_path)

    rest = crawl.get("/download", headers={"Range": "bytes=50-", "If-Range": reply.headers["ETag"]})
    assert (rest.status_code, rest.content) == (206, reply.content[50:])
    changed = crawl.get("/download", headers={"Range": "bytes=50-", "If-Range": '"other"'})
    assert (changed.status_code, changed.content) == (200, reply.content)
    assert (
        crawl.get("/download", params={"preferSingleWACZ": True}).content == download.files[0].data
    )


def test_a_signed_link_needs_no_login_honours_ranges_and_dies_with_its_file(crawl, stack):
    file = ok(crawl.get("/replay.json"))["resources"][0]
    path, size = file["path"], file["size"]
    assert path.startswith("/data/")
    assert file["name"] in path
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=120) as player:
        whole = player.get(path).content
        assert (hashlib.sha256(whole).hexdigest(), len(whole)) == (file["hash"], size)
        head = player.head(path).headers
        assert (head["Content-Length"], head["Accept-Ranges"]) == (str(size), "bytes")
        assert player.options(path).headers["Access-Control-Allow-Origin"] == "*"
        for wanted, start, stop in (
            ("5-9", 5, 10),
            ("-22", size - 22, size),
            ("7-999999999", 7, size),
        ):
            part = player.get(path, headers={"Range": f"bytes={wanted}"})
            assert (part.status_code, part.content) == (206, whole[start:stop])
            assert part.headers["Content-Range"] == f"bytes {start}-{stop - 1}/{size}"
        assert player.get(path, headers={"Range": f"bytes={size}-"}).status_code == 416
        assert player.get(path.replace("expires=", "expires=9")).status_code == 403
        assert player.get(path.partition("?")[0]).status_code == 403

        ok(crawl.org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
        assert player.get(path).status_code == 404
