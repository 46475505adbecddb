"""Runs Browsertrix's behaviours for particular sites, and users' own, inside the page."""

from collections.abc import Callable

from crawlyard.capture.browser.tab import Tab
from crawlyard.capture.browser.traffic import PageTraffic
from crawlyard.capture.page import CapturedPage


class SiteBehaviours:
    """What all of a worker's pages share."""

    async def prepare(self, tab: Tab, traffic: PageTraffic, page: CapturedPage) -> "PageBehaviour":
        """Called for each page, before the tab goes there."""
        return PageBehaviour()


class PageBehaviour:
    """The behaviour of one page, if any matches it."""

    async def await_load(self, stop: Callable[[], bool]) -> None:
        """Called after the load event, before the text and the screenshot are taken."""

    async def run(self, deadline: float, stop: Callable[[], bool]) -> bool:
        """Runs the behaviour, and tells whether one has taken the place of scrolling."""
        return False
