"""Drives one page, in a browser context of its own and behind a proxy of its own."""

import asyncio
import base64
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

import orjson

from crawlyard.capture.browser.activity import Activity
from crawlyard.capture.browser.devtools import (
    GONE,
    BrowserFailed,
    CommandRefused,
    DevTools,
    Listener,
    Message,
)
from crawlyard.capture.browser.proxy import LocalProxy
from crawlyard.capture.browser.scripts import own_script
from crawlyard.protocol.sessions import Cookie

POLL_SECONDS = 0.05
RESTLESS_SECONDS = 2
"""A DOM that changes for this long with nothing else going on is an animation."""

_IN_EVERY_FRAME = (
    "page.js",
    "reading.js",
    "markup.js",
    "scrolling.js",
    "controls.js",
    "gestures.js",
    "storage.js",
    "clicks.js",
    "consent.js",
    "media.js",
)
_RESTORE_STORAGE = """
try {
  for (const [name, value] of Object.entries(%s[location.origin] ?? {}))
    if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
} catch {}
"""


@dataclass(frozen=True)
class TabSettings:
    """How a tab presents itself to sites, and how long it is waited for."""

    user_agent: str
    language: str | None = None
    patience: float = 30
    """A page that answers no command for this long has hung."""
    size: tuple[int, int] = (1920, 1080)
    local_storage: dict[str, dict[str, str]] | None = None
    mobile: bool = False


def screen(*, mobile: bool) -> tuple[int, int]:
    return (390, 844) if mobile else TabSettings.size


class Tab:
    """A page in the browser, with the commands that the lanes and the scraper need."""

    def __init__(self, browser: DevTools, settings: TabSettings) -> None:
        self.proxy = LocalProxy()
        self.activity = Activity()
        self.on_event: Listener = lambda _method, _event: None
        self.watchers: list[Listener] = []
        """Further listeners, for the time of one page."""
        self.main_frame = ""
        self.failure: str | None = None
        self.is_spent = False
        """Its last page has left something behind that the next one must not get."""
        self.browser = browser
        self._settings = settings
        self._context = ""
        self._session: str | None = None
        self._worlds: dict[str, int] = {}
        """For each frame, where its scripts run."""
        self._loaders: dict[str, str] = {}
        self._stirred = asyncio.Event()

    @property
    def patience(self) -> float:
        return self._settings.patience

    @property
    def frames(self) -> list[str]:
        """Those in which a script can run now, the page itself among them."""
        return list(self._worlds)

    async def open(self) -> None:
        settings, send = self._settings, self.send
        proxy = {"proxyServer": await self.proxy.start(), "proxyBypassList": "<-loopback>"}
        self._context = (await send("Target.createBrowserContext", **proxy))["browserContextId"]
        own = {"browserContextId": self._context}
        await send("Browser.setDownloadBehavior", behavior="deny", **own)
        self.main_frame = (await send("Target.createTarget", url="about:blank", **own))["targetId"]
        attached = await send("Target.attachToTarget", targetId=self.main_frame, flatten=True)
        self._session = session = attached["sessionId"]
        self.browser.listeners[session] = self._listen
        script = "".join(map(own_script, _IN_EVERY_FRAME)) + "Object.freeze(__crawlyard);"
        if settings.local_storage:
            script += _RESTORE_STORAGE % orjson.dumps(settings.local_storage).decode()
        language = {"acceptLanguage": settings.language} if settings.language else {}
        await asyncio.gather(
            *(send(f"{domain}.enable") for domain in ("Page", "Runtime", "Inspector")),
            send("Performance.enable", timeDomain="threadTicks"),
            send(
                "Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1, maxPostDataSize=1
            ),
            send("Page.addScriptToEvaluateOnNewDocument", source=script),
            self.resize(*settings.size),
            send("Emulation.setFocusEmulationEnabled", enabled=True),
            send("Emulation.setUserAgentOverride", userAgent=settings.user_agent, **language),
        )

    async def resize(self, width: int, height: int) -> None:
        screen = {"width": width, "height": height, "mobile": self._settings.mobile}
        await self.send("Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, **screen)

    async def close(self) -> None:
        self.proxy.close()
        self.browser.listeners.pop(self._session or "", None)
        if self._context:
            await self._to_browser("Target.disposeBrowserContext")

    async def send(self, method: str, **params: Any) -> Message:
        if self.failure:
            raise BrowserFailed(self.failure)
        return await self.browser.send(self._session, method, params, self._settings.patience)

    def tell(self, method: str, **params: Any) -> None:
        self.browser.tell(self._session, method, params)

    def stop_script(self) -> None:
        """Ends the script that is running. The page goes on loading, and its other scripts run."""
        self.activity.stopped_scripts += 1
        self.tell("Runtime.terminateExecution")

    def fail(self, reason: str) -> None:
        """Gives up on the tab, so that its open and later commands raise BrowserFailed."""
        self.failure = self.failure or reason
        self.browser.give_up_on(self._session, self.failure)

    async def go(self, url: str, frame: str | None = None) -> None:
        """Navigates the page or a frame, and returns when the document has begun."""
        went = await self.send("Page.navigate", url=url, frameId=frame or self.main_frame)
        # An error status with no body gets the browser's own page, which is still a page.
        if (error := went.get("errorText")) and "RESPONSE_CODE" not in error:
            raise BrowserFailed(f"The browser would not show it ({error})")
        # A frame, unlike the page, goes on answering from its old document for a moment.
        give_up = monotonic() + self._settings.patience
        while frame and self._loaders.get(frame) != went.get("loaderId") and monotonic() < give_up:
            await self.evaluate("0")

    async def evaluate(self, expression: str, frame: str | None = None) -> Any:
        """The value of a script, or None if it threw, or the frame has gone or is between
        documents.
        """
        world = {"contextId": self._worlds.get(frame, -1)} if frame else {}
        with suppress(CommandRefused):
            reply = await self.send(
                "Runtime.evaluate",
                expression=expression,
                awaitPromise=True,
                returnByValue=True,
                **world,
            )
            return None if "exceptionDetails" in reply else reply["result"].get("value")
        return None

    async def ask(self, name: str, *arguments: object, frame: str | None = None) -> Any:
        """Calls a function of our scripts in the page."""
        return await self.evaluate(
            f"__crawlyard.{name}(...{orjson.dumps(arguments).decode()})", frame
        )

    async def ask_all(
        self, name: str, *arguments: object, frames: Iterable[str] | None = None
    ) -> list[Any]:
        """Calls such a function in `frames` or in all, and gives the answers that come."""
        frames = self._worlds if frames is None else frames
        asking = [self.ask(name, *arguments, frame=frame) for frame in frames]
        replies = await asyncio.gather(*asking, return_exceptions=True)
        if failure := next((it for it in replies if isinstance(it, BaseException)), None):
            raise failure
        return [it for it in replies if it is not None]

    async def settle(
        self,
        seconds: float,
        busy: Callable[[], object],
        stop: Callable[[], object],
        *,
        load_only: bool = False,
        restless_seconds: float = RESTLESS_SECONDS,
    ) -> bool:
        """Waits until the network, the short timers and the DOM are quiet.

        False if they never were.
        """
        give_up, restless_since = monotonic() + seconds, None
        while True:
            events = self.activity.events
            self._stirred.clear()
            states = await self.ask_all("probe", load_only)
            is_loading = self.activity.is_loading()
            loaded = bool(states) and all(
                it["loaded"] or (it["stalled"] and not is_loading) for it in states
            )
            working = is_loading or self.activity.events != events or busy()
            if load_only and loaded:
                return True
            if loaded and not working and not any(it["waiting"] for it in states):
                restless_since = restless_since or monotonic()
                animated = monotonic() - restless_since > restless_seconds
                if animated or not any(it["changed"] for it in states):
                    return True
            else:
                restless_since = None
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._stirred.wait()
            if monotonic() >= give_up or stop():
                return False

    async def screenshot(self, frame: str | None = None) -> bytes:
        """A PNG of the tab, quickly packed. `frame` holds the page, if the main one does not."""
        await self.ask("hideCaret", frame=frame)
        shot = await self.send("Page.captureScreenshot", format="png", optimizeForSpeed=True)
        return base64.b64decode(shot["data"])

    async def cookies(self) -> list[Cookie]:
        return [
            Cookie(
                it["name"],
                it["value"],
                it["domain"],
                it["path"],
                None if it["session"] else int(it["expires"]),
                it["secure"],
                it["httpOnly"],
                it.get("sameSite"),
            )
            for it in (await self._to_browser("Storage.getCookies"))["cookies"]
        ]

    async def set_cookies(self, cookies: Iterable[Cookie]) -> None:
        await self._to_browser("Storage.clearCookies")
        # One at a time, because the browser refuses a whole list for one cookie that it dislikes.
        setting = (
            self._to_browser("Storage.setCookies", cookies=[_for_browser(it)]) for it in cookies
        )
        await asyncio.gather(*setting, return_exceptions=True)

    async def _to_browser(self, method: str, **params: Any) -> Message:
        own = {"browserContextId": self._context, **params}
        return await self.browser.send(None, method, own, max(self._settings.patience, 10))

    def _listen(self, method: str, event: Message) -> None:
        self.activity.note(method, event)
        if method == "Runtime.executionContextCreated":
            if (about := event["context"]["auxData"])["isDefault"]:
                self._worlds[about["frameId"]] = event["context"]["id"]
        elif method == "Runtime.executionContextDestroyed":
            self._worlds = {
                k: v for k, v in self._worlds.items() if v != event["executionContextId"]
            }
        elif method == "Runtime.executionContextsCleared":
            self._worlds = {}
        elif method == "Page.frameNavigated":
            self._loaders[event["frame"]["id"]] = event["frame"]["loaderId"]
            self.activity.forget(event["frame"]["id"], event["frame"]["loaderId"])
        elif method == "Page.javascriptDialogOpening":
            # page.js answers dialogs itself, and opens one only to say that it stops a script.
            is_leaving = event["type"] == "beforeunload"
            self.activity.stopped_scripts += not is_leaving
            self.tell("Page.handleJavaScriptDialog", accept=is_leaving)
        elif method in ("Inspector.targetCrashed", GONE):
            self.fail("The browser died" if method == GONE else "The tab crashed")
        if not self.activity.open:
            self._stirred.set()
        for listener in (self.on_event, *self.watchers):
            listener(method, event)


def _for_browser(cookie: Cookie) -> Message:
    fields = {
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "sameSite": cookie.same_site,
        "expires": cookie.expires,
    }
    return {name: value for name, value in fields.items() if value is not None}
