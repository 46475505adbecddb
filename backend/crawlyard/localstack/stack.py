"""Starts the servers and the roles in order, and stops them in the reverse order."""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp

from crawlyard.actions.accounts.bootstrap import Bootstrap
from crawlyard.actions.connect import connect
from crawlyard.localstack.daemon import Daemon
from crawlyard.localstack.data_dir import DataDir, locked_data_dir
from crawlyard.localstack.garage import Garage
from crawlyard.localstack.mongod import Mongod
from crawlyard.localstack.ports import listen
from crawlyard.localstack.programs import Programs
from crawlyard.settings import PREFIX, Settings, load_settings


@dataclass(frozen=True)
class StackOptions:
    """Where a stack keeps its data and listens, and which roles it runs."""

    data_dir: Path
    host: str = "127.0.0.1"
    port: int = 0
    replay_port: int | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)
    """Settings, by their names in lower case, that win over the environment."""
    quiet: bool = False
    """Send the roles' logs to files in the data directory."""
    search: bool = True
    scraper: bool = True


@asynccontextmanager
async def local_stack(
    options: StackOptions, on_new_password: Callable[[str], None] = lambda _: None
) -> AsyncIterator[str]:
    """Runs the platform for as long as the block lasts, and gives its URL."""
    values = dict(options.overrides)
    settings = load_settings(**values)
    async with AsyncExitStack() as stack:
        data = stack.enter_context(locked_data_dir(options.data_dir))
        stack.callback(asyncio.create_task(data.watch_disk()).cancel)
        # Held here, so that callers wait rather than fail while the api restarts.
        listener = stack.enter_context(listen(options.host, options.port))
        url = _url_of(listener)
        address, port = listener.getsockname()[:2]
        listeners = {"--fd": listener}
        if options.replay_port and options.replay_port != port:
            for_replay = listen(options.host, options.replay_port, "--replay-port")
            listeners["--replay-fd"] = stack.enter_context(for_replay)
            default = f"http://*.localhost:{options.replay_port}"
            values["replay_url"] = settings.replay_url or default
        own = [_endpoint(address, it) for it in (port, options.replay_port) if it]
        values |= await _start_servers(stack, settings, data, own)
        scratch = settings.scratch_dir or data.folder("scratch")
        values |= {"internal_url": url, "scratch_dir": str(scratch.absolute())}
        side_listeners: dict[str, socket.socket] = {}
        if options.search and settings.search_url is None:
            side_listeners["search"] = stack.enter_context(listen("127.0.0.1", 0))
        if options.scraper and settings.scraper_url is None:
            side_listeners["scraper"] = stack.enter_context(listen("127.0.0.1", 0))
            values["scraper_token"] = data.secret("scraper_token")
        values |= {f"{name}_url": _url_of(it) for name, it in side_listeners.items()}

        async with connect(load_settings(**values), data.key_file) as wiring:
            if password := await wiring.get(Bootstrap).bootstrap():
                on_new_password(password)
        await _start_roles(stack, options, data, listeners, side_listeners, values)
        yield url


async def _start_servers(
    stack: AsyncExitStack, settings: Settings, data: DataDir, own_endpoints: list[str]
) -> dict[str, str]:
    """Starts MongoDB and Garage, unless settings name others, and returns settings for them."""
    programs = Programs(settings.cache)
    external = {"mongod": settings.mongo_url, "garage": settings.s3_url, "valkey-server": None}
    await programs.install(*(name for name, url in external.items() if url is None))
    servers: dict[str, Mongod | Garage] = {}
    endpoints = [*settings.platform_endpoints, *own_endpoints]
    if settings.mongo_url is None:
        servers["mongo_url"] = Mongod(programs.path("mongod"), data)
    if settings.s3_url is None:
        servers["s3_url"] = garage = Garage(programs.path("garage"), data)
        endpoints.append(garage.rpc_endpoint)
    for server in servers.values():
        await stack.enter_async_context(server.daemon)
    await asyncio.gather(*(server.ready() for server in servers.values()))
    for server in servers.values():
        server.daemon.keep_alive()
    urls = {name: server.url for name, server in servers.items()}
    return {**urls, "platform_endpoints": ",".join(endpoints)}


async def _start_roles(
    stack: AsyncExitStack,
    options: StackOptions,
    data: DataDir,
    listeners: Mapping[str, socket.socket],
    side_listeners: Mapping[str, socket.socket],
    values: Mapping[str, str],
) -> None:
    environment = {**os.environ, **{PREFIX + name.upper(): it for name, it in values.items()}}

    def role(name: str, *arguments: str, pass_fds: tuple[int, ...] = ()) -> Daemon:
        # -P keeps the working directory, which is the user's, off the import path.
        argv = [sys.executable, "-P", "-m", "crawlyard", name, *arguments]
        log_file = data.folder("logs") / f"{name}.log" if options.quiet else None
        env = _without_keys(environment) if name == "scraper" else environment
        return Daemon(f"The {name}", argv, env, Path.cwd(), log_file, pass_fds=pass_fds)

    flags = [word for flag, it in listeners.items() for word in (flag, str(it.fileno()))]
    fds = tuple(it.fileno() for it in listeners.values())
    api = await stack.enter_async_context(role("api", *flags, pass_fds=fds))
    # Stopped first, so that its workers can still commit through the api. Its name is steady,
    # so that after a crash it has its own leases back at once.
    name = f"serve-{data.secret('instance', 6)}"
    controller = await stack.enter_async_context(role("controller", "--name", name))
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=1)) as session:
        while True:
            api.check_starting()
            controller.check_starting()
            with suppress(TimeoutError, aiohttp.ClientError):
                async with session.get(f"{values['internal_url']}/healthzStartup") as reply:
                    if reply.ok:
                        break
            await asyncio.sleep(0.02)
    api.keep_alive()
    controller.keep_alive()
    # Last, and not waited for: nothing needs them, and an early call waits at their sockets.
    for side, listener in side_listeners.items():
        own = ["--index-dir", str(data.path / "search")] if side == "search" else []
        daemon = role(side, "--fd", str(listener.fileno()), *own, pass_fds=(listener.fileno(),))
        daemon.stop_seconds = 3  # Killing one loses no more than its current turn.
        (await stack.enter_async_context(daemon)).keep_alive()


def _without_keys(environment: Mapping[str, str]) -> dict[str, str]:
    """Leaves out the credentials, for the scraper, which opens strangers' pages and documents."""
    keys = ("MONGO_URL", "S3_URL", "SECRET_KEY", "ADMIN_PASSWORD", "SMTP_URL", "METRICS_TOKEN")
    return {
        name: it
        for name, it in environment.items()
        if name.removeprefix(PREFIX) not in keys and not name.startswith("AWS_")
    }


def _endpoint(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def _url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return "http://" + _endpoint({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address), port)
