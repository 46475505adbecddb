import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from statistics import median
from typing import Self

import psutil


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spread(values: Sequence[float], unit: str = "s") -> str:
    return f"{median(values):.2f} {unit} ({min(values):.2f} to {max(values):.2f})"


def report(label: str, figure: str) -> None:
    print(f"  {label:<46} {figure}", flush=True)


def cpu_used(process: psutil.Process) -> float:
    """In seconds, without its children's."""
    return sum(process.cpu_times()[:2])


class Usage:
    """Samples some processes: their CPU time meanwhile, and their largest joint resident size."""

    def __init__(
        self, processes: Callable[[], Iterable[psutil.Process]], *, shared_once: bool = False
    ) -> None:
        """`shared_once` is for forks, whose common pages each would otherwise count again."""
        self._shared_once = shared_once
        self.peak_bytes = 0
        self._processes = processes
        self._cpu: dict[int, float] = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    @property
    def cpu_seconds(self) -> float:
        return sum(it - self._before.get(pid, 0) for pid, it in self._cpu.items())

    def __enter__(self) -> Self:
        self._before = {it.pid: cpu_used(it) for it in self._processes()}
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _sample(self) -> None:
        while not self._done.wait(0.1):
            resident = 0
            for process in self._processes():
                with suppress(psutil.Error):
                    self._cpu[process.pid] = cpu_used(process)
                    if self._shared_once:
                        resident += process.memory_full_info().pss
                    else:
                        resident += process.memory_info().rss
            self.peak_bytes = max(self.peak_bytes, resident)
