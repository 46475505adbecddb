"""Gives each call a fetcher of its own, over connections and host limits that all calls share."""

import asyncio
import math
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

from crawlyard.archive.digests import payload_digest
from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.credentials import Credentials
from crawlyard.capture.failures import FetchFailed
from crawlyard.capture.fetcher import Fetcher, FetchSettings
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.response import Response
from crawlyard.capture.routes import Routes
from crawlyard.capture.sessions import Session, Sessions
from crawlyard.errors import CrawlyardError
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.messages import Grant
from crawlyard.protocol.scraping import FetchingCall, no_response
from crawlyard.scraper.converter import Converter
from crawlyard.settings import Settings
from crawlyard.urls.parse import origin_of, split_login

MAX_BODY_BYTES = 64 * 2**20
TIDY_SECONDS = 60


@dataclass(frozen=True)
class SiteClient:
    """The means by which one call fetches from sites. Its cookies end with the call."""

    url: str
    """The call's, without any login."""
    navigator: Navigator
    session: Session


class _Digester:
    """Hashes a response where a crawl would archive it, so that both give the same digest."""

    async def record(self, response: Response) -> None:
        body = response.body
        if body.on_disk:
            response.digest = await asyncio.to_thread(payload_digest, body.chunks())
        else:
            response.digest = payload_digest(body.chunks())


class SiteClientFactory:
    """Makes each call's `SiteClient`, and keeps the connections and host limits that they share."""

    def __init__(self, settings: Settings, scratch: Path, stack: AsyncExitStack) -> None:
        self._scratch = scratch
        self._stack = stack
        self._routes: dict[str, Routes] = {}
        self._tidied = monotonic()
        # Apart from the budget that crawls share, so that no caller waits behind a batch.
        reserve = Grant(settings.host_concurrency, settings.host_rate, math.inf)
        self._politeness = {
            is_batch: Politeness(self._tidy, grant)
            for is_batch, grant in (
                (False, reserve),
                (True, Grant(1, settings.host_rate, math.inf)),
            )
        }

    async def for_call(
        self,
        call: FetchingCall,
        converter: Converter,
        user_agent: str,
        language: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> SiteClient:
        url, login = split_login(call.url)
        routes = await self._routes_for(call)
        sessions = Sessions(choose_proxy=routes.choose)
        settings = FetchSettings(
            scratch=self._scratch,
            timeout=call.seconds,
            max_bytes=MAX_BODY_BYTES,
            user_agent=user_agent,
            language=language,
            logins={origin_of(url): login} if login else {},
            extra_headers=ExtraHeaders.for_sites_of(headers or {}, [url]),
        )
        fetcher = Fetcher(routes, sessions, self._politeness[call.is_batch], settings)
        credentials = Credentials(None, settings.logins, settings.extra_headers)
        named_url = "" if call.is_batch else url
        guard = ActionGuard(credentials, partial(converter.run, call), named_url=named_url)
        return SiteClient(url, Navigator(fetcher, _Digester(), guard), sessions.current(""))

    async def _routes_for(self, call: FetchingCall) -> Routes:
        """The connections that suit a call: with or without proxies, and with or without TLS
        checks.
        """
        key = repr((call.egress, call.proxies))
        if key not in self._routes:
            routes = await self._stack.enter_async_context(Routes(call.egress, call.proxies))
            self._routes.setdefault(key, routes)
        return self._routes[key]

    def _tidy(self) -> None:
        if monotonic() - self._tidied > TIDY_SECONDS:
            self._tidied = monotonic()
            for politeness in self._politeness.values():
                politeness.forget_idle()


def as_error(failure: FetchFailed) -> CrawlyardError:
    return no_response(failure.cause, failure.reason)
