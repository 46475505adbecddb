"""Carries a login to another host name of the same server, where the web UI moves for replay."""

import base64

from cryptography.fernet import Fernet, InvalidToken

from crawlyard.api.access import LoggedIn, Token
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.errors import Invalid
from crawlyard.keys import Keys
from crawlyard.protocol.wire import Text, WireModel

router = public_router("auth", "/auth/handover")
TICKET_SECONDS = 30


class Handover(WireModel):
    ticket: Text


class HandedOver(WireModel):
    token: str


@router.post("", include_in_schema=False)
async def begin_handover(_: LoggedIn, token: Token, keys: Use[Keys]) -> Handover:
    """The ticket stands for the caller's token for 30 seconds."""
    return Handover(ticket=_cipher(keys).encrypt(token.encode()).decode())


@router.post("/redeem", include_in_schema=False)
async def redeem_handover(body: Handover, keys: Use[Keys]) -> HandedOver:
    """Gives the same token, so that logging out under either name ends the login under both."""
    try:
        token = _cipher(keys).decrypt(body.ticket.encode(), TICKET_SECONDS)
    except InvalidToken:
        raise Invalid("invalid_ticket", "This ticket is not valid, or has expired.") from None
    return HandedOver(token=token.decode())


def _cipher(keys: Keys) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(keys.derive("login-handover")))
