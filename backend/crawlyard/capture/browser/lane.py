"""Captures a page in a browser: all that it loads, its rendered text, and how it looks."""

import asyncio
import io
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from urllib.parse import quote

import orjson

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.browser import departures
from crawlyard.capture.browser.activity import Activity, Resource
from crawlyard.capture.browser.behaviours import run_behaviours, variant_urls
from crawlyard.capture.browser.departures import MAX_RELOADS, Departures
from crawlyard.capture.browser.devtools import BrowserFailed, Message
from crawlyard.capture.browser.runaways import stopping_runaways
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.browser.traffic import Network, PageTraffic
from crawlyard.capture.failures import NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.held import Archive, HeldRecords
from crawlyard.capture.moves import note_refreshes
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.response import Response
from crawlyard.clock import iso_millis
from crawlyard.content.escalation import THIN
from crawlyard.content.forwarding import STUB_CHARACTERS, Refresh
from crawlyard.content.html import MAX_TITLE_LENGTH, RENDERED_TYPE, resolve_all
from crawlyard.protocol.config import (
    DEFAULT_BEHAVIOR_TIMEOUT,
    DEFAULT_BEHAVIORS,
    DEFAULT_PAGE_TIMEOUT,
    CrawlConfig,
)
from crawlyard.protocol.entries import RESPONSE, PageRecord
from crawlyard.protocol.log_lines import LogLine
from crawlyard.urls.parse import resolve
from crawlyard.urls.scope import Skip

SCREENSHOT_WAIT_SECONDS = 10
"""How long a page has to come to rest before its screenshot."""
THUMBNAIL = (640, 360)


@dataclass(frozen=True)
class _Rendering:
    """What the browser made of a page, which is archived beside its response."""

    text: str
    screenshot: bytes | None
    """These two are from before the behaviours, as a replay would show them."""
    markup: str | None
    """From after them, unless nothing could have changed what was served."""
    problem: str | None


class BrowserLane:
    """Shows a fetched page in a tab, and archives what it loads and what it looks like."""

    def __init__(
        self,
        tabs: Tabs,
        network: Network,
        log: Callable[[LogLine], None],
        config: CrawlConfig,
        has_ended: Callable[[], bool],
        redact_markup: Callable[[str], str] = str,
        site_behaviours: SiteBehaviours | None = None,
    ) -> None:
        self._site_behaviours = site_behaviours
        self._tabs = tabs
        self._network = network
        self._log = log
        self._config = config
        self._has_ended = has_ended
        self._redact_markup = redact_markup
        names = DEFAULT_BEHAVIORS if config.behaviors is None else config.behaviors
        self._behaviours = {name.strip() for name in names.split(",")}
        tabs.prepare = departures.prepare

    async def capture(
        self, request: Request, document: Response, page: CapturedPage, archive: Archive
    ) -> None:
        """Renders `document`, and fills `page` with its text, links and resources."""
        assert request.session is not None
        record, jar = page.record, request.session.jar
        traffic = PageTraffic(self._network, request.session, document)
        try:
            async with self._tabs.take(request.session) as tab:
                if self._has_ended():
                    raise NotFetched(request.url, Skip.STOPPED)
                if set(cookies := await tab.cookies()) != set(jar):
                    await tab.set_cookies(jar)
                    cookies = await tab.cookies()
                tab.proxy.handler, tab.activity = traffic.answer, traffic.activity
                tab.watchers = []
                with stopping_runaways(tab):
                    rendering, more, is_lively = await self._visit(
                        tab, traffic, page, is_held=isinstance(archive, HeldRecords)
                    )
                    # Leaving calls off all the open requests, which is not the page's doing.
                    parts, unneeded = tab.activity.parts_to_come(), set(tab.activity.unneeded)
                    if is_lively or "#" in record.url or document.refresh:
                        await tab.go("about:blank")
                jar.follow(cookies, await tab.cookies())
                tab.proxy.handler, tab.activity = None, Activity()
            await traffic.finish(parts)
            if "autofetch" in self._behaviours:
                await traffic.fetch_also(more)
            if traffic.streams:
                await traffic.streams.finish(page, traffic.settled)
        finally:
            traffic.abandon()
        page.resources += traffic.outcomes(unneeded)
        record.lane = "browser"
        if (last := traffic.document) and last is not document:
            record.ts, record.status, record.digest = (
                last.exchange.started,
                last.status,
                last.digest,
            )
            record.size, page.failed = last.body.size, last.failed
            archive.drop(document)  # Replay could pick it, and would then reload without end.
            await archive.record(last)  # Its first copy may be in another WACZ than the page.
            record.addresses = {RESPONSE: last.address} if last.address else None
        page.problem = (last or document).problem or rendering.problem
        await _archive(archive, record, rendering, _page_info(record, traffic))

    async def _visit(
        self, tab: Tab, traffic: PageTraffic, page: CapturedPage, *, is_held: bool
    ) -> tuple[_Rendering, list[str], bool]:
        """Loads the page, runs its behaviours and reads it.

        It also returns more URLs to fetch, and whether the page could still do something.
        """
        config, record, stop = self._config, page.record, self._has_ended
        tab.on_event = leaving = Departures(tab, record.url)
        own = self._site_behaviours and await self._site_behaviours.prepare(tab, traffic, page)
        await tab.go(record.url)
        await tab.settle(
            config.page_load_timeout or DEFAULT_PAGE_TIMEOUT, bool, stop, load_only=True
        )
        await sleep_unless_stopped(config.post_load_delay or 0, stop)
        if own:
            await own.await_load(stop)

        seconds = config.behavior_timeout or DEFAULT_BEHAVIOR_TIMEOUT
        deadline = monotonic() + seconds
        quiet = await tab.settle(min(seconds / 2, SCREENSHOT_WAIT_SECONDS), traffic.is_busy, stop)
        first = await read_summary(tab)
        # A page that stopped loading in its <head> is never drawn, so its screenshot never comes.
        is_pictured = first["hasBody"] and config.screenshots is not False
        screenshot = await tab.screenshot() if is_pictured else None
        names = self._behaviours
        if own and await own.run(deadline, stop):
            names, quiet = names - {"autoscroll"}, False
        finished = await run_behaviours(tab, traffic, names, deadline, stop, quiet=quiet)
        last = await read_summary(tab) if first["lively"] else first
        if last["blank"]:  # That takes no request, so it cannot be held.
            raise BrowserFailed("The page left for a blank one")

        markup = await tab.ask("markup") if last["lively"] else None
        if is_held and isinstance(contents := await tab.ask("contents"), dict):
            page.shown = contents["markup"]
        await self._read_marks(tab, record.url)
        found = await tab.ask_all("links", config.link_selectors)
        more = await variant_urls(tab) if "autofetch" in self._behaviours else []
        leaving.add_cancelled(last)
        targets = resolve_all(record.url, leaving.targets)
        page.links += [*targets, *resolve_all(record.url, (it for links in found for it in links))]
        page.text, record.title = last["text"], last["title"][:MAX_TITLE_LENGTH] or None
        page.core_text = last["coreText"]
        record.load_state = LoadState.BEHAVIOURS_DONE if finished else LoadState.EXTRACTED
        page.left_for = targets[0] if targets else None
        if traffic.document and not targets:
            note_refreshes(page, traffic.document, [Refresh(**it) for it in last["refreshes"]])
        problem = _what_was_cut(last, leaving, traffic, traffic.give_up_on_slow(seconds / 2))
        if stop() and not finished:
            problem = "The crawl ended before the page was finished"
        elif not finished:
            if len(last["text"]) > len(first["text"]) and any(await tab.ask_all("scroll")):
                problem = f"It was still growing after {seconds} s, so its end is missing"
            message = f"The page was still busy after {seconds} s, and was captured as it stood"
            self._log(LogLine("warn", "behavior", message, {"url": record.url}))
        page.markup = self._redact_markup(markup) if isinstance(markup, str) else None
        return _Rendering(first["text"], screenshot, page.markup, problem), more, last["lively"]

    async def _read_marks(self, tab: Tab, url: str) -> None:
        """Shows the guard the links that scripts have made. It has read those that were served."""
        guard = self._network.navigator.guard
        if guard and guard.covers(url):
            for frame in await tab.ask_all("contents"):
                base = resolve(url, frame["url"]) or url
                await guard.learn(frame["markup"].encode(errors="replace"), base, RENDERED_TYPE)


async def _archive(
    archive: Archive, record: PageRecord, rendering: _Rendering, info: bytes
) -> None:
    made = [("text", "text/plain", rendering.text.encode()), ("pageinfo", "application/json", info)]
    if rendering.markup:  # As plain text, so that no player takes it for a page.
        made.append(("markup", "text/plain", rendering.markup.encode()))
    if screenshot := rendering.screenshot:
        small = await asyncio.to_thread(_thumbnail, screenshot)
        made += [("view", "image/png", screenshot), ("thumbnail", "image/jpeg", small)]
    for kind, mime, content in made:
        archive.record_resource(record_name(kind, record.url), record.ts, mime, content)


def record_name(kind: str, url: str) -> str:
    """The URI of a record that the browser made of a page, such as its screenshot.

    A player is asked for it within a URL, which would lose a fragment and respell a `|`.
    """
    address, hash_sign, fragment = url.partition("#")
    return f"urn:{kind}:{address.replace('|', '%7C')}{quote(hash_sign + fragment, safe='')}"


def _what_was_cut(
    summary: Message, leaving: Departures, traffic: PageTraffic, unanswered: list[str]
) -> str | None:
    """Says what a reader would have seen of the page that its capture lacks, if anything."""
    characters = len(summary["text"])
    if traffic.activity.stopped_scripts:
        return "A script did not end and was stopped, so the page was kept as it stood"
    if not summary["isParsed"] and traffic.activity.parts_to_come():
        return "It was still waiting for a script or a stylesheet, so only its start was read"
    if leaving.tried_to_post and characters < STUB_CHARACTERS:
        return "It leads on by posting a form, which a crawl never does"
    if leaving.reloads_without_end and characters < STUB_CHARACTERS:
        return "It reloads itself without end"
    # A page with much to read that keeps a request open is only listening for news.
    if unanswered and characters < THIN:
        return f"It was still waiting for {unanswered[0][:500]}"
    if summary["isCut"]:
        return "Its text is too long, so only its start can be searched"
    return None


async def sleep_unless_stopped(seconds: float, stop: Callable[[], bool]) -> None:
    until = monotonic() + seconds
    while (left := until - monotonic()) > 0 and not stop():  # noqa: ASYNC110
        await asyncio.sleep(min(left, 0.5))


async def read_summary(tab: Tab, frame: str | None = None) -> Message:
    """Asks the page for its title, its text, and whether it has anything that can change."""
    for _ in range(1 + MAX_RELOADS):
        if isinstance(found := await tab.ask("summary", frame=frame), dict):
            return found
    raise BrowserFailed("The page could not be read in the browser")


def _page_info(record: PageRecord, traffic: PageTraffic) -> bytes:
    activity = traffic.activity
    # Only the proxy sees workers' requests, and only the browser those that its cache answers.
    urls = {
        url: Resource(*seen, "other") for url, seen in traffic.seen.items()
    } | activity.resources
    return orjson.dumps(
        {
            "pageid": record.id,
            "url": record.url,
            "ts": iso_millis(record.ts),
            "tsStatus": record.status,
            "urls": {url: it for url, it in urls.items() if url not in traffic.unwanted},
            "counts": {"jsErrors": activity.script_errors},
        }
    )


def _thumbnail(png: bytes) -> bytes:
    from PIL import Image  # Here, so that a worker with no browser starts sooner.

    small = io.BytesIO()
    with Image.open(io.BytesIO(png)) as image:
        image.convert("RGB").resize(THUMBNAIL, Image.Resampling.BOX).save(small, "JPEG", quality=80)
    return small.getvalue()
