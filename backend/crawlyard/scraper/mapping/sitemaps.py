"""Puts on a map what the site's sitemaps list."""

from collections import deque

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.robots import MAX_SITEMAP_NESTING, discover_sitemaps, usual_sitemaps
from crawlyard.scraper.mapping.findings import Findings
from crawlyard.scraper.mapping.sandboxed import MAX_URLS_IN_FILE, SitemapRead
from crawlyard.scraper.mapping.site_reader import SiteReader
from crawlyard.urls.parse import origin_of

MAX_SITEMAPS = 200
MAX_FAILURES_NAMED = 3


async def follow_sitemaps(reader: SiteReader, findings: Findings, seed: str) -> bool:
    """Adds the pages of the site's sitemaps to `findings`, and returns whether there was one."""
    origin = origin_of(seed)
    guesses = usual_sitemaps(origin, seed)
    met: set[str] = set()
    waiting: deque[tuple[str, int]] = deque()

    def offer(urls: list[str], level: int) -> None:
        new = [url for url in urls if url not in met]
        room = MAX_SITEMAPS - len(met) if level <= MAX_SITEMAP_NESTING else 0
        if len(new) > room:
            findings.warn(
                f"At most {MAX_SITEMAPS} sitemaps are read, {MAX_SITEMAP_NESTING} levels deep."
            )
        met.update(new[:room])
        waiting.extend((url, level) for url in new[:room])

    offer(await discover_sitemaps(reader.robots, origin, seed), 1)
    found, failures = False, 0
    while waiting and not findings.is_full:
        url, level = waiting.popleft()
        try:
            sitemap = await _read(reader, findings, url, is_guess=url in guesses)
        except FetchFailed as failure:
            failures += 1
            named = f"The sitemap {url[:200]} was not read: {failure.reason}."
            findings.warn(named if failures <= MAX_FAILURES_NAMED else "More sitemaps failed.")
            continue
        if sitemap:
            found = True
            findings.add(sitemap.pages)
            offer(sitemap.sitemaps, level + 1)
    return found


async def _read(
    reader: SiteReader, findings: Findings, url: str, *, is_guess: bool
) -> SitemapRead | None:
    """Fetches and reads one sitemap.

    It gives None if a guess was wrong, which is nothing to warn of.
    """
    try:
        file = await reader.fetch_sitemap(url)
    except NotFetched:
        raise FetchFailed("It leads to an action URL", transient=False) from None
    sitemap = await reader.read_sitemap(file.source, findings.sieve) if file.status < 400 else None
    if sitemap is None:
        if is_guess and file.status < 500 and file.status != 429:
            return None
        raise FetchFailed(file.problem or "It is not a sitemap", transient=False)
    if file.problem or not sitemap.is_whole:
        findings.warn(f"A sitemap was cut short, or has more than {MAX_URLS_IN_FILE} URLs.")
    return sitemap
