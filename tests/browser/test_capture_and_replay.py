"""A site made of scripts is captured whole, and replays with its origin gone."""

import io
import json

import pytest
from PIL import Image

from tests.support.client import ok
from tests.support.modern_site import BATCHES, VIDEO, serve_modern_site
from tests.support.site import Site


@pytest.fixture(scope="module")
def captured(admin):
    site = Site()
    words = serve_modern_site(site)
    crawl = admin.new_org().crawl(site.url(), renderer=None)
    site.close()
    return site, words, crawl


def test_every_response_is_archived_with_the_text_and_the_look(captured, tmp_path):
    site, words, crawl = captured
    assert crawl.paths() == sorted(words)
    assert {(it["lane"], it["loadState"], it["problem"]) for it in crawl.pages()} == {
        ("browser", 4, None)
    }
    download = crawl.download()
    download.validate(tmp_path)
    for route in site.routes:
        host, _, path = route.partition("/")
        assert site.url(f"/{path}", host or "a.test") in download.captures, route
    assert download.captures[site.url("/teal.webm")].body == VIDEO
    assert (site.hits("/teal.webm"), site.hits("/late"), site.hits("/api/echo")) == (1, 1, 3)

    made, texts = download.resources, {it["url"]: it["text"] for it in download.pages}
    for path, expected in words.items():
        assert expected in made[f"urn:text:{site.url(path)}"].decode()
    assert f"Batch {BATCHES - 1}" in texts[site.url("/feed")]
    view, small = (
        Image.open(io.BytesIO(made[f"urn:{it}:{site.url('/styled')}"]))
        for it in ("view", "thumbnail")
    )
    assert (view.size, view.convert("RGB").getpixel((900, 900))) == ((1920, 1080), (255, 204, 0))
    assert (small.size, small.format) == ((640, 360), "JPEG")
    loaded = json.loads(made[f"urn:pageinfo:{site.url('/styled')}"])["urls"]
    assert loaded[site.url("/own.otf")] == {"status": 200, "mime": "font/otf", "type": "font"}


def test_qa_finds_the_replay_true_to_the_capture(captured):
    site, words, crawl = captured
    run = crawl.run_qa()
    pages = ok(crawl.get(f"/qa/{run}/pages"))["items"]
    assert len(pages) == len(words)
    for page in pages:
        scores = page["qa"]
        assert min(scores["screenshotMatch"], scores["textMatch"]) >= 0.99, page
        assert (
            scores["resourceCounts"]["replayBad"] == 0 < scores["resourceCounts"]["replayGood"]
        ), page
    replayed = crawl.download(f"/qa/{run}").resources
    for path, expected in words.items():
        assert expected in replayed[f"urn:text:{site.url(path)}"].decode()
