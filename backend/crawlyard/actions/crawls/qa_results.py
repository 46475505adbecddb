"""Reads a crawl's QA runs, and the scores that they gave its pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.files.links import DamagedFile, FileLinks, FileOut, Holder
from crawlyard.actions.roles import require_superuser
from crawlyard.domain.accounts.users import User
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.scores import Scored, ScoreName, ScoreStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.states import State


@dataclass(frozen=True)
class QaSummary:
    """A QA run's item, with what is shown beside it."""

    item: Item
    user_name: str
    damaged_files: list[DamagedFile]


@dataclass
class QaResults:
    _files: FileStore
    _items: ItemStore
    _scores: ScoreStore
    _actor_names: ActorNames
    _file_links: FileLinks

    async def get(self, actor: Actor, crawl_id: str, run_id: str) -> Item:
        return await self._of_crawl(await self._items.get(actor.org_id, crawl_id), run_id)

    async def summaries(self, actor: Actor, crawl_id: str) -> list[QaSummary]:
        """Lists a crawl's QA runs, the latest first."""
        await self._items.get(actor.org_id, crawl_id)
        return await self._summarise(await self._items.qa_runs(actor.org_id, crawl_id))

    async def with_files(
        self, actor: Actor, crawl_id: str, run_id: str
    ) -> tuple[QaSummary, list[FileOut]]:
        """Reads a finished QA run, with signed links to its files."""
        return await self._with_files(await self.get(actor, crawl_id, run_id), Holder.of(actor))

    async def with_files_in_any_org(
        self, user: User, crawl_id: str, run_id: str
    ) -> tuple[QaSummary, list[FileOut]]:
        require_superuser(user)
        run = await self._of_crawl(await self._items.get_in_all_orgs(crawl_id), run_id)
        return await self._with_files(run, Holder(member=user.id))

    async def downloadable(self, actor: Actor, crawl_id: str, run_id: str) -> Item:
        """Reads a QA run that has finished and has files."""
        run = await self.get(actor, crawl_id, run_id)
        if run.finished is None:
            raise Invalid("qa_run_not_finished", "This QA run has not finished.")
        if not run.file_count:
            raise Invalid("qa_run_no_resources", "This QA run has no files.")
        return run

    async def histogram(
        self, actor: Actor, run: Item, name: ScoreName, bounds: list[float]
    ) -> dict[float | None, int]:
        """Counts the pages by the bound at or below their score. None counts those without one."""
        assert run.subject_id is not None
        field = Scored(scoring_id(run), None, {}).field(name)
        return await self._scores.histogram(actor.org_id, run.subject_id, field, bounds)

    async def _of_crawl(self, crawl: Item, run_id: str) -> Item:
        item = await self._items.find(crawl.org_id, run_id)
        if item is None or item.subject_id != crawl.id:
            raise qa_not_found()
        return item

    async def _with_files(self, run: Item, holder: Holder) -> tuple[QaSummary, list[FileOut]]:
        if run.finished is None:
            raise qa_not_found()
        (summary,) = await self._summarise([run])
        files = await self._files.of_item(run.org_id, run.id)
        return summary, [self._file_links.file_out(it, holder) for it in files]

    async def _summarise(self, runs: Sequence[Item]) -> list[QaSummary]:
        names = await self._actor_names.actors(it.user_id for it in runs)
        damaged = await self._file_links.damaged_files(runs)
        return [QaSummary(it, names[it.user_id].name, damaged[it.id]) for it in runs]


def scoring_id(run: Item) -> str:
    """Names a run's scores in the pages' rows. A cancelled run's linger, and must not show."""
    return "none" if run.state is State.CANCELED else run.id


def qa_not_found() -> NotFound:
    return NotFound("crawl_qa_not_found", "This crawl has no such QA run, or it has not finished.")
