"""Decides what a worker's token opens: its own run in its own epoch, and nothing else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.runs.kind import RunKinds
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.runs.credentials import RunClaim, read_run_token
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Conflict, FileDamaged, NotFound
from crawlyard.keys import Keys
from crawlyard.protocol.states import State


@dataclass
class WorkerAccess:
    _keys: Keys
    _files: FileStore
    _runs: RunStore
    _kinds: RunKinds

    def claim_of(self, token: str) -> RunClaim:
        return read_run_token(self._keys, token)

    async def open_run(self, claim: RunClaim) -> Run:
        """Reads the claim's run, unless it is closed or has gone on to another epoch."""
        run = await self._runs.find(claim.org_id, claim.run_id)
        if run is None or run.closed or run.epoch != claim.epoch:
            raise run_is_closed()
        return run

    @asynccontextmanager
    async def reading_file(self, claim: RunClaim, file_id: UUID) -> AsyncIterator[WaczFile]:
        """Gives a WACZ that the run's kind lets it read. If that proves damaged, the run fails."""
        run = await self.open_run(claim)
        file = await self._files.find(run.org_id, file_id)
        if file is None or file.item_id != self._kinds.of(run).readable_item_id(run):
            raise NotFound("file_not_found", "This run replays no such file.")
        try:
            yield file
        except FileDamaged as error:  # Its results would otherwise blame the capture.
            await self._runs.request_ending(run, Ending(state=State.FAILED, reason=str(error)))
            raise


def run_is_closed() -> Conflict:
    return Conflict("run_closed", "The run has ended, or has a newer epoch.")
