"""Does what a reader would do on a page, so that it loads all that it has."""

from collections.abc import Callable, Collection
from time import monotonic

from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.content.css import css_references
from crawlyard.content.html import resolve_all

STEP_SECONDS = 1
"""For each screenful of a page that is never quiet, which would otherwise get no further."""


async def run_behaviours(
    tab: Tab,
    traffic: PageTraffic,
    names: Collection[str],
    deadline: float,
    stop: Callable[[], bool],
    *,
    quiet: bool,
) -> bool:
    """Scrolls the page and plays its media.

    It gives False if the page was still busy at the deadline.
    """
    restless = not quiet

    def left() -> float:
        return 0 if stop() else deadline - monotonic()

    while "autoscroll" in names and left() > 0 and any(await tab.ask_all("scroll")):
        seconds = min(left(), STEP_SECONDS) if restless else left()
        quiet = await tab.settle(seconds, traffic.is_busy, stop)
    if "autoplay" in names and any(await tab.ask_all("play")):
        quiet = False
    return left() > 0 and (quiet or await tab.settle(left(), traffic.is_busy, stop))


async def variant_urls(tab: Tab) -> list[str]:
    """What the page would load on another screen: other image sizes, and what styles name."""
    urls = []
    for found in await tab.ask_all("variants"):
        in_styles = (reference for css in found["css"] for reference in css_references(css))
        urls += resolve_all(found["base"], [*found["urls"], *in_styles])
    return urls
