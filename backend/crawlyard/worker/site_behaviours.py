"""Builds the behaviours for particular sites that a run's pages get.

Each worker downloads the user's files and has the browser check them, before it takes any page.
"""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from crawlyard.capture.behaviour_files.download import Downloader
from crawlyard.capture.behaviour_files.load import BehaviourFile, load_files
from crawlyard.capture.behaviour_files.source import MAX_FILES, MAX_TOTAL_BYTES, Unusable
from crawlyard.capture.browser.behaviour_log import BehaviourLog
from crawlyard.capture.browser.behaviour_script import fault_in
from crawlyard.capture.browser.devtools import BrowserFailed, CannotStart
from crawlyard.capture.browser.site_behaviours import SiteBehaviours
from crawlyard.capture.browser.tab import TabSettings
from crawlyard.capture.browser.tabs import Tabs
from crawlyard.capture.routes import Routes
from crawlyard.frontier.connection import QueueConnection, QueueLost, lost_on_error
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import Halt, RunSpec
from crawlyard.worker.equipment import Equipment
from crawlyard.worker.heartbeat import HeartbeatLoop

DOWNLOAD_SECONDS = 60
MAX_CLAIMS = 100_000


class _CannotUse(Exception):
    """A user's behaviour is of no use. The message is the reason for ending the run."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"The custom behaviour {name[:1000]} cannot be used: {cause}")


@dataclass(frozen=True)
class _CrawlControl:
    connection: QueueConnection
    heartbeats: HeartbeatLoop

    async def claim(self, key: str) -> bool:
        redis, name = self.connection.redis, self.connection.key("behaviour_claims")
        digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=12).hexdigest()
        # When in doubt it is new, since to do a thing twice loses nothing.
        with suppress(QueueLost), lost_on_error():
            if await redis.scard(name) < MAX_CLAIMS:
                return bool(await redis.sadd(name, digest))
            return not await redis.sismember(name, digest)
        return True

    async def fail_content_check(self, url: str, reason: str) -> None:
        halt = Halt(
            "content_check", f"A behaviour's content check failed on {url[:1000]}: {reason}"
        )
        if reason == "not_logged_in":
            halt = Halt("not_logged_in", f"A behaviour found that {url[:1000]} is not logged in")
        await self.heartbeats.halt_and_wait(halt)


async def load_site_behaviours(
    spec: RunSpec,
    equipment: Equipment,
    connection: QueueConnection,
    heartbeats: HeartbeatLoop,
    log: Callable[[LogLine], None],
) -> SiteBehaviours | None:
    """Gives None if the run has no browser, or has been halted for a file that is of no use."""
    if equipment.tabs is None:
        return None
    files: list[BehaviourFile] = []
    try:
        if spec.config.custom_behaviors:
            files = await heartbeats.unless_stopped(_download(spec)) or []
        if any(it.script for it in files):
            await _check(files, equipment.tabs)
    except _CannotUse as error:
        await heartbeats.halt_and_wait(Halt("behaviour_file", str(error)))
        return None
    for file in files:
        details = {"file": file.name, "sha256": file.sha256}
        log(LogLine("info", "behavior", "Custom behaviour loaded", details))
    return SiteBehaviours(
        spec.config,
        files,
        BehaviourLog(log, equipment.fetcher.redactor),
        _CrawlControl(connection, heartbeats),
        # They take minutes over a timeline, and a job wants only the page's text.
        with_built_ins="siteSpecific" in spec.config.behaviour_names
        and not spec.renders_only_for_text,
    )


async def _download(spec: RunSpec) -> list[BehaviourFile]:
    # The files run with the crawl's login, so `skipTlsVerification` does not cover them.
    policy = replace(spec.egress, verifies_tls=True)
    files: list[BehaviourFile] = []
    async with Routes(policy, spec.proxies) as routes:
        for entry in dict.fromkeys(spec.config.custom_behaviors or ()):
            try:
                files += await load_files(Downloader(routes, retries=True), entry, DOWNLOAD_SECONDS)
            except Unusable as cause:
                raise _CannotUse(entry, cause) from None
            if len(files) > MAX_FILES or sum(it.size for it in files) > MAX_TOTAL_BYTES:
                most = f"{MAX_FILES} files and {MAX_TOTAL_BYTES / 2**20:g} MiB"
                raise _CannotUse(entry, f"a crawl's behaviours may have {most} in all")
    return files


async def _check(files: list[BehaviourFile], tabs: Tabs) -> None:
    """Has a blank tab, which can reach nothing, read each script."""
    for is_last in (False, True):
        name = None
        try:
            async with tabs.take_once(TabSettings(user_agent="")) as tab:
                for file in files:
                    name = file.name
                    if file.script and (fault := await fault_in(tab, file.script)):
                        raise _CannotUse(name, fault)
            return
        except (BrowserFailed, CannotStart) as failure:
            # A browser that does not start is no fault of a file, and each page reports it.
            if is_last and name:
                raise _CannotUse(name, failure) from None
            await asyncio.sleep(1)
