"""Shows a page in a browser context of its own, and takes from it what the caller asked for."""

import asyncio
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Self

from crawlyard.capacity import Capacity
from crawlyard.capture.browser.ads import is_ad, read_ad_hosts
from crawlyard.capture.browser.devtools import BrowserFailed, Listener, Message
from crawlyard.capture.browser.markup import read_markup
from crawlyard.capture.browser.replies import SharedResponses
from crawlyard.capture.browser.tab import Tab, TabSettings, screen
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.browser.traffic import Network, PageTraffic
from crawlyard.capture.fetcher import Request
from crawlyard.capture.response import Response
from crawlyard.clock import Deadline
from crawlyard.content.forwarding import MAX_FORWARDS
from crawlyard.content.html import RENDERED_TYPE, Source
from crawlyard.errors import Unprocessable
from crawlyard.protocol.messages import BrowserSpec
from crawlyard.protocol.scraping import Document, ScrapeCall
from crawlyard.scraper.page_actions import ActionRunner
from crawlyard.scraper.page_cache import ScrapedPage
from crawlyard.scraper.site_client import SiteClient
from crawlyard.settings import Settings
from crawlyard.urls.parse import without_fragment

CALLS_PER_TAB = 4
"""Beyond this many, a call would wait too long for its tab."""
QUIET_WAIT_SECONDS = 8
HANG_SECONDS = 30
_DELIBERATE = ("click", "press", "executeJavascript")
"""Whatever these send to the site, the caller has asked for."""


class Renderer:
    """The scraper's browser, whose tabs are shared between callers and batches."""

    def __init__(self, spec: BrowserSpec, settings: Settings, scratch: Path) -> None:
        self.spec = spec
        self._tabs = Tabs(spec, scratch, TabSettings(""), settings.scraper_tabs)
        self._capacity = Capacity(CALLS_PER_TAB * settings.scraper_tabs, "scrapes in the browser")
        self._batch_tabs = asyncio.Semaphore(max(settings.scraper_tabs // 2, 1))
        self._ad_hosts = frozenset(read_ad_hosts(settings.ad_hosts))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._tabs.__aexit__()

    async def render(
        self,
        call: ScrapeCall,
        site_client: SiteClient,
        agent: str,
        response: Response,
        page: ScrapedPage,
    ) -> tuple[ScrapedPage, Document]:
        """Shows a page, and returns it as it then stands, with its screenshot and what its actions
        gave.
        """
        if call.is_batch:
            async with self._batch_tabs:
                return await self._render(call, site_client, agent, response, page)
        with self._capacity.place(call.org_id):
            return await self._render(call, site_client, agent, response, page)

    async def _render(
        self,
        call: ScrapeCall,
        site_client: SiteClient,
        agent: str,
        response: Response,
        page: ScrapedPage,
    ) -> tuple[ScrapedPage, Document]:
        options, deadline = call.options, Deadline(call.seconds)
        picture = options.format("screenshot")
        size = screen(mobile=options.mobile)
        if picture and picture.viewport:
            size = (picture.viewport.width, picture.viewport.height)
        patience = min(HANG_SECONDS, call.seconds / 2)
        showing = TabSettings(agent, options.language, patience, size, mobile=options.mobile)
        ad_hosts = self._ad_hosts if options.block_ads else ()
        network = Network(
            site_client.navigator, _allow, lambda url: is_ad(url, ad_hosts), SharedResponses()
        )
        traffic = PageTraffic(network, site_client.session, response)
        try:
            async with self._tabs.take_once(showing) as tab:

                async def wait_for_quiet() -> None:
                    """Waits for quiet, but gives up while there is still time to answer."""
                    await tab.settle(
                        min(QUIET_WAIT_SECONDS, deadline.left / 3), traffic.is_busy, bool
                    )

                tab.watchers = [_circle_breaker(tab)]
                await tab.set_cookies(site_client.session.jar)
                tab.proxy.handler = traffic.answer
                await tab.go(response.url + response.fragment)
                await wait_for_quiet()
                tab.watchers = []  # Actions may go to as many pages as they like.
                await asyncio.sleep(options.wait_for / 1000)
                guard = site_client.navigator.guard
                if guard and any(it.type in _DELIBERATE for it in options.actions):
                    guard.disable()
                runner = ActionRunner(tab, wait_for_quiet, deadline, size)
                taken = (
                    {"actions": await runner.perform(options.actions)} if options.actions else {}
                )
                address = await runner.address()
                if address == response.url + response.fragment:
                    address = page.source.url  # Which names a route, but no mere place on the page.
                source = Source(address, RENDERED_TYPE, await _markup(tab))
                shot = {"screenshot": await runner.screenshot(picture)} if picture else {}
        finally:
            traffic.abandon()
        return _as_shown(page, source, traffic), {**taken, **shot}


def _circle_breaker(tab: Tab) -> Listener:
    """A listener that gives up on the tab once its page has forwarded too often."""
    loads = count()

    def listen(method: str, event: Message) -> None:
        is_load = method == "Page.frameNavigated" and event["frame"]["id"] == tab.main_frame
        if is_load and next(loads) > MAX_FORWARDS:
            tab.fail("Its scripts forward in a circle or too often")

    return listen


async def _allow(_: Request) -> None:
    """Lets every request pass. The guard still decides on each address."""


async def _markup(tab: Tab) -> bytes:
    if (markup := await read_markup(tab)) is None:
        raise BrowserFailed("The page could not be read in the browser")
    return markup.encode(errors="replace")


def _as_shown(page: ScrapedPage, source: Source, traffic: PageTraffic) -> ScrapedPage:
    """The page as the browser shows it, with the response that a script or a click last led to."""
    shown = replace(page, source=source, lane="browser")
    last = traffic.navigations.get(without_fragment(source.url))
    if last is None:
        tried = traffic.settled.get(without_fragment(source.url))
        if tried and tried.outcome != "captured":
            message = (
                f"The page leads on to {source.url[:200]}, which was not fetched: {tried.reason}"
            )
            raise Unprocessable("target_unreachable", message)
        return shown
    return replace(
        shown,
        status=last.status,
        content_type=last.content_type,
        at=last.exchange.started,
        digest=last.digest,
        problem=last.problem,
        refresh=last.refresh,
    )
