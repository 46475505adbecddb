from uuid import UUID

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.members import MemberRole
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.api_keys import ApiKeyStore
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.wire import Label, Timestamp, WireModel

router = public_router("api keys", "/orgs/{oid}/api-keys")


class NewApiKey(WireModel):
    name: Label
    role: MemberRole


class ApiKeyCreated(WireModel):
    id: UUID
    key: str


class ApiKeyOut(WireModel):
    id: UUID
    name: str
    role: Role
    hint: str
    created: Timestamp
    created_by: UUID
    last_used: Timestamp | None


@router.post("")
async def create_api_key(
    body: NewApiKey, actor: Owner, api_key_service: Use[ApiKeyService]
) -> ApiKeyCreated:
    """The key is shown here, and never again."""
    key, secret = await api_key_service.create_key(
        actor.org_id, body.name, Role(body.role), actor.user_id
    )
    actor.audited.update(key_id=str(key.id), **body.model_dump())
    return ApiKeyCreated(id=key.id, key=secret)


@router.get("")
async def list_api_keys(
    actor: Owner, window: Paging, api_key_store: Use[ApiKeyStore]
) -> Paged[ApiKeyOut]:
    found = await api_key_store.page(actor.org_id, window)
    return paged(map(ApiKeyOut.model_validate, found.entries), found.total, window)


@router.delete("/{key_id}")
async def revoke_api_key(
    key_id: UUID, actor: Owner, api_key_service: Use[ApiKeyService]
) -> Success:
    """The keys and invitations that were made with it end too."""
    key, ended = await api_key_service.revoke_key(actor.org_id, key_id)
    actor.audited.update(ended, name=key.name)
    return Success()
