"""What every CrawlManager must do. A new back end joins the `manager` fixture."""

import asyncio
import socket
from contextlib import suppress

import psutil
import pytest
from redis import AuthenticationError, RedisError
from redis.asyncio import Redis

from crawlyard.launch.local import LocalCrawlManager
from crawlyard.launch.manager import WorkerSpec
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.cluster.managers import kubernetes_manager, with_templates
from tests.support.instance import all_gone
from tests.support.waiting import eventually, until


@pytest.fixture(params=["local", pytest.param("kubernetes", marks=pytest.mark.cluster)])
async def manager(request, tmp_path):
    if request.param == "kubernetes":
        with with_templates() as namespace:
            async with kubernetes_manager(namespace) as manager:
                yield manager
        return
    programs = Programs(Settings().cache)
    await programs.install("valkey-server")
    manager = LocalCrawlManager(programs.path("valkey-server"), tmp_path / ("deep" * 30))
    yield manager
    await manager.close()


@pytest.fixture
def spec():
    """Of workers that wait for an api that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield lambda epoch=1: WorkerSpec(
            "run", epoch, f"http://127.0.0.1:{silent.getsockname()[1]}", "t"
        )


async def test_a_queue_is_made_once_and_needs_its_password(manager):
    url = await until(lambda: manager.ensure_queue("run", "password"))

    async def answers():
        async with Redis.from_url(url, password="password") as redis:
            try:
                return await redis.ping()
            except RedisError:
                return False

    await until(answers)
    assert await manager.ensure_queue("run", "password") == url
    async with Redis.from_url(url, password="another") as redis:
        with pytest.raises(AuthenticationError):
            await redis.ping()


async def test_a_killed_queue_is_replaced_at_a_new_address_and_reported(manager):
    url = await until(lambda: manager.ensure_queue("run", "password"))
    await manager.kill_queue("run")
    assert await until(lambda: manager.ensure_queue("run", "password")) != url
    assert [(it.is_queue, bool(it.problem)) for it in (await manager.observe("run")).exits] == [
        (True, True)
    ]


async def test_workers_are_kept_at_their_number_and_deaths_are_reported_once(manager, spec):
    changed = []
    manager.watch(changed.append)
    for _ in range(2):
        await manager.ensure_workers(spec(), 2)
    victim, survivor = (await manager.observe("run")).workers
    await manager.kill_worker("run", victim)
    await manager.ensure_workers(spec(), 2)
    seen = await manager.observe("run")
    assert (len(seen.workers), survivor in seen.workers) == (2, True)
    assert [(it.worker, bool(it.problem)) for it in seen.exits] == [(victim, True)]
    assert ((await manager.observe("run")).exits, set(changed)) == ([], {"run"})


async def test_scaling_down_and_a_new_epoch_are_not_deaths(manager, spec):
    await manager.ensure_workers(spec(), 2)
    old = (await manager.observe("run")).workers
    await manager.ensure_workers(spec(), 1)
    await manager.ensure_workers(spec(epoch=2), 1)
    seen = await manager.observe("run")
    assert (len(seen.workers), seen.workers & old) == (1, set())
    assert [it.problem for it in seen.exits] == [None, None]


async def test_removal_leaves_nothing_and_can_be_repeated(manager, spec):
    await manager.ensure_queue("run", "password")
    await manager.ensure_workers(spec(), 1)
    assert await manager.list_runs() == {"run"}
    for _ in range(2):
        await manager.remove("run")
    assert (await manager.list_runs(), (await manager.observe("run")).workers) == (set(), set())


@pytest.mark.parametrize("manager", ["local"], indirect=True)
async def test_workers_die_with_the_process_that_forked_them_and_are_replaced(manager, spec):
    await manager.ensure_workers(spec(), 1)
    (name,) = (await manager.observe("run")).workers
    worker = await until(lambda: process_named(name))
    worker.parent().kill()

    async def exits():
        return (await manager.observe("run")).exits

    assert [(it.worker, bool(it.problem)) for it in await until(exits)] == [(name, True)]
    await asyncio.to_thread(eventually, lambda: all_gone([worker]))
    await manager.ensure_workers(spec(), 1)
    (name,) = (await manager.observe("run")).workers
    await until(lambda: process_named(name))


async def process_named(name):
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if name in " ".join(child.cmdline()):
                return child
    return None
