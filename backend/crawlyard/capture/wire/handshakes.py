"""Learns what each HTTPS site needs beyond an ordinary handshake and HTTP/1.1.

An ordinary site pays nothing for this: only a failure leads to further connections.
"""

import asyncio
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

import aiohttp

from crawlyard.capture.failures import FetchFailed, bad_certificate, certificate_fault, explain
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import REDIRECT_STATUSES
from crawlyard.capture.wire.client import SAFE_METHODS, Client, Outgoing
from crawlyard.capture.wire.connection import Reply
from crawlyard.capture.wire.tls import TlsChoice, site_context
from crawlyard.egress.connector import EgressPolicy
from crawlyard.urls.parse import origin_of, resolve

MAX_CHANGES = 4
ISSUER_SECONDS = 15
MAX_ISSUER_BYTES = 2**18
MAX_ISSUER_REDIRECTS = 5
KEEP_SITE_SECONDS = 3600
KEEP_REFUSAL_SECONDS = 30
KEEP_PASSING_REFUSAL_SECONDS = 0.5
"""Long enough for the requests that have waited, and over before their next attempt."""

# OpenSSL's codes for faults that another intermediate can mend: the issuer is unknown, the chain
# ends in an unknown root, or something in it has expired.
_EXPIRED = 10
_CHAIN_FAULTS = frozenset({2, 20, 21, 19, _EXPIRED})
_WRONG_VERSION = frozenset({426, 505})
_MAYBE_WRONG_VERSION = frozenset({400, 403, 421})

OnBadCertificate = Callable[[str, str], None]
"""Is told the origin and the fault of each bad certificate that is accepted."""


@dataclass(slots=True)
class _Site:
    choice: TlsChoice
    known_until: float
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Requests that fail together wait while one of them finds out why."""
    has_answered: bool = False
    asked_for_http2: bool = False
    refusal: FetchFailed | None = None
    """Why no issuer could mend its chain. It holds until `refused_until`."""
    refused_until: float = 0


class Handshakes:
    """Sends HTTPS requests, and after a failure tries what a browser would have done."""

    def __init__(self, policy: EgressPolicy, on_bad_certificate: OnBadCertificate | None) -> None:
        self._policy = policy
        self._on_bad_certificate = on_bad_certificate
        self._sites: Recent[_Site] = Recent(10_000)

    async def send(self, client: Client, outgoing: Outgoing) -> Reply:
        origin = origin_of(outgoing.url)
        site = self._sites.get(origin)
        if site is None or site.known_until < monotonic():
            site = _Site(_first_choice(origin), monotonic() + KEEP_SITE_SECONDS)
            self._sites.put(origin, site)
        for _ in range(MAX_CHANGES):
            choice = site.choice
            try:
                reply = await client.send(outgoing, self._context(choice))
            except aiohttp.ClientError as error:
                async with site.turn:
                    if site.choice == choice:
                        await self._learn(client, outgoing, site, error)
                # A request that was dropped may have had its effect.
                is_unsent = isinstance(error, aiohttp.ClientConnectorError)
                is_harmless = is_unsent or isinstance(error, aiohttp.ClientResponseError)
                if site.choice == choice or not (is_harmless or outgoing.method in SAFE_METHODS):
                    raise
            else:
                if not await self._wants_http2(client, outgoing, site, reply):
                    site.has_answered = True
                    return reply
                reply.close()
        return await client.send(outgoing, self._context(site.choice))

    def _context(self, choice: TlsChoice) -> ssl.SSLContext:
        return site_context(choice, self._policy.extra_certificates)

    async def _learn(
        self, client: Client, outgoing: Outgoing, site: _Site, error: aiohttp.ClientError
    ) -> None:
        """Changes the site's choice, if another one may get past this error."""
        cause = getattr(error, "os_error", None)
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            if not self._policy.verifies_tls:
                site.choice = site.choice._replace(verifies=False)
                if self._on_bad_certificate:
                    self._on_bad_certificate(origin_of(outgoing.url), certificate_fault(error))
            elif _code_of(error) in _CHAIN_FAULTS:
                await self._complete_chain(client, outgoing, site, error)
        elif getattr(cause, "reason", None) == "DH_KEY_TOO_SMALL":  # Browsers offer no DHE.
            site.choice = site.choice._replace(offers_dhe=False)
        elif not site.has_answered and _was_reached(error):
            await self._ask_for_http2(client, outgoing.url, site)

    async def _wants_http2(
        self, client: Client, outgoing: Outgoing, site: _Site, reply: Reply
    ) -> bool:
        """Whether the reply may refuse HTTP/1.1 as such, and the site speaks HTTP/2."""
        may_refuse = reply.status in _MAYBE_WRONG_VERSION and not site.has_answered
        if reply.delivery.is_http2 or not (may_refuse or reply.status in _WRONG_VERSION):
            return False
        try:
            async with site.turn:
                await self._ask_for_http2(client, outgoing.url, site)
        except BaseException:
            reply.close()
            raise
        return site.choice.offers_http2

    async def _ask_for_http2(self, client: Client, url: str, site: _Site) -> None:
        if site.asked_for_http2:
            return
        offer = site.choice._replace(offers_http2=True)
        try:
            shown = await client.shake_hands(url, self._context(offer._replace(verifies=False)))
        except (aiohttp.ClientError, OSError):
            return
        site.asked_for_http2 = True
        if shown.is_http2:
            site.choice = offer

    async def _complete_chain(
        self,
        client: Client,
        outgoing: Outgoing,
        site: _Site,
        error: aiohttp.ClientConnectorCertificateError,
    ) -> None:
        """Adds issuers to the site's choice until its certificate is good, or else raises."""
        from crawlyard.capture.wire.issuers import has_expired, missing_issuers  # Slow to import.

        if site.refusal and monotonic() < site.refused_until:
            raise FetchFailed(site.refusal.reason, transient=site.refusal.transient, cause="tls")
        failures: list[FetchFailed] = []

        async def download(url: str) -> bytes:
            try:
                return await self._download(client, url, outgoing)
            except FetchFailed as failure:
                failure.reason = f"{url[:200]} did not give the issuer: {failure.reason}"
                failures.append(failure)
                return b""

        choice = site.choice._replace(issuers=())
        shown = await client.shake_hands(
            outgoing.url, self._context(choice._replace(verifies=False))
        )
        faults = _CHAIN_FAULTS - {_EXPIRED} if has_expired(shown.certificates) else _CHAIN_FAULTS
        mendable = shown.certificates if _code_of(error) in faults else []
        async for issuer in missing_issuers(mendable, download):
            choice = choice._replace(issuers=(*choice.issuers, issuer))
            try:
                await client.shake_hands(outgoing.url, self._context(choice))
            except aiohttp.ClientConnectorCertificateError as remaining:
                error = remaining
                if _code_of(error) not in faults:
                    break
            else:
                site.choice = choice
                return
        fault = certificate_fault(error) + (f" ({failures[0].reason})" if failures else "")
        is_passing = any(it.transient for it in failures)
        seconds = KEEP_PASSING_REFUSAL_SECONDS if is_passing else KEEP_REFUSAL_SECONDS
        site.refusal = bad_certificate(fault, transient=is_passing)
        site.refused_until = monotonic() + seconds
        raise bad_certificate(fault, transient=is_passing)

    async def _download(self, client: Client, url: str, page: Outgoing) -> bytes:
        """Fetches an issuer's file on the way that the page takes, but with no credentials."""
        agent = {name: it for name, it in page.headers.items() if name.lower() == "user-agent"}
        headers, target = agent | {"Accept-Encoding": "identity"}, resolve(url, url)
        try:
            async with asyncio.timeout(ISSUER_SECONDS):
                for _ in range(MAX_ISSUER_REDIRECTS):
                    if target is None:
                        break
                    choice = _first_choice(origin_of(target))
                    tls = self._context(choice) if target.startswith("https:") else None
                    async with await client.send(Outgoing(target, headers), tls) as reply:
                        if reply.status not in REDIRECT_STATUSES:
                            return await _content_of(reply)
                        target = resolve(target, reply.headers.get("Location", ""))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise explain(error) from error
        raise FetchFailed("It leads nowhere", transient=False)


async def _content_of(reply: aiohttp.ClientResponse) -> bytes:
    if reply.status != 200:
        raise FetchFailed(f"HTTP status {reply.status}", transient=reply.status >= 500)
    content = b""
    while piece := await reply.content.readany():
        content += piece
        if len(content) > MAX_ISSUER_BYTES:
            raise FetchFailed("It is too large", transient=False)
    return content


def _first_choice(origin: str) -> TlsChoice:
    return TlsChoice(has_odd_name="_" in origin)


def _code_of(error: aiohttp.ClientConnectorCertificateError) -> int | None:
    return getattr(error.certificate_error, "verify_code", None)


def _was_reached(error: aiohttp.ClientError) -> bool:
    """Whether it was the site that broke off or made no sense, as one does that wants HTTP/2."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return isinstance(error.os_error, ssl.SSLError | ConnectionResetError)
    return isinstance(
        error, aiohttp.ClientResponseError | aiohttp.ServerDisconnectedError | aiohttp.ClientOSError
    )
