"""Carries a login to another host name of the same server, where the web UI moves for replay."""

from crawlyard.actions.accounts.tickets import HandoverTickets
from crawlyard.api.access import LoggedIn, Token
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import Text, WireModel

router = public_router("auth", "/auth/handover")


class Handover(WireModel):
    ticket: Text


class HandedOver(WireModel):
    token: str


@router.post("", include_in_schema=False)
async def begin_handover(_: LoggedIn, token: Token, tickets: Use[HandoverTickets]) -> Handover:
    """The ticket stands for the caller's token for 30 seconds."""
    return Handover(ticket=tickets.issue(token))


@router.post("/redeem", include_in_schema=False)
async def redeem_handover(body: Handover, tickets: Use[HandoverTickets]) -> HandedOver:
    """Gives the same token, so that logging out under either name ends the login under both."""
    return HandedOver(token=tickets.redeem(body.ticket))
