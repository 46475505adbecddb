"""Keeps strangers from flooding a mailbox, since anyone may ask for a link to be mailed."""

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner

MAX_LETTERS = 5

MAIL_COUNTS = CollectionSchema(
    "mail_counts", owner=Owner.platform(), exported=False, indexes=[EXPIRING]
)


class MailLimit:
    def __init__(self, database: Database) -> None:
        self._counts = database[MAIL_COUNTS]

    async def allows(self, key: str, seconds: int) -> bool:
        """Counts a letter, and says whether it is within the limit for this period.

        Asking again does not prolong the period, or a stranger could bar the owner for good.
        """
        is_running = {"$gt": ["$expires", now()]}
        fields = {
            "count": {"$cond": [is_running, {"$add": ["$count", 1]}, 1]},
            "expires": {"$cond": [is_running, "$expires", after(seconds)]},
        }
        row = await self._counts.update_and_get({"_id": key}, [{"$set": fields}], upsert=True)
        return row is None or int(row["count"]) <= MAX_LETTERS
