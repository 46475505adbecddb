"""Routes for the browser in which a person logs in, and the WebSocket that drives it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from uuid import UUID

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import Field, ValidationError

from crawlyard.actions.accounts.authentication import ACCESS_ENDED
from crawlyard.actions.accounts.tickets import SocketTickets
from crawlyard.actions.profiles.browsers import ProfileBrowsers, StillStarting
from crawlyard.api.access import RECHECK_SECONDS, Crawler, Token
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.run import Run
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.relay import Relay
from crawlyard.protocol.remote_control import INPUT
from crawlyard.protocol.wire import HttpUrl, Name, WireModel

router = public_router("profiles", "/orgs/{oid}/profiles/browser")


class Address(WireModel):
    url: HttpUrl


class BrowserIn(Address):
    profile_id: UUID | None = None
    crawler_channel: Name | None = None
    proxy_id: Name | None = None
    skip_tls_verification: bool = False


class BrowserOpened(WireModel):
    browserid: str


class Pinged(Success):
    origins: list[str]


class Viewing(WireModel):
    url: str
    """Of the WebSocket, relative to the server."""
    path: str
    password: str
    oid: UUID
    auth_bearer: str = Field(alias="auth_bearer")
    scale: float = 0.75


@router.post("")
async def open_browser(
    body: BrowserIn, actor: Crawler, browsers: Use[ProfileBrowsers]
) -> BrowserOpened:
    channel = body.crawler_channel or "default"
    opened = await browsers.open(
        actor,
        body.url,
        base_id=body.profile_id,
        channel=channel,
        proxy_id=body.proxy_id,
        skip_tls_verification=body.skip_tls_verification,
    )
    return BrowserOpened(browserid=opened)


@router.post("/{browser_id}/ping")
async def ping_browser(browser_id: str, actor: Crawler, browsers: Use[ProfileBrowsers]) -> Pinged:
    return Pinged(origins=await browsers.origins(actor, browser_id))


@router.post("/{browser_id}/navigate")
async def navigate_browser(
    browser_id: str, body: Address, actor: Crawler, browsers: Use[ProfileBrowsers]
) -> Success:
    await browsers.navigate(actor, browser_id, body.url)
    return Success()


@router.get("/{browser_id}")
async def get_browser(
    browser_id: str,
    actor: Crawler,
    token: Token,
    browsers: Use[ProfileBrowsers],
    tickets: Use[SocketTickets],
) -> Viewing:
    async with browsers.reach(await browsers.get(actor, browser_id)):
        password = tickets.issue(browser_id, token)
    path = f"/api/orgs/{actor.org_id}/profiles/browser/{browser_id}/ws"
    return Viewing(
        url=f"{path}?password={password}",
        path=path,
        password=password,
        oid=actor.org_id,
        auth_bearer=token,
    )


@router.get("/{browser_id}/access")
async def check_browser_access(
    browser_id: str, actor: Crawler, browsers: Use[ProfileBrowsers]
) -> dict[str, str]:
    await browsers.get(actor, browser_id)
    return {}


@router.delete("/{browser_id}")
async def close_browser(browser_id: str, actor: Crawler, browsers: Use[ProfileBrowsers]) -> Success:
    await browsers.close(actor, browser_id)
    return Success()


@router.websocket("/{browser_id}/ws")
async def drive_browser(
    socket: WebSocket,
    oid: UUID,
    browser_id: str,
    tickets: Use[SocketTickets],
    browsers: Use[ProfileBrowsers],
    password: str = "",
) -> None:
    async def allowed_browser() -> Run:
        await tickets.check(password, browser_id, oid, Role.CRAWLER)
        return await browsers.get_for_ticket(oid, browser_id)

    with suppress(*ACCESS_ENDED, StillStarting):
        async with browsers.reach(await allowed_browser()) as (relay, _):
            await socket.accept()
            await _relay_until_closed(socket, relay, allowed_browser)
    with suppress(RuntimeError, WebSocketDisconnect):  # The other side has closed it already.
        await socket.close()


async def _relay_until_closed(
    socket: WebSocket, relay: Relay, check: Callable[[], Awaitable[Run]]
) -> None:
    async def keep_checking() -> None:
        """On its own, so that a client that reads no frames cannot go on typing."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            await check()

    async def send_frames() -> None:
        async with aclosing(relay.frames()) as frames:
            async for frame in frames:
                if frame:
                    await socket.send_text(frame)

    async def receive_input() -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                await relay.send(INPUT.validate_json(message.get("text") or ""))
            except ValidationError as invalid:
                problem = invalid.errors()[0]
                where = ".".join(map(str, problem["loc"]))
                await socket.send_json({"type": "error", "message": f"{where}: {problem['msg']}"})
        raise WebSocketDisconnect

    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(keep_checking())
            tasks.create_task(send_frames())
            tasks.create_task(receive_input())
    except* (WebSocketDisconnect, QueueLost, *ACCESS_ENDED):
        pass
