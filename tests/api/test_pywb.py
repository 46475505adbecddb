"""Downloads, added to pywb as its manual says and replayed there."""

import io
import os

import httpx
import pytest
from warcio import StatusAndHeaders, WARCWriter

from tests.support import static_nginx
from tests.support.archives import ODD_PATHS
from tests.support.client import ok
from tests.support.pywb import replaying
from tests.support.recrawls import article, delete, picture, revisits, workflow_of
from tests.support.site import page, redirect

pytestmark = pytest.mark.outside
API = "http://b.test/api/"
POSTS = [
    {"data": {"q": "sea otters", "next": "/a?b=1"}},
    {"data": {"q": "sea lions", "next": "/a?b=1"}},
    {"json": {"q": "sea otters", "page": 1}},
    {"json": {"q": "sea otters", "page": 2}},
]


def warc_of_posts():
    warc = io.BytesIO()
    writer = WARCWriter(warc)

    def record(kind, body, head):
        return writer.create_warc_record(API, kind, io.BytesIO(body), http_headers=head)

    for number, body in enumerate(POSTS):
        sent = httpx.Request("POST", API, **body)
        asked = StatusAndHeaders("POST /api/ HTTP/1.1", sent.headers.items(), is_http_request=True)
        answered = StatusAndHeaders("200 OK", [("Content-Type", "text/plain")], "HTTP/1.1")
        writer.write_request_response_pair(
            record("request", sent.read(), asked), record("response", b"%d" % number, answered)
        )
    return warc.getvalue()


def test_pywb_finds_every_url_of_a_download(org, site, tmp_path):
    site.serve({it: page(title=it) for it in ODD_PATHS})
    site.serve({"/": page("/folder", *ODD_PATHS), "/folder": redirect("/folder/")})
    crawl = org.crawl(site.url())
    upload = ok(org.upload(warc_of_posts(), "posts.warc.gz"))["id"]
    paths = (f"/all-crawls/{it}/download?preferSingleWACZ=true" for it in (crawl.id, upload))
    with replaying(tmp_path, [org.get(it).content for it in paths]) as ask:
        found = {it: ask(site.url(it)).text for it in ["/", *ODD_PATHS]}
        assert found == {it: site.routes[it].body for it in found}
        assert ask(site.url("/folder")).text == site.routes["/folder/"].body
        assert [ask(API, "POST", **it).text for it in POSTS] == ["0", "1", "2", "3"]


@pytest.mark.parametrize("gzip", [False, True])
def test_pywb_replays_a_recrawl_of_nginx_alone(org, tmp_path, gzip):
    (files := tmp_path / "files").mkdir()
    (replay := tmp_path / "replay").mkdir()

    def write(name, body, time=1_700_000_000):
        (files / name).write_bytes(body)
        os.utime(files / name, (time, time))

    bodies = {f"{it}.html": article(it).body.encode() for it in ("same", "touched", "edited")}
    bodies["same.png"] = picture("same").body
    for name, body in bodies.items():
        write(name, body)
    index = page(*(f"/files/{it}" for it in bodies)).body.encode()
    with static_nginx.serving(tmp_path, index, {"files": files}, gzip) as site:
        workflow = workflow_of(org, site.url)
        first = org.run(workflow).wait()
        bodies["edited.html"] = article("new").body.encode()
        for name in ("touched.html", "edited.html"):
            write(name, bodies[name], 1_700_000_009)
        second = org.run(workflow).wait()
    delete(first)
    download = second.download()
    profiles = {url.rpartition("/")[2]: it for url, it in revisits(download).items()}
    assert [profiles.get(it) for it in bodies] == [
        "server-not-modified",
        "identical-payload-digest",
        None,
        "server-not-modified",
    ]
    with replaying(replay, [download.files[0].data]) as ask:
        answers = {it: ask(f"{site.url}files/{it}") for it in bodies}
    assert {name: (it.status_code, it.content) for name, it in answers.items()} == {
        name: (200, body) for name, body in bodies.items()
    }
    assert answers["same.png"].headers["Content-Type"] == "image/png"
