"""A copy that follows the feed stays right, whatever becomes of the site and its crawls."""

import json
import os
import re
import subprocess
from contextlib import closing

import httpx
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.api.test_changes import changes
from tests.api.test_feed import DOWN, MARKUP_CHANGES, added_lines, story
from tests.support.client import VIEWER, Crawl, ok, refusal
from tests.support.damage import damaged, keys_in
from tests.support.feeds import applied, crawl_again, feed, ops
from tests.support.made_archives import record
from tests.support.manual import ROOT
from tests.support.pypi import installed
from tests.support.site import Reply, Site, image, page, redirect


def test_a_page_that_goes_while_crawls_are_cut_short_is_deleted_later(org, site):
    paths = ("/gone", "/unlinked", "/flaky", "/kept")
    first = org.crawl(site.serve({"/": page(*paths), **dict.fromkeys(paths, story())}))
    site.serve({"/": page("/gone", "/flaky", "/kept"), "/gone": Reply("", 404), "/flaky": DOWN})
    capped = crawl_again(first, limit=3)
    assert ops(feed(capped, first)) == ops(feed(capped, first, deleteMissing=True))
    assert ops(feed(capped, first)) == {"/": "upsert"}
    assert "delete" not in ops(feed(capped)).values()
    copy = applied(feed(capped, first), applied(feed(first)))

    site.serve({"/flaky": Reply("", 404)})
    third = crawl_again(capped, limit=0)
    rows = feed(third, capped)
    assert ops(rows) == {"/kept": "upsert"} | dict.fromkeys(paths[:3], "delete")
    assert applied(rows, copy) == applied(feed(third))
    assert feed(crawl_again(third), third) == []


@pytest.mark.large
def test_patches_walls_failures_and_unfinished_crawls(org, site):
    site.serve({"/": page("/late", "/walled"), "/late": DOWN, "/walled": story()})
    first = org.crawl(site.url())
    copy = applied(feed(first))
    site.serve({"/late": story(), "/walled": redirect("/consent?next=/walled", 302)})
    site.serve({"/consent?next=/walled": page(title="Before you continue")})
    first.patch(retryFailed=True)
    assert ops(feed(first, first)) == {"/late": "upsert"}
    second = crawl_again(first)
    assert ops(feed(second, first)) == {"/late": "upsert"}
    assert len(applied(feed(second, first), copy)) == 3

    site.serve({"/": Reply("", 404)})
    failed = org.crawl(site.url(), failOnFailedSeed=True, ending="failed")
    assert feed(failed, second, deleteMissing=True) == []

    site.serve({"/": page()})
    site.hold("/")
    running = org.start(site.url())
    for later, since in ((running, first), (first, running)):
        reply = later.get("/markdown.jsonl", params={"since": since.id})
        assert refusal(reply) == (400, "crawl_not_finished")


@pytest.mark.large
def test_pages_in_the_browser_are_compared_as_they_were_rendered(org, site):
    script = "<script src=/link.js></script>"
    site.serve({"/": page("/link", "/same"), "/link": story(f"<p><a id=a>Map</a>{script}")})
    site.serve({"/same": story(), "/link.js": Reply("a.href='//b.test/1'", mime="text/javascript")})
    first = org.crawl(site.url(), renderer="browser", screenshots=False)
    site.serve({"/link.js": Reply("a.href='//b.test/2'", mime="text/javascript")})
    second = crawl_again(first)
    assert (changes(second), ops(feed(second, first))) == (
        {"/link": "changed"},
        {"/link": "upsert"},
    )


@pytest.mark.large
@pytest.mark.parametrize("renderer", ["http", "browser"])
def test_a_page_changes_with_its_frame(org, site, renderer):
    site.serve({"/": page(extra="<iframe src=/frame></iframe>")})
    before, after, shown = MARKUP_CHANGES["/link"]
    site.serve({"/frame": story(before)})
    first = org.crawl(site.url(), renderer=renderer, screenshots=False, scopeType="page")
    site.serve({"/frame": story(after)})
    second = crawl_again(first)
    assert (changes(second)["/"], ops(feed(second, first))["/"]) == ("changed", "upsert")
    assert shown in added_lines(second, site.url())


def upload(org, *captures):
    """Each capture is a path, a text and a status. They are a day apart."""
    records = (
        record(
            f"http://a.test{path}",
            f"<title>A page</title><p>{text}".encode(),
            f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n\r\n".encode(),
            {"WARC-Date": f"2026-01-{day % 28 + 1:02}T00:00:00Z"},
        )
        for day, (path, text, status) in enumerate(captures)
    )
    return Crawl(org, ok(org.upload(b"".join(records), "site.warc"))["id"])


def test_an_upload_has_each_url_once_and_deletes_what_it_lacks(org):
    first = upload(org, ("/a", "One", 200), ("/b", "Same", 200), ("/c", "Absent", 200))
    second = upload(org, ("/a", "One", 200), ("/a", "Two", 200), ("/b", "Same", 200))
    assert sorted(it["op"] for it in feed(second)) == ["skip", "upsert", "upsert"]
    [row] = feed(second, first, deleteMissing=False)
    assert (row["url"], row["markdown"]) == ("http://a.test/a", "Two")
    assert applied(feed(second, first), applied(feed(first))) == applied(feed(second))


@pytest.mark.large
def test_an_uploaded_crawl_deletes_only_if_it_had_no_gaps(org, site):
    def uploaded(crawl):
        return Crawl(org, ok(org.upload(crawl.get("/download").content))["id"])

    site.serve({"/": page("/a", "/b"), "/a": story(), "/b": page("/c"), "/c": story()})
    crawl = org.crawl(site.url())
    first, capped = uploaded(crawl), uploaded(crawl_again(crawl, limit=2))
    assert feed(capped, first) == []
    site.serve({"/b": DOWN})
    assert feed(uploaded(crawl_again(crawl, limit=0)), first) == []
    site.serve({"/b": Reply("", 404)})
    assert ops(feed(uploaded(crawl_again(crawl)), first)) == {"/b": "delete", "/c": "delete"}


def test_no_character_of_a_page_ends_a_line(org):
    item = upload(org, ("/a", "<pre>One&#x2028;two&#x2029;three</pre>", 200))
    [line] = org.get(f"/uploads/{item.id}/markdown.jsonl").text.splitlines()
    assert "One\u2028two\u2029three" in json.loads(line)["markdown"]


def test_a_feed_that_breaks_off_does_not_look_complete(org, stack):
    last = upload(org, ("/z", "Last", 200))
    [key] = keys_in(stack, org, "files")
    many = upload(org, *((f"/{it}", "Text", 200) for it in range(15)))
    path, lines = f"/collections/{org.collect(last.id, many.id)}/markdown.jsonl", []
    with (
        damaged(stack, key, "missing"),
        org.stream("GET", path) as reply,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        lines.extend(reply.iter_lines())
    assert lines[0].startswith('{"op":"upsert"')
    assert lines[-1].startswith("The feed is incomplete.")


STATES = [
    *(story(markup) for it in list(MARKUP_CHANGES.values())[3:7] for markup in it[:2]),
    story(around="<script>1</script>"),
    story(around="<script>2</script>"),
    page(title="Another title"),
    Reply("Some plain text", mime="text/plain"),
    image(),
    Reply("Gone", 404),
    Reply("Gone", 410),
    redirect("/"),
    redirect("/0"),
    None,  # Nothing links to it.
]
# Each page has a state, may get another, and is linked from the front page or from one below.
states = st.sampled_from(range(len(STATES)))
sites = st.lists(st.tuples(states, st.none() | states, st.booleans()), min_size=25, max_size=40)


def check_a_feed_leads_to_the_later_rows(org, pages):
    def serve(site, chosen):
        routes = {f"/{at + 1}": STATES[it] for at, it in enumerate(chosen)}
        linked = [path for path, it in routes.items() if it]
        below = {path for path, it in zip(routes, pages, strict=True) if it[2]}
        routes["/"] = page("/0", *(it for it in linked if it not in below))
        routes["/0"] = page(*(it for it in linked if it in below))
        return site.serve({path: it or story() for path, it in routes.items()})

    with closing(Site()) as site:
        first = org.crawl(serve(site, [it[0] for it in pages]))
        serve(site, [old if new is None else new for old, new, _ in pages])
        second = crawl_again(first)
    earlier, later = (applied(feed(it, chunks=True)) for it in (first, second))
    rows = feed(second, first, chunks=True)
    assert applied(rows, earlier) == later
    differing = {url for url, it in later.items() if it != earlier.get(url)}
    assert applied(rows).keys() == differing
    listed = org.items(f"/crawls/{second.id}/changes")
    assert differing <= {it["url"] for it in listed}


@pytest.mark.parametrize("examples", [2, pytest.param(10, marks=pytest.mark.large)])
def test_applying_the_feed_to_the_earlier_rows_gives_the_later_rows(org, examples):
    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(sites)
    def check(pages):
        check_a_feed_leads_to_the_later_rows(org, pages)

    check()


ASK = """
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from qdrant_client import QdrantClient
name, store = "Xenova/all-MiniLM-L6-v2", QdrantClient(path="store")
TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=384)
[question] = TextEmbedding(name).embed("What does a ticket cost?")
for it in store.query_points("pages", question, limit=100).points:
    print(it.id, it.payload["markdown"].splitlines()[-1])
"""


@pytest.mark.outside
def test_the_weekly_sync_in_the_docs_keeps_a_vector_store(org, site, tmp_path):
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/feed.md").read_text(), re.S)
    assert len(script.splitlines()) < 30
    programs = installed("qdrant-1.21", "httpx", "qdrant-client==1.21.0", "fastembed==0.10.1")

    def prices(euros):
        return story(f"<h2>Prices</h2><p>Admission is {euros} euros.<h2>Hours</h2><p>Nine to five.")

    def run(code):
        done = subprocess.run(
            [programs / "python", "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def sync_and_ask(crawl):
        run(script)
        found = dict(it.split(" ", 1) for it in run(ASK))
        rows = feed(crawl, chunks=True)
        assert found.keys() == {it["id"] for row in rows for it in row.get("chunks", ())}
        return next(iter(found.values()))

    site.serve({"/": page("/visit", "/old", "/lost"), "/visit": prices(5), "/old": story()})
    first = org.crawl(site.url())
    env = os.environ | {
        "ORG": f"{org.server}/api/orgs/{org.id}",
        "KEY": org.new_key(VIEWER).token,
        "WORKFLOW": first.workflow_id,
        "FASTEMBED_CACHE_PATH": str(programs.parent / "models"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
        "PYTHONPATH": "",
    }
    assert sync_and_ask(first) == "Admission is 5 euros."
    site.serve({"/": page("/visit"), "/visit": prices(7)})
    third = crawl_again(crawl_again(first, limit=1), limit=0)
    assert sync_and_ask(third) == "Admission is 7 euros."
