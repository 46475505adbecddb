"""The `path` scope keeps a crawl under the address that was typed."""

import pytest

from crawlyard.urls.scope import Scope

INSIDE = ["/docs", "/docs?page=2", "/docs/", "/docs/a/b.html"]
OUTSIDE = ["/", "/docs-old", "/docs-old/a", "/documents/", "/blog/docs/", "/?to=/docs/"]


def followed(scope, paths):
    return [it for it in paths if scope.contains(f"http://www.a.test{it}")]


@pytest.mark.parametrize(
    "anchors",
    [
        ["/docs"],
        ["/docs/"],
        ["/docs?lang=a/b"],
        ["/docs/intro.html"],
        ["/docs", "/docs/"],
        ["/docs", "/docs/intro"],
        ["/docs", "/docs.html"],
        ["/docs", "/"],
    ],
)
def test_it_stays_in_the_section_wherever_the_seed_redirects(anchors):
    scope = Scope([f"https://a.test{it}" for it in anchors], "path")
    assert followed(scope, INSIDE + OUTSIDE) == INSIDE
    assert not scope.contains("https://b.test/docs/")


def test_it_follows_a_section_that_has_moved():
    scope = Scope(["https://a.test/docs", "https://a.test/en/v1.2"], "path")
    assert followed(scope, ["/en/", "/en/v1.2/a", "/en/v1.3/a"]) == ["/en/v1.2/a"]


def test_a_link_out_of_the_section_is_an_extra_hop():
    scope = Scope(["https://a.test/docs"], "path", extra_hops=1)
    assert scope.judge("https://a.test/blog", depth=1, hops=0) == 1
