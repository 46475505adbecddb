"""Builds what a worker fetches and renders with, whatever its run is for."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from crawlyard.capture.browser.tab import TabSettings, screen
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.fetcher import Fetcher, FetchSettings
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.routes import Routes
from crawlyard.capture.sessions import Sessions
from crawlyard.capture.user_agent import user_agent
from crawlyard.protocol.config import DEFAULT_PAGE_TIMEOUT
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import RunSpec

DEFAULT_TABS, MAX_TABS = 2, 8
HANG_SECONDS = 30
REMOTE_SCREEN = (1280, 800)


@dataclass(frozen=True)
class Equipment:
    """The fetcher, cookie sessions and browser tabs that all of a worker's visits share."""

    fetcher: Fetcher
    sessions: Sessions
    tabs: Tabs | None


def tab_count(spec: RunSpec) -> int:
    return min(spec.config.workers or DEFAULT_TABS, MAX_TABS)


async def equip(
    spec: RunSpec,
    politeness: Politeness,
    scratch: Path,
    stack: AsyncExitStack,
    log: Callable[[LogLine], None],
) -> Equipment:
    config = spec.config

    def log_certificate(origin: str, fault: str) -> None:
        if spec.activity != "remote_control":  # A profile's browser has no log.
            message = f"Bad TLS certificate accepted, because skipTlsVerification is on: {fault}"
            log(LogLine("warn", "fetch", message, {"url": f"{origin}/"}))

    routes = await stack.enter_async_context(
        Routes(spec.egress, spec.proxies, config.proxy_rotation, log_certificate)
    )
    sessions = Sessions(config.pool, spec.login, routes.choose)
    timeout = config.page_load_timeout or DEFAULT_PAGE_TIMEOUT
    agent = config.user_agent or user_agent(spec.browser, mobile=spec.mobile)
    fetching = FetchSettings(
        scratch=scratch,
        timeout=timeout,
        max_bytes=spec.max_file_bytes,
        user_agent=agent,
        language=config.lang,
        logins=spec.logins,
        profile=spec.login,
        extra_headers=spec.extra_headers,
    )
    tabs = None
    if spec.browser:
        is_remote = spec.activity == "remote_control"
        showing = TabSettings(
            user_agent=agent,
            language=config.lang,
            patience=min(max(timeout, 5), HANG_SECONDS),
            size=REMOTE_SCREEN if is_remote else screen(mobile=spec.mobile),
            mobile=spec.mobile,
            # Under remote control the storage is filled only once, so that a person can log out.
            local_storage=spec.login.local_storage if spec.login and not is_remote else None,
        )
        tabs = await stack.enter_async_context(
            Tabs(spec.browser, scratch, showing, tab_count(spec))
        )
    return Equipment(Fetcher(routes, sessions, politeness, fetching), sessions, tabs)
