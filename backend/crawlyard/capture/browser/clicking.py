"""Has clicks.js use a page's controls, waits after each click, and sums up what they showed.

A crawl and a QA run share it, so that QA does in replay what the crawl did on the site.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

from crawlyard.capture.browser.devtools import Message
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.fetcher import Verdict
from crawlyard.protocol.config import ANY_CONTROL, CrawlConfig
from crawlyard.urls.parse import resolve_all
from crawlyard.urls.scope import same_site
from crawlyard.urls.verbs import FORCE, Force
from crawlyard.urls.words import vocabulary

CLICK_SECONDS, RESTLESS_CLICK_SECONDS = 15, 1
"""How long a page has to come to rest after a click, and how long if it never has."""
ANIMATION_SECONDS = 0.3
MAX_RELOADS = 30
MAX_FRAMES = 20
MAX_CLICKS = 5000

_AGREEING = vocabulary(
    """
    accept agree allow consent enable activate unlock unblock akzeptieren zustimmen erlauben
    accepter aceptar accetta
    """
)
_HARMLESS = vocabulary("toggle reset unmute")
_NEVER = (
    {verb for verb, force in FORCE.items() if force >= Force.CHANGES} - _AGREEING - _HARMLESS
    | vocabulary(
        """
        save send add create confirm submit buy checkout check-out pay purchase donate bookmark
        favorite favourite star flag trash spam upload install register rate reply mark apply-now
        log-out sign-out log-off log-in sign-in sign-up order-now book-now copy share print pause
        full-screen abmelden kaufen bestellen senden speichern déconnexion acheter envoyer comprar
        signaler melden denunciar segnala voter abstimmen votar vota stemmen j-aime gefällt me-gusta
        mi-piace ajouter hinzufügen añadir agregar aggiungi toevoegen adicionar enregistrer guardar
        salva opslaan merken suivre folgen seguir segui abonner abonnieren suscribirse enviar invia
        versturen commander acquista kopen
        """
    )
    | set("🗑👍👎❤♥⭐★")
)
"""A button may do any of these with a GET whose address gives nothing away."""
_NOT_FOR_A_USER = vocabulary(
    """
    ok okay yes got-it understand continue reset archive join leave block set update move done
    retry complete resolve run start stop
    """
)


@dataclass
class Click:
    """One use of a control, and what came of it."""

    key: str
    label: str
    kind: str
    href: str | None
    lines: list[str]
    """The text that it brought to the page."""
    links: list[str]
    led_to: list[str]
    """Where it would have taken a reader, or opened a window."""
    routes: list[str]
    has_gained: bool
    has_fetched: bool
    reveals: bool
    """It made something visible that the page already had."""
    has_moved: bool
    is_done: bool
    is_endless: bool
    is_furniture: bool
    opens: bool
    """It says that it shows more, as a tab or "Load more" does."""
    plain_sort: str | None
    """For a link that no script has taken over: a name for all those like it."""


class Site(Protocol):
    """What differs between clicking on a live page and on a replayed one."""

    def gains(self) -> int:
        """A count that rises whenever the page gets something new."""

    def is_busy(self) -> bool: ...

    def judge(self, href: str) -> Verdict: ...

    async def before_clicks(self) -> None: ...

    def before_step(self) -> None:
        """Called once a click has had its effects. `after` comes only when the next has begun."""

    async def after(self, click: Click) -> None: ...

    async def reload(self) -> None: ...


@dataclass
class Clicked:
    """What all the clicks on a page have shown."""

    clicks: list[Click] = field(default_factory=list)
    late_lines: list[str] = field(default_factory=list)
    late_links: list[str] = field(default_factory=list)
    led_to: list[str] = field(default_factory=list)
    is_finished: bool = True
    is_clean: bool = True
    """Whether all that they stored in the browser has been undone."""
    reloads: int = 0
    error: str | None = None
    """Why the page's controls could not be found, as when it has redefined the language's own."""

    @property
    def lines(self) -> list[str]:
        return list(dict.fromkeys([*(x for it in self.clicks for x in it.lines), *self.late_lines]))


def click_rules(
    config: CrawlConfig, *, is_logged_in: bool, has_session: bool = False, idle: Iterable[str] = ()
) -> Message:
    """What controls.js and clicks.js are told. `idle` are controls that need no click."""
    selector = (config.click_selector or "").strip()
    keeps_off_consent = is_logged_in or config.dismiss_consent is False
    refused = _NEVER.union(
        _AGREEING if keeps_off_consent else (), _NOT_FOR_A_USER if is_logged_in else ()
    )
    return {
        "selector": None if selector == ANY_CONTROL else selector or None,
        "refused": sorted(refused),
        "keepsOffConsent": keeps_off_consent,
        "isLoggedIn": is_logged_in,
        "hasSession": has_session,
        "linkSelectors": config.link_selectors,
        "scrolls": "autoscroll" in config.behaviour_names,
        "plays": "autoplay" in config.behaviour_names,
        "idle": list(idle),
        "done": [],
    }


class Clicking:
    """Works through the controls of one page and its frames, until a deadline."""

    def __init__(
        self, tab: Tab, url: str, site: Site, rules: Message, stop: Callable[[], bool]
    ) -> None:
        self.result = Clicked()
        self.label: str | None = None
        """Of the control that was used last."""
        self._tab = tab
        self._url = url
        self._site = site
        self._rules = rules
        self._stop = stop
        self._latest = ""
        self._done = {self._latest}
        self._allowed: set[str] = set()
        self._touched: list[str] = []
        self._deadline = 0.0
        self._counts = (0, 0)
        self._is_restless = False

    async def has_controls(self, frame: str) -> bool:
        return await self._survey(frame, self._rules) is not None

    async def run(
        self,
        frame: str,
        deadline: float,
        *,
        is_restless: bool,
        before_end: Callable[[], Awaitable[None]] | None = None,
    ) -> Clicked:
        """Clicks in the page in `frame`. `before_end` sees it as the clicks have left it."""
        self._deadline, self._is_restless = deadline, is_restless
        while True:
            done = len(self._done)
            status = await self._in_frame(frame, self._rules)
            self._done.add(self._latest)  # It would lose the page again.
            is_stuck = len(self._done) == done or self.result.reloads >= MAX_RELOADS
            if status not in ("lost", "hidden") or is_stuck:
                break
            await self._conclude()
            self.result.reloads += 1
            await self._site.reload()
        others = [it for it in self._tab.frames if it not in (frame, self._tab.main_frame)]
        for other in others[:MAX_FRAMES]:
            address = str(await self._tab.evaluate("document.URL", other))
            # Another site's frame may be an advertisement, where a click costs someone money.
            is_own = address == "about:srcdoc" or same_site(self._url, address)
            await self._in_frame(other, {**self._rules, "onlyPlayers": not is_own})
        if self._touched and before_end:
            await before_end()
        await self._conclude()
        return self.result

    def _left(self) -> float:
        return 0 if self._stop() else self._deadline - monotonic()

    async def _survey(self, frame: str, rules: Message) -> dict[str, Verdict] | None:
        """Judges the frame's links, or gives None if it has nothing to click."""
        found = await self._tab.ask("survey", {**rules, "done": list(self._done)}, frame=frame)
        if not isinstance(found, dict):
            return None
        if "error" in found:
            self.result.error = str(found["error"])[:200]
            return None
        verdicts = self._judge(found["unjudged"])
        return verdicts if found["hasOthers"] or set(verdicts.values()) - {"no"} else None

    def _judge(self, hrefs: list[str]) -> dict[str, Verdict]:
        """Judges new links, and takes back those to pictures that a gallery has shown by now."""
        verdicts = {it: self._site.judge(it) for it in hrefs}
        self._allowed |= {href for href, it in verdicts.items() if it != "no"}
        loaded = self._tab.activity.resources
        shown = {it for it in self._allowed if it in loaded and loaded[it].type == "image"}
        if not any(it.href for it in self.result.clicks):  # The viewer itself is yet to be loaded.
            return verdicts
        self._allowed -= shown
        return verdicts | dict.fromkeys(shown, "no")

    async def _in_frame(self, frame: str, rules: Message) -> str:
        """Clicks until clicks.js has nothing left, and returns its last status."""
        if (verdicts := await self._survey(frame, rules)) is None:
            return "end"
        await self._site.before_clicks()
        self._touched.append(frame)
        self._gain()
        is_checked = False
        while self._left() > 0 and len(self.result.clicks) < MAX_CLICKS:
            gain, events = self._gain(), self._tab.activity.events
            self._site.before_step()
            reply = await self._tab.ask("step", gain, verdicts, frame=frame)
            if not isinstance(reply, dict):
                self._note_start(await self._tab.ask("lastClick", frame=frame))
                return "lost"
            if reply["report"]:
                await self._note(self._click_of(reply["report"]))
            if self._note_start(reply.get("clicked")):
                is_checked = False
            verdicts, status = self._judge(reply["unjudged"]), str(reply["status"])
            if status == "lost" or (status in ("end", "hidden") and is_checked):
                return status
            if status in ("end", "hidden"):
                await self._look_again(frame)
                is_checked = True
            elif status == "wait" or self._tab.activity.events != events or self._site.is_busy():
                await self._rest()
        self.result.is_finished = False
        return "end"

    def _gain(self) -> str | None:
        """What the page has got since the last call: `files`, mere `data`, or nothing new."""
        loaded = self._tab.activity.resources.values()
        before = self._counts
        self._counts = self._site.gains(), sum("json" not in it.mime for it in loaded)
        if self._counts[0] <= before[0]:
            return None
        return "files" if self._counts[1] > before[1] else "data"

    async def _look_again(self, frame: str) -> None:
        """Waits for slower timers, and scrolls on if the clicks have made the page longer."""
        await self._rest()
        has_grown = self._rules["scrolls"] and any(it.lines for it in self.result.clicks)
        selectors = self._rules["linkSelectors"]
        while (
            has_grown and self._left() > 1 and await self._tab.ask("scroll", selectors, frame=frame)
        ):
            await self._rest()

    async def _rest(self) -> None:
        seconds = RESTLESS_CLICK_SECONDS if self._is_restless else CLICK_SECONDS
        self._is_restless = not await self._tab.settle(
            min(seconds, self._left()),
            self._site.is_busy,
            self._stop,
            restless_seconds=ANIMATION_SECONDS,
        )

    def _note_start(self, clicked: Message | None) -> bool:
        if clicked:
            self._latest, self.label = clicked["key"], clicked["label"]
        return bool(clicked)

    async def _note(self, click: Click) -> None:
        self.result.clicks.append(click)
        if click.is_done:
            self._done.add(click.key)
        await self._site.after(click)

    def _click_of(self, report: Message) -> Click:
        names = ("links", "led_to", "routes")
        urls: Message = {it: resolve_all(self._url, report[it]) for it in names}
        return Click(**(report | urls))

    async def _conclude(self) -> None:
        for frame in self._touched:
            if isinstance(late := await self._tab.ask("conclude", frame=frame), dict):
                self.result.late_lines += late["lines"]
                self.result.late_links += resolve_all(self._url, late["links"])
                self.result.led_to += resolve_all(self._url, late["ledTo"])
                self.result.is_clean &= late["isClean"]
            elif frame == self._tab.main_frame:
                self.result.is_clean = False
        self._touched = []
