"""An instance's folder: its servers' data, their credentials, and the lock that keeps it to one."""

import asyncio
import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from crawlyard.errors import SetupError
from crawlyard.localstack.ports import free_port
from crawlyard.storage.private_files import write_private

FULL_BYTES = 16 * 2**20
DISK_CHECK_SECONDS = 5


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "crawlyard"


class DataDir:
    """Hands out an instance's folders, secrets and ports, and remembers them for its next start."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.key_file = path / "secret.key"
        self._file = path / "credentials.json"
        try:
            self._values: dict[str, str] = (
                json.loads(self._file.read_text()) if self._file.exists() else {}
            )
        except ValueError:
            raise SetupError(f"{self._file} is damaged: restore it from a backup.") from None
        if not self._values and (path / "mongodb").exists():
            raise SetupError(f"{self._file} is missing: restore it from a backup.")

    def folder(self, name: str) -> Path:
        (self.path / name).mkdir(0o700, exist_ok=True)
        return self.path / name

    def secret(self, name: str, size: int = 32) -> str:
        return self._keep(name, lambda known: known or secrets.token_hex(size))

    def port(self, name: str) -> int:
        """Chooses a port for a server: the same as last time, if that is still free."""
        return int(self._keep(name, lambda known: str(free_port(int(known or 0)))))

    def write_private(self, name: str, text: str) -> Path:
        write_private(self.path / name, text)
        return self.path / name

    async def watch_disk(self) -> None:
        """Logs each time that the disk becomes full, as its servers would only crash or refuse."""
        log, was_full = structlog.get_logger(), False
        while True:
            is_full = shutil.disk_usage(self.path).free < FULL_BYTES
            if is_full and not was_full:
                log.error(f"The disk of {self.path} is full. Crawls go on once it has room.")
            was_full = is_full
            await asyncio.sleep(DISK_CHECK_SECONDS)

    def _keep(self, name: str, choose: Callable[[str | None], str]) -> str:
        value = choose(self._values.get(name))
        if value != self._values.get(name):
            self._values[name] = value
            self.write_private(self._file.name, json.dumps(self._values, indent=2))
        return value


@contextmanager
def locked_data_dir(path: Path) -> Iterator[DataDir]:
    """Opens a data directory, and keeps every other Crawlyard out of it meanwhile."""
    path = path.expanduser().absolute()
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
        lock = (path / "lock").open("a+")
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SetupError(f"Cannot use {path} as the data directory: {reason}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise SetupError(
                f"The data directory {path} is in use by another Crawlyard (process "
                f"{lock.read().strip()}): stop that one, or choose another with --data-dir."
            ) from None
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        yield DataDir(path)
