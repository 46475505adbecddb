"""The formats that are made from a page's markdown."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.scraping.ask_model import Asker, why_unreadable
from crawlyard.actions.scraping.model_checks import questions_in
from crawlyard.actions.scraping.track_changes import ChangeTracking
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, warn
from crawlyard.settings import Settings


@dataclass
class DerivedFormats:
    _settings: Settings
    _scraper: ScraperClient
    _change_tracking: ChangeTracking

    async def add_derived_formats(
        self,
        org_id: UUID,
        document: Document,
        options: ScrapeOptions,
        deadline: Deadline,
        *,
        is_batch: bool,
    ) -> None:
        """The scraper has made markdown for these, whether or not it was asked for."""
        asker = Asker(self._settings, self._scraper, org_id, document, deadline, is_batch)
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
            await self._change_tracking.track_changes(asker, tracking, about_changes)
        if not options.format("markdown"):
            document.pop("markdown", None)
