import pytest

from crawlyard.urls.query_filter import QueryFilter, fold_keys
from crawlyard.urls.sieve import Area, looks_like_file

SITE = "https://a.test"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("/A/b/?Z=%2f+x&a=1&a=&flag", ...),
        ("/?", ...),
        ("/?&", ...),
        ("/?ref=main&source=feed&action=view&q=utm_source", ...),
        ("/P?b=%7e&UTM-Source=x&a=2&fbclid", "/P?b=%7e&a=2"),
        ("/P/?utm%5Fmedium=x&", "/P/"),
        ("/?page=2&Add-To-Cart=7", None),
        ("/?add-to-cart%5B7%5D=1", None),
        ("/?action=LogOut", None),
        ("/?utm_source=x&_wpnonce=1", None),
    ],
)
def test_by_default(given, kept):
    expected = kept and SITE + (given if kept is ... else kept)
    assert QueryFilter().apply(SITE + given) == expected


def test_keys_that_are_added_or_protected():
    chosen = QueryFilter(
        more_actions=fold_keys(["Do-It"]),
        more_trackers=fold_keys(["from", "page"]),
        preserved=fold_keys(["utm-id", "nonce"]),
    )
    assert chosen.apply(f"{SITE}/?do_it") is None
    assert chosen.apply(f"{SITE}/?from=x&page=2&utm_id=3&nonce") == f"{SITE}/?page=2&utm_id=3&nonce"
    bare = QueryFilter(strips_unprotected=True)
    assert bare.apply(f"{SITE}/?sort=up&lang=de&id=3") == f"{SITE}/?lang=de&id=3"


def test_governments_keep_their_action_urls_but_none_is_safe_to_request():
    for host in ("a.gov", "gov.uk", "a.europa.eu:8443"):
        url = f"https://{host}/?nonce=1"
        assert QueryFilter().apply(f"{url}&gclid=2") == url
        assert QueryFilter(drops_actions=False).may_act(url)
    assert QueryFilter().apply("https://nogov.uk/?nonce=1") is None
    assert QueryFilter().may_act(f"{SITE}/account/sign-out")
    assert not QueryFilter().may_act(f"{SITE}/help/how-to-sign-out")


@pytest.mark.parametrize(
    ("seed", "landing", "inside", "outside"),
    [
        ("/docs", "/docs/intro", ["/docs", "/docs/", "/docs?p=2", "/docs/a"], ["/docs2", "/Docs"]),
        ("/docs/index.html", "/docs/index.html", ["/docs/a"], ["/"]),
        ("/v1.2", "/v1.2", ["/v1.2/a"], ["/v1.3"]),
        ("/", "/en/home", ["/de"], []),
        ("/old", "/new/", ["/new/a"], ["/other"]),
    ],
)
def test_area(seed, landing, inside, outside):
    area = Area.below(SITE + seed, SITE + landing, has_subdomains=True)
    assert [it for it in inside + outside if area.contains(SITE + it)] == inside
    assert not area.contains(f"https://nota.test{landing}")


def test_files():
    assert looks_like_file(f"{SITE}/a.PDF?v=2")
    assert not any(map(looks_like_file, ["https://a.zip/", f"{SITE}/view?file=a.pdf"]))
