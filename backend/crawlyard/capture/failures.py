"""Says why a URL gave no response, in words for the person who reads the report."""

import os
import socket
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Literal

import aiohttp

from crawlyard.clock import now
from crawlyard.egress.connector import refusal_in
from crawlyard.egress.proxies import ProxyFailed, ProxyUnreachable
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.scope import Skip

MAX_ATTEMPTS = 3
MAX_RETRY_AFTER = 600
Cause = Literal["guard", "dns", "tls", "timeout", "proxy"]
RETRIED_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


class FetchFailed(Exception):
    """An attempt gave no usable response. `reason` is for people, and `cause` for code."""

    def __init__(
        self,
        reason: str,
        *,
        transient: bool,
        retry_after: float | None = None,
        status: int = 0,
        cause: Cause | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.transient = transient
        self.status = status
        self.cause = cause
        self.retry_after = retry_after

    def delay_before_retry(self, attempt: int) -> float | None:
        """The seconds to wait after this attempt (the first is 1), or None after the last."""
        if not self.transient or attempt >= MAX_ATTEMPTS:
            return None
        return max(self.retry_after or 0, 2.0 ** (attempt - 1))


class RedirectLoop(FetchFailed):
    """Redirects went round in a circle, or on for too long."""

    def __init__(self, url: str) -> None:
        super().__init__(f"Redirect loop at {url}", transient=False)


class NotFetched(Exception):
    """A rule, or the end of the crawl, kept us from asking for `url`."""

    def __init__(self, url: str, skip: Skip, detail: str | None = None) -> None:
        super().__init__(skip)
        self.url = url
        self.skip = skip
        self.detail = detail

    def as_outcome(self, entry: Entry) -> Settled:
        detail = self.detail
        if detail and self.url != entry.url:
            detail = f"it redirects to {self.url[:500]}, and {detail}"
        return Settled(entry, "skipped", self.skip, attempts=0, detail=detail)


def explain(error: Exception) -> FetchFailed:
    """Turns an error of the HTTP client into a failure that a user can act on."""
    if refusal := refusal_in(error):
        return FetchFailed(f"Refused: {refusal}", transient=False, cause="guard")
    if isinstance(error, ProxyUnreachable | aiohttp.ClientProxyConnectionError):
        return FetchFailed("The proxy cannot be reached", transient=True, cause="proxy")
    if isinstance(error, ProxyFailed):
        return FetchFailed(str(error), transient=True)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return FetchFailed(f"The proxy refused: status {error.status}", transient=True)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return bad_certificate(certificate_fault(error))
    if isinstance(error, aiohttp.ClientSSLError):
        return FetchFailed(f"TLS handshake failed: {error.os_error}", transient=False, cause="tls")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        transient = error.os_error.errno == socket.EAI_AGAIN
        return FetchFailed(f"Host name not found: {error.host}", transient=transient, cause="dns")
    if isinstance(error, TimeoutError):
        return FetchFailed("Timed out waiting for the server", transient=True, cause="timeout")
    if isinstance(error, aiohttp.ClientConnectorError):
        detail = os.strerror(error.errno) if error.errno else str(error.os_error)
        return FetchFailed(f"Could not connect: {detail or 'the server hung up'}", transient=True)
    if isinstance(error, aiohttp.ClientResponseError):
        return FetchFailed(f"Not a valid HTTP response: {error.message[:200]!r}", transient=False)
    if isinstance(error, ValueError):
        return FetchFailed(f"The URL cannot be requested: {error!r:.200}", transient=False)
    return FetchFailed("The connection was dropped before a response came", transient=True)


def certificate_fault(error: aiohttp.ClientConnectorCertificateError) -> str:
    cause = error.certificate_error
    return str(getattr(cause, "verify_message", cause)).rstrip(".")


def bad_certificate(fault: str, *, transient: bool = False) -> FetchFailed:
    advice = "To accept it, turn on config.skipTlsVerification (in a scrape, skipTlsVerification)."
    return FetchFailed(f"Bad TLS certificate: {fault}. {advice}", transient=transient, cause="tls")


def parse_retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, up to a limit, or None."""
    if not header:
        return None
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now()).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER)
