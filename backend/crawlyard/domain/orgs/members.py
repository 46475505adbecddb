from collections.abc import Collection
from enum import IntEnum
from uuid import UUID

from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Database, Duplicate


class Role(IntEnum):
    VIEWER = 10
    CRAWLER = 20
    OWNER = 40
    SUPERUSER = 100


class MemberStore:
    def __init__(self, database: Database) -> None:
        self._members = database["memberships"]

    async def add(self, org_id: UUID, user_id: UUID, role: Role) -> None:
        try:
            await self._members.insert({"org_id": org_id, "user_id": user_id, "role": role})
        except Duplicate:
            raise Invalid("user_already_is_org_member", "This user is already a member.") from None

    async def role(self, org_id: UUID, user_id: UUID) -> Role | None:
        row = await self._members.find_one({"org_id": org_id, "user_id": user_id})
        return None if row is None else Role(row["role"])

    async def roles_of_user(self, user_id: UUID) -> dict[UUID, Role]:
        rows = await self._members.find({"user_id": user_id})
        return {row["org_id"]: Role(row["role"]) for row in rows}

    async def roles_in(self, org_ids: Collection[UUID]) -> dict[UUID, dict[UUID, Role]]:
        roles: dict[UUID, dict[UUID, Role]] = {org_id: {} for org_id in org_ids}
        for row in await self._members.find({"org_id": {"$in": list(org_ids)}}):
            roles[row["org_id"]][row["user_id"]] = Role(row["role"])
        return roles
