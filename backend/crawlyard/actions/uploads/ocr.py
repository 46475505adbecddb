"""Decides whether an upload's scans and pictures are read with OCR, and in which language."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.capabilities import Capabilities
from crawlyard.errors import Invalid, Throttled, TimedOut, Unavailable
from crawlyard.protocol.config import CrawlConfig
from crawlyard.settings import Settings

DEFAULT_LANGUAGE = "eng"
WAIT_SECONDS = 15


@dataclass
class UploadOcr:
    _settings: Settings
    _capabilities: Capabilities

    async def check(self, org_id: UUID, language: str | None) -> str:
        """Gives the language to read in, or raises if this server cannot."""
        language = language or DEFAULT_LANGUAGE
        await self._capabilities.check_tools(org_id, CrawlConfig(ocr=True, ocr_language=language))
        return language

    async def by_default(self, org_id: UUID) -> str | None:
        """Gives the language for an upload that does not say, or None where there is no OCR."""
        if self._settings.scraper_url is None:
            return None
        try:
            # An outage must not hold up the upload. The reading waits it out later.
            with suppress(Unavailable, Throttled, TimedOut, TimeoutError):
                await asyncio.wait_for(self.check(org_id, None), WAIT_SECONDS)
        except Invalid:
            return None
        return DEFAULT_LANGUAGE
