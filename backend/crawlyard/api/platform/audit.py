from typing import Any
from uuid import UUID

from crawlyard.api.access import Owner, ThePlatform
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.routing import public_router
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
    member: Owner,
    window: Paging,
    platform: ThePlatform,
    action: str | None = None,
    userid: UUID | None = None,
) -> Paged[AuditEntryOut]:
    """Newest first."""
    found = await platform.audit.page(member.org_id, action, userid, window)
    keys = await platform.api_keys.by_id(member.org_id, {it.actor_id for it in found.entries})
    shown = (
        AuditEntryOut.model_validate({**dict(it), "api_key": keys.get(it.actor_id)})
        for it in found.entries
    )
    return paged(shown, found.total, window)
