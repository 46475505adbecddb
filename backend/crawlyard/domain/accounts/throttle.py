"""Counts failed logins for each address, whether or not it has an account."""

from crawlyard.clock import after, now
from crawlyard.domain.accounts.users import User
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner

MAX_FAILURES = 5
LOCK_SECONDS = 3600

LOGIN_FAILURES = CollectionSchema(
    "login_failures", owner=Owner.platform(), exported=False, indexes=[EXPIRING]
)


def confirmation_key(user: User) -> str:
    """Names the count of a logged-in user's wrong passwords.

    Addresses are lower-cased, so nobody can log in under this name.
    """
    return f"USER {user.id} {user.session_epoch}"


class LoginThrottle:
    def __init__(self, database: Database) -> None:
        self._failures = database[LOGIN_FAILURES]

    async def is_locked(self, email: str) -> bool:
        locked = {"_id": email, "count": {"$gte": MAX_FAILURES}, "expires": {"$gt": now()}}
        return await self._failures.exists(locked)

    async def record_failure(self, email: str) -> int:
        """Counts a failure, and returns how many there have been in a row."""
        earlier = {"$cond": [{"$gt": ["$expires", now()]}, "$count", 0]}
        update = [{"$set": {"count": {"$add": [earlier, 1]}, "expires": after(LOCK_SECONDS)}}]
        row = await self._failures.update_and_get({"_id": email}, update, upsert=True)
        return int(row["count"]) if row else 1

    async def clear(self, email: str) -> None:
        await self._failures.delete({"_id": email})
