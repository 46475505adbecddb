"""Runs the controller role, with workers in Kubernetes or on this machine."""

import asyncio
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from crawlyard.actions.connect import connect
from crawlyard.cli.signals import run_until_signalled
from crawlyard.controller.main import Controller
from crawlyard.launch.local import LocalCrawlManager
from crawlyard.launch.manager import CrawlManager
from crawlyard.localstack.ports import listen
from crawlyard.localstack.programs import Programs
from crawlyard.logs import configure_logging
from crawlyard.settings import Settings, load_settings


def run_controller(name: str | None, health_host: str, health_port: int | None) -> None:
    settings = load_settings()
    configure_logging("controller", settings.log_level)
    holder = name or secrets.token_hex(6)

    async def main() -> None:
        async with AsyncExitStack() as stack:
            wiring = await stack.enter_async_context(connect(settings))
            manager = await stack.enter_async_context(
                _in_kubernetes(settings.kubernetes_namespace, settings.kubernetes_release)
                if settings.kubernetes_release
                else _on_this_machine(settings, holder)
            )
            if health_port:
                listener = listen(health_host, health_port)
                stack.callback((await asyncio.start_server(_say_alive, sock=listener)).close)
            await wiring.make(Controller, manager, holder).run()

    run_until_signalled(main())


@asynccontextmanager
async def _in_kubernetes(namespace: str, release: str) -> AsyncIterator[CrawlManager]:
    # Slow to import, and of no use to `serve`.
    from crawlyard.launch.kubernetes.cluster import connect_cluster
    from crawlyard.launch.kubernetes.manager import KubernetesCrawlManager

    async with connect_cluster(namespace) as cluster:
        manager = KubernetesCrawlManager(cluster, release)
        await manager.start()
        yield manager


@asynccontextmanager
async def _on_this_machine(settings: Settings, holder: str) -> AsyncIterator[CrawlManager]:
    programs = Programs(settings.cache)
    await programs.install("valkey-server")
    parent = settings.scratch_dir or Path(tempfile.gettempdir())
    scratch = parent.absolute() / f"crawlyard-{quote(holder, safe='')}"
    shutil.rmtree(scratch, ignore_errors=True)  # Left by a crash under the same name.
    scratch.mkdir(0o700, parents=True)
    try:
        manager = LocalCrawlManager(programs.path("valkey-server"), scratch)
        await manager.warm_up()
        yield manager
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


async def _say_alive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Any answer shows that the controller has started and that its event loop turns."""
    with suppress(OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 5)
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
    writer.close()
