"""Clicks on a live page: guards the site, and adds what the clicks show to the captured page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawlyard.capture.browser.clicking import Click, Clicked
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.fetcher import Verdict
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.content.html import MAX_TEXT_LENGTH
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.protocol.sessions import Cookie
from crawlyard.urls.parse import MAX_URL_LENGTH, origin_of, resolve
from crawlyard.urls.scope import Skip

MAX_MENU_CONTROLS = 1000


@dataclass
class ClickMemory:
    """What a worker need not click again on a later page."""

    links: Recent[bool] = field(default_factory=lambda: Recent(50_000))
    _menus: Recent[dict[str, int | None]] = field(default_factory=lambda: Recent(200))
    """By origin and control: a hash of what it last showed, or None once it showed that twice."""
    _plain: Recent[set[str]] = field(default_factory=lambda: Recent(200))
    """By origin, the sorts of link that only lead to their address."""

    def idle_controls(self, url: str) -> list[str]:
        menus = self._menus.get(origin_of(url)) or {}
        idle = [key for key, it in menus.items() if it is None]
        return [*idle, *(self._plain.get(origin_of(url)) or ())]

    def note_plain(self, url: str, sort: str) -> None:
        known = self._plain.get(origin_of(url)) or set()
        if len(known) < MAX_MENU_CONTROLS:
            self._plain.put(origin_of(url), known | {sort})

    def note_menus(self, url: str, shown: dict[str, int]) -> None:
        known = self._menus.get(origin_of(url)) or {}
        for key, digest in shown.items():
            if key in known or len(known) < MAX_MENU_CONTROLS:
                known[key] = None if known.get(key, 0) == digest else digest
        self._menus.put(origin_of(url), known)


class _Counts(NamedTuple):
    """How much a page had loaded and been refused, at a moment between two clicks."""

    loaded: int = 0
    gains: int = 0
    refusals: int = 0
    unproven: int = 0
    readings: int = 0


class LiveSite:
    """The `Site` that `Clicking` needs, for a page that is being captured."""

    def __init__(
        self,
        tab: Tab,
        traffic: PageTraffic,
        page: CapturedPage,
        memory: ClickMemory,
        judge_link: Callable[[str], Verdict],
        read_marks: Callable[[], Awaitable[None]],
        reload: Callable[[], Awaitable[None]],
    ) -> None:
        self.cookies: list[Cookie] | None = None
        """The tab's, before the first click."""
        self.first_view: list[str] = []
        """What the page had loaded by then."""
        self.held_back: str | None = None
        """Says which control showed nothing because its request was refused."""
        self._tab = tab
        self._traffic = traffic
        self._page = page
        self._memory = memory
        self._judge_link = judge_link
        self._read_marks = read_marks
        self._reload = reload
        self._menus: dict[str, int] = {}
        self._before = self._after = _Counts()

    def gains(self) -> int:
        return self._traffic.gains()

    def is_busy(self) -> bool:
        return self._traffic.is_busy()

    def judge(self, href: str) -> Verdict:
        url = resolve(href, href)
        if not url or len(url) > MAX_URL_LENGTH or self._memory.links.get(url):
            return "no"
        return (
            "no"
            if self._traffic.click_guard.objection_to_link(url, is_opened=True)
            else self._judge_link(url)
        )

    async def before_clicks(self) -> None:
        self._traffic.click_guard.is_armed = True
        if self.cookies is None:
            self.cookies = await self._tab.cookies()
            self.first_view = list(self._tab.activity.resources)

    def before_step(self) -> None:
        guard, loaded = self._traffic.click_guard, len(self._tab.activity.resources)
        now = _Counts(loaded, self.gains(), guard.refusals, len(guard.unproven), guard.readings)
        self._before, self._after = self._after, now

    async def after(self, click: Click) -> None:
        before, after = self._before, self._after
        if after.refusals > before.refusals and not click.links and after.gains == before.gains:
            click.lines = []  # They can only be the page's complaint.
            guard = self._traffic.click_guard
            needed = (click.opens and not click.reveals) or after.readings > before.readings
            if needed and after.unproven > before.unproven and not self.held_back:
                self.held_back = (
                    f"“{click.label}” needs a {guard.unproven[before.unproven]}, which was not sent"
                    " because it may change the site"
                )
        if click.plain_sort:
            self._memory.note_plain(self._page.record.url, click.plain_sort)
        if click.href and (click.has_moved or not click.has_gained):
            self._memory.links.put(resolve(click.href, click.href) or "", True)
        elif click.is_furniture:
            loaded = list(self._tab.activity.resources)[before.loaded : after.loaded]
            self._menus[click.key] = hash((self._menus.get(click.key), *click.links, *loaded))
        if click.links:
            await self._read_marks()

    async def reload(self) -> None:
        await self._tab.set_cookies(without_choices(self.cookies or [], await self._tab.cookies()))
        await self._reload()

    def add_links(self, clicked: Clicked) -> None:
        """Gives the page the links and routes that the clicks found, but for actions."""
        page = self._page
        routes = [url for it in clicked.clicks for url in it.routes]
        links = [url for it in clicked.clicks for url in it.links]
        led_to = {*routes, *clicked.led_to, *(url for it in clicked.clicks for url in it.led_to)}
        objection = self._traffic.click_guard.objection_to_link
        for url in dict.fromkeys([*links, *clicked.late_links, *sorted(led_to)]):
            if evidence := objection(url, is_opened=url in led_to):
                entry = Entry(url[:MAX_URL_LENGTH], "resource", via=page.record.url)
                detail = f"a click led to it, and {evidence}"
                page.resources.append(Settled(entry, "skipped", Skip.ACTION, 0, detail=detail))
            else:
                page.links.append(url)
        page.routes.update(it for it in routes if it.partition("#")[2].lstrip("!/"))
        self._memory.note_menus(page.record.url, self._menus)

    def add_lines(self, lines: list[str]) -> None:
        page = self._page
        known, page.clicked_lines = set(page.text.split("\n")), lines
        if more := "".join(f"\n{it}" for it in lines if it not in known):
            page.text = (page.text + more).lstrip()[:MAX_TEXT_LENGTH]
            page.core_text = (page.core_text + more).lstrip()[:MAX_TEXT_LENGTH]


def without_choices(before: list[Cookie], after: list[Cookie]) -> list[Cookie]:
    """The cookies without those that clicks have set, such as a choice of language.

    A session that the server has renewed meanwhile is kept.
    """
    known = {(it.domain, it.name, it.path): it for it in before}
    renewed = {(it.domain, it.name, it.path): it for it in after if it.http_only}
    return [renewed.get(key, it) for key, it in known.items()]
