"""Stops a page's script that never ends, so that the page can be read as it stands."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from crawlyard.capture.browser.devtools import BrowserFailed
from crawlyard.capture.browser.tab import Tab

LOOK_SECONDS = 0.5
FIRST_CPU_SECONDS, LATER_CPU_SECONDS = 4, 0.5
"""How long a script may run without a break. It is CPU time, since a machine may be busy."""
MAX_STOPS = 3
_NEVER_ENDED = "The page's scripts never ended"


class ScriptsNeverEnd(BrowserFailed):
    """A page starts one endless script after another, and would do so at a second try too."""


@contextmanager
def stopping_runaways(tab: Tab) -> Iterator[None]:
    """Watches the tab during the block. `tab.activity` counts the scripts that were stopped."""
    watching = asyncio.create_task(_watch(tab))
    try:
        yield
    except BrowserFailed:
        if tab.activity.stopped_scripts:
            raise ScriptsNeverEnd(_NEVER_ENDED) from None
        raise
    finally:
        watching.cancel()


async def _watch(tab: Tab) -> None:
    with suppress(BrowserFailed):  # Whoever uses the tab meets the same failure.
        for limit in (FIRST_CPU_SECONDS, *[LATER_CPU_SECONDS] * MAX_STOPS):
            while not await _is_stuck(tab, limit):
                pass
            tab.stop_script()
        tab.fail(_NEVER_ENDED)


async def _is_stuck(tab: Tab, cpu_seconds: float) -> bool:
    """Waits for the page to take a break, and gives True if it computes for too long instead."""
    await asyncio.sleep(LOOK_SECONDS)
    if tab.failure:
        raise BrowserFailed(tab.failure)
    ping = asyncio.create_task(_ping(tab))
    try:
        began, last_chance = None, monotonic() + tab.patience / 2
        while not (await asyncio.wait([ping], timeout=LOOK_SECONDS))[0]:
            spent = await _script_seconds(tab)
            began = spent if began is None else began
            # A page that waits for a synchronous request spends nothing.
            if spent - began >= (cpu_seconds if monotonic() < last_chance else 0.05):
                return True
        return False
    finally:
        ping.cancel()


async def _ping(tab: Tab) -> None:
    with suppress(BrowserFailed):
        await tab.evaluate("0")


async def _script_seconds(tab: Tab) -> float:
    """The page's CPU time without that of layout. The browser interrupts a script to tell it."""
    reply = await tab.send("Performance.getMetrics")
    spent: dict[str, float] = {it["name"]: it["value"] for it in reply["metrics"]}
    return spent["ThreadTime"] - spent["LayoutDuration"] - spent["RecalcStyleDuration"]
