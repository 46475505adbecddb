"""What the scraper is asked about documents."""

from pydantic import BaseModel

from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Call
from crawlyard.protocol.wire import WireModel

MAX_INLINE_BYTES = 2 * 2**20
PATIENCE_SECONDS = 7 * 86400
"""The wait for a turn is no fault of a file. Its tool's own ceiling still holds."""
NOT_PULLED = "document_not_pulled"
TICKET_PATH = "/internal/document"


class Ticket(BaseModel):
    """Lets the scraper, which has no credentials, pull one object from the api, once."""

    secret: str
    size: int


class ParseCall(Call):
    """Asks the scraper to read a document. Its bytes are the file's, unless it has a ticket."""

    path = "/parse"
    options: ScrapeOptions
    is_thorough: bool
    """Whether OCR and transcription run without being asked for."""
    reading_seconds: float | None = None
    """Unlike `seconds`, these count from the file's turn."""
    ticket: Ticket | None = None


class ToolsCall(Call):
    """Asks the scraper whether the named tools work."""

    path = "/tools"
    names: list[str]


class ToolState(WireModel):
    name: str
    available: bool
    problem: str | None = None
    max_seconds: float | None = None
    languages: list[str] | None = None
    models: dict[str, list[str]] | None = None
    """Each with its languages. The first is the default."""
    speed: float | None = None
    """Seconds of speech a second."""
