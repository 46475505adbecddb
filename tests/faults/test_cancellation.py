import asyncio

from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.loader import QueueLoader
from crawlyard.launch.local import LocalCrawlManager
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.waiting import until


async def test_a_task_that_is_cancelled_at_any_point_of_a_redis_call_ends(tmp_path):
    """A worker ends its background loops by cancelling them, and would otherwise never exit."""
    programs = Programs(Settings().cache)
    await programs.install("valkey-server")
    manager = LocalCrawlManager(programs.path("valkey-server"), tmp_path)
    url = (await manager.ensure_queue("run", "password")).replace("://", "://:password@")

    async def answers():
        try:
            return await loader.loaded_epoch() is None
        except QueueLost:
            return False

    try:
        async with QueueConnection(url, "run", 1) as connection:
            loader = QueueLoader(connection)
            for turns in range(12):
                await until(answers)
                call = asyncio.create_task(loader.loaded_epoch())
                for _ in range(turns):
                    await asyncio.sleep(0)
                was_running = call.cancel()
                await asyncio.wait([call])
                assert call.cancelled() == was_running, turns
    finally:
        await manager.close()
