"""The last steps of a run: seal what is left, take the final state, and clear up."""

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import change_state
from crawlyard.actions.runs.meter import meter
from crawlyard.actions.runs.seal import seal_one
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys


async def conclude(platform: Platform, run: Run) -> None:
    """One step for a run that is closed to commits."""
    assert run.ending is not None
    if run.state is not State.GENERATE_WACZ:
        await meter(platform, run, await platform.workers.time_used(run))
        await platform.transaction(lambda: _begin_sealing(platform, run))
    elif await seal_one(platform, run) is None:
        current = await platform.runs.find(run.org_id, run.id)
        if current and current.sealed_sequence == run.sealed_sequence:
            outcome = await _outcome(platform, run, run.ending)
            await change_state(platform, run, outcome.state, outcome.reason)


async def clean_up(platform: Platform, run: Run) -> None:
    """For a run that has ended or paused. Either way it then holds nothing but its files."""
    await meter(platform, run, await platform.workers.time_used(run))
    async for keys in platform.objects.keys(object_keys.segments(run.org_id, run.id)):
        # Another controller may have resumed it while this one stalled.
        current = await platform.runs.find(run.org_id, run.id)
        if current and current.epoch != run.epoch:
            return
        await platform.objects.delete(keys)
    # By name, because a file that is merely unknown may be newer than a restored database.
    await platform.objects.delete(run.unrecorded_keys)
    await platform.objects.abort_uploads(object_keys.files(run.org_id, run.item_id))
    if not run.active and run.kind == "patch":
        await platform.ledger.delete(run)  # Its crawl's ledger has the outcomes.
    if not run.active:
        await platform.segments.delete(run)
        await platform.workers.delete(run)
        await platform.sessions.delete(run)
    if run.subject_id and run.state is State.CANCELED:
        await platform.scores.drop(run.org_id, run.subject_id, run.id)
    await platform.runs.let_rest(run)


async def _begin_sealing(platform: Platform, run: Run) -> None:
    assert run.ending is not None
    if await change_state(platform, run, State.GENERATE_WACZ):
        outcome = await _outcome(platform, run, run.ending)
        level: Level = "fatal" if outcome.state is State.FAILED else "info"
        name = "Patch" if run.kind == "patch" else "Crawl"
        message = f"{name} {outcome.state}" + (f": {outcome.reason}" if outcome.reason else "")
        details = {"done": run.counts.done, "found": run.counts.found, "size": run.counts.size}
        line = LogLine(level, "crawlStatus", message, details)
        await platform.log.add(run.org_id, run.item_id, run.sequence + 1, [line])


async def _outcome(platform: Platform, run: Run, ending: Ending) -> Ending:
    if ending.state is not State.COMPLETE or run.counts.archived:
        return ending
    if run.kind == "patch":  # The log's first error would be its crawl's.
        failures = await platform.ledger.failures(run, 0, run.counts.rows, most=1)
        cause = failures[0].reason if failures else ending.reason
    else:
        error = await platform.log.first_error(run.org_id, run.item_id)
        cause = error.message if error else ending.reason
    return Ending(state=State.FAILED, reason=f"No page was captured. {cause or ''}".strip())
