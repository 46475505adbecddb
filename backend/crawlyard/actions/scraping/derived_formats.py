"""The formats that are made from a page's markdown."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.ask_model import Asker, why_unreadable
from crawlyard.actions.scraping.model_checks import questions_in
from crawlyard.actions.scraping.track_changes import track_changes
from crawlyard.clock import Deadline
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, warn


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
    asker = Asker(platform, org_id, document, deadline, is_batch)
    questions = questions_in(options)
    about_changes = questions.pop("changeTracking", None)
    if questions and (reason := why_unreadable(document)):
        warn(document, f"{reason}, so the model was not asked for {', '.join(questions)}.")
    else:
        for name, question in questions.items():
            key = "answer" if name == "question" else name
            document[key] = await asker.value(question, document["markdown"])
    # Last, so that a scrape that fails does not use up a change that nobody was told of.
    if tracking := options.format("changeTracking"):
        await track_changes(asker, tracking, about_changes)
    if not options.format("markdown"):
        document.pop("markdown", None)
