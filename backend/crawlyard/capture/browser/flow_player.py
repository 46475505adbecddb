"""Takes the steps of a recording from Chrome's Recorder, with real mouse and keyboard events."""

import asyncio
import operator
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import TypeVar

from crawlyard.capture.behaviour_files.recordings import Flow, Step
from crawlyard.capture.browser.devtools import CommandRefused
from crawlyard.capture.browser.flow_elements import OBJECT_GROUP, Elements
from crawlyard.capture.browser.tab import Tab

STEP_SECONDS = 5
POLL_SECONDS = 0.1
MAX_FAILURES = 3
REPEATS_FROM = 3
"""A click that was recorded this often, as on "Load more", is repeated for as long as it works."""
_OPERATORS = {">=": operator.ge, "==": operator.eq, "<=": operator.le}
_BUTTONS = {"primary": "left", "auxiliary": "middle", "secondary": "right"}
_MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Escape": 27,
    " ": 32,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "Delete": 46,
    "Meta": 91,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}
_BRING_INTO_VIEW = """function () {
  this.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
}"""
_SCROLL = "function (left, top) { (this.scrollingElement ?? this).scrollTo({ left, top }) }"
# Gives true if the value has still to be typed.
_BEGIN_CHANGE = """function (value) {
  this.focus();
  if (this.isContentEditable) return getSelection().selectAllChildren(this), true;
  if (/^(text|textarea|search|url|tel|email|password|number)$/.test(this.type) && value)
    return this.select(), true;
  this.value = value;
  for (const name of ["input", "change"]) this.dispatchEvent(new Event(name, { bubbles: true }));
}"""
_FINGERPRINT = """function () {
  let hash = 0;
  const markup = this.documentElement.outerHTML;
  for (let at = 0; at < markup.length; at++) hash = (hash * 31 + markup.charCodeAt(at)) | 0;
  return hash;
}"""
Found = TypeVar("Found")


class _StepFailed(Exception):
    """What the step needs is not on the page."""


class FlowPlayer:
    """Plays one flow in a tab. It has no time limit of its own, so its caller cancels it."""

    def __init__(
        self,
        tab: Tab,
        contexts: Mapping[str, int],
        is_busy: Callable[[], bool],
        log: Callable[[str, str], None],
    ) -> None:
        """Takes where each frame's scripts run, and a `log` for a level and a message."""
        self._tab = tab
        self._contexts = contexts
        self._is_busy = is_busy
        self._log = log
        self._held_keys = 0
        self._actions: dict[str, Callable[[Step], Awaitable[None]]] = {
            "click": partial(self._point, clicks=1),
            "doubleClick": partial(self._point, clicks=2),
            "hover": partial(self._point, clicks=0),
            "change": self._change,
            "keyDown": self._key,
            "keyUp": self._key,
            "scroll": self._scroll,
            "waitForElement": self._wait_for_element,
            "waitForExpression": self._wait_for_expression,
        }

    async def play(self, flow: Flow) -> bool:
        """Takes the steps, and tells whether the flow came to its end."""
        failures, clicks, done = 0, Counter[str](), 0
        recorded = Counter(str(it.selectors) for it in flow.steps if it.type == "click")
        for number, step in enumerate(flow.steps, 1):
            # Never with its value, which may be a password.
            label = f"Step {number} ({step.type[:40]})"
            if step.type not in self._actions:
                self._log("warn", f"{label} is not supported, and was left out")
                continue
            try:
                await self._take(step)
            except _StepFailed as failure:
                self._log("warn", f"{label} failed: {failure}")
                if (failures := failures + 1) > MAX_FAILURES:
                    self._log("error", f"The recording was given up after {failures} failed steps")
                    return False
                continue
            self._log("info", f"{label} done")
            done += 1
            if step.type == "click":
                clicks[key := str(step.selectors)] += 1
                if clicks[key] == recorded[key] >= REPEATS_FROM:
                    await self._repeat(step, label)
        return done > 0

    async def _repeat(self, step: Step, label: str) -> None:
        """Clicks until the element has gone, or a click changes nothing."""
        before = None
        with suppress(_StepFailed, CommandRefused):
            elements = await self._frame_of(step)
            while (now := await elements.call(await elements.document(), _FINGERPRINT)) != before:
                before = now
                await self._take(step)
                self._log("info", f"{label} repeated")

    async def _take(self, step: Step) -> None:
        try:
            await self._actions[step.type](step)
        except CommandRefused:
            raise _StepFailed("its element went away") from None
        finally:
            self._tab.tell("Runtime.releaseObjectGroup", objectGroup=OBJECT_GROUP)
        await self._tab.settle(STEP_SECONDS, self._is_busy, bool)

    async def _point(self, step: Step, clicks: int) -> None:
        elements, element = await self._element(step)
        await elements.call(element, _BRING_INTO_VIEW)
        quads = (await self._tab.send("DOM.getContentQuads", objectId=element))["quads"]
        if not quads:
            raise _StepFailed("its element is not visible")
        corners = quads[0]
        place = {
            "x": _within(corners[::2], step.offset_x),
            "y": _within(corners[1::2], step.offset_y),
        }
        mouse = partial(
            self._tab.send, "Input.dispatchMouseEvent", modifiers=self._held_keys, **place
        )
        await mouse(type="mouseMoved")
        for count in range(1, clicks + 1):
            for kind in ("mousePressed", "mouseReleased"):
                await mouse(type=kind, button=_BUTTONS.get(step.button, "left"), clickCount=count)

    async def _change(self, step: Step) -> None:
        elements, element = await self._element(step)
        if await elements.call(element, _BEGIN_CHANGE, step.value):
            await self._tab.send("Input.insertText", text=step.value)

    async def _key(self, step: Step) -> None:
        key, is_down = step.key, step.type == "keyDown"
        modifier = _MODIFIERS.get(key, 0)
        self._held_keys = self._held_keys | modifier if is_down else self._held_keys & ~modifier
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        await self._tab.send(
            "Input.dispatchKeyEvent",
            type=step.type,
            key=key,
            code=key if len(key) > 1 else "",
            text=text if is_down else "",
            modifiers=self._held_keys,
            windowsVirtualKeyCode=_KEY_CODES.get(key) or (ord(text.upper()[0]) if text else 0),
        )

    async def _scroll(self, step: Step) -> None:
        elements = await self._frame_of(step)
        target = (await self._element(step))[1] if step.selectors else await elements.document()
        await elements.call(target, _SCROLL, step.x, step.y)

    async def _wait_for_element(self, step: Step) -> None:
        async def holds() -> bool:
            found = await (await self._frame_of(step)).find(step.selectors)
            return bool(_OPERATORS[step.operator](len(found), step.count)) == step.visible

        await _until(step, holds, "the elements were not as expected")

    async def _wait_for_expression(self, step: Step) -> None:
        async def holds() -> bool:
            frame = await self._frame_id(step)
            # A promise that never settles must not look like a page that hangs.
            expression = step.expression.rstrip().rstrip(";")
            race = f"Promise.race([({expression}\n), scheduler.postTask(() => 0, {{delay: 1000}})])"
            return bool(await self._tab.evaluate(f"{race}.then((it) => !!it)", frame))

        await _until(step, holds, "its expression did not become true")

    async def _element(self, step: Step) -> tuple[Elements, str]:
        elements = await self._frame_of(step)
        find = partial(elements.first_visible, step.selectors)
        return elements, await _until(step, find, "its element was not found")

    async def _frame_of(self, step: Step) -> Elements:
        return Elements(self._tab, self._contexts.get(await self._frame_id(step), -1))

    async def _frame_id(self, step: Step) -> str:
        async def find() -> str | None:
            tree = (await self._tab.send("Page.getFrameTree"))["frameTree"]
            for index in step.frame:
                if index >= len(children := tree.get("childFrames", [])):
                    return None
                tree = children[index]
            return tree["frame"]["id"] if tree["frame"]["id"] in self._contexts else None

        return await _until(step, find, "its frame was not found")


async def _until(step: Step, look: Callable[[], Awaitable[Found | None]], failure: str) -> Found:
    give_up = monotonic() + (step.timeout / 1000 if step.timeout else STEP_SECONDS)
    while not (found := await look()):
        if monotonic() >= give_up:
            raise _StepFailed(failure)
        await asyncio.sleep(POLL_SECONDS)
    return found


def _within(edges: list[float], offset: float | None) -> float:
    """The recorded place on an element, or its middle if it is smaller on this screen."""
    low, high = min(edges), max(edges)
    return low + offset if offset and 0 < offset < high - low else (low + high) / 2
