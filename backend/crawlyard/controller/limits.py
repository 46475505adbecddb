"""The limits that end a run while it has pages left."""

from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.workers import TimeUsed
from crawlyard.protocol.states import State


def limit_reached(run: Run, used: TimeUsed) -> Ending | None:
    if run.size_limit and run.counts.size >= run.size_limit:
        return Ending(
            state=State.COMPLETE, reason=f"Reached its size limit, {run.size_limit} bytes"
        )
    if run.time_limit and used.running_seconds >= run.time_limit:
        return Ending(state=State.COMPLETE, reason=f"Reached its time limit, {run.time_limit} s")
    return None
