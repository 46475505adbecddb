from typing import Any
from uuid import UUID

from crawlyard.api.access import Owner, ThePlatform
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.routing import public_router
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("orgs", "/orgs/{oid}")


class AuditEntryOut(WireModel):
    id: UUID
    at: Timestamp
    action: str
    actor_id: UUID
    actor: str
    details: dict[str, Any]
    request_id: str | None


@router.get("/audit-log")
async def list_audit_log(
    member: Owner,
    window: Paging,
    platform: ThePlatform,
    action: str | None = None,
    userid: UUID | None = None,
) -> Paged[AuditEntryOut]:
    """Newest first."""
    found = await platform.audit.page(member.org_id, action, userid, window)
    return paged(map(AuditEntryOut.model_validate, found.entries), found.total, window)
