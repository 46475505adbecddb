"""Lets the scraper, which has no storage keys, fetch a large document once with a ticket."""

from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import StreamingResponse

from crawlyard.actions.documents import DocumentSender
from crawlyard.api.services import Use
from crawlyard.protocol.parsing import TICKET_PATH

router = APIRouter(include_in_schema=False)


@router.post(TICKET_PATH)
async def redeem_ticket(
    documents: Use[DocumentSender], authorization: Annotated[str, Header()] = ""
) -> Response:
    chunks, size = await documents.open_staged(authorization.removeprefix("Bearer "))
    return StreamingResponse(chunks, headers={"Content-Length": str(size)})
