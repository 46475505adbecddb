"""Takes one page through the browser: loads it, reads it, scrolls it and clicks in it.

The page is read before the first click, so no click can lose it. Clicks only add to it.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.browser.behaviours import run_behaviours, variant_urls
from crawlyard.capture.browser.clicking import Clicked, Clicking, click_rules
from crawlyard.capture.browser.consent import accept_consent, asks_for_consent, hide_consent
from crawlyard.capture.browser.departures import MAX_RELOADS, Departures
from crawlyard.capture.browser.devtools import BrowserFailed, Message
from crawlyard.capture.browser.live_clicks import ClickMemory, LiveSite
from crawlyard.capture.browser.markup import read_markup
from crawlyard.capture.browser.page_records import Rendering
from crawlyard.capture.browser.service_workers import NOT_REPLAYABLE, WorkerResponses
from crawlyard.capture.browser.shortfalls import what_was_cut, what_was_not_clicked
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.fetcher import Request, Verdict
from crawlyard.capture.moves import note_refreshes
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.content.forwarding import Refresh
from crawlyard.content.html import MAX_TITLE_LENGTH, RENDERED_TYPE, resolve_all
from crawlyard.protocol.config import DEFAULT_BEHAVIOR_TIMEOUT, DEFAULT_PAGE_TIMEOUT, CrawlConfig
from crawlyard.protocol.log_lines import LogLine
from crawlyard.urls.parse import is_route, resolve

SCREENSHOT_WAIT_SECONDS = 10
"""How long a page has to come to rest before its screenshot."""
LATE_SECONDS = 0.1


@dataclass(frozen=True)
class VisitSettings:
    """What all of a worker's visits share."""

    config: CrawlConfig
    guard: ActionGuard | None
    log: Callable[[LogLine], None]
    stop: Callable[[], bool]
    site_behaviours: SiteBehaviours | None
    redact: Callable[[str], str] = str
    """Takes a login's secrets out of markup."""
    clicked_before: ClickMemory = field(default_factory=ClickMemory)
    idle_service_workers: Recent[int] = field(default_factory=lambda: Recent(1000))


class BrowserVisit:
    """One page in one tab. It fills in the page, and keeps what the lane needs afterwards."""

    def __init__(
        self,
        settings: VisitSettings,
        tab: Tab,
        traffic: PageTraffic,
        request: Request,
        page: CapturedPage,
    ) -> None:
        self.rendering = Rendering()
        self.problem: str | None = None
        self.more_urls: list[str] = []
        self.guessed_urls: list[str] = []
        self.summary: Message = {}
        self.storage: Message | None = None
        self.deadline = 0.0
        self.service_worker = WorkerResponses(
            tab, traffic, page.record.url, settings.idle_service_workers
        )
        self.site = LiveSite(
            tab, traffic, page, settings.clicked_before, self._judge, self._read_marks, self._reload
        )
        self._settings = settings
        self._config = settings.config
        self._stop = settings.stop
        self._tab = tab
        self._traffic = traffic
        self._request = request
        self._page = page
        self.url = page.record.url
        self._seconds = settings.config.behavior_timeout or DEFAULT_BEHAVIOR_TIMEOUT
        self._is_logged_in = bool(settings.guard and settings.guard.covers(self.url))
        self._leaving = Departures(tab, self.url)
        self._is_quiet = True

    async def run(self, *, is_held: bool) -> None:
        tab, traffic, page, config = self._tab, self._traffic, self._page, self._config
        tab.on_event, behaviours = self._leaving, self._settings.site_behaviours
        own = await behaviours.prepare(tab, traffic, page) if behaviours else None
        await self._load()
        if own:
            await own.await_load(self._stop)
        self.deadline = monotonic() + self._seconds
        await self._rest()
        if self.service_worker.is_needed():
            await self._load_with_service_worker()
        await self._dismiss_consent()

        first = await read_summary(tab)
        self.rendering.text = first["text"]
        # A page that stopped loading in its <head> is never drawn, so its screenshot never comes.
        if first["hasBody"] and config.screenshots is not False:
            self.rendering.screenshot = await tab.screenshot()
        names, pictured_at = config.behaviour_names, monotonic()
        self._leaving.add_cancelled(first)
        led_to: list[str] = []
        if own:
            with self._leaving.by_clicks(led_to):
                if await own.run(self.deadline, self._stop):
                    names, self._is_quiet = names - {"autoscroll"}, False
                    self._leaving.add_cancelled(await read_summary(tab))
        clicking = self._clicking() if "autoclick" in names and first["lively"] else None
        finished = await self._behave(names, clicking)
        if first["lively"] and monotonic() - pictured_at > LATE_SECONDS:
            await self._dismiss_consent()  # Some come only with time or scrolling.
        await self._read(first, is_held=is_held)
        if not finished:
            await self._note_unfinished(first)
        if clicking and not page.left_for and not page.failed:
            finished &= await self._click(clicking)
        page.links += resolve_all(self.url, led_to)
        page.routes.update(filter(is_route, page.links))
        page.record.load_state = LoadState.BEHAVIOURS_DONE if finished else LoadState.EXTRACTED
        if self._stop() and not finished:
            self.problem = "The crawl ended before the page was finished"
        await self.service_worker.finish()
        self.service_worker.note_use()

    async def _load(self) -> None:
        config = self._config
        await self._tab.go(self.url)
        seconds: float = config.page_load_timeout or DEFAULT_PAGE_TIMEOUT
        if self.deadline:
            seconds = min(seconds, max(self.deadline - monotonic(), 1))
        await self._tab.settle(seconds, bool, self._stop, load_only=True)
        await sleep_unless_stopped(config.post_load_delay or 0, self._stop)

    async def _rest(self) -> None:
        seconds = min(self._seconds / 2, SCREENSHOT_WAIT_SECONDS)
        self._is_quiet = await self._tab.settle(seconds, self._traffic.is_busy, self._stop)

    async def _load_again(self) -> None:
        """Shows the same response anew, without asking the site for it."""
        await self._tab.go("about:blank")
        self._traffic.serve_again()
        self._leaving.expect_load()
        await self._load()
        await self._rest()

    async def _reload(self) -> None:
        await self._load_again()
        await self._dismiss_consent()

    async def _load_with_service_worker(self) -> None:
        await self.service_worker.allow()
        await self._load_again()
        if await self.service_worker.came_too_late():
            await self._load_again()
        if url := await self.service_worker.unasked_in_replay():
            self.rendering.not_replayable = NOT_REPLAYABLE.format(url[:300])

    async def _dismiss_consent(self) -> None:
        tab, guard = self._tab, self._traffic.click_guard
        if self._config.dismiss_consent is False:
            return
        self.rendering.consent = "hide" if self._is_logged_in else "accept"
        if not await asks_for_consent(tab, tab.main_frame):
            return
        held_back = len(guard.unproven)
        if not self._is_logged_in:
            self._leaving.add_cancelled(await read_summary(tab))
            # Accepting may remove the dialog, so the page gathers its links now.
            await tab.ask("links", self._config.link_selectors)
            was_armed, guard.is_armed = guard.is_armed, True
            with self._leaving.by_clicks([]):
                await accept_consent(tab, tab.main_frame, self._rest)
                self._leaving.add_cancelled(await read_summary(tab))
            guard.is_armed = was_armed
        is_open = await hide_consent(tab, tab.main_frame)
        self.rendering.closed_consent = not is_open and not self._is_logged_in
        if is_open and len(guard.unproven) > held_back:
            self.rendering.not_replayable = (
                f"Its consent dialog needs a {guard.unproven[held_back]}, which was not sent"
                " because it may change the site"
            )

    async def _behave(self, names: frozenset[str], clicking: Clicking | None) -> bool:
        """Scrolls and plays. A page that never ends leaves half of its time to the clicks."""

        async def until(deadline: float) -> bool:
            tab, is_busy = self._tab, self._traffic.is_busy
            return await run_behaviours(
                tab, is_busy, self._config, names, deadline, self._stop, self._is_quiet
            )

        if clicking:
            finished = await until((monotonic() + self.deadline) / 2)
            if finished or await clicking.has_controls(self._tab.main_frame):
                self._is_quiet = finished
                return finished
            self._is_quiet = False
        return await until(self.deadline)

    async def _read(self, first: Message, *, is_held: bool) -> None:
        """Takes the page's text, markup and links, as they are before any click."""
        tab, page, leaving = self._tab, self._page, self._leaving
        self.summary = last = await read_summary(tab) if first["lively"] else first
        if last["blank"]:  # That takes no request, so it cannot be held.
            raise BrowserFailed("The page left for a blank one")
        if last["lively"]:
            page.markup = await read_markup(tab, self._settings.redact)
        if is_held and isinstance(contents := await tab.ask("contents"), dict):
            page.shown = contents["markup"]
        if self._config.save_storage:
            self.storage = await tab.ask("storage")
        await self._read_marks()
        found = await tab.ask_all("links", self._config.link_selectors)
        await self._find_variants()
        leaving.add_cancelled(last)
        targets = resolve_all(self.url, leaving.targets)
        page.links += [*targets, *resolve_all(self.url, (it for links in found for it in links))]
        page.text, page.core_text = last["text"], last["coreText"]
        page.record.title = last["title"][:MAX_TITLE_LENGTH] or None
        page.left_for, page.only_forwards = targets[0] if targets else None, bool(targets)
        self.rendering.media = last["media"]
        if self._traffic.document and not targets:
            note_refreshes(
                page, self._traffic.document, [Refresh(**it) for it in last["refreshes"]]
            )
        unanswered = self._traffic.give_up_on_slow(self._seconds / 2)
        self.problem = what_was_cut(last, leaving, self._traffic, unanswered)

    async def _find_variants(self) -> None:
        if "autofetch" in self._config.behaviour_names:
            urls, guesses = await variant_urls(self._tab)
            self.more_urls += urls
            self.guessed_urls += guesses

    async def _read_marks(self) -> None:
        """Shows the guard the links that scripts have made. It has read those that were served."""
        if self._settings.guard and self._settings.guard.covers(self.url):
            for frame in await self._tab.ask_all("contents"):
                base = resolve(self.url, frame["url"]) or self.url
                markup = frame["markup"].encode(errors="replace")
                await self._settings.guard.learn(markup, base, RENDERED_TYPE)

    async def _note_unfinished(self, first: Message) -> None:
        if self._stop():
            return
        has_grown = len(self.summary["text"]) > len(first["text"])
        if has_grown and any(await self._tab.ask_all("scroll")):
            self.problem = f"It was still growing after {self._seconds} s, so its end is missing"
        self._warn(f"The page was still busy after {self._seconds} s, and was captured as it stood")

    def _clicking(self) -> Clicking:
        session = self._request.session
        has_session = session is not None and any(it.http_only for it in session.jar)
        idle = self._settings.clicked_before.idle_controls(self.url)
        rules = click_rules(
            self._config, is_logged_in=self._is_logged_in, has_session=has_session, idle=idle
        )
        return Clicking(self._tab, self.url, self.site, rules, self._stop)

    def _judge(self, url: str) -> Verdict:
        if self._settings.guard and self._settings.guard.judge_link(url):
            return "no"
        return self._request.judge_click(url) if self._request.judge_click else "stay"

    async def _click(self, clicking: Clicking) -> bool:
        """Uses the page's controls, and adds what they show. False if time ran out."""
        tab, clicked = self._tab, clicking.result
        self.rendering.clicked, led_to = clicked, list[str]()
        try:
            with self._leaving.by_clicks(led_to):
                await clicking.run(
                    tab.main_frame,
                    self.deadline,
                    is_restless=not self._is_quiet,
                    before_end=lambda: self._read_again(clicked),
                )
        except BrowserFailed as failure:
            tab.fail(str(failure))
            self.problem = (
                self.problem or f"“{clicking.label}” stopped the page, so the rest was not clicked"
            )
            clicked.is_finished = False
        clicked.led_to += resolve_all(self.url, led_to)
        self.site.add_links(clicked)
        self.site.add_lines(clicked.lines)
        tab.is_spent |= not clicked.is_clean
        self.rendering.not_replayable = self.rendering.not_replayable or self.site.held_back
        if clicked.error:
            self._warn(f"Its controls could not be found: {clicked.error}")
        if not clicked.is_finished and not self._stop():
            self._warn(f"Not every control had been clicked after {self._seconds} s")
        self.problem = self.problem or what_was_not_clicked(clicked, self._seconds)
        return clicked.is_finished

    async def _read_again(self, clicked: Clicked) -> None:
        """Takes the page as the clicks have left it, if they have only added to it."""
        page = self._page
        await self._read_marks()
        await self._find_variants()
        after = await self._tab.ask("summary") if clicked.lines else None
        if not isinstance(after, dict) or self._traffic.click_guard.refusals:
            return
        controls = {it.label for it in clicked.clicks}
        if set(page.text.split("\n")) - controls <= set(after["text"].split("\n")):
            page.text, page.core_text = after["text"], after["coreText"]
            page.markup = await read_markup(self._tab, self._settings.redact) or page.markup

    def _warn(self, message: str) -> None:
        self._settings.log(LogLine("warn", "behavior", message, {"url": self.url}))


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
