"""Carries commands to site_behaviour.js in one page's frames, and its messages back."""

import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson

from crawlyard.capture.browser.behaviour_log import LINES_PER_PAGE
from crawlyard.capture.browser.behaviour_script import page_script
from crawlyard.capture.browser.devtools import CommandRefused, Message
from crawlyard.capture.browser.tab import Tab

LONGEST_MESSAGE = 10_000
ALLOWANCES = {
    "log": LINES_PER_PAGE + 1,
    "error": 10,
    "note": 20,
    "link": 10_000,
    "scopedLink": 10_000,
    "fetch": 5000,
    "claim": 10_000,
    "idle": 1000,
    "check": 1,
    "end": 10_000,
}
"""How many messages of each kind a page may send, with all its frames."""


class BehaviourChannel:
    """Open for the time of one page. A frame's document is known by its context's number."""

    def __init__(self, tab: Tab, receive: Callable[[int, str, str], None]) -> None:
        """`receive` gets each message's context, kind and text, and `new` for a new document."""
        self.contexts: dict[str, int] = {}
        """For each frame, where its scripts run now."""
        self.received: Counter[str] = Counter()
        self._tab = tab
        self._receive = receive
        # New names for each page, so that nothing of an earlier one can speak for it.
        self._binding, self._commands = (f"__{secrets.token_hex(8)}" for _ in range(2))
        self._script = ""

    async def open(self, candidates: str, *, with_built_ins: bool) -> None:
        settings: dict[str, object] = {
            "binding": self._binding,
            "commands": self._commands,
            "withBuiltIns": with_built_ins,
            "allowances": ALLOWANCES,
            "longestMessage": LONGEST_MESSAGE,
        }
        tab, source = self._tab, page_script(candidates, settings)
        tab.watchers.append(self._listen)
        tab.tell("Runtime.addBinding", name=self._binding)
        added = await tab.send("Page.addScriptToEvaluateOnNewDocument", source=source)
        self._script = added["identifier"]

    async def close(self) -> None:
        """Leaves nothing in the tab for its next page."""
        tab = self._tab
        tab.tell("Runtime.removeBinding", name=self._binding)
        await tab.send("Page.removeScriptToEvaluateOnNewDocument", identifier=self._script)
        tab.watchers = [it for it in tab.watchers if it != self._listen]

    def tell(self, context: int, command: str, *arguments: object) -> None:
        call = f"{self._commands}.{command}(...{orjson.dumps(arguments).decode()})"
        self._tab.tell("Runtime.evaluate", expression=call, contextId=context)

    async def ask(self, context: int, command: str) -> Any:
        """What a command gives, or None if it threw or its document has gone."""
        with suppress(CommandRefused):
            call = f"{self._commands}.{command}()"
            reply = await self._tab.send(
                "Runtime.evaluate", expression=call, contextId=context, returnByValue=True
            )
            return None if "exceptionDetails" in reply else reply["result"].get("value")
        return None

    def admits(self, kind: str) -> bool:
        """Counts a message, and tells whether it is within the page's allowance."""
        self.received[kind] += 1
        return self.received[kind] <= ALLOWANCES.get(kind, 0)

    def _listen(self, method: str, event: Message) -> None:
        if method == "Runtime.bindingCalled" and event["name"] == self._binding:
            kind, _, text = event["payload"][: 2 * LONGEST_MESSAGE].partition(" ")
            if self.admits(kind):
                self._receive(event["executionContextId"], kind, text)
        elif method == "Runtime.executionContextCreated":
            if (about := event["context"]["auxData"])["isDefault"]:
                self.contexts[about["frameId"]] = context = event["context"]["id"]
                self._receive(context, "new", "")
        elif method == "Runtime.executionContextDestroyed":
            for frame in [k for k, v in self.contexts.items() if v == event["executionContextId"]]:
                del self.contexts[frame]
        elif method == "Runtime.executionContextsCleared":
            self.contexts.clear()
