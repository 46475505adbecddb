"""Starts a Chromium process, and speaks the DevTools protocol over its pipe.

The protocol is spoken directly: a dozen commands do, and a driver such as Playwright would put a
Node process in each worker. A pipe, unlike a port, is out of every page's reach.
"""

import asyncio
import json
import os
import shutil
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import orjson
import structlog

from crawlyard.capture.browser.sandbox import HELPER_VARIABLE, explain_refusal, why_off
from crawlyard.protocol.messages import BrowserSpec

Message = dict[str, Any]
Listener = Callable[[str, Message], None]

START_SECONDS = 60
MAX_MESSAGE_BYTES = 256 * 2**20
GONE = "Inspector.detached"
log = structlog.get_logger()

_FLAGS = """
    --headless --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage --log-level=3
    --no-first-run --no-default-browser-check --no-pings --password-store=basic
    --disable-background-networking --disable-component-update --disable-sync --disable-breakpad
    --disable-domain-reliability --disable-extensions --disable-default-apps --disable-quic
    --disable-background-timer-throttling --disable-renderer-backgrounding
    --disable-backgrounding-occluded-windows --disable-hang-monitor --block-new-web-contents
    --autoplay-policy=no-user-gesture-required --mute-audio --hide-scrollbars
    --force-color-profile=srgb --force-webrtc-ip-handling-policy=disable_non_proxied_udp
    --disable-features=BackForwardCache,RenderDocument,HttpsUpgrades,PaintHolding,Translate
"""
_ALSO = (
    # It can look up no name, so nothing leaves it except through a tab's proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # The only certificate that it sees is that proxy's. The fetcher checks the sites' own.
    "--ignore-certificate-errors",
    # Frames of every origin then share their page's process, and can be watched with it.
    "--disable-site-isolation-trials",
)
# Chromium reads commands from descriptor 3, answers on 4, and ends when they close.
_WITH_PIPES = 'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null'
# So that a request does not cost the api a browser of its own each time.
_seen_to_start: set[BrowserSpec] = set()


class BrowserFailed(Exception):
    """The tab or the whole browser is no longer of use."""


class CannotStart(OSError):
    """Chromium does not start, which is no fault of any page."""


class SandboxRefused(CannotStart):
    """Chromium's sandbox cannot start, and will not until the operator changes the machine."""


class CommandRefused(BrowserFailed):
    """The browser answered a command with an error."""


class DevTools:
    """One running Chromium, to which commands are sent and from which events come."""

    def __init__(self, process: Process, folder: Path) -> None:
        self.folder = folder
        self.listeners: dict[str, Listener] = {}
        """By session."""
        self._process = process
        self._ids = count(1)
        self._waiting: dict[int, tuple[str | None, asyncio.Future[Message]]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def launch(cls, spec: BrowserSpec, scratch: Path) -> "DevTools":
        folder = Path(mkdtemp(prefix="chromium-", dir=scratch))
        flags = [*_FLAGS.split(), *_ALSO, f"--user-data-dir={folder}"]
        if reason := why_off(spec):
            flags.append("--no-sandbox")
            if spec.sandbox:  # The operator did not ask for that.
                log.warning("Chromium runs without its sandbox", reason=reason)
        environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder)}
        if helper := os.environ.get(HELPER_VARIABLE):
            environment[HELPER_VARIABLE] = helper
        with (folder / "errors.log").open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                *("sh", "-c", _WITH_PIPES, spec.program, *flags),
                stdin=PIPE,
                stdout=PIPE,
                stderr=errors,
                env=environment,
                limit=MAX_MESSAGE_BYTES,
                start_new_session=True,
            )
        browser = cls(process, folder)
        try:
            await browser.send(None, "Browser.getVersion", {}, START_SECONDS)
        except BrowserFailed:
            await browser.close()
            said = (folder / "errors.log").read_text(errors="replace")
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
            if refusal := explain_refusal(said, spec.program):
                raise SandboxRefused(refusal) from None
            raise CannotStart(f"Chromium does not start: {' '.join(said.split())[:300]}") from None
        return browser

    @property
    def is_alive(self) -> bool:
        return not self._reading.done()

    async def send(
        self, session: str | None, method: str, params: Message, seconds: float
    ) -> Message:
        """Sends a command and waits up to `seconds` for its result."""
        if not self.is_alive:
            raise BrowserFailed("The browser died")
        number, reply = self.tell(session, method, params), asyncio.Future[Message]()
        self._waiting[number] = (session, reply)
        try:
            async with asyncio.timeout(seconds):
                return await reply
        except TimeoutError:
            raise BrowserFailed("The page hung the browser") from None
        finally:
            del self._waiting[number]

    def tell(self, session: str | None, method: str, params: Message) -> int:
        """Sends a command without waiting for its result, and returns its id."""
        message = {"id": (number := next(self._ids)), "method": method, "params": params}
        if self.is_alive and self._process.stdin and not self._process.stdin.is_closing():
            addressed = {**message, "sessionId": session} if session else message
            self._process.stdin.write(orjson.dumps(addressed) + b"\0")
        return number

    def give_up_on(self, session: str | None, reason: str) -> None:
        """Fails the unanswered commands of a session, or with None those of all sessions."""
        for owner, reply in self._waiting.values():
            if session in (None, owner) and not reply.done():
                reply.set_exception(BrowserFailed(reason))

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._reading.cancel()
        await asyncio.gather(self._reading, self._process.wait(), return_exceptions=True)

    async def _read(self) -> None:
        assert self._process.stdout is not None
        try:
            with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError):
                while True:
                    self._dispatch(_parse((await self._process.stdout.readuntil(b"\0"))[:-1]))
        finally:
            self.give_up_on(None, "The browser died")
            for listener in list(self.listeners.values()):
                listener(GONE, {})

    def _dispatch(self, message: Message) -> None:
        if "id" not in message:
            if listener := self.listeners.get(message.get("sessionId", "")):
                listener(message["method"], message["params"])
        elif (waiting := self._waiting.get(message["id"])) and not waiting[1].done():
            if error := message.get("error"):
                waiting[1].set_exception(CommandRefused(f"The browser refused: {error['message']}"))
            else:
                waiting[1].set_result(message["result"])


async def try_starting(spec: BrowserSpec) -> None:
    """Starts and stops a browser, and so raises CannotStart if a worker on this machine would."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        await (await DevTools.launch(spec, Path(scratch))).close()


async def sandbox_refusal(spec: BrowserSpec | None) -> str | None:
    """What to tell the operator if the sandbox is wanted and cannot start."""
    try:
        if spec and not why_off(spec) and spec not in _seen_to_start:
            await try_starting(spec)
            _seen_to_start.add(spec)
    except SandboxRefused as refusal:
        return str(refusal)
    except CannotStart:
        pass  # Such a failure may pass, and whoever meets it reports it.
    return None


def _parse(data: bytes) -> Message:
    try:
        return dict(orjson.loads(data))
    except orjson.JSONDecodeError:  # A page's strings can hold half of a surrogate pair.
        repaired = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)
        return dict(orjson.loads(repaired.encode(errors="replace")))
