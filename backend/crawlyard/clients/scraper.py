"""Asks the scraper role, over connections that stay open."""

from typing import Any

import aiohttp
import orjson
import structlog

from crawlyard.clients.tls import trusting_connector
from crawlyard.errors import Unavailable, Unprocessable
from crawlyard.protocol.scraping import REFUSED_STATUS, Call, Refusal, timed_out
from crawlyard.settings import Settings

GRACE_SECONDS = 1
"""The scraper keeps the deadline itself, and can say more about a call that missed it."""


class ScraperAway(Unavailable):
    """The scraper did not answer. That is no fault of the call, which can be made again."""


class ScraperClient:
    """Sends calls to the scraper role."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.scraper_url
        self._token = settings.scraper_token
        self._ca_bundle = settings.ca_bundle
        self._session: aiohttp.ClientSession | None = None

    def require(self) -> None:
        """Raises unless a scraper is set up."""
        if not (self._url and self._token):
            advice = "set CRAWLYARD_SCRAPER_URL and CRAWLYARD_SCRAPER_TOKEN"
            raise ScraperAway("scraper_unavailable", f"The scraper is not set up: {advice}.")

    async def ask(self, call: Call, data: bytes = b"") -> Any:
        """Sends a call and returns its result.

        The scraper's errors are raised as they were there.
        """
        self.require()
        url = f"{(self._url or '').rstrip('/')}{call.path}"
        timeout = aiohttp.ClientTimeout(total=call.seconds + GRACE_SECONDS, sock_connect=3)
        body = b"\n".join([call.model_dump_json().encode(), data])
        try:
            async with self._http().post(
                url, data=aiohttp.BytesPayload(body), timeout=timeout
            ) as reply:
                content = await reply.read()
        except aiohttp.ClientError as error:
            raise _away(f"{type(error).__name__} {error}") from None
        except TimeoutError:
            raise timed_out() from None
        if reply.status == REFUSED_STATUS:
            raise Refusal.model_validate_json(content).error()
        if reply.status in (413, 500):
            raise Unprocessable("scraper_failed", "The scraper could not handle it. See its log.")
        if reply.status != 200:
            raise _away(f"status {reply.status}")
        return orjson.loads(content)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _http(self) -> aiohttp.ClientSession:
        if self._session is None:
            token = self._token.get_secret_value() if self._token else ""
            self._session = aiohttp.ClientSession(
                connector=trusting_connector(self._ca_bundle),
                headers={"Authorization": f"Bearer {token}"},
            )
        return self._session


def _away(reason: str) -> Unavailable:
    structlog.get_logger().warning("the scraper is away", error=reason)
    return ScraperAway("scraper_unavailable", "The scraper is away. Try again in a moment.")
