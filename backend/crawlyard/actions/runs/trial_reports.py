"""Works out a trial run's result, in the moment before its pages and its ledger are removed."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from crawlyard.clock import now
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.left_out import LeftOutStore
from crawlyard.domain.runs.report import OUTCOMES, ReportStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.site_survey import MAX_LISTED, SiteSurvey
from crawlyard.domain.runs.trap_hints import MAX_CHARACTERS, Hint, find_traps
from crawlyard.domain.runs.trial_results import TrialResult, TrialTrap, TrialType
from crawlyard.protocol.states import State
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.retrieval.texts import page_texts
from crawlyard.storage.objects import ObjectMissing


@dataclass
class TrialReports:
    _ledger: Ledger
    _left_out: LeftOutStore
    _reports: ReportStore
    _segments: SegmentStore
    _archives: StoredArchives

    async def result_of(self, run: Run, untried_seeds: int) -> TrialResult:
        """Sums up a run that is closed to commits. Seeds that it left untried count as pages."""
        survey = SiteSurvey()
        async for rows in self._ledger.read(run, list(OUTCOMES)):
            await asyncio.to_thread(survey.add, rows)
        report = await self._reports.summary(run.org_id, run.id, run.state)
        pages, visited = survey.all.pages + untried_seeds, survey.all.visited
        ending = run.ending
        ran_dry = bool(ending and ending.state is State.COMPLETE and not ending.reason)
        saw_whole_site = ran_dry and visited == pages and visited > survey.failed
        types = [
            TrialType(name=it.key, count=it.count, size=it.size) for it in report.by_type if it.key
        ]
        return TrialResult(
            summary=_summary(pages, visited, survey.failed, saw_whole_site),
            saw_whole_site=saw_whole_site,
            pages=pages,
            visited=visited,
            failed=survey.failed,
            size=report.total.size,
            skipped=survey.skipped,
            hosts=survey.hosts(),
            types=types[:MAX_LISTED],
            patterns=await asyncio.to_thread(survey.patterns),
            traps=await self._traps(run, survey.unvisited),
        )

    async def _traps(self, run: Run, unvisited: list[str]) -> list[TrialTrap]:
        """The traps that were still open when the trial ended, and then those that it had ended."""
        segments = [it async for it in self._segments.unsealed(run) if it.layout]
        hints = await asyncio.to_thread(self._hints, unvisited, segments) if unvisited else []
        traps = [
            TrialTrap(
                pattern=it.pattern,
                why=it.why,
                count=it.queued,
                examples=it.examples,
                ends_by_itself=False,
                exclusion=it.exclusion,
            )
            for it in hints
        ]
        traps += [
            TrialTrap(
                pattern=it.pattern,
                why=it.why,
                count=it.count,
                examples=it.examples,
                ends_by_itself=True,
                exclusion=None,
            )
            for it in await self._left_out.patterns(run.org_id, run.id)
        ]
        return traps[:MAX_LISTED]

    def _hints(self, unvisited: list[str], segments: list[Segment]) -> list[Hint]:
        texts = []
        for segment in segments:
            with suppress(ObjectMissing):  # The other pages still tell.
                for page in page_texts(self._archives, segment):
                    texts.append((page.url, f"{page.title}\n{page.text}"[: 2 * MAX_CHARACTERS]))
        return find_traps(unvisited, texts, now().year)


def _summary(pages: int, visited: int, failed: int, saw_whole_site: bool) -> str:
    if visited == failed:
        return "No page loaded, so the size of the site is not known."
    if saw_whole_site:
        text = f"The trial followed every link in scope, and found {_pages(pages)}."
    elif pages > visited:
        text = (
            f"The site is larger than what the trial saw: it visited {visited:,} of the "
            f"{_pages(pages)} that it found, and the rest may lead to more."
        )
    else:
        text = f"The trial ended early, so the site may have more than the {_pages(pages)} it saw."
    return f"{text} {_pages(failed)} did not load." if failed else text


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"
