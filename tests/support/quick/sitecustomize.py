"""Makes the Crawlyard processes that a test starts cheaper to run.

Python imports this file at start-up wherever its folder is on PYTHONPATH, which is how
tests/conftest.py reaches every role and worker. So Crawlyard needs no setting that could weaken
a real deployment.
"""

import os
import sys
from importlib.machinery import PathFinder

FIRST_BACK_OFF_SECONDS = 0.5


def _cheap_hasher():
    from pwdlib import PasswordHash
    from pwdlib.hashers.argon2 import Argon2Hasher

    return PasswordHash([Argon2Hasher(time_cost=1, memory_cost=8, parallelism=1)])


CONSTANTS = {
    "crawlyard.domain.accounts.passwords": lambda: {"HASHER": _cheap_hasher()},
    "crawlyard.domain.tasks.store": lambda: {"FIRST_BACK_OFF_SECONDS": FIRST_BACK_OFF_SECONDS},
    # An idle instance should cost the busy ones little.
    "crawlyard.controller.main": lambda: {"BACKSTOP_SECONDS": 4, "SCHEDULE_SECONDS": 2},
    "crawlyard.storage.mongo": lambda: {"CHANGES_WAIT_MS": 1500},
    "crawlyard.worker.access": lambda: {"BACK_OFF_SECONDS": (0.5, 0.5, 1, 1)},
    "crawlyard.worker.outbox": lambda: {"EARLY_SECONDS": 1},
    "crawlyard.capture.robots": lambda: {"KEEP_FAILURE_SECONDS": 2},
}
"""What each module gets once imported. tests/unit/test_real_constants.py pins the real values."""


class _ReplaceConstants:
    """An import hook, so that a process imports no module only to have it changed."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name not in CONSTANTS or not (spec := PathFinder.find_spec(name, path)):
            return None
        execute = spec.loader.exec_module

        def execute_and_replace(module):
            execute(module)
            vars(module).update(CONSTANTS[name]())

        spec.loader.exec_module = execute_and_replace
        return spec


def _sleep_until_called():
    """Keeps the search role or scraper of `serve` from starting until its socket has a caller."""
    match sys.orig_argv[1:]:
        case ["-P", "-m", "crawlyard", "search" | "scraper", "--fd", socket, *_]:
            import select

            select.select([int(socket)], [], [])


def _skip_public_authorities():
    """They are slow to load, and these roles and their workers reach only loopback."""
    if sys.orig_argv[3:5] in (["crawlyard", it] for it in ("api", "controller", "search")):
        os.environ["SSL_CERT_FILE"] = os.devnull


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _ReplaceConstants)
    _sleep_until_called()
    _skip_public_authorities()
