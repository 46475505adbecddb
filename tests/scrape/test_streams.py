"""A job reads a page's text, and leaves its streams alone."""

from tests.support.client import ok
from tests.support.site import Reply, page


def test_a_job_fetches_no_segments(scraping, site):
    playlist = Reply("#EXTM3U\n#EXTINF:2,\n1.ts\n#EXT-X-ENDLIST\n", mime="application/x-mpegurl")
    site.serve({"/": page(extra='<p>A film</p><video src="/film.m3u8">'), "/film.m3u8": playlist})
    started = ok(scraping.http.post("/v2/batch/scrape", json={"urls": [site.url()]}))
    job = scraping.ended(f"/v2/batch/scrape/{started['id']}")
    assert "A film" in job["data"][0]["markdown"]
    assert site.hits("/1.ts") == 0
