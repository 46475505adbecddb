"""Kills a role at an exact point. Copied to a `sitecustomize.py`, it runs in each new Python.

A wire is armed by a file of its name in the same folder, and removes that file as it trips.
"""

import inspect
import os
import signal
import sys
from contextlib import suppress
from functools import reduce, wraps
from importlib import import_module
from pathlib import Path

WORKER, API, CONTROLLER = "crawlyard.launch.fork_server", "api", "controller"
WIRES = {
    "before the upload": (WORKER, "worker.api_client", "ApiClient.upload", "before"),
    "before the commit": (WORKER, "worker.api_client", "ApiClient.commit", "before"),
    "in the commit's transaction": (API, "domain.runs.segments", "SegmentStore.add", "after"),
    "before the commit's receipt": (API, "actions.runs.commits", "Commits.commit_segment", "after"),
    "before the leases' release": (WORKER, "worker.api_client", "ApiClient.commit", "after"),
    "in the middle of packing": (CONTROLLER, "archive.cdxj", "write_blocks", "after"),
    "before the seal's record": (
        CONTROLLER,
        "actions.runs.pack_segments",
        "SegmentPacker.pack_segments",
        "after",
    ),
    "in the seal's transaction": (CONTROLLER, "domain.items.files", "FileStore.add", "after"),
    "before the segments' deletion": (
        CONTROLLER,
        "storage.objects",
        "ObjectStore.delete",
        "before",
    ),
}
TRIMMING = "actions.files.trimming"
DELETION_WIRES = {
    "in the deletion's transaction": (API, "actions.files.lending", "Lending.hand_on", "after"),
    "in the purge": (CONTROLLER, "storage.locations", "Storages.delete_under", "after"),
    "as a trim begins": (CONTROLLER, "domain.items.lenders", "LenderStore.begin_trim", "after"),
    "in the trim's transaction": (CONTROLLER, "actions.files.lending", "Lending.charge", "after"),
    "before a trim clears up": (CONTROLLER, TRIMMING, "Trimming._clear_up_after", "before"),
    "after a trim clears up": (CONTROLLER, TRIMMING, "Trimming._clear_up_after", "after"),
    "before a freed file's row goes": (
        CONTROLLER,
        "domain.items.lenders",
        "LenderStore.delete",
        "before",
    ),
    "in a borrower's seal": (CONTROLLER, "actions.files.lending", "Lending.record", "after"),
    "before a file is indexed": (
        CONTROLLER,
        "actions.files.dedupe_index",
        "DedupeIndex.add_sealed",
        "before",
    ),
}


def _wired(function, wire, when):
    def trip(now):
        with suppress(FileNotFoundError):
            if now == when:
                Path(__file__).with_name(wire).unlink()
                os.kill(os.getpid(), signal.SIGKILL)

    @wraps(function)
    async def awaited(*arguments, **options):
        trip("before")
        result = await function(*arguments, **options)
        trip("after")
        return result

    def plain(*arguments, **options):
        trip("before")
        result = function(*arguments, **options)
        trip("after")
        return result

    return awaited if inspect.iscoroutinefunction(function) else plain


if __name__ == "sitecustomize":
    for wire, (role, module, path, when) in (WIRES | DELETION_WIRES).items():
        if role in sys.orig_argv:
            *owners, name = path.split(".")
            owner = reduce(getattr, owners, import_module(f"crawlyard.{module}"))
            setattr(owner, name, _wired(getattr(owner, name), wire, when))
