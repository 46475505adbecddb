"""Mail that has not gone out, for the superuser to see.

Without a mail server, an entry holds the link to pass on. With one, it holds why sending failed.
"""

from datetime import datetime

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Listing, Record, Window, list_records
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner

FAILURE_SECONDS = 7 * 86400
"""Far longer than most links last, because nobody watches the list."""

UNSENT_MAIL = CollectionSchema(
    "unsent_mail",
    owner=Owner.platform(),
    exported=False,
    indexes=[EXPIRING],
    encrypted=["encrypted_link"],
)


class UnsentMail(Record):
    id: str
    to: str
    subject: str
    expires: datetime
    encrypted_link: str | None = None
    error: str | None = None
    last_attempt: datetime | None = None
    next_attempt: datetime | None = None


class UnsentMailStore:
    """Keeps the latest letter for each addressee and subject."""

    def __init__(self, database: Database) -> None:
        self._mail = database[UNSENT_MAIL]

    async def keep(self, to: str, subject: str, encrypted_link: str, expires: datetime) -> None:
        await self._put(to, subject, expires=expires, encrypted_link=encrypted_link)

    async def note_failure(
        self, to: str, subject: str, error: str, next_attempt: datetime | None
    ) -> None:
        attempts = {"last_attempt": now(), "next_attempt": next_attempt}
        await self._put(to, subject, expires=after(FAILURE_SECONDS), error=error, **attempts)

    async def forget(self, to: str, subject: str) -> None:
        await self._mail.delete({"_id": _id(to, subject)})

    async def page(self, window: Window) -> Listing[UnsentMail]:
        where, sort = {"expires": {"$gt": now()}}, [("expires", 1), ("_id", 1)]
        return await list_records(UnsentMail, self._mail, where, sort, window)

    async def _put(self, to: str, subject: str, **fields: object) -> None:
        mail = UnsentMail.model_validate(
            {"id": _id(to, subject), "to": to, "subject": subject, **fields}
        )
        await self._mail.update(
            {"_id": mail.id}, {"$set": mail.model_dump(exclude={"id"})}, upsert=True
        )


def _id(to: str, subject: str) -> str:
    return f"{to} {subject}"
