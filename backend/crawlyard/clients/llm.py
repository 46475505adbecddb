"""Asks any server that speaks OpenAI's chat completions, and bears with their differences."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
import structlog

from crawlyard.clients.tls import certificate_problem, trusting_connector
from crawlyard.clock import Deadline
from crawlyard.errors import CrawlyardError, Invalid, Throttled, Unavailable, Unprocessable
from crawlyard.settings import Settings

log = structlog.get_logger()
MAX_REPLY_BYTES = 2**20
PAUSES = (0.5, 2.0)
"""Before each further attempt at a server that is busy or away, unless it names its own."""
Message = dict[str, str]
# Servers share no code for either of these, so their words are all there is to go by.
_ABOUT_CONTEXT = re.compile(
    r"context[ _](length|size|window)|n_ctx|(prompt|input) is too (long|large)"
    r"|too many tokens|max(imum)?[ _]model[ _]len|`inputs` (tokens|must have)",
    re.IGNORECASE,
)
_ABOUT_FORMAT = re.compile(r"response_format|schema|grammar", re.IGNORECASE)


class ContextTooSmall(Exception):
    """The prompt does not fit in the model's context."""


@dataclass(frozen=True)
class Completion:
    """What the model wrote, and the tokens that the server counted."""

    text: str
    is_cut_off: bool
    input_tokens: int
    output_tokens: int
    is_from_ollama: bool


@dataclass(frozen=True)
class _Reply:
    status: int
    """0 if there was none."""
    body: bytes
    retry_after: str = ""


def require_model(settings: Settings) -> None:
    if not (settings.llm_url and settings.llm_model):
        advice = "set CRAWLYARD_LLM_URL and CRAWLYARD_LLM_MODEL"
        raise Invalid("llm_unavailable", f"This needs a language model: {advice}.")


class LlmClient:
    """Talks to the operator's model server, and retries without what it does not support."""

    def __init__(self, settings: Settings) -> None:
        self.model = settings.llm_model or ""
        self._url = f"{(settings.llm_url or '').rstrip('/')}/chat/completions"
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else ""
        self._session = aiohttp.ClientSession(
            connector=trusting_connector(settings.ca_bundle),
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=aiohttp.ClientTimeout(sock_connect=5),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def complete(
        self,
        messages: list[Message],
        schema: dict[str, Any] | None,
        deadline: Deadline,
        max_tokens: int | None = None,
    ) -> Completion:
        """Has the model continue the messages, or raises ContextTooSmall.

        With a `schema`, even an empty one, it asks for JSON.
        """
        wishes = {"temperature": 0} | ({"max_tokens": max_tokens} if max_tokens else {})
        # A refusal is not remembered: it may be of this one schema, and costs the server nothing.
        formats, pauses = _response_formats(schema), list(PAUSES)
        while True:
            request = {"model": self.model, "messages": messages, **wishes}
            reply = await self._post(request | ({"response_format": formats[0]} if formats else {}))
            if reply.status == 200:
                return _completion(reply.body)
            said = reply.body[:10_000].decode(errors="replace")
            is_refusal = reply.status in (400, 422, 501)
            if reply.status == 413 or (reply.status != 429 and _ABOUT_CONTEXT.search(said)):
                raise ContextTooSmall
            if is_refusal and (refused := next((it for it in wishes if it in said), None)):
                del wishes[refused]
            elif formats and (is_refusal or (reply.status == 500 and _ABOUT_FORMAT.search(said))):
                del formats[0]
            elif (pause := _pause(reply, pauses)) is not None and pause < deadline.left:
                await asyncio.sleep(pause)
            else:
                raise self._failure(reply.status, said)

    async def _post(self, request: dict[str, Any]) -> _Reply:
        payload = aiohttp.BytesPayload(orjson.dumps(request), content_type="application/json")
        try:
            async with self._session.post(self._url, data=payload, allow_redirects=False) as reply:
                body = bytearray()
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise _unusable(f"is larger than {MAX_REPLY_BYTES} bytes")
                return _Reply(reply.status, bytes(body), reply.headers.get("Retry-After", ""))
        except aiohttp.ClientError as error:
            if problem := certificate_problem(error):
                raise Unavailable("llm_failed", f"The model server {problem}.") from None
            # Only its name, because the error holds the request's headers.
            return _Reply(0, type(error).__name__.encode())

    def _failure(self, status: int, said: str) -> CrawlyardError:
        """Logs what the server said, for the operator alone, and makes the caller's error."""
        if status in (401, 403):
            said = ""  # Some quote a part of the key, which no search for it would find.
        shown = said.replace(self._key, "[key]") if self._key else said
        log.warning("the model server failed", status=status, said=shown[:300])
        if status == 429:
            return Throttled("rate_limited", "The model server is busy. Try again in a moment.")
        what = f"answered with status {status}" if status else "cannot be reached"
        return Unavailable("llm_failed", f"The model server {what}. See the scraper's log.")


def _response_formats(schema: dict[str, Any] | None) -> list[dict[str, Any]]:
    """The ways to ask for JSON, strictest first. After the last, only the prompt asks for it."""
    if schema is None:
        return []
    strict = [{"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}]
    loose = [{"type": "json_object"}] if schema.get("type", "object") == "object" else []
    return [*strict, *loose] if schema else [*loose]


def _pause(reply: _Reply, pauses: list[float]) -> float | None:
    """How long to wait before another attempt, or None if it is of no use.

    It uses up one of `pauses`.
    """
    if not pauses or not (reply.status in (0, 408, 429) or reply.status >= 500):
        return None
    own = pauses.pop(0)
    return float(reply.retry_after) if re.fullmatch(r"[0-9]{1,9}", reply.retry_after) else own


def _completion(body: bytes) -> Completion:
    try:
        reply = orjson.loads(body)
        choice = reply["choices"][0]
        text = choice["message"].get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unusable("is not a chat completion") from None
    return Completion(
        text,
        choice.get("finish_reason") == "length",
        _tokens(reply.get("usage"), "prompt_tokens"),
        _tokens(reply.get("usage"), "completion_tokens"),
        reply.get("system_fingerprint") == "fp_ollama",
    )


def _tokens(usage: object, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and 0 <= count < 2**31 else 0


def _unusable(how: str) -> Unprocessable:
    return Unprocessable("extraction_failed", f"The model server's reply {how}.")
