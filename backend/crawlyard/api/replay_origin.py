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
