"""Stores who belongs to each organisation, and in which role."""

from collections.abc import Collection
from enum import IntEnum
from uuid import UUID

from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Database, Duplicate
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

MEMBERSHIPS = CollectionSchema(
    "memberships",
    owner=Owner.org(deleted_early=True),
    exported=True,
    indexes=[unique("org_id user_id"), index("user_id")],
)


class Role(IntEnum):
    VIEWER = 10
    CRAWLER = 20
    OWNER = 40
    SUPERUSER = 100


def require_member_role(role: Role) -> None:
    """Refuses to give a member, an invitation or a key the role that only the superuser has."""
    if role > Role.OWNER:
        raise Invalid("invalid_role", "The role must be viewer, crawler or owner.")


class MemberStore:
    def __init__(self, database: Database) -> None:
        self._members = database[MEMBERSHIPS]

    async def add(self, org_id: UUID, user_id: UUID, role: Role) -> None:
        try:
            await self._members.insert({"org_id": org_id, "user_id": user_id, "role": role})
        except Duplicate:
            raise Invalid("user_already_is_org_member", "This user is already a member.") from None

    async def set_role(self, org_id: UUID, user_id: UUID, role: Role) -> None:
        await self._members.update({"org_id": org_id, "user_id": user_id}, {"$set": {"role": role}})

    async def remove(self, org_id: UUID, user_id: UUID) -> None:
        await self._members.delete({"org_id": org_id, "user_id": user_id})

    async def remove_all(self, org_id: UUID) -> set[UUID]:
        """Removes every member, and returns the users who are left with no organisation."""
        leaving = list((await self.roles_in([org_id]))[org_id])
        await self._members.delete({"org_id": org_id})
        elsewhere = await self._members.find({"user_id": {"$in": leaving}})
        return set(leaving) - {row["user_id"] for row in elsewhere}

    async def owners(self, org_id: UUID) -> int:
        return await self._members.count({"org_id": org_id, "role": Role.OWNER})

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
