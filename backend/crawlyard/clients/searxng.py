"""Asks a SearXNG for pages of results. The operator chose it, but others wrote what it says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import aiohttp
import orjson
import structlog

from crawlyard.clients.tls import certificate_problem, trusting_connector
from crawlyard.errors import Unavailable
from crawlyard.urls.parse import parse_http_url, split_login

PAGE_SECONDS = 15
MAX_REPLY_BYTES = 4 * 2**20
MAX_HITS_IN_PAGE = 500
MAX_TEXT_LENGTH = 2000
# To SearXNG, words that begin so choose engines, a language or a timeout, or ask for a redirect.
_COMMAND = re.compile(r"(?<!\S)[!:<]\S*")
_RESOLUTION = re.compile(r"(\d{1,6})\s*[x\u00d7]\s*(\d{1,6})")
_LIMITER = (
    "set `server.limiter` and `server.public_instance` to false in its settings.yml, "
    "or add Crawlyard's address to `botdetection.ip_lists.pass_ip` in its limiter.toml"
)
_ADVICE = {
    302: f". If that is its limiter and not a wrong CRAWLYARD_SEARXNG_URL, {_LIMITER}",
    403: ", as when its JSON format is off: add `json` to `search.formats` in its settings.yml",
    429: f", as its limiter does to programs: {_LIMITER}",
}


@dataclass(frozen=True)
class Hit:
    """One result of a web search."""

    url: str
    title: str | None
    text: str | None
    date: str | None
    image_url: str | None
    size: tuple[int, int] | None


@dataclass(frozen=True)
class Results:
    """One page of hits, and the engines that did not answer."""

    hits: list[Hit]
    failed_engines: list[str]


class Searxng:
    """A connection to the operator's SearXNG."""

    def __init__(self, url: str, ca_bundle: Path | None) -> None:
        self._ca_bundle = ca_bundle
        self._url = f"{url.rstrip('/')}/search"

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            connector=trusting_connector(self._ca_bundle),
            timeout=aiohttp.ClientTimeout(total=PAGE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def page(self, text: str, number: int, choices: Mapping[str, str]) -> Results:
        """Fetches one page of results, or raises `search_degraded`.

        `choices` are further parameters of its API.
        """
        query = _COMMAND.sub(lambda word: f'"{word[0]}"', text)
        body = await self._get({**choices, "q": query, "format": "json", "pageno": str(number)})
        try:
            answer = orjson.loads(body)
        except orjson.JSONDecodeError:
            raise _degraded("did not answer in JSON") from None
        if not isinstance(answer, dict) or not isinstance(answer.get("results"), list):
            raise _degraded("answered without a list of results")
        hits = map(_hit, answer["results"][:MAX_HITS_IN_PAGE])
        return Results(list(filter(None, hits)), _engines(answer.get("unresponsive_engines")))

    async def _get(self, parameters: dict[str, str]) -> bytearray:
        body = bytearray()
        try:
            async with self._http.get(self._url, params=parameters, allow_redirects=False) as reply:
                if reply.status != 200:
                    advice = _ADVICE.get(reply.status, "")
                    raise _degraded(f"answered with status {reply.status}{advice}")
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise _degraded(f"answered with more than {MAX_REPLY_BYTES} bytes")
        except TimeoutError:
            raise _degraded(f"did not answer within {PAGE_SECONDS} s") from None
        except aiohttp.ClientError as error:
            # Only its kind, because its text can quote the query.
            raise _degraded(
                certificate_problem(error) or f"is away ({type(error).__name__})"
            ) from None
        return body


def _degraded(what: str) -> Unavailable:
    structlog.get_logger().warning("web search failed", reason=what)
    return Unavailable("search_degraded", f"SearXNG {what}.")


def _hit(result: Any) -> Hit | None:
    if not isinstance(result, dict) or not (url := _web_url(result.get("url"))):
        return None
    size = _RESOLUTION.search(_text(result.get("resolution")) or "")
    return Hit(
        url,
        _text(result.get("title")),
        _text(result.get("content")),
        _text(result.get("publishedDate")),
        _web_url(result.get("img_src")) or _web_url(result.get("thumbnail")),
        (int(size[1]), int(size[2])) if size else None,
    )


def _web_url(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    try:
        # Some engines give images' addresses without a scheme.
        url = parse_http_url(f"https:{value}" if value.startswith("//") else value)
    except ValueError:
        return None
    return split_login(url)[0]


def _text(value: Any) -> str | None:
    return value.strip()[:MAX_TEXT_LENGTH] or None if isinstance(value, str) else None


def _engines(pairs: Any) -> list[str]:
    """The names in SearXNG's list of engines that failed, where each has a name and a reason."""
    if not isinstance(pairs, list):
        return []
    return [str(it[0])[:50] for it in pairs[:20] if isinstance(it, list) and it]
