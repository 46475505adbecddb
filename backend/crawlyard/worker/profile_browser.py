"""Runs a browser that a person controls from afar, to log in. Nothing in it is archived."""

import asyncio
from contextlib import suppress

import orjson

from crawlyard.capture.browser.devtools import BrowserFailed, Listener, Message
from crawlyard.capture.browser.proxy import BrowserReply, BrowserRequest
from crawlyard.capture.browser.replies import SharedResponses
from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import Network, PageTraffic
from crawlyard.capture.login_observer import observe_markup
from crawlyard.capture.navigator import Navigator, NoRecorder
from crawlyard.capture.reader import Sandboxed
from crawlyard.capture.robots import Robots
from crawlyard.frontier.relay import Relay
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.remote_control import Input, InsertText, Key, Mouse, Navigate, Save, Show
from crawlyard.protocol.sessions import Login, Observation
from crawlyard.urls.parse import origin_of, without_fragment
from crawlyard.worker.equipment import Equipment
from crawlyard.worker.heartbeat import Orders

MAX_ORIGINS = 100
_CONTROL_OR_META = 6


class ProfileBrowser:
    """Relays one tab's frames and input, and hands over its login when asked to save."""

    def __init__(
        self,
        spec: RunSpec,
        equipment: Equipment,
        relay: Relay,
        orders: Orders,
        sandboxed: Sandboxed,
    ) -> None:
        self._sandboxed = sandboxed
        self._equipment = equipment
        self._relay = relay
        self._orders = orders
        self._base = spec.login or Login()
        self._url = spec.first_seeds[0]
        self._origins = dict.fromkeys(self._base.origins)
        self._frames: asyncio.Queue[Message | None] = asyncio.Queue()

    async def run(self) -> None:
        assert self._equipment.tabs is not None
        navigator = Navigator(self._equipment.fetcher, NoRecorder())
        vet = Robots(navigator, enforced=False).vet
        traffic = PageTraffic(
            Network(navigator, vet, lambda _: False, SharedResponses()), None, None
        )
        async with self._equipment.tabs.take() as tab, asyncio.TaskGroup() as tasks:
            await self._restore_storage(tab)
            tab.proxy.handler, tab.on_event = traffic.answer, self._on_event(tab)
            await tab.set_cookies(self._base.cookies)
            tasks.create_task(self._show_frames(tab))
            tab.tell("Page.navigate", url=self._url)
            while self._orders.current == "go":
                if tab.failure:
                    raise BrowserFailed(tab.failure)
                await self._relay.set_status(self._url, list(self._origins))
                command = await self._relay.next_command(0.25)
                if isinstance(command, Save):
                    await self._relay.reply(command, orjson.dumps(await self._login(tab, traffic)))
                elif command:
                    _carry_out(tab, command)
            self._frames.put_nowait(None)
            traffic.abandon()

    def _on_event(self, tab: Tab) -> Listener:
        def on_event(method: str, event: Message) -> None:
            if method == "Page.screencastFrame":
                self._frames.put_nowait(event)
            elif method == "Page.frameNavigated" and event["frame"]["id"] == tab.main_frame:
                url = event["frame"]["url"]
                self._url = url if url.startswith("http") else self._url
                if url.startswith("http") and len(self._origins) < MAX_ORIGINS:
                    self._origins[origin_of(url)] = None
            elif method == "Page.loadEventFired":
                # A still page's only frame can come before its address does, or go unsent.
                _carry_out(tab, Show())

        return on_event

    async def _show_frames(self, tab: Tab) -> None:
        while frame := await self._frames.get():
            size = {it: frame["metadata"][f"device{it.title()}"] for it in ("width", "height")}
            await self._relay.show(
                orjson.dumps({"type": "frame", "data": frame["data"], "url": self._url, **size})
            )
            tab.tell("Page.screencastFrameAck", sessionId=frame["sessionId"])

    async def _restore_storage(self, tab: Tab) -> None:
        tab.proxy.handler = _empty_page
        for origin, stored in self._base.local_storage.items():
            entries = orjson.dumps(list(stored.items())).decode()
            await tab.go(f"{origin}/.crawlyard")
            await tab.evaluate(f"{entries}.forEach((it) => localStorage.setItem(...it))")

    async def _last_page(self, tab: Tab, traffic: PageTraffic) -> Observation | None:
        """Describes the page on show, for a crawl to compare with. A form's reply is no use."""
        response = traffic.navigations.get(without_fragment(self._url))
        contents = await tab.ask("contents")
        if not response or response.exchange.method != "GET" or not isinstance(contents, dict):
            return None
        served = Observation(response.url, response.url, response.status)
        return await observe_markup(self._sandboxed, served, contents["markup"])

    async def _login(self, tab: Tab, traffic: PageTraffic) -> Login:
        login = Login(await tab.cookies(), origins=list(self._origins))
        with suppress(BrowserFailed):
            login.last_page = await self._last_page(tab, traffic)
        url, handler, tab.proxy.handler = self._url, tab.proxy.handler, _empty_page
        for origin in login.origins:
            with suppress(BrowserFailed):
                await tab.go(f"{origin}/.crawlyard")
                if stored := await tab.evaluate("({...localStorage})"):
                    login.local_storage[origin] = stored
        tab.proxy.handler = handler
        await tab.go("about:blank")
        self._url = url
        return login


async def _empty_page(_: BrowserRequest) -> BrowserReply:
    """Serves a blank page, since an origin's storage can be reached only from one of its pages."""
    return BrowserReply.of(b"", b"text/html")


def _carry_out(tab: Tab, command: Input) -> None:
    if isinstance(command, Mouse):
        tab.tell("Input.dispatchMouseEvent", **command.model_dump())
    elif isinstance(command, Key):
        text = {"Enter": "\r"}.get(command.key, command.key)
        types = (
            command.type == "keyDown"
            and len(text) == 1
            and not command.modifiers & _CONTROL_OR_META
        )
        fields = command.model_dump(exclude={"key_code"})
        tab.tell(
            "Input.dispatchKeyEvent",
            **fields,
            windowsVirtualKeyCode=command.key_code,
            text=text * types,
        )
    elif isinstance(command, InsertText):
        tab.tell("Input.insertText", text=command.text)
    elif isinstance(command, Navigate):
        tab.tell("Page.navigate", url=command.url)
    else:
        tab.tell("Page.stopScreencast")
        tab.tell("Page.startScreencast", format="jpeg", quality=70)
