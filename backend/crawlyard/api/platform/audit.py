"""The route that lists an organisation's audit log."""

from typing import Any
from uuid import UUID

from crawlyard.actions.orgs.audit_reader import AuditReader
from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("orgs", "/orgs/{oid}")


class ActingKey(WireModel):
    id: UUID
    name: str
    hint: str
    created_by: UUID


class AuditEntryOut(WireModel):
    id: UUID
    at: Timestamp
    action: str
    actor_id: UUID
    actor: str
    api_key: ActingKey | None = None
    details: dict[str, Any]
    request_id: str | None


@router.get("/audit-log")
async def list_audit_log(
    actor: Owner,
    window: Paging,
    audit_log: Use[AuditReader],
    action: str | None = None,
    userid: UUID | None = None,
) -> Paged[AuditEntryOut]:
    """Newest first."""
    found = await audit_log.page(actor, window, action, userid)
    shown = (
        AuditEntryOut.model_validate({**dict(it), "api_key": key}) for it, key in found.entries
    )
    return paged(shown, found.total, window)
