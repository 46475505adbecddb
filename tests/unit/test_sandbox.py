import asyncio
import os
import time
from functools import partial

import pytest

from crawlyard.content.sandbox import BACKGROUND_NICENESS, BatchingSandbox, Sandbox, TooCostly


@pytest.fixture
async def sandbox():
    async with Sandbox(cpu_seconds=0.5, memory_bytes=100 * 2**20, preload="os") as sandbox:
        yield sandbox


@pytest.mark.parametrize(
    "call",
    [partial(sum, range(10**12)), partial(bytearray, 2**30), os.abort],
    ids=["time", "memory", "crash"],
)
async def test_a_call_past_a_limit_ends_and_the_next_one_works(sandbox, call):
    with pytest.raises(TooCostly):
        await sandbox.run(call)
    assert await sandbox.run(partial(max, 1, 2)) == 2


async def test_a_slow_call_holds_up_no_other_and_a_cancelled_one_leaves_no_reply(sandbox):
    slow = asyncio.create_task(sandbox.run(partial(time.sleep, 600)))
    assert await asyncio.create_task(sandbox.run(partial(max, 1, 2))) == 2
    slow.cancel()
    assert await asyncio.gather(*(sandbox.run(partial(abs, -n)) for n in range(4))) == [0, 1, 2, 3]


async def test_in_a_batch_a_crash_and_a_cancellation_cost_no_other_call():
    async with BatchingSandbox(20, 2**28, "os") as sandbox:
        calls = [partial(abs, -number) for number in range(30)]
        calls[5] = partial(os._exit, 1)
        tasks = [asyncio.create_task(sandbox.run_among_others(it)) for it in calls]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        cancelled = [at for at in (10, 11, 29) if tasks[at].cancel()]
        results = await asyncio.gather(*tasks, return_exceptions=True)
    assert isinstance(results[5], TooCostly)
    assert [at for at, it in enumerate(results) if it != at] == [5, *cancelled]


async def test_a_background_child_gives_way_within_its_parents_session():
    async with Sandbox(20, 2**28, "os", in_background=True) as sandbox:
        assert await sandbox.run(partial(os.nice, 0)) == BACKGROUND_NICENESS
        assert await sandbox.run(partial(os.getsid, 0)) == os.getsid(0)
        assert await sandbox.run(os.getpgrp) != os.getpgrp()
