"""Does on a page what the caller listed, with the mouse and keys as a person would."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import orjson

from crawlyard.capture.browser.devtools import BrowserFailed, CommandRefused
from crawlyard.capture.browser.tab import POLL_SECONDS, Tab
from crawlyard.clock import Deadline
from crawlyard.errors import Unprocessable
from crawlyard.protocol.scrape_options import Action, Picture

MAX_PAGE_HEIGHT = 16_000
MAX_RESULT_BYTES = 32 * 2**20
CLICK_PATIENCE_SECONDS = 5

_KEY_CODES = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34,
    "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
    "Delete": 46,
}  # fmt: skip
_KEY_TEXTS = {"Enter": "\r", "Space": " "}
_PAPER_INCHES = {
    **{f"A{n}": (33.1 / 2 ** (n / 2), 46.8 / 2 ** (n / 2)) for n in range(7)},
    "Letter": (8.5, 11),
    "Legal": (8.5, 14),
    "Tabloid": (11, 17),
    "Ledger": (17, 11),
}
_EXISTS = "(selector) => !!document.querySelector(selector)"
_CENTRE = """(selector) => {
  const element = [...document.querySelectorAll(selector)].find((it) => it.getClientRects().length);
  if (!element) return null;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = element.getClientRects()[0];
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}"""
_SCROLL = """(selector, sign) => {
  const element = selector ? document.querySelector(selector) : document.scrollingElement;
  const top = sign * Math.min(element?.clientHeight, innerHeight);
  element?.scrollBy({ top, behavior: "instant" });
  return !!element;
}"""


class _Failed(Exception):
    """An action could not be done. The message says why."""


class ActionRunner:
    """Carries out a scrape's `actions` in a tab, and takes its screenshots."""

    def __init__(
        self,
        tab: Tab,
        wait_for_quiet: Callable[[], Awaitable[None]],
        deadline: Deadline,
        size: tuple[int, int],
    ) -> None:
        self._tab = tab
        self._wait_for_quiet = wait_for_quiet
        self._deadline = deadline
        self._size = size

    async def perform(self, actions: Sequence[Action]) -> dict[str, list[Any]]:
        """Does each action in turn, and returns what they gave under Firecrawl's names."""
        results: dict[str, list[Any]] = {
            name: [] for name in ("screenshots", "scrapes", "javascriptReturns", "pdfs")
        }
        size = 0
        for number, action in enumerate(actions, 1):
            try:
                if gave := await self._perform(action):
                    results[gave[0]].append(gave[1])
                    if (size := size + len(orjson.dumps(gave[1]))) > MAX_RESULT_BYTES:
                        raise _Failed(f"the results pass {MAX_RESULT_BYTES} bytes")
            except (_Failed, CommandRefused, orjson.JSONEncodeError) as failure:
                message = f"Action {number} ({action.type}) failed: {failure}."
                raise Unprocessable("SCRAPE_ACTION_ERROR", message) from None
        return results

    async def address(self) -> str:
        url = await self._tab.evaluate("location.href")
        if not (isinstance(url, str) and url.startswith(("http://", "https://"))):
            raise BrowserFailed("The page left for one that the browser could not show")
        return url

    async def screenshot(self, picture: Picture) -> str:
        kind = "jpeg" if picture.quality else "png"
        how: dict[str, Any] = {"quality": picture.quality} if picture.quality else {}
        size = (picture.viewport.width, picture.viewport.height) if picture.viewport else self._size
        if size != self._size:
            await self._tab.resize(*size)
        if picture.full_page:
            whole = (await self._tab.send("Page.getLayoutMetrics"))["cssContentSize"]
            width, height = min(whole["width"], size[0]), min(whole["height"], MAX_PAGE_HEIGHT)
            clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
            how |= {"clip": clip, "captureBeyondViewport": True}
        shot = await self._tab.send("Page.captureScreenshot", format=kind, **how)
        if size != self._size:
            await self._tab.resize(*self._size)
        return f"data:image/{kind};base64,{shot['data']}"

    async def _perform(self, action: Action) -> tuple[str, Any] | None:
        tab, gave = self._tab, None
        match action.type:
            case "wait" if action.selector:
                # A little is kept back, to say which action it was that ran out of time.
                await self._find(_EXISTS, action.selector, self._deadline.left * 0.9 - 1)
                return None
            case "wait":
                await asyncio.sleep((action.milliseconds or 0) / 1000)
                return None
            case "screenshot":
                return "screenshots", await self.screenshot(action)
            case "scrape":
                return "scrapes", {"url": await self.address(), "html": await tab.ask("markup")}
            case "pdf":
                return "pdfs", await self._print(action)
            case "click":
                await self._click(action.selector or "")
            case "write":
                await tab.send("Input.insertText", text=action.text)
            case "press":
                await self._press(action.key or "")
            case "scroll":
                sign = 1 if action.direction == "down" else -1
                if not await self._call(_SCROLL, action.selector, sign):
                    raise _Failed(f"nothing matches {action.selector!r}")
            case "executeJavascript":
                gave = "javascriptReturns", await self._run(action.script or "")
        await self._wait_for_quiet()
        return gave

    async def _call(self, function: str, *arguments: object) -> Any:
        return await self._tab.evaluate(f"({function})(...{orjson.dumps(arguments).decode()})")

    async def _find(self, function: str, selector: str, seconds: float) -> Any:
        give_up = Deadline(seconds)
        while not (found := await self._call(function, selector)):
            if not give_up.left:
                raise _Failed(f"nothing matches {selector!r}")
            await asyncio.sleep(POLL_SECONDS)
        return found

    async def _click(self, selector: str) -> None:
        patience = min(CLICK_PATIENCE_SECONDS, self._deadline.left / 2)
        at = await self._find(_CENTRE, selector, patience)
        await self._tab.send("Input.dispatchMouseEvent", type="mouseMoved", x=at["x"], y=at["y"])
        button = {"x": at["x"], "y": at["y"], "button": "left", "clickCount": 1}
        for event in ("mousePressed", "mouseReleased"):
            await self._tab.send("Input.dispatchMouseEvent", type=event, **button)

    async def _press(self, key: str) -> None:
        key = next((name for name in _KEY_CODES if name.lower() == key.lower()), key)
        if len(key) != 1 and key not in _KEY_CODES:
            raise _Failed(f"a key is one character, or one of {', '.join(_KEY_CODES)}")
        text = key if len(key) == 1 else _KEY_TEXTS.get(key, "")
        code = _KEY_CODES.get(key) or (ord(key.upper()) if key.isascii() and key.isalnum() else 0)
        pressed = {"key": " " if key == "Space" else key, "windowsVirtualKeyCode": code}
        await self._tab.send("Input.dispatchKeyEvent", type="keyDown", text=text, **pressed)
        await self._tab.send("Input.dispatchKeyEvent", type="keyUp", **pressed)

    async def _run(self, script: str) -> dict[str, Any]:
        """Runs a caller's script, which may be an expression or the body of a function."""
        compiled = await self._tab.send(
            "Runtime.compileScript", expression=script, sourceURL="", persistScript=False
        )
        if "exceptionDetails" in compiled:
            script = f"(async () => {{{script}\n}})()"
        reply = await self._tab.send(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        if thrown := reply.get("exceptionDetails"):
            said = str(thrown.get("exception", {}).get("description") or thrown["text"])
            raise _Failed(said.partition("\n")[0][:500])
        return {"type": reply["result"]["type"], "value": reply["result"].get("value")}

    async def _print(self, action: Action) -> str:
        width, height = _PAPER_INCHES[action.format]
        printed = await self._tab.send(
            "Page.printToPDF",
            paperWidth=width,
            paperHeight=height,
            landscape=action.landscape,
            scale=action.scale,
            printBackground=True,
        )
        return f"data:application/pdf;base64,{printed['data']}"
