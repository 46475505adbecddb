from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from crawlyard.api.access import ThePlatform
from crawlyard.api.ranges import ranged_response
from crawlyard.errors import Forbidden
from crawlyard.protocol.parsing import TICKET_PATH

router = APIRouter(include_in_schema=False)


@router.post(TICKET_PATH)
async def redeem_ticket(
    request: Request, platform: ThePlatform, authorization: Annotated[str, Header()] = ""
) -> Response:
    span = await platform.tickets.redeem(authorization.removeprefix("Bearer "))
    if span is None:
        raise Forbidden("invalid_ticket", "The ticket is unknown, spent or expired.")
    return ranged_response(request, platform.objects, [span], "", {}, whole=True)
