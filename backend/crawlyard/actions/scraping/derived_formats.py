"""Adds the formats that are made from a page's markdown: the model's, and change tracking."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.scraping.questions import ModelSession, questions_in, why_unreadable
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
        """Adds them to `document`, and drops its markdown if that was only made for their sake."""
        session = ModelSession(self._settings, self._scraper, org_id, document, deadline, is_batch)
        questions = questions_in(options)
        about_changes = questions.pop("changeTracking", None)
        if questions and (reason := why_unreadable(document)):
            warn(document, f"{reason}, so the model was not asked for {', '.join(questions)}.")
        else:
            for name, question in questions.items():
                key = "answer" if name == "question" else name
                document[key] = await session.value(question, document["markdown"])
        # Last, so that a scrape that fails does not use up a change that nobody was told of.
        if tracking := options.format("changeTracking"):
            await self._change_tracking.track(session, tracking, about_changes)
        if not options.format("markdown"):
            document.pop("markdown", None)
