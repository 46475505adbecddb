from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role


async def add_member(
    platform: Platform, org_id: UUID, email: str, name: str | None, password: str, role: Role
) -> User:
    """Makes a verified account if the address has none. An existing one keeps its password."""
    hashed = await hash_password(password)

    async def write() -> User:
        user = await platform.users.find_by_email(email)
        if user is None:
            user = User(email=email, name=name or email, password_hash=hashed, is_verified=True)
            await platform.users.add(user)
        await platform.members.add(org_id, user.id, role)
        return user

    return await platform.transaction(write)
