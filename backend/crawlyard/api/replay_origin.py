"""Archived pages run scripts, so replay has origins of its own, where nothing else is served."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from crawlyard.api.errors import error_response
from crawlyard.domain.items.replay_origins import ReplayOriginStore
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import DatabaseAway

_ORG = r"(?P<org>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_ON_THIS_MACHINE = "*.localhost"
_LOCAL_NAME = r"(?:[a-z0-9-]+\.)*localhost"


@dataclass(frozen=True)
class ReplayOrigins:
    template: str | None
    """The operator's choice. `*` stands for an organisation's id."""

    def pattern(self, asked: str) -> str | None:
        """For a browser that has the UI from the origin `asked`.

        A UI at `crawlyard.localhost` has its archives below that name. They are then on its own
        site, which a browser that blocks third-party storage demands of a frame.
        """
        template = self.template and self.template.rstrip("/")
        try:
            parts = urlsplit(asked)
            port, host = f":{parts.port}" if parts.port else "", parts.hostname or ""
            name = host if re.fullmatch(_LOCAL_NAME, host) else "localhost"
            if host != name and not ip_address(host).is_loopback:
                return template
        except ValueError:
            return template
        scheme = "https" if parts.scheme == "https" else "http"
        chosen = template or f"{scheme}://{_ON_THIS_MACHINE}{port}"
        is_local = urlsplit(chosen).hostname == _ON_THIS_MACHINE
        return chosen.replace("localhost", name) if is_local else chosen

    def of_org(self, asked: str, org_id: UUID) -> str | None:
        pattern = self.pattern(asked)
        return pattern and pattern.replace("*", str(org_id))

    @property
    def single(self) -> str | None:
        """The one name that there is for replay, if the operator has no wildcard."""
        if not self.template or "*" in self.template:
            return None
        return re.sub(r":(80|443)$", "", urlsplit(self.template).netloc.lower())

    def hosts(self) -> re.Pattern[str]:
        """Matches their Host headers."""
        parts = urlsplit(self.template or f"http://{_ON_THIS_MACHINE}")
        host = re.escape(parts.hostname or "").replace(r"\*", _ORG)
        if parts.hostname == _ON_THIS_MACHINE:
            host = rf"{_ORG}\.{_LOCAL_NAME}"
        # A single origin may differ from the UI's by its port alone.
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else "(:80|:443)?"
        return re.compile(host + (r"(:\d+)?" if "<org>" in host else port), re.IGNORECASE)


class SeparateReplay:
    """A replay origin has the player and its organisation's files. No other has the player."""

    def __init__(
        self, app: ASGIApp, origins: ReplayOrigins, owners: ReplayOriginStore, port: int | None
    ) -> None:
        self._app = app
        self._single = origins.single
        self._owners = owners
        self._single_owner: UUID | None = None
        self._hosts = origins.hosts()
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
        if not self._single:
            return host["org"].lower()
        if self._single_owner is None:
            with suppress(DatabaseAway):
                self._single_owner = await self._owners.owner_in_all_orgs(self._single)
        return str(self._single_owner)
