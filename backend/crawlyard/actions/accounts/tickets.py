"""Wraps a caller's token in a ticket, which may travel in an address where a token must not."""

import base64
from dataclasses import dataclass
from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.logins import invalid_token
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid
from crawlyard.keys import Keys

HANDOVER_SECONDS = 30


class HandoverTickets:
    """Carries a login to another host name of the same server."""

    def __init__(self, keys: Keys) -> None:
        self._cipher = Fernet(base64.urlsafe_b64encode(keys.derive("login-handover")))

    def issue(self, token: str) -> str:
        return self._cipher.encrypt(token.encode()).decode()

    def redeem(self, ticket: str) -> str:
        try:
            return self._cipher.decrypt(ticket.encode(), HANDOVER_SECONDS).decode()
        except InvalidToken:
            raise Invalid("invalid_ticket", "This ticket is not valid, or has expired.") from None


@dataclass
class SocketTickets:
    """Opens one WebSocket, for only as long as the ticket's holder has access."""

    _keys: Keys
    _authentication: Authentication

    def __post_init__(self) -> None:
        # It gives the same ticket each time, so a client that polls sees no new address.
        self._cipher = AESSIV(self._keys.derive("socket-tickets"))

    def issue(self, subject: str, token: str) -> str:
        """Encrypts the caller's token so that it is good for this subject alone."""
        return self._cipher.encrypt(token.encode(), [subject.encode()]).hex()

    async def check(self, ticket: str, subject: str, org_id: UUID, needed: Role) -> None:
        """Raises one of `ACCESS_ENDED` unless the ticket is for this subject and still holds."""
        try:
            token = self._cipher.decrypt(bytes.fromhex(ticket), [subject.encode()])
        except (InvalidTag, ValueError):
            raise invalid_token() from None
        await self._authentication.recheck(token.decode(), org_id, needed)
