"""Gets a consent dialog out of the way, so that text and screenshots show the page.

It accepts, because some content appears only then. In the name of a user it answers nothing, and
only hides the dialog.
"""

from collections.abc import Awaitable, Callable
from functools import cache

import orjson

from crawlyard.capture.browser.scripts import vendored_script
from crawlyard.capture.browser.tab import Tab

MAX_FRAMES = 10


async def asks_for_consent(tab: Tab, frame: str) -> bool:
    is_in_frame = any(await tab.ask_all("isAskingFrame", frames=_inner(tab, frame)))
    return bool(await tab.ask("asksForConsent", is_in_frame, frame=frame))


async def accept_consent(tab: Tab, frame: str, rest: Callable[[], Awaitable[object]]) -> None:
    """Accepts by autoconsent's rules, or else by the button that says so."""
    inner = _inner(tab, frame)
    for it in (frame, *inner):
        if await tab.evaluate(_accepting_script(), it):
            await rest()
            break
    # A rule may fit another dialog than the one that is open, or an older version of it.
    for it in (frame, *inner):
        if await tab.ask("pressAccept", it != frame, frame=it):
            await rest()
            return


async def hide_consent(tab: Tab, frame: str) -> bool:
    """Hides what is left of the dialog, and tells whether it was still open."""
    return bool(await tab.ask("hideConsent", frame=frame))


def _inner(tab: Tab, frame: str) -> list[str]:
    return [it for it in tab.frames if it not in (frame, tab.main_frame)][:MAX_FRAMES]


@cache
def _accepting_script() -> str:
    rules = orjson.loads(vendored_script("autoconsent/rules.json"))["autoconsent"]
    accepting = {"autoconsent": [it for it in rules if it.get("optIn") and not it.get("cosmetic")]}
    library = vendored_script("autoconsent/autoconsent.cjs.js")
    return (
        f"__crawlyard.accept(((module) => {{{library}\n; return module.exports }})({{}}),"
        f" {orjson.dumps(accepting).decode()})"
    )
