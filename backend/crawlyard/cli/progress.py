"""Shows a crawl's progress: as a bar on a terminal, and anywhere else as a line now and then."""

from time import monotonic
from typing import Any, Self

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

LINE_SECONDS = 2


class CrawlProgress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            SpinnerColumn(),
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
        )
        self._task = self._bar.add_task("starting", total=None)
        self._last_line, self._next_line_at = "", 0.0

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def show(self, crawl: dict[str, Any]) -> None:
        stats = crawl["stats"]
        failed = f", {stats['failed']} failed" if stats["failed"] else ""
        pages = f"{stats['done']} of {stats['found']} pages{failed}"
        line = f"{crawl['state']}: {pages}, {decimal(stats['size'])}"
        tried = stats["done"] + stats["failed"]
        self._bar.update(
            self._task, description=line, completed=tried, total=stats["found"] or None
        )
        due = line != self._last_line and monotonic() >= self._next_line_at
        if due and not self._console.is_terminal:
            self._last_line, self._next_line_at = line, monotonic() + LINE_SECONDS
            self.say(line)

    def say(self, message: str) -> None:
        self._console.print(message)
