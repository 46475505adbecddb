"""Runs Browsertrix's behaviours for particular sites, and users' own, inside the page.

site_behaviour.js chooses and runs a class. This side keeps the time, and decides what becomes of
the links, log lines and failed checks that the page sends.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Protocol

from crawlyard.capture.behaviour_files.load import BehaviourFile
from crawlyard.capture.behaviour_files.recordings import Flow
from crawlyard.capture.browser.behaviour_channel import BehaviourChannel
from crawlyard.capture.browser.behaviour_log import (
    BUILT_IN,
    CUSTOM,
    LINES_PER_PAGE,
    BehaviourLog,
    read_line,
)
from crawlyard.capture.browser.behaviour_script import candidates_source, checks_content
from crawlyard.capture.browser.devtools import CommandRefused
from crawlyard.capture.browser.flow_player import FlowPlayer
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.page import CapturedPage
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.log_lines import Level
from crawlyard.urls.parse import resolve

AWAIT_LOAD_SECONDS = 20
POLL_SECONDS = 0.05
# The sites of the package's classes. Pages elsewhere are spared the script.
_BUILT_IN_SITES = re.compile(r"https://(www\.)?((instagram|tiktok|twitter|x)\.com|t\.me)[:/]")


class CrawlControl(Protocol):
    """What a behaviour can do to the crawl as a whole."""

    async def claim(self, key: str) -> bool:
        """Tells whether this is the first time that any of the crawl's pages has named the key."""

    async def fail_content_check(self, url: str, reason: str) -> None: ...


@dataclass(frozen=True)
class _Match:
    """The behaviour that a frame has chosen."""

    id: str
    is_built_in: bool
    flow: Flow | None


class SiteBehaviours:
    """What all of a worker's pages share."""

    def __init__(
        self,
        config: CrawlConfig,
        files: Sequence[BehaviourFile],
        log: BehaviourLog,
        crawl: CrawlControl,
        *,
        with_built_ins: bool,
    ) -> None:
        self.config = config
        self.log = log
        self.crawl = crawl
        self.flows = [flow for file in files for flow in file.flows]
        self.has_content_checks = any(map(checks_content, files))
        self._candidates = candidates_source(files)
        self._has_files = bool(files)
        self._with_built_ins = with_built_ins

    async def prepare(
        self, tab: Tab, traffic: PageTraffic, page: CapturedPage
    ) -> "PageBehaviour | None":
        """Called for each page, before the tab goes there. None if nothing could match it."""
        with_built_ins = self._with_built_ins and bool(_BUILT_IN_SITES.match(page.record.url))
        if not (with_built_ins or self._has_files):
            return None
        behaviour = PageBehaviour(self, tab, traffic, page)
        await behaviour.channel.open(self._candidates, with_built_ins=with_built_ins)
        return behaviour


class PageBehaviour:
    """The behaviour of one page and those of its frames, if any match them."""

    def __init__(
        self, shared: SiteBehaviours, tab: Tab, traffic: PageTraffic, page: CapturedPage
    ) -> None:
        self._shared = shared
        self._tab = tab
        self._traffic = traffic
        self._page = page
        self._url = page.record.url
        self.channel = BehaviourChannel(tab, self._receive)
        self._matches: dict[int, _Match] = {}
        self._endings: dict[int, list[str]] = {}
        self._questions: asyncio.Queue[tuple[int, str, str]] = asyncio.Queue()
        self._failed_check: tuple[int, str] | None = None

    async def await_load(self, stop: Callable[[], bool]) -> None:
        """Called after the load event, before the text and the screenshot are taken."""
        context = self.channel.contexts.get(self._tab.main_frame)
        if context is not None and (match := await self._select(context)) and not match.flow:
            deadline = monotonic() + AWAIT_LOAD_SECONDS
            waiting = self._perform(context, match, "awaitPageLoad")
            if await self._supervise([waiting], deadline, stop) == [None] and not stop():
                message = f"awaitPageLoad() had not ended after {AWAIT_LOAD_SECONDS} s"
                self._shared.log.note("warn", message, self._url, match.id)

    async def run(self, deadline: float, stop: Callable[[], bool]) -> bool:
        """Runs the behaviour, and tells whether one has taken the place of scrolling."""
        tab, main = self._tab, self.channel.contexts.get(self._tab.main_frame)
        asked = {it: await self._select(it) for it in list(self.channel.contexts.values())}
        matched = {context: match for context, match in asked.items() if match}
        if matched:  # Otherwise `history.back()` would lead to the tab's earlier page.
            with suppress(CommandRefused):
                await tab.send("Page.resetNavigationHistory")
        runs = await self._supervise([self._run_in(*it) for it in matched.items()], deadline, stop)
        results = dict(zip(matched, runs, strict=True))
        unfinished = [context for context, result in results.items() if result is None]
        for context in unfinished:
            self.channel.tell(context, "cutShort")
        if unfinished:
            cause = "the crawl ended" if stop() else "behaviorTimeout was reached"
            message = f"The behaviour was cut short, because {cause}"
            self._shared.log.note("warn", message, self._url, matched[unfinished[0]].id)
        await self.channel.close()
        # After one that failed, scrolling is the best that is left.
        return main in results and results[main] is not False

    async def _select(self, context: int) -> _Match | None:
        """Asks a frame for its behaviour. One that has none yet looks again."""
        if context not in self._matches and (found := await self.channel.ask(context, "select")):
            number, flows = found.get("flow"), self._shared.flows
            flow = flows[number] if number in range(len(flows)) else None
            self._matches[context] = _Match(
                str(found.get("id")), bool(found.get("isBuiltIn")), flow
            )
        return self._matches.get(context)

    async def _supervise(
        self, work: list[Awaitable[bool]], deadline: float, stop: Callable[[], bool]
    ) -> list[bool | None]:
        """Serves the page's requests until the work is done. Unfinished work gives None."""
        tasks = [asyncio.ensure_future(it) for it in work]
        answering: list[asyncio.Task[None]] = []
        try:
            while not all(it.done() for it in tasks) and monotonic() < deadline and not stop():
                while not self._questions.empty():
                    answering.append(
                        asyncio.create_task(self._answer(self._questions.get_nowait()))
                    )
                await asyncio.wait(tasks, timeout=POLL_SECONDS)
                await self._act_on_failed_check()
                if self._tab.failure:
                    break
            await self._act_on_failed_check()
            for answered in (it for it in answering if it.done()):
                answered.result()
            return [it.result() if it.done() else None for it in tasks]
        finally:
            for task in (*tasks, *answering):
                task.cancel()

    async def _run_in(self, context: int, match: _Match) -> bool:
        shared = self._shared
        if match.flow is None:
            self._note("info", "Running the behaviour", match)
            return await self._perform(context, match, "run")
        key = f"flow {match.flow.title} {match.flow.url}"
        if match.flow.runs_once and not await shared.crawl.claim(key):
            return False
        self._note("info", "Running the recording", match)

        def log(level: str, message: str) -> None:
            if self.channel.admits("log"):
                self._log(context, match.id, level, {"msg": message})

        return await FlowPlayer(self._tab, self.channel.contexts, self._traffic.is_busy, log).play(
            match.flow
        )

    async def _perform(self, context: int, match: _Match, phase: str) -> bool:
        """Has a frame run one of its behaviour's methods, and tells whether that went well."""
        endings = self._endings[context] = []
        self.channel.tell(context, "start", phase)
        while not (own := [it for it in endings if it.startswith(f"{phase} ")]):
            if context not in self.channel.contexts.values():
                message = (
                    f"The behaviour was cut short, because its document went away in {phase}()"
                )
                self._note("warn", message, match)
                return False
            await asyncio.sleep(POLL_SECONDS / 5)
        return own[0].endswith(" done")

    async def _answer(self, question: tuple[int, str, str]) -> None:
        context, kind, text = question
        number, _, argument = text.partition(" ")
        result = True
        if kind == "claim":
            result = await self._shared.crawl.claim(f"set {argument}")
        else:
            await self._await_idle_network(int(argument[:6]) / 1000 if argument.isdecimal() else 0)
        if number.isdecimal():
            self.channel.tell(context, "answer", int(number[:9]), result)

    async def _await_idle_network(self, seconds: float) -> None:
        idle_since = monotonic()
        while monotonic() - idle_since <= seconds:
            await asyncio.sleep(POLL_SECONDS)
            if self._tab.activity.is_loading() or self._traffic.is_busy():
                idle_since = monotonic()

    async def _act_on_failed_check(self) -> None:
        if self._failed_check is None:
            return
        (context, reason), self._failed_check = self._failed_check, None
        shared, match = self._shared, self._matches.get(context)
        reason, is_fatal = shared.log.redacted(reason)[:200], shared.config.fail_on_content_check
        message = f"Content check failed: {reason}"
        shared.log.note(
            "error" if is_fatal else "warn", message, self._url, match.id if match else ""
        )
        if is_fatal:
            await shared.crawl.fail_content_check(self._url, reason)

    def _receive(self, context: int, kind: str, text: str) -> None:
        page = self._page
        if kind == "new":
            self._matches.pop(context, None)  # A new process numbers contexts from the start.
        elif kind in ("log", "error"):
            behaviour, level, data = read_line(text)
            if kind == "error":
                self._shared.log.add(self._log_context(context), kind, self._url, behaviour, data)
            else:
                self._log(context, behaviour, level, data)
        elif kind == "end":
            self._endings.get(context, []).append(text)
        elif kind == "check":
            self._failed_check = (context, text) if self._shared.has_content_checks else None
        elif kind in ("claim", "idle"):
            self._questions.put_nowait((context, kind, text))
        elif url := resolve(self._url, text):
            (page.behaviour_fetches if kind == "fetch" else page.links).append(url)
            if kind == "link" and self._shared.config.always_add_behavior_links:
                page.unscoped_links.add(url)

    def _log(self, context: int, behaviour: str, level: str, data: dict[str, Any]) -> None:
        log = self._shared.log
        if self.channel.received["log"] <= LINES_PER_PAGE:
            log.add(self._log_context(context), level, self._url, behaviour, data)
        else:
            message = f"Only the first {LINES_PER_PAGE} lines of this page's behaviour are kept"
            log.note("info", message, self._url, behaviour)

    def _note(self, level: Level, message: str, match: _Match) -> None:
        """Logs what may happen in each frame, of which a page can have any number."""
        if self.channel.admits("note"):
            self._shared.log.note(level, message, self._url, match.id)

    def _log_context(self, context: int) -> str:
        match = self._matches.get(context)
        return BUILT_IN if match and match.is_built_in else CUSTOM
