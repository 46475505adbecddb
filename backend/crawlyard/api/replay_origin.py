"""Keeps replay on origins where nothing else is served, because archived pages run scripts."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from crawlyard.actions.items.players import Players
from crawlyard.api.errors import error_response
from crawlyard.errors import NotFound


class SeparateReplay:
    """A replay origin has the player and its organisation's files. No other has the player."""

    def __init__(self, app: ASGIApp, players: Players, port: int | None) -> None:
        self._app = app
        self._players = players
        self._hosts = players.origins.hosts()
        self._port = port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or await self._allows(scope):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            message = "This is not served here: replay has an origin of its own."
            await error_response(NotFound("wrong_origin", message))(scope, receive, send)

    async def _allows(self, scope: Scope) -> bool:
        path: str = scope["path"]
        if host := self._hosts.fullmatch(Headers(scope=scope).get("host", "")):
            return path.startswith(("/replay/", f"/data/{await self._org(host)}/"))
        return not path.startswith("/replay/") and scope["server"][1] != self._port

    async def _org(self, host: re.Match[str]) -> str:
        if self._players.origins.single:
            return str(await self._players.owner_of_single_origin())
        return host["org"].lower()
