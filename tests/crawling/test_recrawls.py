"""A recrawl stores and fetches only what has changed, and is a whole crawl all the same."""

import gzip
import json
from types import SimpleNamespace

import httpx
import pytest

from crawlyard.archive.verify import verify
from tests.support.archives import Download
from tests.support.client import ok
from tests.support.damage import damaged
from tests.support.recrawls import (
    Changing,
    article,
    assert_holds,
    delete,
    picture,
    prose,
    revisits,
    settled_size,
    workflow_of,
)
from tests.support.site import Reply, Site
from tests.support.waiting import eventually

LARGE = 3 * 2**20
"""More than is kept in memory, or sent to a worker unasked."""


def small_site(site):
    return Changing(
        site,
        {"/": article("front", "/a", extra='<img src="/a.png">')}
        | {"/a": article("otters"), "/a.png": picture("a")},
    )


@pytest.fixture(scope="module")
def twice(admin):
    """Between the crawls, one page changes, one goes, and a picture moves."""
    site, org = Site(), admin.new_org()
    pictures = '<img src="/large.png"><img src="/moved.png"><img src="/untagged.png">'
    packed = article("packed")
    packed.body, packed.headers = gzip.compress(packed.body.encode()), {"Content-Encoding": "gzip"}
    replies = {
        "/": article("front", "/hub", "/news", "/packed", extra=pictures),
        "/hub": article("hub", "/deep"),
        "/deep": article("otters"),
        "/news": article("oldnews", "/secret-page", extra='<img src="/secret-name.png">'),
        "/packed": packed,
        "/secret-page": article("secret-text"),
        "/secret-name.png": picture("moved"),
        "/moved.png": picture("before"),
        "/large.png": picture("large", LARGE),
        "/untagged.png": picture("untagged"),
    }
    replies["/untagged.png"].headers = {"ETag": None, "X-Note": "private-header"}
    served = Changing(site, replies)
    workflow = workflow_of(org, site.url())
    first = org.run(workflow).wait()
    replies["/news"] = article("newnews")
    replies["/moved.png"] = replies.pop("/secret-name.png")
    replies["/untagged.png"].headers = {"ETag": None}
    del replies["/secret-page"]
    served.statuses.clear()
    second = org.run(workflow).wait()
    yield SimpleNamespace(org=org, served=served, first=first, second=second, url=site.url)
    site.close()


def test_only_what_changed_is_sent_and_stored(twice, stack):
    sent = {path for path, status in twice.served.statuses.items() if status == 200}
    assert sent == {"/news", "/moved.png", "/untagged.png"}
    first, second = twice.first.info(), twice.second.info()
    assert second["fileSize"] < 32_000 < LARGE < first["fileSize"]
    assert second["dedupeStats"] == {
        "totalUrls": 8,
        "dupeUrls": 7,
        "uniqueHashes": 1,
        "conservedSize": second["fileSizeWithDeps"] - second["fileSize"],
    }
    assert (second["requiresCrawls"], first["requiredByCrawls"]) == ([first["id"]], [second["id"]])
    assert second["stats"]["size"] < 50_000


def test_the_download_is_whole_and_has_nothing_of_other_pages(twice, tmp_path):
    download = assert_holds(twice.second, twice.served.bodies())
    unchanged = map(twice.url, ("/", "/hub", "/deep", "/packed", "/large.png"))
    assert revisits(download) == dict.fromkeys(unchanged, "server-not-modified") | {
        twice.url("/untagged.png"): "identical-payload-digest"
    }
    [file] = download.files
    for gone in (b"secret", b"oldnews", twice.first.id.encode()):
        assert gone not in file.raw_records + b"".join(file.index) + json.dumps(file.pages).encode()
    download.validate(tmp_path)
    (tmp_path / "crawl.wacz").write_bytes(file.data)
    report = verify(tmp_path / "crawl.wacz")
    assert (report.faults, report.notes) == ([], [])


def test_any_range_of_the_file_can_be_read(twice):
    [file] = twice.second.download().files
    [listed] = ok(twice.second.get("/replay.json"))["resources"]
    assert listed["size"] == len(file.data)
    with httpx.Client(base_url=twice.org.server, trust_env=False) as anyone:
        for start in (
            *range(0, 90_000, 7001),
            *range(len(file.data) - 90_000, len(file.data), 7001),
        ):
            reply = anyone.get(listed["path"], headers={"Range": f"bytes={start}-{start + 9000}"})
            assert reply.content == file.data[start : start + 9001]


def test_a_304_is_listed_searched_converted_and_compared_as_its_body(twice):
    org, crawl = twice.org, twice.second
    pages = {it["url"]: it for it in crawl.pages()}
    assert crawl.paths() == ["/", "/deep", "/hub", "/news", "/packed"]
    assert {(it["status"], it["mime"]) for it in pages.values()} == {(200, "text/html")}
    assert pages[twice.url("/packed")]["title"] == "packed"
    rows = map(json.loads, org.get(f"/all-crawls/{crawl.id}/markdown.jsonl").text.splitlines())
    assert (
        prose("otters")
        in {it["metadata"]["url"]: it["markdown"] for it in rows}[twice.url("/deep")]
    )
    changes = {it["url"]: it["kind"] for it in ok(crawl.get("/changes"))["items"]}
    assert changes == {twice.url("/news"): "changed", twice.url("/secret-page"): "removed"}
    query = {"q": "otters", "crawlId": crawl.id}
    found = eventually(lambda: ok(org.get("/search", params=query))["items"])
    assert [it["url"] for it in found] == [twice.url("/deep")]


def test_visitors_learn_nothing_of_the_earlier_crawl(twice, tmp_path):
    org = twice.org
    collection = org.collect(twice.second.id, access="public")
    with httpx.Client(base_url=org.server, trust_env=False, timeout=60) as visitor:
        shown = visitor.get(f"/api/orgs/{org.id}/collections/{collection}/public/replay.json")
        download = Download(visitor.get(ok(shown)["resources"][0]["path"]).content)
    assert twice.first.id not in shown.text
    assert {url: it.body for url, it in download.captures.items()} == twice.served.bodies()
    [file] = download.files
    for revealing in (b"private-header", b"WARC-Refers-To", b"secret"):
        assert revealing not in file.raw_records
    dates = {it.warc["WARC-Date"] for it in file.captures}
    assert min(dates) > max(it.warc["WARC-Date"] for it in twice.first.download().captures.values())
    assert b"warc/revisit" not in b"".join(file.index)
    download.validate(tmp_path)


def test_its_download_can_be_uploaded(twice, admin):
    with admin.new_org() as other:
        item = ok(other.upload(twice.second.get("/download").content))["id"]
        rows = map(json.loads, other.get(f"/all-crawls/{item}/markdown.jsonl").text.splitlines())
        assert (
            prose("otters")
            in {it["metadata"]["url"]: it["markdown"] for it in rows}[twice.url("/deep")]
        )


def test_each_scope_draws_only_on_its_own(org, admin, site):
    served = small_site(site)

    def crawl(owner, dedupe):
        served.statuses.clear()
        info = owner.run(workflow_of(owner, site.url(), dedupe)).wait().info()
        return set(served.statuses.values()), info["requiresCrawls"], info["id"]

    *_, first = crawl(org, "workflow")
    assert crawl(org, "org")[:2] == ({304}, [first])
    assert crawl(org, "workflow")[:2] == ({200}, [])
    with admin.new_org() as other:
        assert crawl(other, "org")[:2] == ({200}, [])


def test_it_is_off_unless_asked_for_and_then_draws_on_the_last_crawl(org, site, stack):
    served = small_site(site)
    first = org.crawl(site.url())
    assert (first.info()["config"]["dedupe"], first.info()["dedupeStats"]) == ("off", None)
    workflow = org.workflow(first.workflow_id)
    change = {"config": workflow["config"] | {"dedupe": "workflow", "seeds": [site.url()]}}
    ok(org.patch(f"/crawlconfigs/{first.workflow_id}", json=change))
    second = org.run(first.workflow_id).wait()
    assert set(served.statuses.values()) == {304}
    delete(first)
    settled_size(stack, org)
    assert len(revisits(assert_holds(second, served.bodies()))) == 3


def test_a_validator_is_not_trusted_across_logins_or_variants(org, site):
    """This site gives one ETag for whatever it shows."""

    def answer(handler):
        sent = handler.headers
        if sent["If-None-Match"]:
            return Reply(status=304, mime=None)
        reply = article(f"{sent['Authorization']} {sent['User-Agent']}")
        reply.headers = {"ETag": '"same"', "Vary": "User-Agent"}
        return reply

    url = site.serve({"/": answer})
    for login, agent, title in (
        ("a:one@", "first", "Basic YTpvbmU= first"),
        ("b:two@", "first", "Basic Yjp0d28= first"),
        ("b:two@", "second", "Basic Yjp0d28= second"),
    ):
        crawl = org.crawl(url.replace("//", f"//{login}"), dedupe="org", userAgent=agent)
        assert crawl.pages()[0]["title"] == title
    again = org.crawl(url.replace("//", "//b:two@"), dedupe="org", userAgent="second")
    assert revisits(again.download()) == {url: "server-not-modified"}


def test_a_file_that_was_put_back_is_fetched_and_new_validators_are_learned(org, site):
    state = {"reply": article("new"), "date": "Tue, 02 Jan 2024 00:00:00 GMT"}

    def answer(handler):
        dated = {"Last-Modified": state["date"]}
        if handler.headers["If-Modified-Since"]:  # No date here is later than the one asked with.
            return Reply(status=304, mime=None, headers=dated)
        return Reply(state["reply"].body, headers=dated)

    workflow = workflow_of(org, url := site.serve({"/": answer}))
    org.run(workflow).wait()
    state.update(reply=article("old"), date="Mon, 01 Jan 2024 00:00:00 GMT")
    assert org.run(workflow).wait().pages()[0]["title"] == "old"
    state.update(date="Sun, 31 Dec 2023 00:00:00 GMT")
    for profile in ("identical-payload-digest", "server-not-modified"):
        assert revisits(org.run(workflow).wait().download()) == {url: profile}


def test_damage_to_an_earlier_crawl_is_named_and_does_not_spread(org, site, stack):
    served = small_site(site)
    workflow = workflow_of(org, site.url())
    first, second = (org.run(workflow).wait() for _ in range(2))
    [key] = (it for it in stack.stored_objects(org.id) if f"files/{first.id}" in it)
    with damaged(stack, key, "missing"):
        assert second.get("/download").json()["detail"] == "file_damaged"
    assert_holds(second, served.bodies())
    with damaged(stack, key, "changed"):
        assert_holds(org.run(workflow).wait(), served.bodies())
    assert set(served.statuses.values()) == {200, 304}


@pytest.mark.large
def test_a_damaged_file_is_not_trimmed_until_it_is_restored(org, site, stack):
    served = small_site(site)
    workflow = workflow_of(org, site.url())
    first, second = (org.run(workflow).wait() for _ in range(2))
    [key] = (it for it in stack.stored_objects(org.id) if f"files/{first.id}" in it)
    with damaged(stack, key, "changed"):
        delete(first)
        eventually(lambda: second.info()["damagedFiles"])
    settled_size(stack, org)
    assert key not in stack.stored_objects(org.id)
    assert_holds(second, served.bodies())


def test_a_recrawl_fits_where_a_copy_would_not_and_can_be_patched(org, site, stack):
    served = small_site(site)
    served.replies["/a.png"] = picture("a", 900_000)
    workflow = workflow_of(org, site.url())
    first = org.run(workflow).wait()
    org.set_quotas(storageQuota=first.info()["fileSize"] + 100_000)
    kept, served.replies["/a"] = served.replies["/a"], Reply(status=403)
    second = org.run(workflow).wait()
    served.replies["/a"] = kept
    second.patch(retryFailed=True)
    assert served.statuses["/a"] == 304
    delete(first)
    settled_size(stack, org)
    assert_holds(second, served.bodies())
    assert {it["status"] for it in second.pages()} == {200}
