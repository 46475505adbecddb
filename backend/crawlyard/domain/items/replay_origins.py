"""Says on which origins archives are replayed, and which organisation has a single one."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import CollectionSchema, Owner

REPLAY_ORIGINS = CollectionSchema("replay_origins", owner=Owner.platform(), exported=False)
"""A row outlives its organisation, so that no other is given the origin."""
_ORG = r"(?P<org>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_ON_THIS_MACHINE = "*.localhost"
_LOCAL_NAME = r"(?:[a-z0-9-]+\.)*localhost"


@dataclass(frozen=True)
class ReplayOrigins:
    template: str | None
    """The operator's choice. `*` stands for an organisation's id."""

    def pattern(self, ui_origin: str) -> str | None:
        """Returns the replay origins for a browser that has the UI from `ui_origin`.

        A UI at `crawlyard.localhost` has its archives below that name. They are then on its own
        site, which a browser that blocks third-party storage demands of a frame.
        """
        template = self.template and self.template.rstrip("/")
        try:
            parts = urlsplit(ui_origin)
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

    def of_org(self, ui_origin: str, org_id: UUID) -> str | None:
        pattern = self.pattern(ui_origin)
        return pattern and pattern.replace("*", str(org_id))

    @property
    def single(self) -> str | None:
        """The one name that there is for replay, if the operator has no wildcard."""
        if not self.template or "*" in self.template:
            return None
        return re.sub(r":(80|443)$", "", urlsplit(self.template).netloc.lower())

    def hosts(self) -> re.Pattern[str]:
        """Returns the pattern of their Host headers."""
        parts = urlsplit(self.template or f"http://{_ON_THIS_MACHINE}")
        host = re.escape(parts.hostname or "").replace(r"\*", _ORG)
        if parts.hostname == _ON_THIS_MACHINE:
            host = rf"{_ORG}\.{_LOCAL_NAME}"
        # A single origin may differ from the UI's by its port alone.
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else "(:80|:443)?"
        return re.compile(host + (r"(:\d+)?" if "<org>" in host else port), re.IGNORECASE)


class ReplayOriginStore:
    """Gives an origin to one organisation for good: its scripts may still run in some browser."""

    def __init__(self, database: Database) -> None:
        self._origins = database[REPLAY_ORIGINS]

    async def claim(self, origin: str, org_id: UUID) -> bool:
        """Takes the origin, and returns False if another organisation was first."""
        first = {"$setOnInsert": {"owner": org_id}}
        await self._origins.update({"_id": origin}, first, upsert=True)
        return await self.owner_in_all_orgs(origin) == org_id

    async def owner_in_all_orgs(self, origin: str) -> UUID | None:
        row = await self._origins.find_one({"_id": origin})
        return row["owner"] if row else None
