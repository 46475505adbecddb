"""A crawl of other people's applications ends by itself, with all their content."""

import pytest

from tests.support.client import ok
from tests.support.debian import Unavailable
from tests.support.trap_applications import Datasette, DokuWiki, Encyclopedia

pytestmark = pytest.mark.outside


@pytest.mark.parametrize(
    ("application", "renderer", "most"),
    [
        (Encyclopedia, "http", 60),
        (Encyclopedia, None, 70),
        (DokuWiki, "http", 80),
        (Datasette, "http", 500),
    ],
)
def test_a_real_trap_ends_by_itself(org, tmp_path, application, renderer, most):
    try:
        served = application(tmp_path)
    except Unavailable as reason:
        pytest.skip(str(reason))
    try:
        crawl = org.start(served.url(served.start_path), renderer=renderer).wait(seconds=500)
    finally:
        served.stop()
    paths, left_out = crawl.paths(), ok(crawl.get("/traps"))["leftOut"]
    print(f"{len(paths)} pages, and {sum(it['count'] for it in left_out)} URLs left out")
    assert set(paths) >= set(served.paths)
    assert len(paths) <= most
    assert "views" in {it["kind"] for it in left_out}
