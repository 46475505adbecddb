"""Any order of steps on a run, by writers whose view of it may be stale."""

import asyncio
import random
from contextlib import closing
from uuid import uuid4

from crawlyard.domain.runs.run import Ending, Run, RunDetails
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import FINAL, PAUSED, State
from crawlyard.storage.mongo import Database

ENDINGS = (State.PAUSED, State.PAUSED_TIME_QUOTA, State.STOPPED_BY_USER, State.CANCELED)


def steps(runs, seen, chance):
    """As the api, a controller and a worker take them."""
    yield lambda: runs.request_ending(seen, Ending(state=chance.choice(ENDINGS)))
    yield lambda: runs.withdraw_pause(seen)
    yield lambda: runs.raise_epoch(seen, "queue")
    yield lambda: runs.next_sequence(seen.org_id, seen.id, seen.epoch)
    yield lambda: runs.close(seen)
    if not seen.closed:
        yield lambda: runs.transition(seen, State.RUNNING)
        yield lambda: runs.close_as_complete(seen)
    elif seen.ending:
        yield lambda: runs.transition(seen, seen.ending.state)
    else:
        yield lambda: runs.reopen(seen)


async def walk(runs, seed):
    """Takes random steps, some from an outdated view. Returns the run as it was after each."""
    chance, details = random.Random(seed), RunDetails(kind="any")
    views = [Run(id=str(seed), org_id=uuid4(), item_id="", details=details, config=CrawlConfig())]
    await runs.add(views[0])
    for _ in range(30):
        before, seen = views[-1], chance.choice(views[-4:])
        await chance.choice(list(steps(runs, seen, chance)))()
        views.append(after := await runs.find(seen.org_id, seen.id))
        check(before, seen, after)
    return views


async def test_an_end_is_final_and_no_commit_passes_a_fence(stack):
    url = stack.server_settings["mongo_url"].replace("/crawlyard?", f"/{uuid4().hex}?")
    with closing(Database(url)) as database:
        walks = await asyncio.gather(*(walk(RunStore(database), seed) for seed in range(80)))
    reached = {run.state for views in walks for run in views[1:]}
    assert reached >= {State.RUNNING, State.COMPLETE, State.PAUSED, State.CANCELED}


def check(before, seen, after):
    assert after.active == (after.state not in FINAL)
    assert after.epoch >= before.epoch
    if before.state in FINAL:
        assert (after.state, after.closed, after.ending) == (before.state, True, before.ending)
    if before.ending and before.ending.state not in PAUSED:
        assert after.ending == before.ending
    if after.sequence != before.sequence:
        assert (before.closed, seen.epoch) == (False, before.epoch)
    if before.closed and not after.closed:
        assert after.epoch > before.epoch
