"""Answers the api's questions over HTTP, while the indexer works."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import structlog
from aiohttp import web

from crawlyard.domain.items.files import FileStore
from crawlyard.keys import Keys
from crawlyard.protocol.search import KEY_PURPOSE, SearchQuery, SearchReply
from crawlyard.search.index import IndexFault
from crawlyard.search.indexer import Indexer
from crawlyard.search.words import parse_query
from crawlyard.storage.mongo import DatabaseError
from crawlyard.storage.records import Window

MAX_QUESTION_BYTES = 64 * 2**20
"""It names every item of a collection."""
log = structlog.get_logger()


class Searches:
    def __init__(self, indexer: Indexer, keys: Keys, files: FileStore) -> None:
        self._keys = keys
        self._files = files
        self._indexer = indexer
        self._threads = ThreadPoolExecutor(4, "search")

    async def handle(self, request: web.Request) -> web.Response:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not self._keys.verify(KEY_PURPOSE, "", token):
            raise web.HTTPUnauthorized
        question = SearchQuery.model_validate_json(await request.read())
        try:
            answer = await self._answer(question)
        except DatabaseError:
            raise web.HTTPServiceUnavailable from None
        return web.json_response(text=answer.model_dump_json())

    async def _answer(self, question: SearchQuery) -> SearchReply:
        org_id = question.org_id
        # The database says what may be found, so a deletion does not wait for the indexer.
        if question.item_ids is None:
            parts = await self._indexer.parts_of(org_id)
        else:
            parts = await self._files.parts_of_items(org_id, question.item_ids)
        try:
            found, missing = await asyncio.get_running_loop().run_in_executor(
                self._threads,
                self._indexer.index_of(org_id).search,
                parse_query(question.text),
                parts,
                question.item_ids is not None,
                Window(question.page, question.page_size),
            )
        except IndexFault as fault:
            log.warning("an index could not be searched", org=str(org_id), reason=str(fault))
            self._indexer.wake(org_id)
            return SearchReply(hits=[], total=0, indexing=True)
        if missing:
            self._indexer.wake(org_id)
        indexing = any(map(self._indexer.expects, missing))
        return SearchReply(hits=found.entries, total=found.total, indexing=indexing)


async def serve_search(searches: Searches, indexer: Indexer, listener: socket.socket) -> None:
    """Serves searches and runs the indexer, until cancelled."""
    app = web.Application(client_max_size=MAX_QUESTION_BYTES)
    app.router.add_post("/search", searches.handle)
    for probe in ("/healthz", "/healthzStartup"):
        app.router.add_get(probe, _say_alive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        await indexer.run()
    finally:
        await runner.cleanup()


async def _say_alive(_: web.Request) -> web.Response:
    return web.json_response({})
