import base64
import subprocess

import pytest
import trustme

from tests.support.client import ok, refusal
from tests.support.instance import COMMAND, environment
from tests.support.modern_site import data, html
from tests.support.proxies import PASSWORD, USER
from tests.support.site import page


@pytest.mark.parametrize(("scheme", "renderer"), [("http", "browser"), ("socks5", "auto")])
def test_everything_goes_through_the_proxy_and_no_password_is_kept(
    org, proxies, new_site, authority, scheme, renderer
):
    plain, secure = new_site(), new_site(authority.issue_cert("a.test"))
    forged, private = new_site(trustme.CA().issue_cert("a.test")).url(), plain.url("/", "127.0.0.2")
    plain.serve({"/": page(secure.url(), forged, private)})
    secure.serve({"/": html("<script>fetch('/api')</script>"), "/api": data(1)})
    seed = plain.url().replace("://", "://member:site-password@")
    crawl = org.crawl(seed, scopeType="any", renderer=renderer, workflow={"proxyId": scheme})

    problems = {it["url"]: it["problem"] for it in crawl.pages() if it["problem"]}
    assert problems.keys() == {forged, private}
    assert ("Bad TLS certificate" in problems[forged], "--allow-private" in problems[private]) == (
        True,
        True,
    )
    assert (secure.hits("/api"), plain.requests[0].headers["Authorization"][:5]) == (1, "Basic")
    assert {it.port for it in plain.requests + secure.requests} <= proxies.live[scheme].sources
    kept = crawl.download().files[0].raw_records + crawl.get("/logs").content + crawl.get().content
    for login in (f"{USER}:{PASSWORD}", "member:site-password"):
        for secret in (
            login.partition(":")[2].partition("/")[0].encode(),
            base64.b64encode(login.encode()),
        ):
            assert secret not in kept


@pytest.mark.parametrize(
    ("config", "used"),
    [
        ({}, 1),
        ({"proxyRotation": "round-robin"}, 2),
        ({"proxyRotation": "random"}, 2),
        ({"proxyRotation": "random", "sessionPool": True}, 1),
    ],
)
def test_rotation(org, site, proxies, config, used):
    site.serve_pages(30)
    before = {it: len(it.targets) for it in proxies.live.values()}
    org.crawl(site.url(), workflow={"proxyId": "both"}, **config)
    assert sum(len(it.targets) > count for it, count in before.items()) == used


def test_a_proxy_that_is_dead_or_refuses_never_means_a_direct_connection(org, site):
    site.serve({"/": page()})
    reasons = {"dead": "The proxy cannot be reached", "wrong": "The proxy refused"}
    crawls = [
        (org.start(site.url(), renderer=lane, workflow={"proxyId": f"{fault}-{scheme}"}), reason)
        for fault, reason in reasons.items()
        for scheme, lane in (("http", "http"), ("socks5", "browser"))
    ]
    for crawl, reason in crawls:
        assert reason in crawl.wait("failed").info()["stateReason"]
    assert site.requests == []


def test_a_session_whose_proxy_is_dead_is_replaced(org, site):
    paths = site.serve_pages(6)
    pool = {"sessionPool": {"maxUses": 4}, "proxyRotation": "round-robin"}
    crawl = org.crawl(site.url(), workflow={"proxyId": "half-dead"}, **pool)
    assert [it["status"] for it in crawl.pages()] == [200] * len(paths)


def test_proxies_are_listed_by_name_and_an_unknown_one_is_refused(org, site):
    listed = org.get("/crawlconfigs/crawler-proxies")
    assert ({"id": "both", "label": "both"} in ok(listed)["servers"], "127.0" in listed.text) == (
        True,
        False,
    )
    assert refusal(org.add_workflow(site.url(), proxyId="other")) == (404, "proxy_not_found")


@pytest.mark.parametrize(
    "setting", ["http://u:s3cret@a.test:1", "a=ftp://a.test:1", "a=http://u:s3cret/x@a.test"]
)
def test_a_bad_setting_stops_the_start_without_showing_the_password(setting):
    done = subprocess.run(
        [*COMMAND, "api"], env=environment(proxies=setting), capture_output=True, text=True
    )
    assert (done.returncode, "CRAWLYARD_PROXIES is not valid" in done.stderr) == (1, True)
    assert "s3cret" not in done.stderr
