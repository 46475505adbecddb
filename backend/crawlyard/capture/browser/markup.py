"""Takes a tab's markup for the converter: with its styles' marks, and its frames as they are shown.

A page cannot read a frame of another origin, so each frame is asked by itself, and its markup is
put into an attribute of the element that holds it. `content/frames.py` reads those.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from html import escape

from crawlyard.capture.browser.devtools import CommandRefused, Message
from crawlyard.capture.browser.tab import Tab
from crawlyard.content.frames import MAX_DEPTH, MAX_FRAME_BYTES, MAX_FRAMES, is_own_frame
from crawlyard.content.marks import FRAME_MARKUP, FRAME_URL

_FRAME_ID = re.compile(r' data-crawlyard-id="(\w+)"')
_NAME_FRAME = "function (id) { __crawlyard.nameFrame(this, id); }"


async def read_markup(tab: Tab, redact: Callable[[str], str] = str) -> str | None:
    """The page's markup, or None if it cannot be read. `redact` is applied to each frame's."""
    if len(tab.frames) < 2:
        markup = await tab.ask("markup", True)
        return _FRAME_ID.sub("", markup) if isinstance(markup, str) else None
    tree = (await tab.send("Page.getFrameTree"))["frameTree"]
    return await _FrameReader(tab, tree["frame"]["url"], redact).markup_of(tree, 0)


class _FrameReader:
    """Reads the frames of one page, within the limits that they share."""

    def __init__(self, tab: Tab, page_url: str, redact: Callable[[str], str]) -> None:
        self._tab = tab
        self._page_url = page_url
        self._redact = redact
        self._frames_left = MAX_FRAMES
        self._room = MAX_FRAME_BYTES

    async def markup_of(self, tree: Message, depth: int) -> str | None:
        children = tree.get("childFrames", [])[: 5 * MAX_FRAMES] if depth < MAX_DEPTH else []
        by_id = {it["frame"]["id"]: it for it in children}
        for frame_id in by_id:
            await self._name_holder(frame_id)
        markup = await self._tab.ask("markup", True, frame=tree["frame"]["id"])
        if not isinstance(markup, str):
            return None
        # Only a frame that a reader can see has its id in the markup.
        parts = _FRAME_ID.split(markup)
        parts[1::2] = [await self._marks(by_id.pop(it, None), depth + 1) for it in parts[1::2]]
        return "".join(parts)

    async def _name_holder(self, frame_id: str) -> None:
        send = self._tab.send
        with suppress(CommandRefused):  # The frame may have gone meanwhile.
            holder = await send("DOM.getFrameOwner", frameId=frame_id)
            found = await send("DOM.resolveNode", backendNodeId=holder["backendNodeId"])
            await send(
                "Runtime.callFunctionOn",
                objectId=found["object"]["objectId"],
                functionDeclaration=_NAME_FRAME,
                arguments=[{"value": frame_id}],
            )

    async def _marks(self, tree: Message | None, depth: int) -> str:
        """The attributes for a frame's element. Without any, its `src` will be read instead."""
        if tree is None or self._frames_left <= 0:
            return ""
        frame = tree["frame"]
        url = frame.get("unreachableUrl") or frame["url"]
        is_fetched = url.startswith(("http://", "https://"))
        place = f' {FRAME_URL}="{escape(url)}"' if is_fetched else ""
        if "unreachableUrl" in frame or (is_fetched and not is_own_frame(self._page_url, url)):
            return place
        if (await self._tab.ask("status", frame=frame["id"]) or 0) >= 400:
            return place
        if not is_fetched and not await self._tab.evaluate(
            "!!document.body?.firstChild", frame["id"]
        ):
            return ""  # It is still blank, as one that loads lazily is.
        self._frames_left -= 1
        room = self._room
        markup = await self.markup_of(tree, depth)
        if markup is None or len(markup) > room:
            return place
        self._room = room - len(markup)
        return f'{place} {FRAME_MARKUP}="{escape(self._redact(markup))}"'
