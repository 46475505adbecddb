"""A run's Redis by itself, for tests of the queue that need no server."""

from contextlib import asynccontextmanager, suppress

from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.loader import QueueLoader
from crawlyard.launch.local import LocalCrawlManager
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.waiting import until


async def until_it_answers(connection):
    async def answers():
        with suppress(QueueLost):
            return await QueueLoader(connection).loaded_epoch() is None

    await until(answers)


@asynccontextmanager
async def empty_queue(folder):
    programs = Programs(Settings().cache)
    await programs.install("valkey-server")
    manager = LocalCrawlManager(programs.path("valkey-server"), folder)
    url = (await manager.ensure_queue("run", "password")).replace("://", "://:password@")
    try:
        async with QueueConnection(url, "run", 1) as connection:
            await until_it_answers(connection)
            yield connection
    finally:
        await manager.close()
