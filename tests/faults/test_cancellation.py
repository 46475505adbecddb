import asyncio

from crawlyard.frontier.loader import QueueLoader
from tests.support.queue import empty_queue, until_it_answers


async def test_a_task_that_is_cancelled_at_any_point_of_a_redis_call_ends(tmp_path):
    """A worker ends its background loops by cancelling them, and would otherwise never exit."""
    async with empty_queue(tmp_path) as connection:
        for turns in range(12):
            await until_it_answers(connection)
            call = asyncio.create_task(QueueLoader(connection).loaded_epoch())
            for _ in range(turns):
                await asyncio.sleep(0)
            was_running = call.cancel()
            await asyncio.wait([call])
            assert call.cancelled() == was_running, turns
