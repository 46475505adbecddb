"""The formats that are made from a page's markdown."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.clock import Deadline
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document


async def add_derived_formats(
    platform: Platform,
    org_id: UUID,
    document: Document,
    options: ScrapeOptions,
    deadline: Deadline,
    *,
    is_batch: bool,
) -> None:
    """The scraper has made markdown for these, whether or not it was asked for."""
    if not options.format("markdown"):
        document.pop("markdown", None)
