"""Visits a page: applies the crawl's rules on the way there, and judges its links."""

from dataclasses import replace
from functools import partial
from uuid import uuid4

from crawlyard.archive.load_state import LoadState
from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request, Verdict
from crawlyard.capture.held import HeldRecords
from crawlyard.capture.lanes import Lanes
from crawlyard.capture.page import CapturedPage
from crawlyard.capture.recent import Recent
from crawlyard.capture.robots import Robots
from crawlyard.capture.sessions import Session, Sessions
from crawlyard.clock import now
from crawlyard.content.forwarding import STUB_CHARACTERS
from crawlyard.content.gates import Gate
from crawlyard.content.text_digest import not_found_digest, text_digest
from crawlyard.protocol.entries import Entry, PageRecord, Settled, Sighting
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.seeds import sitemap_setting
from crawlyard.urls.parse import host_of, origin_of
from crawlyard.urls.scope import Skip
from crawlyard.urls.traps import TrapDetector
from crawlyard.worker.access import BLOCKING_STATUSES, AccessWatch
from crawlyard.worker.landings import Landings
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.login_watch import LoginWatch, WatchedPage
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.rules import Rules
from crawlyard.worker.visits import Visit
from crawlyard.worker.walls import wall_problem

PROBE_BYTES = 2**20
MAX_SESSION_TRIES = 8


class _AlreadyCaptured(Exception):
    """A redirect leads to a page that this worker has."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url


class PageVisitor:
    """Captures each page that a worker leases, and settles it or sends it back to the queue."""

    def __init__(
        self,
        lane: Lanes,
        sessions: Sessions,
        access: AccessWatch,
        login: LoginWatch,
        robots: Robots,
        rules: Rules,
        links: LinkJudge,
        outbox: Outbox,
        spec: RunSpec,
    ) -> None:
        self._spec = spec
        self._lane = lane
        self._sessions = sessions
        self._access = access
        self._robots = robots
        self._rules = rules
        self._links = links
        self._login = login
        self._outbox = outbox
        self._landings = Landings(rules, outbox.log)
        self._captured: Recent[Gate | bool] = Recent(10_000)
        """The pages that this worker has, each with its gate if it has one."""

    async def visit(self, visit: Visit) -> None:
        """Makes one attempt at a page, and leaves all that came of it in `visit`."""
        entry = visit.entry
        if reason := self._access.why_given_up(entry.url):
            self.fail(visit, reason)
            return
        redirected: list[str] = []
        parent = entry
        session = self._sessions.checkout(host_of(entry.url))
        held = HeldRecords() if self._login.watches(entry) else None
        try:
            page = await self._capture(visit, session, redirected, held)
            record = page.record
            if held and not await self._admit(visit, WatchedPage(entry, session, held, page)):
                return
            if await self._was_let_in(visit, session, record.status, record.size < PROBE_BYTES):
                parent = self._accept(visit, page)
        except _AlreadyCaptured as landing:
            if held and not await self._admit(
                visit, WatchedPage(entry, session, held, landing.url)
            ):
                return
            if await self._was_let_in(visit, session, 200, False):
                self._settle_as_redirect(visit, landing.url)
        except NotFetched as refusal:
            was_led = redirected and refusal.skip is not Skip.STOPPED
            if (
                held
                and was_led
                and not await self._admit(visit, WatchedPage(entry, session, held, refusal.url))
            ):
                return
            self._refused(visit, refusal)
        except FetchFailed as failure:
            if held:
                await held.release(visit.own)
            if failure.status in BLOCKING_STATUSES:
                self._sessions.judge(session, blocked=True)
            elif failure.cause == "proxy" and self._may_get_another_proxy():
                session.retire()
            visit.retry_in = failure.delay_before_retry(visit.attempt)
            if visit.retry_in is None:
                self.fail(visit, failure.reason, failure.cause)
        for resource in visit.side_results:
            if resource.reason and resource.outcome != "skipped":
                self._note("warn", "fetch", f"Resource: {resource.reason}", resource.entry)
        if visit.settled:
            for url in dict.fromkeys(redirected[1:]):
                visit.side_results.append(
                    Settled(Entry(url, "redirect", via=entry.url), "captured")
                )
            if entry.is_seed and self._spec.follows_links:
                visit.sightings += self._sitemap_of(parent)

    def _may_get_another_proxy(self) -> bool:
        rotation = self._rules.config.proxy_rotation
        return self._sessions.pool is not None and rotation not in (None, "sticky")

    def fail(self, visit: Visit, reason: str, cause: str | None = None) -> None:
        record = PageRecord(str(uuid4()), visit.entry.url, now(), LoadState.FAILED)
        record.failure_cause = cause
        visit.settle("failed", reason, record)
        self._note("error", "pageStatus", f"Page failed: {reason}", visit.entry)

    async def _admit(self, visit: Visit, watched: WatchedPage) -> bool:
        """Archives what was held, unless the site has asked for a login in place of the page."""
        verdict = await self._login.judge(watched, visit.attempt)
        if verdict.closed:
            self.fail(visit, verdict.closed)
        elif verdict.retry_in is not None:
            visit.retry_in = verdict.retry_in
        else:
            await watched.held.release(visit.own)
            return True
        return False

    async def _was_let_in(self, visit: Visit, session: Session, status: int, small: bool) -> bool:
        """Tells whether the site gave the page itself. A page that it refused is tried again."""
        blocked, pool = status in BLOCKING_STATUSES, self._sessions.pool
        self._sessions.judge(session, blocked=blocked)
        if blocked and pool and visit.attempt <= min(pool.max_error_score + 1, MAX_SESSION_TRIES):
            visit.retry_in = 0  # Until a fresh session has had its turn.
        else:
            url = visit.entry.url
            visit.retry_in = await self._access.delay_before_retry(url, status, is_small=small)
        return visit.retry_in is None

    async def _capture(
        self, visit: Visit, session: Session, redirected: list[str], held: HeldRecords | None
    ) -> CapturedPage:
        """Fetches the page, checking exclusions and robots.txt at each redirect."""
        entry = visit.entry

        def check_exclusions(url: str) -> None:
            exempt = (entry.is_seed or not self._spec.excludes_queued_urls) and url == entry.url
            if not exempt and self._rules.scope(entry.seed).excludes(url):
                raise NotFetched(url, Skip.EXCLUDED)

        async def vet(request: Request) -> None:
            def on_turn() -> None:
                check_exclusions(request.url)
                visit.started = True

            check_exclusions(request.url)
            # A seed goes all the way, because where it lands can change its scope.
            if redirected and not entry.is_seed and self._captured.get(request.url):
                raise _AlreadyCaptured(request.url)
            await self._robots.vet(request)
            request.on_turn = on_turn

        keep_fragments = self._rules.scope(entry.seed).keeps_fragments
        request = Request(entry.url, entry.via, session=session)
        request.judge_click = partial(self._judge_click, entry)
        return await self._lane.capture(
            request,
            visit.attempt,
            redirected,
            visit.side_results,
            vet,
            keep_fragments,
            visit.own,
            held,
        )

    def _judge_click(self, entry: Entry, url: str) -> Verdict:
        """A link that is no page of the crawl may still open a picture, or load more."""
        scope = self._rules.scope(entry.seed)
        if scope.excludes(url) or self._robots.known_to_forbid(url):
            return "no"
        return "stay" if isinstance(scope.judge(url, entry.depth + 1, entry.hops), Skip) else "yes"

    def _accept(self, visit: Visit, page: CapturedPage) -> Entry:
        """Settles a captured page and judges its links. Returns its entry at its landing URL."""
        entry, record = visit.entry, page.record
        parent = entry if record.url == entry.url else self._landings.at(entry, record.url)
        record.forwards = bool(page.left_for)
        slash_added = record.url == f"{entry.url}/"
        record.text_digest = text_digest(record.title, page.text, page.core_text)
        record.not_found_digest = not_found_digest(record.url, page.text)
        content = record.digest or ""
        if record.lane == "browser":  # An app has one shell for all paths, and a gallery one text.
            content = content[-6:] + (record.text_digest or "")[-6:]
        is_stub = len(page.text) < STUB_CHARACTERS
        traps = TrapDetector(record.url, entry.lineage, content, page.links, slash_added)
        if page.gate or page.left_for or parent is not entry:
            self._look_for_wall(entry, page)
        if self._spec.flags_forwarding_pages and page.left_for and is_stub and not page.problem:
            page.problem = f"It sends its reader on to {page.left_for}, and a batch does not follow"
        if not page.problem and not is_stub:
            self._links.has_loaded(record.url, page.links)
        visit.sightings = self._links.judge(
            parent, page.links, traps, unscoped=page.unscoped_links, routes=page.routes
        )
        if page.listing:
            visit.sightings += self._links.judge_listing(parent, page.listing, entry.is_seed)
        if page.left_for and self._spec.follows_links and not page.failed:
            visit.sightings = self._landings.follow(parent, page.left_for, visit.sightings)
        visit.text, visit.page = page.text, page
        visit.settle("failed" if page.failed else "captured", page.problem, record, page.flaw)
        # A page that failed is fetched again if a redirect leads to it.
        self._captured.put(record.url, not page.failed and (page.gate or True))
        if page.problem:
            label = "Page failed" if page.failed else "Page incomplete"
            self._note("error", "pageStatus", f"{label}: {page.problem}", entry)
        return parent

    def _look_for_wall(self, entry: Entry, page: CapturedPage) -> None:
        url, target = page.record.url, page.left_for
        gate = page.gate
        # With a login, the watch has already judged whether a form stands in for the page.
        if gate and gate.kind == "a login form" and self._login.watches(entry):
            gate = None
        # A banner is all that there is of an app whose scripts did not run.
        if gate and gate.kind == "a consent page" and page.flaw == "needs_browser":
            gate = replace(gate, is_alone=False)
        asked = self._landings.asked_for(entry.url)
        problem = wall_problem(asked, url, gate, is_seed=entry.is_seed)
        if target and not problem:
            problem = wall_problem(url, target, None, is_seed=entry.is_seed)
        if problem and not page.failed:
            page.problem, page.flaw = problem, "wall"

    def _settle_as_redirect(self, visit: Visit, target: str) -> None:
        """Settles a page that only led to a URL which this visit does not capture."""
        known = self._captured.get(target)
        gate = known if isinstance(known, Gate) else None
        problem = wall_problem(visit.entry.url, target, gate, is_seed=visit.entry.is_seed)
        visit.settle_as_redirect(target)
        if problem and visit.settled:
            visit.settled.reason, visit.settled.flaw = problem, "wall"
            self._note("error", "pageStatus", f"Page incomplete: {problem}", visit.entry)

    def _refused(self, visit: Visit, refusal: NotFetched) -> None:
        """Settles a page that the rules forbid, or whose redirect they forbid."""
        entry = visit.entry
        if refusal.skip is Skip.STOPPED:
            return  # It stays queued.
        if refusal.url == entry.url:
            visit.settled = replace(refusal.as_outcome(entry), attempts=visit.attempt)
        else:
            self._settle_as_redirect(visit, refusal.url)
            target = replace(entry, url=refusal.url, via=entry.url)
            visit.sightings.append(Sighting(target, refusal.skip, refusal.detail))
        if entry.is_seed:
            cause = {
                Skip.ROBOTS: "blocked by robots.txt",
                Skip.ACTION: f"an action: {refusal.detail}. `config.allowActions` can allow it",
            }.get(refusal.skip, "excluded")
            self._note("error", "general", f"Seed not captured: {refusal.url} is {cause}", entry)

    def _sitemap_of(self, seed: Entry) -> list[Sighting]:
        """Offers the seed's sitemap, or its site's robots.txt as the place to find one."""
        setting = sitemap_setting(seed.seed, self._rules.config)
        scope = self._rules.scope(seed.seed)
        if not setting or (scope.type == "page" and not scope.include):
            return []
        url = setting if isinstance(setting, str) else f"{origin_of(scope.anchors[-1])}/robots.txt"
        return [Sighting(Entry(url, "sitemap", seed.seed, via=seed.url))]

    def _note(self, level: Level, context: str, message: str, entry: Entry) -> None:
        details = {"url": entry.url, **({"via": entry.via} if entry.via else {})}
        self._outbox.log(LogLine(level, context, message, details))
