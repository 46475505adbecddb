"""Sends a full-text query to the search role."""

from pathlib import Path

import aiohttp
import structlog

from crawlyard.clients.tls import trusting_connector
from crawlyard.errors import Unavailable
from crawlyard.keys import Keys
from crawlyard.protocol.search import KEY_PURPOSE, SearchQuery, SearchReply

_TIMEOUT = aiohttp.ClientTimeout(total=30, connect=3)


async def ask_search(
    url: str | None, keys: Keys, question: SearchQuery, ca_bundle: Path | None = None
) -> SearchReply:
    if url is None:
        raise Unavailable("search_unavailable", "Search is not set up: set CRAWLYARD_SEARCH_URL.")
    headers = {"Authorization": f"Bearer {keys.sign(KEY_PURPOSE, '')}"}
    try:
        async with (
            aiohttp.ClientSession(
                connector=trusting_connector(ca_bundle),
                timeout=_TIMEOUT,
                headers=headers,
                raise_for_status=True,
            ) as http,
            http.post(f"{url.rstrip('/')}/search", data=question.model_dump_json()) as reply,
        ):
            return SearchReply.model_validate_json(await reply.read())
    except (TimeoutError, aiohttp.ClientError) as error:
        # Not its repr, which has the request's headers.
        structlog.get_logger().warning("search is away", error=f"{type(error).__name__} {error}")
        raise Unavailable(
            "search_unavailable", "The search service is away. Try again in a moment."
        ) from None
