from uuid import UUID

from crawlyard.actions.accounts import api_keys
from crawlyard.api.access import Owner, ThePlatform
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.members import MemberRole
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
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
async def create_api_key(body: NewApiKey, member: Owner, platform: ThePlatform) -> ApiKeyCreated:
    """The key is shown here, and never again."""
    key, secret = await api_keys.create_key(
        platform, member.org_id, body.name, Role(body.role), member.user_id
    )
    member.audited.update(key_id=str(key.id), **body.model_dump())
    return ApiKeyCreated(id=key.id, key=secret)


@router.get("")
async def list_api_keys(member: Owner, window: Paging, platform: ThePlatform) -> Paged[ApiKeyOut]:
    found = await platform.api_keys.page(member.org_id, window)
    return paged(map(ApiKeyOut.model_validate, found.entries), found.total, window)


@router.delete("/{key_id}")
async def revoke_api_key(key_id: UUID, member: Owner, platform: ThePlatform) -> Success:
    """The keys and invitations that were made with it end too."""
    key, ended = await api_keys.revoke_key(platform, member.org_id, key_id)
    member.audited.update(ended, name=key.name)
    return Success()
