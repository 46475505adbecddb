"""Does what a reader would do on a page, so that it loads all that it has."""

from collections.abc import Callable, Collection
from time import monotonic

from crawlyard.capture.browser.tab import Tab
from crawlyard.content.css import css_references
from crawlyard.content.html import resolve_all
from crawlyard.protocol.config import CrawlConfig

STEP_SECONDS = 1
"""For each screenful of a page that is never quiet, which would otherwise get no further."""


async def run_behaviours(
    tab: Tab,
    is_busy: Callable[[], bool],
    config: CrawlConfig,
    names: Collection[str],
    deadline: float,
    stop: Callable[[], bool],
    quiet: bool,
) -> bool:
    """Scrolls the page and plays its media.

    It gives False if the page was still busy at the deadline.
    """
    restless = not quiet

    def left() -> float:
        return 0 if stop() else deadline - monotonic()

    selectors = config.link_selectors
    while "autoscroll" in names and left() > 0 and any(await tab.ask_all("scroll", selectors)):
        seconds = min(left(), STEP_SECONDS) if restless else left()
        quiet = await tab.settle(seconds, is_busy, stop)
    if "autoplay" in names and any(await tab.ask_all("play")):
        quiet = False
    return left() > 0 and (quiet or await tab.settle(left(), is_busy, stop))


async def variant_urls(tab: Tab) -> tuple[list[str], list[str]]:
    """What the page would load on another screen, and what its scripts may load later."""
    urls, guesses = [], []
    for found in await tab.ask_all("variants"):
        in_styles = (reference for css in found["css"] for reference in css_references(css))
        urls += resolve_all(found["base"], [*found["urls"], *in_styles])
        guesses += resolve_all(found["base"], found["guesses"])
    return urls, guesses
