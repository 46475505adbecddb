"""What the scraper is asked. Each call is a POST of one line of JSON, and any bytes after it."""

from typing import Any, ClassVar
from uuid import UUID

from pydantic import BaseModel

from crawlyard import errors
from crawlyard.egress.connector import EgressPolicy
from crawlyard.protocol.scrape_options import ScrapeOptions

Document = dict[str, Any]
"""Firecrawl's, under its names on the wire."""
REFUSED_STATUS = 422
_CODES = {"dns": "SCRAPE_DNS_RESOLUTION_ERROR", "tls": "SCRAPE_SSL_ERROR"}


class Call(BaseModel):
    """What every call to the scraper has. Each kind of call has a `path` of its own."""

    path: ClassVar[str]
    org_id: UUID
    seconds: float
    """What is left of the caller's deadline."""
    is_batch: bool = False
    """Nobody waits on it, so it may not use what is reserved for those who do."""


class FetchingCall(Call):
    """A call for which the scraper fetches from a site, under these rules for egress."""

    url: str
    egress: EgressPolicy
    proxies: list[str] = []


class ScrapeCall(FetchingCall):
    """Asks the scraper to fetch and convert one page."""

    path = "/scrape"
    options: ScrapeOptions


class ConvertCall(Call):
    """Asks the scraper to convert a page that is already fetched. Its bytes are the page's."""

    path = "/convert"
    url: str
    content_type: str
    options: ScrapeOptions


class LoadCall(Call):
    """Asks how many of its places an organisation has taken."""

    path = "/load"


class Refusal(BaseModel):
    """An error, on its way from the scraper to whoever called."""

    kind: str
    code: str
    message: str

    @classmethod
    def of(cls, error: errors.CrawlyardError) -> "Refusal":
        return cls(kind=type(error).__name__, code=error.code, message=str(error))

    def error(self) -> errors.CrawlyardError:
        kind: type[errors.CrawlyardError] = getattr(errors, self.kind, errors.CrawlyardError)
        return kind(self.code, self.message)


def warn(document: Document, *warnings: str) -> None:
    """Adds warnings to a document's `warning`, which is one text because clients show only one."""
    if said := " ".join(filter(None, [document.get("warning"), *warnings])):
        document["warning"] = said


def no_response(cause: str | None, reason: str) -> errors.CrawlyardError:
    """The caller's error for a failed fetch.

    It never becomes a 502, after which clients would send the call again.
    """
    if cause == "timeout":
        return timed_out()
    if cause == "guard":
        return errors.Forbidden("address_refused", reason)
    return errors.Unprocessable(_CODES.get(cause or "", "target_unreachable"), reason)


def timed_out() -> errors.TimedOut:
    return errors.TimedOut("SCRAPE_TIMEOUT", "The call did not finish within its `timeout`.")
