"""`/mcp`, used through the official client."""

import asyncio
import re
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import httpx
import pytest

from tests.support.client import VIEWER, Crawl, ok
from tests.support.foreign_archives import record
from tests.support.manual import ROOT
from tests.support.mcp_client import Mcp
from tests.support.sdk import Scraping, article
from tests.support.site import Reply
from tests.support.waiting import eventually

LONG = "".join(f"<p>Paragraph {n} is about the café’s 🦦 otters.</p>" for n in range(1200))
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
def mcp(org):
    return Mcp(org)


def capture(url, date, text, status=200):
    block = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n\r\n<title>T</title><p>{text}"
    return record("response", url, block.encode(), **{"WARC-Date": date})


def post(url, **headers):
    headers = {"Accept": "application/json, text/event-stream", **headers}
    return httpx.post(url, json=PING, headers=headers, trust_env=False, verify=False)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tools_are_described_in_each_era_of_the_protocol(mcp, mode):
    mcp.mode = mode
    tools = {it.name: it for it in mcp.session(lambda client: client.list_tools()).tools}
    assert {"scrape", "map", "crawl", "search_archive", "read_archived_page"} < tools.keys()
    for name, tool in tools.items():
        arguments = tool.input_schema["properties"]
        assert tool.description
        assert all("type" in it for it in arguments.values()), arguments
        assert ("cursor" in arguments) == (name not in ("crawl", "cancel_crawl"))
        assert tool.annotations.read_only_hint == (name not in ("scrape", "crawl", "cancel_crawl"))
    assert mcp.call("list_crawls") == {"crawls": [], "total": 0, "next_cursor": None}


def test_a_url_may_have_another_scheme_or_last_slash_and_an_unknown_crawl_is_not_found(mcp, org):
    ok(org.upload(capture("http://a.test/voles?a=1", "2020-01-01T00:00:00Z", "Voles")))
    for url in ("https://a.test/voles?a=1", "a.test/voles/?a=1#top"):
        assert mcp.call("read_archived_page", url=url)["url"] == "http://a.test/voles?a=1"
    assert mcp.code("list_changes", crawl_id="unknown") == "not_found"


def test_only_a_live_key_gets_in_under_any_host_name_but_a_replay_origin(mcp, org):
    for headers in ({}, {"Authorization": "Bearer cy_no"}, org.headers):
        reply = post(mcp.url, Authorization=headers.get("Authorization", "Basic eDp5"))
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert post(mcp.url).status_code == 401
    for path in ("", "/"):
        assert ok(post(mcp.url + path, **mcp.headers, Host="crawl.example.org"))["result"] == {}
    assert httpx.get(mcp.url, headers=mcp.headers, trust_env=False).status_code == 405
    item_id = ok(org.upload(capture("http://a.test/", "2020-01-01T00:00:00Z", "Voles")))["id"]
    player = urlsplit(ok(org.get(f"/all-crawls/{item_id}/player"))["url"])
    assert ok(post(mcp.url, **mcp.headers, Host=player.netloc), 404)["detail"] == "wrong_origin"

    async def revoked_meanwhile(client):
        assert not (await client.call_tool("list_crawls", {})).is_error
        ok(org.delete(f"/api-keys/{mcp.key.key_id}"))
        with pytest.raises(Exception, match=r"401|error response|[Uu]nauthorized"):
            await client.call_tool("list_crawls", {})

    mcp.session(revoked_meanwhile)
    assert post(mcp.url, **mcp.headers).status_code == 401


def test_a_long_scrape_and_a_map_come_in_parts_from_one_fetch(mcp, org, site, stack):
    paths = [f"/p{n}" for n in range(25)]
    url = site.serve(
        {"/": article("Long", *paths, extra=LONG)} | dict.fromkeys(paths, article("P"))
    )
    replies = mcp.replies("scrape", url=url)
    assert site.hits("/") == 1
    assert len(replies) == 3
    assert all(len(it["markdown"]) <= 20_000 for it in replies)
    assert replies[0]["markdown"].endswith("otters.\n\n")
    whole = Scraping(org).sync.scrape(url).markdown
    assert "".join(it["markdown"] for it in replies) == whole
    assert (replies[0]["title"], replies[0]["total_chars"]) == ("Long", len(whole))

    cursor = replies[0]["next_cursor"]
    assert mcp.code("scrape", url=site.url("/p1"), cursor=cursor) == "invalid_cursor"
    assert Mcp(org).code("scrape", url=url, cursor=cursor) == "cursor_expired"

    first = mcp.call("map", url=url, limit=7)
    requests = site.hits("/")
    rest = mcp.all("links", "map", url=url, limit=10, cursor=first["next_cursor"])
    assert site.hits("/") == requests
    assert sorted(it["url"] for it in first["links"] + rest) == sorted([url, *map(site.url, paths)])
    assert mcp.call("scrape", url=site.url("/gone"))["status_code"] == 404
    with stack.database() as database:
        assert database.kept_answers.delete_many({"org_id": UUID(org.id)}).deleted_count == 2
    assert mcp.code("scrape", url=url, cursor=cursor) == "cursor_expired"


def test_two_crawls_are_read_searched_and_compared_by_their_organisation_alone(
    mcp, org, site, admin
):
    def crawl(pages):
        links = [*pages, "/gone", "/private"]
        url = site.serve({"/": article("Home", *links, extra=LONG), **pages})
        crawl_id = mcp.call("crawl", url=url)["crawl_id"]
        return crawl_id, mcp.replies("crawl_status", crawl_id=crawl_id, limit=3)

    site.serve({"/robots.txt": Reply("User-agent: *\nDisallow: /private", mime="text/plain")})
    same = {f"/s{n}": article(f"Vole {n}") for n in range(4)}
    old, replies = crawl(same | {"/price": article("Price", extra="<p>Ten pounds</p>")})
    texts = {}
    for part in (it for reply in replies for it in reply["pages"]):
        assert part["offset"] == len(texts.get(part["url"], ""))
        texts[part["url"]] = texts.get(part["url"], "") + part["markdown"]
    documents = Scraping(org).sync.get_crawl_status(old).data
    assert texts == {it.metadata.url: it.markdown or "" for it in documents}
    assert (replies[-1]["status"], replies[-1]["completed"]) == ("completed", len(texts))
    failed = [it["url"] for reply in replies for it in reply["failures"]]
    assert failed == [site.url("/gone"), site.url("/private")]
    new, _ = crawl(same | {"/price": article("Price", extra=LONG), "/new": article("New")})

    viewer, price = Mcp(org, VIEWER), site.url("/price")
    listed = viewer.all("crawls", "list_crawls", url=site.url(), limit=1)
    assert [it["crawl_id"] for it in listed] == [new, old]
    assert len(viewer.all("pages", "list_pages", crawl_id=old, limit=3)) == len(texts)
    eventually(lambda: viewer.call("search_archive", query="vole")["total"] == 8)
    hits = viewer.all("results", "search_archive", query="vole", limit=3)
    assert len({(it["crawl_id"], it["url"]) for it in hits}) == len(hits) == 8
    [hit] = viewer.call("search_archive", query='"ten pounds"')["results"]
    then = viewer.call("read_archived_page", url=price, date=hit["captured_at"], crawl_id=old)
    assert (then["markdown"], then["citation_url"]) == (texts[price], hit["citation_url"])
    assert "Paragraph 1199" in viewer.all("markdown", "read_archived_page", url=price)

    changes = viewer.all("changes", "list_changes", crawl_id=new, limit=1)
    assert {(price, "changed"), (site.url("/new"), "added")} <= {
        (it["url"], it["kind"]) for it in changes
    }
    diff = viewer.all("diff", "diff_page", crawl_id=new, url=price).splitlines()
    assert "- Ten pounds" in diff
    assert sum(it.startswith("+ Paragraph") for it in diff) == 1200

    with admin.new_org() as other:
        stranger = Mcp(other)
    assert stranger.call("search_archive", query="vole")["total"] == 0
    assert stranger.call("list_crawls")["total"] == 0
    assert stranger.code("read_archived_page", url=price) == "page_not_archived"
    cursor = viewer.call("read_archived_page", url=price)["next_cursor"]
    assert stranger.code("read_archived_page", url=price, cursor=cursor) == "invalid_cursor"
    for name, more in (
        ("crawl_status", {}),
        ("cancel_crawl", {}),
        ("list_pages", {}),
        ("list_changes", {}),
        ("diff_page", {"url": price}),
        ("read_archived_page", {"url": price}),
        ("search_archive", {"query": "vole"}),
    ):
        unknown = stranger.error(name, crawl_id="none", **more)
        assert stranger.error(name, crawl_id=new, **more) == unknown.replace("none", new)


def test_an_archived_scrape_is_cited_and_outlives_its_page(mcp, site):
    url = site.serve({"/": article("Voles")})
    scraped = mcp.call("scrape", url=url, archive=True)
    site.serve({"/": Reply("Gone", status=404)})
    assert mcp.call("scrape", url=url, archive=True)["status_code"] == 404
    read = mcp.call("read_archived_page", url=url)
    assert (read["markdown"], read["citation_url"]) == (
        scraped["markdown"],
        scraped["citation_url"],
    )
    assert "404" in read["warning"]


def test_a_page_is_read_as_of_a_date(mcp, org):
    url = "https://a.test/news?id=1&x=%C3%A9"
    dates = {"First": "2020-03-01T09:30:00.500Z", "Second": "2021-06-15T12:00:00Z"}
    ids = {text: ok(org.upload(capture(url, date, text)))["id"] for text, date in dates.items()}
    for date, text in {
        "": "Second",
        "2020": "First",
        "2021-05": "First",
        "2021-06-15": "Second",
        "2020-03-01T09:30:00Z": "First",
        "2021-06-15T13:30:00+02:00": "First",
        "20210615120000": "Second",
    }.items():
        read = mcp.call("read_archived_page", url=url.removeprefix("https://"), date=date)
        assert (read["markdown"], read["crawl_id"]) == (text, ids[text]), date
    link = urlsplit(read["citation_url"])
    assert link.path == f"/orgs/{org.info()['slug']}/items/{ids['Second']}"
    assert parse_qs(link.query) == {"tab": ["replay"], "url": [url], "ts": ["20210615120000"]}
    assert "from 2020-03-01T09:30:00Z" in mcp.error("read_archived_page", url=url, date="2019")
    assert "date: write it as" in mcp.error("read_archived_page", url=url, date="last week")
    assert mcp.code("crawl_status", crawl_id=ids["First"]) == "not_a_job"
    ok(org.upload(capture("http://a.test/docs/", dates["First"], "Folder")))
    assert mcp.call("read_archived_page", url="a.test/docs")["url"] == "http://a.test/docs/"


def test_roles_quotas_and_the_guard_hold_and_the_audit_log_tells(mcp, org, site):
    url = site.serve({"/": article("Home", "/a", "/b"), "/a": article("A"), "/b": article("B")})
    fetching, viewer = ("scrape", "map", "crawl"), Mcp(org, VIEWER)
    for name in fetching:
        assert viewer.error(name, url=url) == "forbidden: This needs the crawler role."
    assert viewer.code("cancel_crawl", crawl_id="any") == "forbidden"
    ok(org.post("/read-only", json={"readOnly": True}))
    assert {mcp.code(name, url=url) for name in fetching} == {"org_set_to_read_only"}
    assert mcp.call("list_crawls")["total"] == 0
    ok(org.post("/read-only", json={"readOnly": False}))
    # The stack gives this name an address on loopback that it does not allow.
    assert "private" in mcp.error("scrape", url=site.url(host="other.test"))
    assert site.hits("/") == 0

    org.set_quotas(maxPagesPerCrawl=2)
    started = mcp.call("crawl", url=url)
    assert "lowered to 2" in started["warning"]
    assert len(mcp.all("pages", "crawl_status", crawl_id=started["crawl_id"])) == 2
    gate = site.hold("/held")
    held = mcp.call("crawl", url=site.url("/held"))["crawl_id"]
    waiting = mcp.call("crawl_status", crawl_id=held, wait_seconds=0)
    assert (waiting["status"], waiting["pages"]) == ("scraping", [])
    mcp.call("cancel_crawl", crawl_id=held)
    gate.release()
    Crawl(org, held).wait("canceled")
    org.set_quotas(storageQuota=1)
    assert {mcp.code(name, url=url) for name in fetching} == {"storage_quota_reached"}

    entries = org.items("/audit-log", userid=mcp.key.key_id)
    actions = [it["action"] for it in entries]
    assert (actions.count("start_crawl_job"), actions.count("cancel_scrape_job")) == (2, 1)
    calls = {call for it in entries for call in it["details"].get("calls", ())}
    assert {"mcp_scrape", "mcp_map", "mcp_crawl", "mcp_list_crawls"} <= calls


def test_too_many_scrapes_at_once_are_refused(mcp, org, site):
    gate, url = site.hold("/"), site.serve({"/": article("Hello")})
    share = Scraping(org).sync.get_concurrency().max_concurrency

    async def one_too_many(client):
        calls = [client.call_tool("scrape", {"url": url}) for _ in range(share + 1)]
        answers = asyncio.as_completed(calls)
        first = await next(answers)
        gate.release()
        return first, [await it for it in answers]

    refused, others = mcp.session(one_too_many)
    assert refused.content[0].text.startswith("rate_limited: Too many")
    assert not any(it.is_error for it in others)


def test_a_mistake_is_a_tool_error_that_names_its_cause(mcp):
    assert "url: Field required" in mcp.error("scrape", link="http://a.test/")
    assert "limit: " in mcp.error("list_crawls", limit=0)
    assert mcp.code("scrape", url="ftp://a.test/") == "invalid_url"
    assert mcp.code("list_crawls", cursor="20") == "invalid_cursor"
    assert "(" in mcp.error("crawl", url="http://a.test/", include_paths=["("])
    assert "search_archive" in mcp.error("find")


@pytest.mark.large
def test_the_program_in_the_docs_prints_a_whole_page(mcp, org, site):
    url = site.serve({"/": article("Long", extra=LONG)})
    [program] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.S)
    command = [sys.executable, "-c", program.replace("https://example.com/", url)]
    variables = {"SERVER": org.server, "KEY": mcp.key.token}
    printed = subprocess.check_output(command, env=variables, encoding="utf-8")
    assert printed == mcp.all("markdown", "scrape", url=url)


def test_the_api_starts_without_the_sdk():
    code = "import sys, crawlyard.api.app; assert not {'mcp', 'mcp_types'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.large
def test_another_replica_goes_on_from_a_cursor(mcp, stack, site):
    url = site.serve({"/": article("Long", extra=LONG)})
    first = mcp.call("scrape", url=url)
    with stack.extra_role("api") as replica:
        mcp.url = f"{replica.url}/mcp"
        rest = mcp.all("markdown", "scrape", url=url, cursor=first["next_cursor"])
    assert (len(first["markdown"] + rest), site.hits("/")) == (first["total_chars"], 1)
