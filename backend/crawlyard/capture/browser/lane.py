"""Captures a page in a browser: all that it loads, its rendered text, and how it looks."""

from collections.abc import Callable

from crawlyard.capture.browser import departures
from crawlyard.capture.browser.activity import Activity
from crawlyard.capture.browser.devtools import BrowserFailed
from crawlyard.capture.browser.live_clicks import without_choices
from crawlyard.capture.browser.page_records import archive_rendering
from crawlyard.capture.browser.runaways import stopping_runaways
from crawlyard.capture.browser.saved_storage import TOO_LARGE, saved_storage
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.browser.traffic import Network, PageTraffic
from crawlyard.capture.browser.visit import BrowserVisit, VisitSettings
from crawlyard.capture.browser.zoomables import Zoomables
from crawlyard.capture.cookies import CookieJar
from crawlyard.capture.failures import NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.frames import frame_source
from crawlyard.capture.held import Archive, HeldRecords
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.redaction.redactor import Redactor
from crawlyard.capture.response import Response
from crawlyard.content.frames import is_own_frame
from crawlyard.protocol.config import CrawlConfig, as_list
from crawlyard.protocol.entries import RESPONSE
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.sessions import Cookie
from crawlyard.urls.scope import Skip


class BrowserLane:
    """Shows a fetched page in a tab, and archives what it loads and what it looks like."""

    def __init__(
        self,
        tabs: Tabs,
        network: Network,
        log: Callable[[LogLine], None],
        config: CrawlConfig,
        has_ended: Callable[[], bool],
        redactor: Redactor | None = None,
        site_behaviours: SiteBehaviours | None = None,
    ) -> None:
        self._tabs = tabs
        self._network = network
        self._config = config
        self._has_ended = has_ended
        self._redactor = redactor or Redactor()
        guard = network.navigator.guard
        self._settings = VisitSettings(
            config, guard, log, has_ended, site_behaviours, self._redactor.markup
        )
        tabs.prepare = departures.prepare

    async def capture(
        self, request: Request, document: Response, page: CapturedPage, archive: Archive
    ) -> None:
        """Renders `document`, and fills `page` with its text, links and resources."""
        assert request.session is not None
        jar, allowed = request.session.jar, as_list(self._config.allow_actions)
        traffic = PageTraffic(self._network, request.session, document, allowed)
        try:
            async with self._tabs.take(request.session) as tab:
                if self._has_ended():
                    raise NotFetched(request.url, Skip.STOPPED)
                if set(cookies := await tab.cookies()) != set(jar):
                    await tab.set_cookies(jar)
                    cookies = await tab.cookies()
                tab.proxy.handler, tab.activity = traffic.answer, traffic.activity
                tab.watchers = []
                visit = BrowserVisit(self._settings, tab, traffic, request, page)
                with stopping_runaways(tab):
                    await visit.run(is_held=isinstance(archive, HeldRecords))
                    # Leaving calls off all the open requests, which is not the page's doing.
                    parts, unneeded = tab.activity.parts_to_come(), set(tab.activity.unneeded)
                    await _leave(tab, visit, document, jar, cookies)
                tab.proxy.handler, tab.activity = None, Activity()
            await traffic.finish(parts)
            page.problem = (traffic.document or document).problem
            await self._fetch_the_rest(visit, traffic, page)
        finally:
            traffic.abandon()
        page.resources += traffic.outcomes(
            unneeded | traffic.guesses | visit.service_worker.made.keys()
        )
        page.record.lane = "browser"
        last = traffic.document or document
        await self._record_document(archive, page, document, last, visit)
        for url, made in visit.service_worker.made.items():
            archive.record_copy(url, page.record.ts, made.content_type, made.content)
        _note_problem(page, visit, traffic)
        page.frames = {
            url: frame_source(it)
            for url, it in traffic.navigations.items()
            if it is not last and is_own_frame(document.url, url)
        }
        page.markup = page.markup and self._redactor.markup(page.markup)
        await archive_rendering(archive, page.record, visit.rendering, page.markup, traffic)

    async def _fetch_the_rest(
        self, visit: BrowserVisit, traffic: PageTraffic, page: CapturedPage
    ) -> None:
        """Fetches what the page would load for another reader. That needs no tab."""
        if "autofetch" in self._config.behaviour_names or page.behaviour_fetches:
            known = [*visit.more_urls, *page.behaviour_fetches]
            traffic.guesses |= set(visit.guessed_urls) - {*known, *traffic.settled}
            await traffic.fetch_also([*known, *visit.guessed_urls])
        if visit.rendering.clicked.clicks:
            zoomables = Zoomables(traffic, page.record.url, visit.deadline, self._has_ended)
            visit.problem = await zoomables.fetch(visit.site.first_view) or visit.problem
        if traffic.streams:
            await traffic.streams.finish(page, traffic.settled)

    async def _record_document(
        self,
        archive: Archive,
        page: CapturedPage,
        first: Response,
        last: Response,
        visit: BrowserVisit,
    ) -> None:
        """Archives the page's response anew, if it was reloaded or has notes for the player."""
        record, notes = page.record, dict[str, object]()
        if visit.summary["readsPixelRatio"]:
            notes["pixelRatio"] = (
                1  # Otherwise replay claims 2, and scripts ask for other pictures.
            )
        if visit.storage and any(visit.storage.values()):
            notes["storage"], is_whole = saved_storage(visit.storage, self._redactor)
            visit.problem = visit.problem or (None if is_whole else TOO_LARGE)
        if last is first and (not notes or (first.body.on_disk and "storage" not in notes)):
            return
        record.ts, record.status, record.digest = last.exchange.started, last.status, last.digest
        record.size, page.failed = last.body.size, last.failed
        last.exchange.metadata = notes
        archive.drop(first)  # Replay could pick it, and would then reload without end.
        await archive.record(last)  # Its first copy may be in another WACZ than the page.
        record.addresses = {RESPONSE: last.address} if last.address else None


async def _leave(
    tab: Tab, visit: BrowserVisit, document: Response, jar: CookieJar, cookies: list[Cookie]
) -> None:
    """Ends the page, and keeps the cookies that it has set by itself."""
    before_clicks = visit.site.cookies
    try:
        if visit.summary["lively"] or "#" in visit.url or document.refresh:
            await tab.go("about:blank")
        now = await tab.cookies()
        jar.follow(cookies, now if before_clicks is None else without_choices(before_clicks, now))
    except BrowserFailed as failure:
        if before_clicks is None:
            raise
        tab.fail(str(failure))  # The page was read before the click that has done this.


def _note_problem(page: CapturedPage, visit: BrowserVisit, traffic: PageTraffic) -> None:
    rendering = visit.rendering
    if page.flaw == "not_replayable":
        rendering.not_replayable = page.problem
    rendering.not_replayable = rendering.not_replayable or traffic.not_replayable()
    page.problem = page.problem or visit.problem
    if rendering.not_replayable and not page.problem:
        page.problem, page.flaw = rendering.not_replayable, "not_replayable"
