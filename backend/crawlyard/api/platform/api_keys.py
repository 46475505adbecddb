"""Routes for making, listing and revoking an organisation's API keys."""

from uuid import UUID

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.api.access import Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.members import MemberRole
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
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
async def create_api_key(body: NewApiKey, actor: Owner, keys: Use[ApiKeyService]) -> ApiKeyCreated:
    """The key is shown here, and never again."""
    key, secret = await keys.create(actor, body.name, Role(body.role))
    return ApiKeyCreated(id=key.id, key=secret)


@router.get("")
async def list_api_keys(actor: Owner, window: Paging, keys: Use[ApiKeyService]) -> Paged[ApiKeyOut]:
    found = await keys.page(actor, window)
    return paged(map(ApiKeyOut.model_validate, found.entries), found.total, window)


@router.delete("/{key_id}")
async def revoke_api_key(key_id: UUID, actor: Owner, keys: Use[ApiKeyService]) -> Success:
    """The keys and invitations that were made with it end too."""
    await keys.revoke(actor, key_id)
    return Success()
