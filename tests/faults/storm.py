"""The faults that a crawl is put through, and what must hold after it."""

import shutil
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial

import httpx
import psutil

from crawlyard.protocol.states import FINAL
from tests.faults.tripwires import WIRES
from tests.support.archives import assert_whole
from tests.support.instance import COMMAND, all_gone
from tests.support.waiting import eventually

MONGODB, S3 = "/mongod ", "/garage -c"


class Storm:
    """Over one crawl. Each fault says whether it found something to strike."""

    def __init__(self, stack, crawl, wires, chance):
        self._stack, self._crawl, self._wires, self._chance = stack, crawl, wires, chance
        self._reported = set()
        self._processes = set()
        self.faults = {
            "kill the workers, and wipe their scratch": self._kill_workers,
            "kill Redis": partial(self._kill, "valkey-server"),
            "kill the controller": partial(self._kill, "-m crawlyard controller "),
            "kill the api": partial(self._kill, "-m crawlyard api "),
            "kill all of serve": self._kill_serve,
            "kill MongoDB": partial(self._kill, MONGODB),
            "kill S3": partial(self._kill, S3),
            "stall MongoDB": partial(self._stall, MONGODB),
            "stall S3": partial(self._stall, S3),
            **{f"die {it}": partial(self._trip, it) for it in WIRES},
        }

    def has_ended(self):
        """Also notes what is reported done, and which processes there are."""
        self._processes.update(self._stack.processes())
        with suppress(httpx.TransportError):
            listed = self._crawl.get("/pages", params={"pageSize": 10_000}, timeout=1)
            self._reported.update(it["id"] for it in listed.json().get("items", ()))
            return self._crawl.get(timeout=1).json().get("state") in FINAL
        return False

    def check(self, site, paths, folder):
        stack, crawl, org = self._stack, self._crawl, self._crawl.org
        eventually(self.has_ended, 400, 0.3)
        eventually(self._is_cleared_up, 200, 0.3)
        assert crawl.info()["state"] == "complete"
        assert_whole(crawl, site, paths, folder)
        assert self._reported <= {it["id"] for it in crawl.download().pages}
        (archive := folder / "all.wacz").write_bytes(crawl.get("/download").content)
        verified = subprocess.run([*COMMAND, "verify", archive], capture_output=True, text=True)
        assert verified.returncode == 0, verified.stdout

        stored, info = stack.stored_objects(org.id), crawl.info()
        assert sum(stored.values()) == org.info()["bytesStored"] == info["fileSize"]
        assert len(stored) == info["fileCount"]
        assert "Uploads" not in stack.s3().list_multipart_uploads(Bucket="crawlyard")
        assert stack.processes(crawl.id) == []
        assert all_gone(self._processes - set(stack.processes()))
        assert [it for it in stack.data_dir.glob("scratch/**/*") if it.is_file()] == []

    def _is_cleared_up(self):
        with suppress(Exception), self._stack.database() as database:
            self._stack.stored_objects(self._crawl.org.id)
            return (
                not database.runs.find_one(self._crawl.id)["needs_controller"] and self.has_ended()
            )

    def _kill(self, *words):
        struck = False
        for process in self._stack.processes(*words):
            with suppress(psutil.NoSuchProcess):
                process.kill()
                struck = True
        return struck

    def _kill_workers(self):
        folders = list(self._stack.data_dir.glob(f"scratch/*/{self._crawl.id}/*/"))
        if struck := self._kill("crawlyard worker"):
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
        return struck

    def _kill_serve(self):
        processes = self._stack.processes()
        self._stack.stop(signal.SIGKILL)
        eventually(lambda: all_gone(processes))
        self._stack.start("--port", self._stack.url.rpartition(":")[2])
        return True

    def _stall(self, words):
        seconds = self._chance.uniform(1, 12)
        with suppress(psutil.NoSuchProcess):
            for process in self._stack.processes(words):
                process.suspend()
                time.sleep(seconds)
                process.resume()
                return True
        return False

    def _trip(self, wire):
        (armed := self._wires / wire).touch()
        eventually(lambda: not armed.exists() or self.has_ended(), 400, 0.2)
        try:
            armed.unlink()
        except FileNotFoundError:
            return True
        return False
