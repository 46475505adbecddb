"""Imports a worker's code once, and forks each worker from it: a second sooner than a new Python.

Reads orders from standard input, and reports each exit on standard output, as JSON lines.
"""

import gc
import json
import os
import runpy
import select
import signal
import sys
from importlib import import_module
from typing import Any

from setproctitle import setproctitle

from crawlyard.launch.children import die_with_parent

_PRELOADED = ("crawlyard.cli.main", "crawlyard.worker.main", "crawlyard.logs", "uvloop")


def _serve() -> dict[str, Any] | None:
    """Forks a child for each order.

    It returns in each new child, with that child's order, and in the server when its input ends.
    """
    names: dict[int, str] = {}
    server = os.getpid()

    def reap() -> None:
        while names and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            report = [names.pop(ended[0]), os.waitstatus_to_exitcode(ended[1])]
            os.write(1, f"{json.dumps(report)}\n".encode())

    # Taken in turn with the orders, so that no signal goes to a pid that was just given up.
    woken, waker = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    unread = b""
    while True:
        ready, _, _ = select.select([0, woken], [], [])
        if woken in ready:
            os.read(woken, 4096)
            reap()
            continue
        if not (data := os.read(0, 2**16)):
            return None
        *lines, unread = (unread + data).split(b"\n")
        for order in map(json.loads, lines):
            if "signal" in order:
                for pid in (pid for pid, name in names.items() if name == order["name"]):
                    os.kill(pid, order["signal"])
            elif pid := os.fork():
                names[pid] = order["name"]
            else:
                die_with_parent(server)
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.close(woken)
                os.close(waker)
                return dict(order)


def _become(order: dict[str, Any]) -> None:
    """Turns a new child into the `crawlyard` command that its order names."""
    # With autogroups, Linux shares the cores equally between sessions. In one, all workers together
    # weigh as much as the api, however many there are.
    os.setpgrp()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.chdir(order["cwd"])
    os.environ.update(order["env"])
    sys.argv = ["crawlyard", *order["arguments"]]
    setproctitle(" ".join(sys.argv))
    runpy.run_module("crawlyard", run_name="__main__")


if __name__ == "__main__":
    die_with_parent(os.getppid())
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()  # Or each child's first collection would copy every page.
    if mine := _serve():
        _become(mine)
