"""Kills at each step of handing on a deleted crawl's bytes, and while a crawl borrows them."""

import os
import random
import shutil
import signal
from contextlib import suppress
from uuid import UUID

import httpx
import pytest

from tests.faults import tripwires
from tests.support.histories import History
from tests.support.instance import Instance, all_gone
from tests.support.waiting import eventually


@pytest.mark.faults
@pytest.mark.timeout(1800)
def test_no_kill_breaks_a_borrower_or_leaves_bytes_uncharged(tmp_path, site, monkeypatch):
    (wires := tmp_path / "wires").mkdir()
    shutil.copy(tripwires.__file__, wires / "sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(wires))
    chance = random.Random(os.environ.get("SEED", "1"))
    with Instance(tmp_path, wacz_bytes=200_000) as stack:
        history = History(stack, org := stack.admin().new_org(), site, chance)

        def delete_oldest():
            del history.crawls[crawl := next(iter(history.crawls))]

            def is_gone():
                with suppress(httpx.TransportError):
                    org.post("/crawls/delete", json={"crawl_ids": [crawl.id]})
                    return crawl.get().status_code == 404

            eventually(is_gone)

        def skip_leases():
            """A dead controller's task would wait for half a minute."""
            with stack.database() as database:
                due = [{"$set": {"due": "$$NOW"}}]
                database.tasks.update_many({"org_id": UUID(org.id)}, due)

        history.crawl()
        for wire in chance.sample(list(tripwires.DELETION_WIRES), len(tripwires.DELETION_WIRES)):
            (armed := wires / wire).touch()
            for _ in range(10):
                history.crawl()
                delete_oldest()
                with suppress(AssertionError):
                    eventually(lambda it=armed: not it.exists(), 3)
                    break
                if len(history.crawls) == 1 and "freed" in wire:
                    delete_oldest()
                    history.crawl()
            assert not armed.exists(), wire
            skip_leases()
            history.check(120)
            print(f"died {wire}, and all is whole")

        history.crawl()
        delete_oldest()
        processes = stack.processes()
        stack.stop(signal.SIGKILL)
        eventually(lambda: all_gone(processes))
        stack.start("--port", stack.url.rpartition(":")[2])
        skip_leases()
        history.finish()
        assert "Uploads" not in stack.s3().list_multipart_uploads(Bucket="crawlyard")
