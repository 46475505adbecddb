"""Several items' pages are read side by side in batches, and no batch splits or skips a URL."""

from uuid import uuid4

import pytest

from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.store import PageStore


@pytest.mark.parametrize("count", [1, 7, 50, 2000])
async def test_each_url_comes_once_with_all_its_captures(tenant, count):
    items = [f"item{it}" for it in range(120)]
    for number, item in enumerate(items):
        pages = [{"_id": uuid4(), "url": it} for it in ("/all", f"/{number % 12}")]
        await tenant[PageStore].add(tenant.id, item, 1, 0, pages)
    found, after = [], None
    while groups := await tenant[CaptureStore].next_urls(tenant.id, items, after, count):
        found += ((it[0]["url"], len(it)) for it in groups)
        after = found[-1][0]
    assert found == sorted([("/all", 120), *((f"/{it}", 10) for it in range(12))])
