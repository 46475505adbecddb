"""Ends an upload or a download that is under way when its caller's access is taken away."""

from contextlib import suppress
from time import monotonic

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from crawlyard.actions.accounts.authentication import ACCESS_ENDED
from crawlyard.api.access import RECHECK_SECONDS
from crawlyard.storage.mongo import DatabaseAway


class _Ended(Exception):
    pass


class AccessWatch:
    """Looks at a caller's access again as bytes pass. A call that is soon over costs nothing."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._checked = monotonic()

    async def receive(self) -> Message:
        message = await self._request.receive()
        await self._recheck()
        return message

    def guard(self, response: Response) -> Response:
        # An event stream can be silent for long, so it checks by itself, and ends in good order.
        lasts = (
            isinstance(response, StreamingResponse) and response.media_type != "text/event-stream"
        )
        return _Watched(response, self) if lasts else response

    async def has_ended(self) -> bool:
        try:
            await self._recheck()
        except ACCESS_ENDED:
            return True
        return False

    async def _recheck(self) -> None:
        recheck = getattr(self._request.state, "recheck", None)
        if recheck and monotonic() - self._checked > RECHECK_SECONDS:
            with suppress(DatabaseAway):  # No access can be taken away meanwhile.
                await recheck()
            self._checked = monotonic()


class _Watched(Response):
    def __init__(self, response: Response, watch: AccessWatch) -> None:
        super().__init__()
        self._response = response
        self._watch = watch

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_while_allowed(message: Message) -> None:
            if message.get("body") and await self._watch.has_ended():
                raise _Ended
            await send(message)

        # The server breaks off a reply that is left unfinished, so no client takes it for whole.
        with suppress(_Ended):
            await self._response(scope, receive, send_while_allowed)
