"""Serves `/mcp` to the holders of API keys.

The SDK takes long to import and much memory, so that waits for the first caller with a key.
"""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.wiring import Wiring

if TYPE_CHECKING:
    from crawlyard.api.mcp.server import McpServer


def install_mcp(app: FastAPI, wiring: Wiring) -> None:
    endpoint = _Endpoint(wiring)
    # Both, because clients do not follow a redirect with their key.
    app.router.routes += [Route(path, endpoint, name="mcp") for path in ("/mcp", "/mcp/")]


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class _Endpoint:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._authentication = wiring.get(Authentication)
        self._server: McpServer | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._authentication.key_holder(bearer_token(Request(scope)), "mcp", None)
        if self._server is None:
            module = await asyncio.to_thread(import_module, "crawlyard.api.mcp.server")
            self._server = self._wiring.get(module.McpServer)
        await self._server.answer(scope, receive, send)
