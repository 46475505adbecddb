"""Ties keys and invitations to the roles of those who made them."""

from uuid import UUID

from crawlyard.storage.mongo import Database, Row

_SUPERUSER = 100


async def tie_to_makers(database: Database) -> None:
    """Names each invitation's maker, and ends or lowers what exceeds its maker's present role."""
    async for keys in database.named("api_keys").batches({"revoked": False}):
        for key in keys:
            role = await _role_of_maker(database, key["org_id"], key["created_by"])
            change = {"role": min(role, key["role"])} if role else {"revoked": True}
            await database.named("api_keys").update({"_id": key["_id"]}, {"$set": change})
    for invite in await database.named("invites").find({"inviter_id": None}):
        maker = await _inviter(database, invite)
        if maker and (role := await _role_of_maker(database, invite["org_id"], maker)):
            named = {"inviter_id": maker, "role": min(role, invite["role"])}
            await database.named("invites").update({"_id": invite["_id"]}, {"$set": named})
        else:
            await database.named("invites").delete({"_id": invite["_id"]})


async def _role_of_maker(database: Database, org_id: UUID, maker: UUID) -> int | None:
    """The role of the person behind a maker, who may have acted through a chain of keys."""
    while key := await database.named("api_keys").find_one({"_id": maker}):
        maker = key["created_by"]
    if await database.named("users").exists({"_id": maker, "is_superuser": True}):
        return _SUPERUSER
    member = await database.named("memberships").find_one({"org_id": org_id, "user_id": maker})
    return int(member["role"]) if member else None


async def _inviter(database: Database, invite: Row) -> UUID | None:
    """Finds who made an invitation, by the audit log first: an address can have changed."""
    made = {"org_id": invite["org_id"], "action": "invite_user", "details.email": invite["email"]}
    if entry := await database.named("audit_entries").find_one(made, [("at", -1)]):
        actor: UUID = entry["actor_id"]
        return actor
    user = await database.named("users").find_one({"email": invite["inviter_email"]})
    return user["_id"] if user else None
