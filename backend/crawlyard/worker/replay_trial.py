"""Does in a replayed page what a reader would, and lists what does not work.

It scrolls, plays and clicks with the crawl's own code. It does so even where the crawl did not,
since a reader will.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import monotonic

from crawlyard.capture.browser.behaviours import run_behaviours
from crawlyard.capture.browser.clicking import Click, Clicking, click_rules
from crawlyard.capture.browser.devtools import BrowserFailed, Message
from crawlyard.capture.browser.player import is_not_found, is_wrong_answer, live_url, stand_in
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.fetcher import Verdict
from crawlyard.protocol.config import DEFAULT_BEHAVIOR_TIMEOUT, CrawlConfig
from crawlyard.protocol.entries import Fault

MAX_FAULTS = 20
MEDIA_SECONDS = 35
_UNSEEN = ("Ping", "Prefetch", "CSPViolationReport", "Manifest")
_PICTURE = re.compile(r"\.(avif|gif|jpe?g|png|webp)(\?|$)", re.I)
_VARIES = re.compile(r"\s+|\d+(?::\d+)+|\d+(?= ?\w+ ago)")
"""Layout, the time of day, and an age."""


@dataclass
class Trial:
    """What was tried in one page, and what of it failed."""

    faults: list[Fault] = field(default_factory=list)
    tried: dict[str, int] = field(default_factory=dict)
    """How many things of each kind."""

    @property
    def score(self) -> float:
        """The share that worked of the kind that fared worst. A page's one video counts in full."""
        failed = Counter(it.kind for it in self.faults)
        return min(
            (1 - bad / max(self.tried[kind], bad) for kind, bad in failed.items()), default=1
        )

    @property
    def worst_faults(self) -> list[Fault]:
        return sorted(self.faults, key=lambda it: it.kind == "request")[:MAX_FAULTS]


class ReplayTrial:
    """Tries one page. `info` is the crawl's `pageinfo` record of it, if it has one."""

    def __init__(
        self, tab: Tab, url: str, info: Message, config: CrawlConfig, stop: Callable[[], bool]
    ) -> None:
        self.has_stuck_dialog = False
        """Whether a consent dialog has stayed open, and had to be hidden."""
        self._tab = tab
        self._url = url
        self._info = info
        self._config = config
        self._stop = stop
        self._clicks: list[Message] = info.get("clicks", [])
        rules = click_rules(config, is_logged_in=False)
        self._clicking = Clicking(tab, url, self, rules, stop)
        self._reload: Callable[[], Awaitable[object]] | None = None
        self._methods: dict[str, str] = {}
        self._asked: set[str] = set()
        self._missing: dict[str, str | None] = {}
        """By URL, the control that asked for it."""
        self._lacking: set[str] = set()
        """What was asked for and is not in the archive, even if no reader would miss them."""
        self._stand_ins: set[str] = set()
        """Those of the missing for which the player has given something else."""
        self._step = slice(0, 0)
        self._media: list[Message] = []
        tab.watchers = [self._watch]

    async def run(self, frame: str, reload: Callable[[], Awaitable[object]]) -> Trial:
        tab, config, self._reload = self._tab, self._config, reload
        # Replay is slower than the site, and what the crawl has done must fit.
        seconds = 2 * (config.behavior_timeout or DEFAULT_BEHAVIOR_TIMEOUT)
        names, broke, shown = ("autoscroll", "autoplay"), None, ""
        try:
            is_quiet = await run_behaviours(
                tab, bool, config, names, monotonic() + seconds / 4, self._stop, True
            )
            await self._try_media()
            before_clicks = list(self._media)
            shown = (await tab.ask("summary", frame=frame) or {}).get("text", "")
            clicked = await self._clicking.run(
                frame, monotonic() + seconds, is_restless=not is_quiet, before_end=self._try_media
            )
            if clicked.clicks:
                await tab.set_cookies(())
                tab.is_spent |= not clicked.is_clean
        except BrowserFailed as failure:
            tab.fail(str(failure))
            before_clicks = self._media
            broke = Fault(
                "control", self._clicking.label or self._url, "The page stopped responding"
            )
        trial = Trial()
        self._judge_requests(trial)
        self._judge_media(trial, before_clicks)
        self._judge_controls(trial, shown, broke)
        return trial

    def gains(self) -> int:
        return len(self._asked - self._lacking)

    def is_busy(self) -> bool:
        return False

    def judge(self, href: str) -> Verdict:
        """Follows links to pictures, and those that the crawl did. Pages get their own turn."""
        is_picture = _PICTURE.search(href) and "autoclick" not in self._config.behaviour_names
        return "yes" if is_picture or any(it["href"] == href for it in self._clicks) else "no"

    async def before_clicks(self) -> None:
        """Nothing can leave a replay, so nothing needs guarding."""

    def before_step(self) -> None:
        self._step = slice(self._step.stop, len(self._missing))

    async def after(self, click: Click) -> None:
        self._missing |= dict.fromkeys(list(self._missing)[self._step], click.label)

    async def reload(self) -> None:
        assert self._reload is not None
        await self._reload()

    def _watch(self, method: str, event: Message) -> None:
        if method == "Network.requestWillBeSent":
            self._methods[event["requestId"]] = event["request"]["method"]
        elif method == "Network.responseReceived" and event["type"] not in _UNSEEN:
            response = event["response"]
            if (url := live_url(response["url"])) is None:
                return
            is_get = self._methods.pop(event["requestId"], "GET") == "GET"
            asked = url if is_get else f"{url} {response['headers'].get('content-length')}"
            # In the first view, the text and the screenshot show whether a stand-in matters.
            is_other = self._reload is not None and is_wrong_answer(response)
            self._asked.add(asked if is_other else stand_in(response).get("found", asked))
            if not is_other and not is_not_found(response):
                return
            self._lacking.add(asked)
            if self._is_wanted(url, is_get=is_get):
                self._missing.setdefault(url)
                if is_other:
                    self._stand_ins.add(url)

    def _is_wanted(self, url: str, *, is_get: bool) -> bool:
        """Whether a reader would miss it, unlike an advertisement or a request that writes."""
        if url.endswith("/favicon.ico") or url.partition("?")[0] in self._info.get("leftOut", ()):
            return False
        return is_get or url in self._info.get("urls", ())

    async def _try_media(self) -> None:
        give_up = monotonic() + MEDIA_SECONDS
        while True:
            frames = await self._tab.ask_all("tryMedia")
            self._media += [result for it in frames for result in it["results"]]
            if not any(it["isBusy"] for it in frames) or monotonic() > give_up or self._stop():
                break
            await asyncio.sleep(0.1)

    def _judge_requests(self, trial: Trial) -> None:
        trial.tried["request"] = len(self._asked)
        for url, label in self._missing.items():
            cause = f", and “{label}” needs it" if label else ""
            instead = ". A similar request's answer shows instead" * (url in self._stand_ins)
            message = f"It is not in the archive{cause}{instead}"
            trial.faults.append(Fault("request", url[:1000], message))

    def _judge_media(self, trial: Trial, before_clicks: list[Message]) -> None:
        captured = self._info.get("media", {})
        # What did not play on the site either is no fault of the archive.
        failed = [it for it in self._media if it["fault"]][captured.get("failing", 0) :]
        absent = captured.get("playing", 0) - len(before_clicks)
        trial.tried["media"] = len(self._media) + max(absent, 0)
        trial.faults += [Fault("media", it["name"][:1000], it["fault"]) for it in failed]
        trial.faults += [Fault("media", "A player", "It played on the site, and is empty")] * absent

    def _judge_controls(self, trial: Trial, shown: str, broke: Fault | None) -> None:
        clicked = self._clicking.result
        text = _VARIES.sub("", "".join([shown, *clicked.lines]))
        expected = [it for it in self._clicks if it["lines"]] if clicked.is_finished else []
        alive, dead = {it.label for it in clicked.clicks if it.lines}, dict[str, str]()
        for click in [] if broke else expected:
            lost = [it for it in click["lines"] if _VARIES.sub("", it) not in text]
            # What a script makes up by itself, such as a random quotation, may well differ.
            may_differ = not click["fetched"] and click["label"] in alive
            if 2 * len(lost) > len(click["lines"]) and not may_differ:
                dead.setdefault(click["label"] or "A control with no name", lost[0][:100])
        trial.faults += [Fault("control", it, f"It does not show “{dead[it]}”") for it in dead]
        others = [broke] if broke else []
        if self.has_stuck_dialog and self._info.get("closedConsent"):
            others.append(Fault("control", "The consent dialog", "It does not close"))
        if cause := self._info.get("notReplayable"):
            others.append(Fault("control", "The page", cause))
        trial.tried["control"] = len({it["label"] for it in expected}) + len(others)
        trial.faults += others
