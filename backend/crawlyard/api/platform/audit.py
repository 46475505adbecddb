from typing import Any
from uuid import UUID

from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.audit.store import AuditStore
from crawlyard.domain.orgs.api_keys import ApiKeyStore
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
    api_key_store: Use[ApiKeyStore],
    audit_store: Use[AuditStore],
    action: str | None = None,
    userid: UUID | None = None,
) -> Paged[AuditEntryOut]:
    """Newest first."""
    found = await audit_store.page(actor.org_id, action, userid, window)
    keys = await api_key_store.by_id(actor.org_id, {it.actor_id for it in found.entries})
    shown = (
        AuditEntryOut.model_validate({**dict(it), "api_key": keys.get(it.actor_id)})
        for it in found.entries
    )
    return paged(shown, found.total, window)
