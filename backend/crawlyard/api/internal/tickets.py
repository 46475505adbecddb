from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import StreamingResponse

from crawlyard.api.access import ThePlatform
from crawlyard.errors import Forbidden
from crawlyard.protocol.parsing import TICKET_PATH

router = APIRouter(include_in_schema=False)


@router.post(TICKET_PATH)
async def redeem_ticket(
    platform: ThePlatform, authorization: Annotated[str, Header()] = ""
) -> Response:
    span = await platform.tickets.redeem(authorization.removeprefix("Bearer "))
    if span is None:
        raise Forbidden("invalid_ticket", "The ticket is unknown, spent or expired.")
    chunks = platform.objects.stream(span.key, span.start, span.stop)
    return StreamingResponse(chunks, headers={"Content-Length": str(len(span))})
