"""Reads each site's robots.txt, as RFC 9309 says, for its rules and for its sitemaps."""

import asyncio
import re
from contextlib import AbstractAsyncContextManager, suppress
from time import monotonic

from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched, RedirectLoop
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.content.html import resolve_all
from crawlyard.content.robots_txt import RobotsTxt
from crawlyard.urls.parse import directory_of, origin_of
from crawlyard.urls.scope import Skip

MAX_BYTES = 512 * 1024
MAX_CRAWL_DELAY = 60
KEEP_SECONDS = 24 * 3600
KEEP_FAILURE_SECONDS = 10
MAX_SITEMAP_NESTING = 5
"""The sitemaps that robots.txt names are at level 1."""
_PRODUCT = re.compile(r"(?:^|compatible; *)([a-z_-]+)|[ (;]([a-z_-]+)\w*/")
_BROWSER_WORDS = frozenset(
    {"mozilla", "applewebkit", "gecko", "chrome", "safari", "firefox", "version", "mobile", "msie"}
)
"""Browsers' user agents all have these, so they name no crawler."""


def crawler_names(user_agent: str | None) -> set[str]:
    """The names that a robots.txt may address: Crawlyard's, and any in a user's own user agent."""
    products = {"".join(it) for it in _PRODUCT.findall((user_agent or "").lower())}
    return {"crawlyard"} | (products - _BROWSER_WORDS)


class Robots:
    """Fetches and caches each origin's robots.txt, and refuses what it forbids if `enforced`."""

    def __init__(
        self,
        navigator: Navigator,
        *,
        enforced: bool,
        user_agent: str | None = None,
        for_waiting_caller: bool = False,
    ) -> None:
        """Sets up the cache.

        With `for_waiting_caller`, a file is fetched at once and never retried.
        """
        self._for_waiting_caller = for_waiting_caller
        self._fetching: set[asyncio.Task[RobotsTxt]] = set()
        self._navigator = navigator
        self._enforced = enforced
        self._names = crawler_names(user_agent)
        self._files: Recent[tuple[float, asyncio.Task[RobotsTxt]]] = Recent(500)

    async def vet(self, request: Request) -> None:
        """Raises NotFetched if the request is forbidden, and otherwise sets its crawl delay."""
        if not self._enforced:
            return
        rules = await self.rules(origin_of(request.url))
        if not rules.allows(request.url):
            raise NotFetched(request.url, Skip.ROBOTS)
        request.crawl_delay = min(rules.crawl_delay, MAX_CRAWL_DELAY)

    def known_to_forbid(self, url: str) -> bool:
        """Whether a file that is already here forbids the URL.

        It never waits, so a link can be turned away before it takes a place under the page limit.
        """
        known = self._enforced and self._files.get(origin_of(url))
        if not known or not _succeeded(known[1]):
            return False
        return not known[1].result().allows(url)

    async def rules(self, origin: str) -> RobotsTxt:
        known = self._files.get(origin)
        if known:
            fetched, task = known
            keep = KEEP_FAILURE_SECONDS if task.done() and not _succeeded(task) else KEEP_SECONDS
        if not known or monotonic() > fetched + keep:
            task = asyncio.create_task(self._fetch(origin))
            self._fetching.add(task)
            task.add_done_callback(self._fetching.discard)
            task.add_done_callback(_succeeded)  # Or asyncio logs a failure that nobody awaits.
            self._files.put(origin, (monotonic(), task))
        return await asyncio.shield(task)

    def close(self) -> None:
        """Cancels the fetches in progress, which would outlive those who waited for them."""
        for task in self._fetching:
            task.cancel()

    def _open(self, url: str) -> AbstractAsyncContextManager[Response]:
        if self._for_waiting_caller:
            return self._navigator.open(Request(url, is_paced=False), MAX_ATTEMPTS, [])
        return self._navigator.open_with_retries(Request(url))

    async def _fetch(self, origin: str) -> RobotsTxt:
        try:
            async with self._open(f"{origin}/robots.txt") as file:
                is_broken_off = file.status < 300 and file.failed
                if file.status >= 500 or file.status == 429 or is_broken_off:
                    raise FetchFailed(
                        file.problem or "", transient=True, retry_after=file.retry_after
                    )
                data = file.content(MAX_BYTES + 1) if file.status < 300 else b""
            if len(data) > MAX_BYTES:  # Half a rule would say something else than the whole.
                data = data[: max(data.rfind(b"\n"), data.rfind(b"\r"), 0)]
            return RobotsTxt.read(data, self._names)
        except RedirectLoop:
            return RobotsTxt()
        except NotFetched as refusal:
            if refusal.skip is Skip.ACTION:  # Where it redirects to is no robots.txt.
                return RobotsTxt()
            raise
        except FetchFailed as failure:
            reason = f"{failure.reason} (while reading robots.txt)"
            # The pages that waited come back when the file will be asked for again.
            wait = max(failure.retry_after or 0, KEEP_FAILURE_SECONDS)
            raise FetchFailed(
                reason, transient=failure.transient, retry_after=wait, cause=failure.cause
            ) from None


def _succeeded(task: asyncio.Task[RobotsTxt]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None


async def discover_sitemaps(robots: Robots, origin: str, seed: str) -> list[str]:
    """The sitemaps that robots.txt names, or else the usual places for one."""
    with suppress(FetchFailed):
        if listed := resolve_all(f"{origin}/robots.txt", (await robots.rules(origin)).sitemaps):
            return listed
    return usual_sitemaps(origin, seed)


def usual_sitemaps(origin: str, seed: str) -> list[str]:
    beside_seed = directory_of(seed) + "sitemap.xml"
    return resolve_all(f"{origin}/", ("/sitemap.xml", "/sitemap_index.xml", beside_seed))
