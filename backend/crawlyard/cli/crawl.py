"""`crawlyard crawl`: one crawl, from its start to a file."""

import asyncio
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any

import uvloop
from rich.filesize import decimal

from crawlyard.cli.allow_private import NOT_WITH_SERVER, allow_private_setting
from crawlyard.cli.output import partial_file
from crawlyard.cli.progress import CrawlProgress
from crawlyard.cli.remote import Login, Remote, logged_in
from crawlyard.cli.signals import on_stop_signal
from crawlyard.errors import SetupError
from crawlyard.logs import configure_logging
from crawlyard.protocol.states import FINAL, PAUSED, SUCCESSFUL, State
from crawlyard.settings import load_settings

POLL_SECONDS = 0.2
ERRORS_SHOWN = 10
INTERRUPTED = 130


def run_crawl(
    workflow: dict[str, Any], output: Path, login: Login | None, allow_private: list[str]
) -> int:
    """Runs the workflow on the server, or on a private stack, and returns the exit status."""
    if login and allow_private:
        raise SetupError(NOT_WITH_SERVER)
    configure_logging("crawl", "warning")
    with partial_file(output) as file:
        command = _CrawlCommand(workflow, output, file)
        return uvloop.run(command.run(login, allow_private_setting(allow_private)))


class _CrawlCommand:
    """Starts a crawl, shows its progress, stops it on Ctrl-C and saves its archive."""

    def __init__(self, workflow: dict[str, Any], output: Path, file: IO[bytes]) -> None:
        self._workflow = workflow
        self._output = output
        self._file = file
        self._crawl_id: str | None = None
        self._stop_asked: float | None = None
        self._saved = False
        self._was_blocked = False

    async def run(self, login: Login | None, overrides: dict[str, str]) -> int:
        task = asyncio.current_task()
        assert task is not None
        on_stop_signal(lambda: self._interrupt(task))
        with suppress(asyncio.CancelledError):
            async with (
                nullcontext(login) if login else self._private_stack(overrides) as server,
                logged_in(server) as remote,
            ):
                return await self._crawl(remote)
        return INTERRUPTED

    def _interrupt(self, task: asyncio.Task[Any]) -> None:
        if self._saved or task.cancelling():
            return
        if self._crawl_id and self._stop_asked is None:
            self._stop_asked = monotonic()
        # A wrapper such as `timeout` passes one Ctrl-C on, so that it arrives twice.
        elif self._stop_asked is None or monotonic() - self._stop_asked > 1:
            task.cancel()

    async def _crawl(self, remote: Remote) -> int:
        started = monotonic()
        added = await remote.post("/crawlconfigs/", self._workflow)
        self._crawl_id = added["run_now_job"]
        if not self._crawl_id:
            raise SetupError(
                "The crawl was not started: the organisation is read-only or over quota."
            )
        path = f"/crawls/{self._crawl_id}"
        crawl = await self._watch(remote, path)
        if crawl["fileCount"]:
            await remote.download(f"{path}/download?preferSingleWACZ=true", self._file)
            self._file.flush()
            os.fsync(self._file.fileno())
            Path(self._file.name).replace(self._output)
        self._saved = True
        errors = await remote.call_with_retries("GET", f"{path}/errors?pageSize={ERRORS_SHOWN}")
        self._summarise(crawl, errors, monotonic() - started)
        has_pages = crawl["state"] in SUCCESSFUL and crawl["stats"]["done"]
        return 0 if has_pages and not self._was_blocked else 1

    async def _watch(self, remote: Remote, path: str) -> Any:
        stop_sent, last_state = False, None
        with CrawlProgress() as progress:
            while (crawl := await remote.call_with_retries("GET", path))["state"] not in FINAL:
                progress.show(crawl)
                if crawl["state"] in PAUSED and crawl["state"] != last_state:
                    progress.say(crawl["stateReason"] or "The crawl is paused on the server.")
                last_state = crawl["state"]
                # Nobody asked for that pause, so nobody will end it.
                self._was_blocked |= last_state == State.PAUSED_BLOCKED
                if (self._stop_asked or self._was_blocked) and not stop_sent:
                    again = " Ctrl-C again gives up." if self._stop_asked else ""
                    progress.say(f"Stopping, and saving what was captured.{again}")
                    stop_sent = bool(await remote.call_with_retries("POST", f"{path}/stop"))
                await asyncio.sleep(POLL_SECONDS)
        return crawl

    def _summarise(self, crawl: Any, errors: Any, seconds: float) -> None:
        lines = [line for line in errors["items"] if line["logLevel"] == "error"]
        for line in lines:
            print(f"{line['details'].get('url', '')}: {line['message']}", file=sys.stderr)
        if errors["total"] > ERRORS_SHOWN:
            print(
                f"... and {_count(errors['total'] - ERRORS_SHOWN, 'more error')}", file=sys.stderr
            )
        stats = crawl["stats"]
        counts = [
            f"{_count(stats['done'], 'page')} captured",
            _count(errors["total"], "error"),
        ]
        if left := stats["found"] - stats["done"] - stats["failed"]:
            counts.append(f"{left} not reached")
        concerns = crawl["concerns"]
        doubt = f" with {_count(len(concerns), 'concern')}" if concerns else ""
        print(f"Crawl {crawl['state']}{doubt} after {seconds:.1f} s: {', '.join(counts)}.")
        for concern in concerns:
            examples = "".join(f"\n    {url}" for url in concern["examples"])
            print(f"- {concern['message']}{examples}\n  {concern['action']}")
        if crawl["stateReason"]:
            print(crawl["stateReason"], file=sys.stderr)
        if crawl["fileCount"]:
            parts = (
                f", a multi-WACZ of {crawl['fileCount']} files" if crawl["fileCount"] > 1 else ""
            )
            print(f"Wrote {self._output} ({decimal(self._output.stat().st_size)}{parts}).")

    @asynccontextmanager
    async def _private_stack(self, overrides: dict[str, str]) -> AsyncIterator[Login]:
        """Runs a Crawlyard for this one crawl, and keeps its data if the crawl was not saved."""
        # Slow to import, and --server needs none of it.
        from crawlyard.localstack.stack import StackOptions, local_stack

        # Not under /tmp, which is often too small for a crawl.
        parent = load_settings().cache / "private"
        try:
            parent.mkdir(parents=True, exist_ok=True)
            data_dir = Path(tempfile.mkdtemp(dir=parent))
        except OSError as error:
            raise SetupError(
                f"Cannot write to {parent} ({error.strerror}): set CRAWLYARD_CACHE_DIR."
            ) from None
        # Private means private: it must not join, or reset the password of, a real deployment.
        for name in ("MONGO_URL", "S3_URL", "SECRET_KEY", "SCRATCH_DIR"):
            os.environ.pop(f"CRAWLYARD_{name}", None)
        email, password = "admin@example.com", secrets.token_urlsafe(24)
        settings = {**overrides, "admin_email": email, "admin_password": password}
        print("Starting a private Crawlyard for this crawl", file=sys.stderr)
        keep = False
        try:
            options = StackOptions(
                data_dir, overrides=settings, quiet=True, search=False, scraper=False
            )
            async with local_stack(options) as url:
                yield Login(url, email, password)
        except SetupError as error:
            keep = str(data_dir) in str(error)  # It points to a log there.
            raise
        finally:
            if self._crawl_id and not self._saved:
                print(
                    "What was captured is kept. To get at it, run: CRAWLYARD_ADMIN_PASSWORD="
                    f"<a new password> crawlyard serve --data-dir {data_dir}",
                    file=sys.stderr,
                )
            elif not keep:
                shutil.rmtree(data_dir, ignore_errors=True)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
