"""Links that would have been mailed, kept for the superuser when there is no mail server."""

from datetime import datetime

from crawlyard.clock import now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Listing, Record, Window, list_records


class UnsentMail(Record):
    id: str
    to: str
    subject: str
    encrypted_link: str
    expires: datetime


class UnsentMailStore:
    def __init__(self, database: Database) -> None:
        self._mail = database["unsent_mail"]

    async def keep(self, to: str, subject: str, encrypted_link: str, expires: datetime) -> None:
        """Replaces an earlier one of the same kind."""
        mail = {"to": to, "subject": subject, "encrypted_link": encrypted_link, "expires": expires}
        await self._mail.update({"_id": f"{to} {subject}"}, {"$set": mail}, upsert=True)

    async def page(self, window: Window) -> Listing[UnsentMail]:
        where, sort = {"expires": {"$gt": now()}}, [("expires", 1), ("_id", 1)]
        return await list_records(UnsentMail, self._mail, where, sort, window)
