"""Writes to a run's ledger, and keeps the counts that mirror it."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerUpdate
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.entries import Settled, Sighting

SEEDS_PER_STEP = 5000


@dataclass
class LedgerUpdates:
    _transactions: Transactions
    _ledger: Ledger
    _runs: RunStore
    _kinds: RunKinds

    async def write(
        self,
        run: Run,
        settled: Sequence[Settled] = (),
        sightings: Sequence[Sighting] = (),
        size: int = 0,
    ) -> LedgerUpdate:
        """Records outcomes and new URLs. `run` must come from a write in the same transaction."""
        ledger_update = await self._ledger.apply(run, settled, sightings)
        await self._runs.count(run, {**ledger_update.counts, "size": size, "unsealed_size": size})
        await self._kinds.of(run).on_commit(run, ledger_update, size)
        return ledger_update

    async def load_some_seeds(self, run: Run) -> None:
        """Queues the next stretch of a run's seeds."""
        count = min(SEEDS_PER_STEP, run.seed_count - run.seeds_loaded)
        entries = await self._kinds.of(run).load_seeds(run, run.seeds_loaded, count)
        sightings = [Sighting(entry) for entry in entries]

        async def write() -> None:
            if current := await self._runs.advance_seeds(run, count):
                await self.write(current, sightings=sightings)

        await self._transactions.run(write)
