"""Keeps the one-time tickets with which the scraper fetches a large document."""

import hashlib
import secrets
from uuid import UUID

from crawlyard.clock import after, now
from crawlyard.protocol.parsing import Ticket
from crawlyard.storage.locations import Location
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import setting
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

TICKET_SECONDS = 120

TICKETS = CollectionSchema(
    "tickets",
    owner=Owner.org(),
    exported=False,
    indexes=[index("org_id"), EXPIRING],
    hashed=["_id"],
)


class TicketStore:
    def __init__(self, database: Database) -> None:
        self._tickets = database[TICKETS]

    async def issue(self, org_id: UUID, location: Location, size: int) -> Ticket:
        ticket = Ticket(secret=secrets.token_urlsafe(32), size=size)
        row = {
            "org_id": org_id,
            "location": vars(location),
            "size": size,
            "expires": after(TICKET_SECONDS),
        }
        await self._tickets.insert({"_id": _digest(ticket.secret), "is_spent": False, **row})
        return ticket

    async def redeem(self, secret: str) -> tuple[Location, int] | None:
        """Spends the ticket, and gives the place and size of the object that it is for."""
        valid = {"_id": _digest(secret), "is_spent": False, "expires": {"$gt": now()}}
        row = await self._tickets.update_and_get(valid, setting(is_spent=True))
        return (Location(**row["location"]), row["size"]) if row else None


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
