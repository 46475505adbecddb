"""A new kind of run is one file. This one is that file: it adds a kind, and has a run of it driven.

The controller's driver, the commit, MongoDB, S3 and Redis are real. The test plays the worker.
"""

import ast
import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

import pytest

import crawlyard
from crawlyard.actions import kinds
from crawlyard.actions.connect import connect
from crawlyard.actions.runs.commits import Commits
from crawlyard.actions.runs.kind import Exclusivity, RunKind
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.runs.worker_directions import WorkerDirections
from crawlyard.controller.driver import RunDriver
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.credentials import RunClaim
from crawlyard.domain.runs.run import Ending, Run, RunDetails
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.launch.local import LocalCrawlManager
from crawlyard.launch.manager import Observation
from crawlyard.localstack.programs import Programs
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.protocol.messages import Commit
from crawlyard.protocol.states import State
from crawlyard.settings import Settings
from tests.support.waiting import until


class LinkCheckDetails(RunDetails):
    kind: Literal["link_check"] = "link_check"
    links: list[str]
    broken: list[str] = []
    states: list[State] = []


@dataclass
class LinkChecks(RunKind):
    """Tries some links, and stops at the first that is broken."""

    _runs: RunStore

    details_model = LinkCheckDetails
    charges_storage = False

    def exclusivity(self, run):
        return Exclusivity(f"link_check/{run.org_id}", Invalid("busy", "One at a time."))

    async def load_seeds(self, run, skip, count):
        return [Entry(it, seed=it) for it in LinkCheckDetails.of(run).links[skip : skip + count]]

    async def instruct_worker(self, run, spec):
        spec.follows_links = False

    def limit_reached(self, run):
        return Ending(state=State.STOPPED_BY_USER) if LinkCheckDetails.of(run).broken else None

    async def on_commit(self, run, ledger_update, size):
        rows = ledger_update.changed.values()
        if broken := [it.entry.url for it in rows if it.outcome == "failed"]:
            await self._runs.update_details(run, broken=broken)

    async def on_state(self, change):
        states = [*LinkCheckDetails.of(change.run).states, change.run.state]
        await self._runs.update_details(change.run, states=states)


class ManagerWithoutWorkers(LocalCrawlManager):
    wanted = 0

    async def ensure_workers(self, spec, count):
        self.wanted = count

    async def observe(self, run_id):
        return Observation(running=bool(self.wanted))


@pytest.fixture
async def wiring(stack, monkeypatch):
    """On a database of its own, where the stack's controller does not see the new kind."""
    monkeypatch.setattr("crawlyard.actions.connect.find_kinds", lambda: [LinkChecks])
    servers = stack.server_settings
    url = servers["mongo_url"].replace("/crawlyard?", f"/{uuid4().hex}?")
    settings = Settings(mongo_url=url, s3_url=servers["s3_url"], secret_key=uuid4().hex * 2)
    async with connect(settings) as wired:
        yield wired


@pytest.fixture
async def manager(tmp_path):
    made = ManagerWithoutWorkers(Programs(Settings().cache).path("valkey-server"), tmp_path)
    yield made
    await made.close()


async def test_a_run_of_a_new_kind_goes_through_its_states(wiring, manager):
    org, links = Org(name="Links", slug="links"), ["https://a.test/", "https://b.test/"]
    await wiring.get(OrgStore).add(org)

    async def start(run_id):
        details, config = LinkCheckDetails(links=links), CrawlConfig(renderer="http")
        ids = {"id": run_id, "item_id": run_id, "org_id": org.id}
        await wiring.get(RunStarts).add(Run(**ids, details=details, config=config, seed_count=2))

    async def once(condition):
        async def reached():
            run = await wiring.get(RunStore).find(org.id, "first")
            return condition(run) and run

        return await until(reached)

    await start("first")
    with pytest.raises(Invalid, match="One at a time"):
        await start("second")
    async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
        driver = wiring.make(RunDriver, manager, org.id, "first")
        tasks.create_task(driver.drive())
        run = await once(lambda it: it.state is State.RUNNING)
        assert (run.slot, run.counts.queued, run.charges_storage) == (0, 2, False)
        claim = RunClaim(org.id, run.id, run.epoch)
        assert not (await wiring.get(WorkerDirections).run_spec(claim)).follows_links

        failure = Settled(Entry(links[0], seed=links[0]), "failed")
        commit = Commit(uuid4().hex, None, [failure], [], [])
        await wiring.get(Commits).commit_segment(claim, commit)
        driver.alarm.ring()
        await once(lambda it: it.ending)
        manager.wanted = 0
        driver.alarm.ring()

    details = LinkCheckDetails.of(await once(lambda it: not it.needs_controller))
    assert details.broken == links[:1]
    assert list(dict.fromkeys(details.states)) == ["running", "generate-wacz", "stopped_by_user"]
    await start("second")


def test_a_module_in_the_package_is_all_that_registers_a_kind(tmp_path, monkeypatch):
    (tmp_path / "link_check.py").write_text(Path(__file__).read_text())
    before = kinds.find_kinds()
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    assert [it.__name__ for it in kinds.find_kinds() if it not in before] == ["LinkChecks"]


@pytest.mark.parametrize("package", ["controller", "actions/runs", "domain/runs", "worker"])
def test_what_serves_every_kind_reads_no_details(package):
    """They cannot import a kind either, which import-linter checks."""
    readers = {
        path.name
        for path in (Path(crawlyard.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and ast.unparse(node).endswith("run.details")
    }
    assert readers <= {"kind.py", "run.py"}
