"""Archived pages run scripts, so replay has origins of its own, where nothing else is served."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from crawlyard.api.errors import error_response
from crawlyard.errors import NotFound

_ORG = r"(?P<org>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_ON_THIS_MACHINE = "*.localhost"


@dataclass(frozen=True)
class ReplayOrigins:
    template: str | None
    """The operator's choice. `*` stands for an organisation's id."""

    def pattern(self, asked: str) -> str | None:
        """For a browser that has the UI from the origin `asked`."""
        if self.template:
            return self.template.rstrip("/")
        try:
            parts = urlsplit(asked)
            port, host = f":{parts.port}" if parts.port else "", parts.hostname or ""
            is_local = host == "localhost" or ip_address(host).is_loopback
        except ValueError:
            return None
        return f"http://{_ON_THIS_MACHINE}{port}" if is_local else None

    def of_org(self, asked: str, org_id: UUID) -> str | None:
        pattern = self.pattern(asked)
        return pattern and pattern.replace("*", str(org_id))

    def hosts(self) -> re.Pattern[str]:
        """Matches their Host headers."""
        parts = urlsplit(self.template or f"http://{_ON_THIS_MACHINE}")
        host = re.escape(parts.hostname or "").replace(r"\*", _ORG)
        # A single origin may differ from the UI's by its port alone.
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else "(:80|:443)?"
        return re.compile(host + (r"(:\d+)?" if "<org>" in host else port), re.IGNORECASE)


class SeparateReplay:
    """A replay origin has the player and its organisation's files. No other has the player."""

    def __init__(self, app: ASGIApp, origins: ReplayOrigins, port: int | None) -> None:
        self._app = app
        self._hosts = origins.hosts()
        self._port = port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._allows(scope):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            message = "This is not served here: replay has an origin of its own."
            await error_response(NotFound("wrong_origin", message))(scope, receive, send)

    def _allows(self, scope: Scope) -> bool:
        path: str = scope["path"]
        if host := self._hosts.fullmatch(Headers(scope=scope).get("host", "")):
            org = host.groupdict().get("org")
            return path.startswith(("/replay/", f"/data/{org.lower()}/" if org else "/data/"))
        return not path.startswith("/replay/") and scope["server"][1] != self._port
