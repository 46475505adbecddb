from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import StreamingResponse

from crawlyard.api.services import Use
from crawlyard.domain.tickets.store import TicketStore
from crawlyard.errors import Forbidden
from crawlyard.protocol.parsing import TICKET_PATH
from crawlyard.storage.objects import ObjectStore

router = APIRouter(include_in_schema=False)


@router.post(TICKET_PATH)
async def redeem_ticket(
    object_store: Use[ObjectStore],
    ticket_store: Use[TicketStore],
    authorization: Annotated[str, Header()] = "",
) -> Response:
    span = await ticket_store.redeem(authorization.removeprefix("Bearer "))
    if span is None:
        raise Forbidden("invalid_ticket", "The ticket is unknown, spent or expired.")
    chunks = object_store.stream(span.key, span.start, span.stop)
    return StreamingResponse(chunks, headers={"Content-Length": str(len(span))})
