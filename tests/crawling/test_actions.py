"""A crawl that sends credentials asks for nothing that would change the site."""

import json

import pytest

from tests.support.client import ok
from tests.support.reports import checked_report, urls_of
from tests.support.site import Reply, page, redirect
from tests.support.waiting import eventually

TOKEN = "Zq81xT0pLw3v"
LINKS = {
    "/zap?_wpnonce=0a1b2c3d4e": ("", "anti-forgery token `_wpnonce`"),
    f"/flip?k={TOKEN}": ("", "hidden field"),
    "/posts/3/delete": ("", "`delete` in its path"),
    "/toss/3": ("data-method=post", "data-method=post"),
    "/burn/3": ("data-confirm=Sure?", "data-confirm"),
    "/sink/3": ("onclick='return confirm(1)'", "onclick"),
    "/abmelden": ("", "logs out"),
}
INDIRECT = ["/posts/4/delete", "/posts/5/delete", "/posts/6/delete"]
CONTENT = ["/help/how-to-delete", "/posts/3", "/report.pdf?token=a1b2c3d4", "/get/3?token=a1b2c3d4"]


@pytest.fixture
def forum(site):
    anchors = "".join(f'<a href="{url}" {mark}>x</a>' for url, (mark, _) in LINKS.items())
    front = f"""{anchors}<input type=hidden name=k value={TOKEN}>
        <a href=/posts/3 data-method=delete data-confirm=Sure?>x</a>
        <a href="{CONTENT[3]}" download>x</a><img src={INDIRECT[1]}><iframe src=/frame></iframe>
        <link rel=prefetch href=/burn/3><link rel=prefetch href=/toss/3>"""
    site.serve(dict.fromkeys([*LINKS, *INDIRECT, *CONTENT], page()))
    site.serve({"/": page("/go", "/list", CONTENT[0], CONTENT[2], extra=front)})
    site.serve({"/go": redirect(INDIRECT[0], 302), "/list": page("/posts/3")})
    site.serve({"/frame": Reply(f"<meta http-equiv=refresh content='0;{INDIRECT[2]}'>")})
    return site


def asked_for_actions(site):
    return sorted({it.path for it in site.requests} & {*LINKS, *INDIRECT})


def with_cookie(org):
    cookies = json.dumps([{"name": "id", "value": "member", "domain": "a.test"}])
    profile = ok(org.post("/profiles/cookies", params={"name": "A"}, content=cookies))["id"]
    return {"profileid": profile}


@pytest.mark.parametrize("renderer", ["http", "browser"])
def test_no_link_redirect_or_prefetch_leads_to_an_action(org, forum, renderer):
    crawl = org.crawl(forum.url(), renderer=renderer, workflow=with_cookie(org))
    assert asked_for_actions(forum) == []
    assert crawl.paths() == sorted(["/", "/list", *CONTENT])
    skipped = urls_of(crawl, reason="action")
    assert skipped.keys() == {*LINKS, *INDIRECT}
    for path, (_, evidence) in LINKS.items():
        assert evidence in skipped[path]["detail"]


def test_nor_does_a_script(org, site):
    script = """<script>
        document.body.innerHTML = '<a href=/late/1 data-method=post>x</a>'
            + '<link rel=prefetch href=/late/1>';
        document.body.appendChild(document.createElement('p')).attachShadow({mode: 'open'})
            .innerHTML = '<a href=/late/2 data-confirm=Sure?>x</a>';
        fetch('/items/7', {method: 'DELETE'}); fetch('/logout');
        fetch('/api', {method: 'POST', body: 'action=delete&id=7'});
        fetch('/data', {method: 'POST', body: 'csrf=a1b2c3d4&page=2'});
    </script>"""
    site.serve({"/": page(extra=f"<body>{script}"), "/data": Reply("{}", mime="application/json")})
    crawl = org.crawl(site.url(), renderer="browser", workflow=with_cookie(org))
    assert {it.path for it in site.requests} - {"/favicon.ico"} == {"/", "/data"}
    assert urls_of(crawl, reason="action").keys() == {
        "/late/1",
        "/late/2",
        "/items/7",
        "/logout",
        "/api",
    }


def test_basic_auth_and_a_patch_are_guarded_and_a_workflow_can_allow_a_pattern(org, forum):
    seed = forum.url().replace("//", "//bo:secret@")
    crawl = org.crawl(seed, allowActions=["/toss/"])
    assert asked_for_actions(forum) == ["/toss/3"]
    crawl.patch("failed", urls=[forum.url(it) for it in ("/burn/3", "/posts/6/delete", "/go")])
    assert asked_for_actions(forum) == ["/toss/3"]
    change = {"config": {"allowActions": ["/burn/"]}}
    ok(org.patch(f"/crawlconfigs/{crawl.workflow_id}", json=change))
    crawl.patch(urls=[forum.url("/burn/3")])
    assert asked_for_actions(forum) == ["/burn/3", "/toss/3"]


def test_a_crawl_is_guarded_only_once_it_is_logged_in(org, site):
    site.serve({"/": page("/posts/3/delete"), "/posts/3/delete": page()})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/posts/3/delete"]
    checked_report(crawl)
    magic = Reply(status=302, headers={"Location": "/home", "Set-Cookie": "id=member"})
    site.serve(
        {
            "/magic?token=a1b2c3d4": magic,
            "/home": page("/posts/3/delete", extra="<a href=/logout>Log out</a>"),
        }
    )
    assert org.crawl(site.url("/magic?token=a1b2c3d4")).paths() == ["/home"]
    assert (site.hits("/logout"), site.hits("/posts/3/delete")) == (0, 1)


def test_scrape_jobs_and_scrapes_with_a_header_are_guarded(org, forum):
    key = ok(org.post("/api-keys", json={"name": "Jobs", "role": 20}))["key"]
    options, auth = {"headers": {"Cookie": "id=member"}}, {"Authorization": f"Bearer {key}"}

    def call(path, **body):
        return org.post(f"{org.server}/v2/{path}", json=body, headers=auth)

    def finished(path, **body):
        url = f"{org.server}/v2/{path}/{ok(call(path, **body))['id']}"
        return eventually(
            lambda: (it := ok(org.get(url, headers=auth)))["status"] != "scraping" and it
        )

    crawled = finished("crawl", url=forum.url(), scrapeOptions=options, sitemap="skip")
    assert forum.url(CONTENT[0]) in {it["metadata"]["url"] for it in crawled["data"]}
    batch = finished("batch/scrape", urls=[forum.url("/go"), forum.url("/abmelden")], **options)
    assert all("action" in it["metadata"]["error"] for it in batch["data"])
    refused = call("scrape", url=forum.url("/go"), **options)
    assert (refused.status_code, refused.json()["code"]) == (422, "action_refused")
    ok(call("scrape", url=forum.url(), waitFor=1, **options))
    assert asked_for_actions(forum) == []
