"""Crawls under random faults. FAULTS says how many, and SEED which and when."""

import os
import random
import shutil
import time

import pytest

from tests.faults import tripwires
from tests.faults.storm import Storm
from tests.support.instance import Instance

FAULTS, SEED = int(os.environ.get("FAULTS", 216)), os.environ.get("SEED", "1")
FAULTS_IN_A_CRAWL = 9


@pytest.mark.faults
@pytest.mark.timeout(900 + 60 * FAULTS)
def test_no_fault_loses_a_page_or_leaves_anything_behind(tmp_path, site, monkeypatch):
    (wires := tmp_path / "wires").mkdir()
    shutil.copy(tripwires.__file__, wires / "sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(wires))
    paths, chance, deck, struck = site.serve_pages(300, images=True), random.Random(SEED), [], 0
    # Small files, so that sealing goes on all through a crawl.
    with Instance(tmp_path, wacz_bytes=60_000) as stack:
        while struck < FAULTS:
            site.delay, scale = 0.2, chance.choice([1, 2])
            crawl = stack.admin().new_org().start(site.url(), workflow={"scale": scale})
            storm, enough = Storm(stack, crawl, wires, chance), struck + FAULTS_IN_A_CRAWL
            with stack.explaining(crawl):
                while struck < min(enough, FAULTS) and not storm.has_ended():
                    # Each kind comes once before any comes again.
                    deck = deck or chance.sample(list(storm.faults), len(storm.faults))
                    time.sleep(chance.uniform(0, 2))
                    if storm.faults[deck[-1]]():
                        struck += 1
                        print(f"{time.strftime('%T')} seed {SEED}, fault {struck}: {deck.pop()}")
                site.delay = 0
                storm.check(site, paths, tmp_path)
                print(f"{time.strftime('%T')} crawl {crawl.id} is whole")
