"""Refuses a request body that is too large, before it is read whole."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawlyard.api.errors import error_response
from crawlyard.errors import TooLarge

# These read their bodies themselves, and only after the caller is known.
_OWN_LIMIT = re.compile(
    r"/internal/run/\w+|/v[12]/parse|/api/orgs/[^/]+/(files/seedFile|uploads/(stream|formdata))"
)


class BodyLimit:
    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app = app
        self._max_bytes = max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _OWN_LIMIT.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        messages: list[Message] = []
        size, more = 0, True
        while more and max(size, declared) <= self._max_bytes:
            messages.append(await receive())
            size += len(messages[-1].get("body", b""))
            more = messages[-1].get("more_body", False)
        if max(size, declared) > self._max_bytes:
            message = f"A request body may have at most {self._max_bytes} bytes."
            return await error_response(TooLarge("request_too_large", message), scope["path"])(
                scope, receive, send
            )
        messages.reverse()

        async def replay() -> Message:
            return messages.pop() if messages else await receive()

        return await self._app(scope, replay, send)
