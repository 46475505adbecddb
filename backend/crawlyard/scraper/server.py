"""Answers the api's and the controller's calls over HTTP."""

import asyncio
import hmac
import shutil
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from aiohttp import web

from crawlyard.capacity import Capacity
from crawlyard.capture.browser.program import browser_spec
from crawlyard.errors import CrawlyardError
from crawlyard.protocol.mapping import MapCall
from crawlyard.protocol.model_calls import ModelCall
from crawlyard.protocol.parsing import ParseCall, ToolsCall
from crawlyard.protocol.scraping import (
    REFUSED_STATUS,
    Call,
    ConvertCall,
    LoadCall,
    Refusal,
    ScrapeCall,
    timed_out,
)
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.documents import Documents
from crawlyard.scraper.mapping.mapper import Mapper
from crawlyard.scraper.model import Model
from crawlyard.scraper.rendering import Renderer
from crawlyard.scraper.scrape import Scraper
from crawlyard.scraper.site_client import SiteClientFactory
from crawlyard.settings import Settings

MAX_CALL_BYTES = 64 * 2**20
CallHandler = Callable[[Any, bytes], Awaitable[object]]
"""Takes its kind of call, and the bytes that came with it."""


class _CallDispatcher:
    """Checks each call's token, the capacity and the deadline, and runs its handler."""

    def __init__(self, token: str, most: int) -> None:
        self._authorization = f"Bearer {token}".encode()
        self._capacity = Capacity(most, "calls")

    async def handle(
        self, kind: type[Call], answer: CallHandler, request: web.Request
    ) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, self._authorization):
            raise web.HTTPUnauthorized
        line, _, data = (await request.read()).partition(b"\n")
        call = kind.model_validate_json(line)
        # The controller's places for tasks bound the calls of batches.
        is_counted = not (call.is_batch or kind is LoadCall)
        try:
            with self._capacity.place(call.org_id) if is_counted else nullcontext():
                async with asyncio.timeout(call.seconds):
                    return web.Response(body=orjson.dumps(await answer(call, data)))
        except (CrawlyardError, TimeoutError) as error:
            refusal = Refusal.of(error if isinstance(error, CrawlyardError) else timed_out())
            return web.Response(status=REFUSED_STATUS, text=refusal.model_dump_json())

    async def load(self, call: LoadCall, _: bytes) -> dict[str, int]:
        return {"taken": self._capacity.taken_by(call.org_id), "most": self._capacity.share}


async def serve_scraper(
    settings: Settings, token: str, listener: socket.socket, scratch: Path
) -> None:
    """Serves until it is cancelled.

    `scratch` is its own, and is emptied of what a killed scraper left.
    """
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(0o700, parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        dispatcher = _CallDispatcher(token, settings.max_scrapes)
        handlers = await _handlers(settings, scratch, stack) | {LoadCall: dispatcher.load}
        app = web.Application(client_max_size=MAX_CALL_BYTES)
        for kind, answer in handlers.items():
            app.router.add_post(kind.path, partial(dispatcher.handle, kind, answer))
        for probe in ("/healthz", "/healthzStartup"):
            app.router.add_get(probe, _say_alive)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, handler_cancellation=True)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        await asyncio.Event().wait()


async def _handlers(
    settings: Settings, scratch: Path, stack: AsyncExitStack
) -> dict[type[Call], CallHandler]:
    converter = await stack.enter_async_context(Converter())
    model = await stack.enter_async_context(aclosing(Model(settings, converter)))
    documents = await stack.enter_async_context(aclosing(Documents(settings, scratch)))
    site_clients, browser = SiteClientFactory(settings, scratch, stack), browser_spec(settings)
    renderer = None
    if browser:
        renderer = await stack.enter_async_context(Renderer(browser, settings, scratch))
    return {
        ModelCall: model.answer,
        ScrapeCall: Scraper(site_clients, converter, documents, renderer).answer,
        ParseCall: documents.answer,
        ToolsCall: documents.tools,
        ConvertCall: converter.answer,
        MapCall: Mapper(site_clients, converter).answer,
    }


async def _say_alive(_: web.Request) -> web.Response:
    return web.json_response({})
