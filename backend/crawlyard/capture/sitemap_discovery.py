"""Where a site's sitemaps are looked for."""

from contextlib import suppress

from crawlyard.capture.failures import FetchFailed
from crawlyard.capture.robots import Robots
from crawlyard.content.html import resolve_all
from crawlyard.urls.parse import directory_of

MAX_NESTING = 5
"""Those that are discovered are at level 1."""


async def discover_sitemaps(robots: Robots, origin: str, seed: str) -> list[str]:
    """Those that robots.txt names, or else the usual places."""
    with suppress(FetchFailed):
        if listed := resolve_all(f"{origin}/robots.txt", (await robots.rules(origin)).sitemaps):
            return listed
    return usual_sitemaps(origin, seed)


def usual_sitemaps(origin: str, seed: str) -> list[str]:
    beside_seed = directory_of(seed) + "sitemap.xml"
    return resolve_all(f"{origin}/", ("/sitemap.xml", "/sitemap_index.xml", beside_seed))
