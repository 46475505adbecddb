"""Crawls, sealing and API calls go on while a replica set changes its primary."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from uuid import UUID, uuid4

import pytest
from pymongo import MongoClient

from tests.faults.storm import Storm
from tests.support.client import ok, refusal
from tests.support.instance import Instance
from tests.support.replica_set import UNSAFE, ReplicaSet
from tests.support.waiting import eventually

FAILOVERS = max(int(os.environ.get("FAULTS", 216)) // 18, 2)
KINDS = ("step_down", "kill_primary", "freeze_primary", "shut_primary_down")
PAGES_FOR_EACH = 40


class OnReplicaSet(Instance):
    @contextmanager
    def database(self):
        url = self.settings["mongo_url"].removesuffix(UNSAFE)
        with MongoClient(url, uuidRepresentation="standard") as client:
            yield client.get_default_database()


@contextmanager
def steadily(calls):
    """Makes each call again and again. Afterwards, the dictionary has their replies."""
    stopped, replies = threading.Event(), {}

    def repeat(call):
        found = []
        while not stopped.wait(0.2):
            found.append(call())
        return found

    with ThreadPoolExecutor(len(calls)) as threads:
        running = {name: threads.submit(repeat, call) for name, call in calls.items()}
        try:
            yield replies
        finally:
            stopped.set()
        replies.update({name: it.result() for name, it in running.items()})


@pytest.mark.faults
@pytest.mark.timeout(600 + 120 * FAILOVERS)
def test_a_failover_gives_no_error_and_each_write_counts_once(tmp_path, site):
    paths, site.delay = site.serve_pages(PAGES_FOR_EACH * FAILOVERS, images=True), 0.2
    # Small files, so that sealing goes on all through the crawl.
    settings = {"wacz_bytes": 10_000, "host_concurrency": 1}
    with ReplicaSet(tmp_path) as replicas:
        url = replicas.new_database("crawlyard") + UNSAFE
        with OnReplicaSet(tmp_path / "stack", mongo_url=url, **settings) as stack:
            org = stack.admin().new_org()
            gate = site.hold(paths[-1])
            crawl = org.start(site.url())
            calls = {
                "transaction": lambda: org.post("/collections", json={"name": str(uuid4())}),
                "one write": lambda: org.post("/webhook-secret"),
                "read": lambda: org.get("/collections", params={"pageSize": 1}),
                "download": lambda: org.get("/crawls/stats"),
                "readiness": lambda: org.get(f"{stack.url}/readyz"),
            }
            storm = Storm(stack, crawl, None, None)
            with stack.explaining(crawl):
                eventually(lambda: crawl.info()["fileCount"])
                with steadily(calls) as replies:
                    for kind in islice(cycle(KINDS), FAILOVERS):
                        replicas.wait_until_whole()
                        assert not storm.has_ended()
                        getattr(replicas, kind)()
                        print(f"{time.strftime('%T')} {kind}")
                        org.collect()
                    site.delay = 0
                    gate.release()
                    crawl.wait()
                for name, its in replies.items():
                    longest = max(it.elapsed.total_seconds() for it in its)
                    print(f"{name}: {len(its)} calls, the longest {longest:.1f} s")
                    assert {it.text for it in its if it.status_code != 200} == set(), name
                    assert len(its) > FAILOVERS
                _assert_counted_once(stack, org, replies)
                storm.check(site, paths, tmp_path)
                assert "Traceback" not in stack.output

            _assert_away_without_a_majority(stack, org, replicas)


def _assert_counted_once(stack, org, replies):
    made, secrets = len(replies["transaction"]) + FAILOVERS, len(replies["one write"])
    listed = {it["id"] for it in org.items("/collections", pageSize=10_000)}
    assert listed >= {ok(it)["id"] for it in replies["transaction"]}
    assert len(listed) == made
    with stack.database() as database:
        assert database.orgs.find_one(UUID(org.id))["webhook_secret_version"] == secrets
        audited = Counter(it["action"] for it in database.audit_entries.find())
    assert (audited["create_collection"], audited["replace_webhook_secret"]) == (made, secrets)


def _assert_away_without_a_majority(stack, org, replicas):
    primary, others = replicas.primary, replicas.secondaries
    living = [it for it in others if it.process.poll() is None]
    for member in (primary, *living[1:]):
        member.stop()
    eventually(lambda: org.get(f"{stack.url}/readyz").status_code == 503)
    reply = org.post("/collections", json={"name": "Never made"}, timeout=20)
    assert refusal(reply) == (503, "database_unavailable")
    assert reply.headers["Retry-After"]
