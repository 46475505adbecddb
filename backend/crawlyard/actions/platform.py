"""The stores and connections that actions work with, built once for each process."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path
from time import monotonic
from typing import TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

import structlog
from pydantic import SecretStr

from crawlyard.capacity import Capacity
from crawlyard.capture.browser.program import browser_spec
from crawlyard.clients.scraper import ScraperClient
from crawlyard.domain.accounts.former_members import FormerMemberStore
from crawlyard.domain.accounts.logins import EndedLogins
from crawlyard.domain.accounts.mail_limit import MailLimit
from crawlyard.domain.accounts.throttle import LoginThrottle
from crawlyard.domain.accounts.unsent_mail import UnsentMailStore
from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.audit.store import AuditStore
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.extractions.store import ExtractionStore
from crawlyard.domain.items.downloads import DownloadStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.intakes import IntakeStore
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.results import ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.api_keys import ApiKeyStore
from crawlyard.domain.orgs.invites import InviteStore
from crawlyard.domain.orgs.members import MemberStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import ChangeStore
from crawlyard.domain.pages.scores import ScoreStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.domain.pages.texts import DocumentTextStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.replies.store import ReplyStore
from crawlyard.domain.runs.grants import GrantStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.report import ReportStore
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.sessions import SessionStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.tickets.store import TicketStore
from crawlyard.domain.tracking.store import TrackingStore
from crawlyard.domain.webhooks.store import NotificationStore
from crawlyard.domain.workflows.seed_files import SeedFileStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.settings import Settings
from crawlyard.storage.migrations import migrate
from crawlyard.storage.mongo import Database
from crawlyard.storage.objects import ObjectStore
from crawlyard.storage.secret import load_keys

Result = TypeVar("Result")
UPLOADS_PER_ORG = 3


class Platform:
    def __init__(
        self, settings: Settings, database: Database, objects: ObjectStore, keys: Keys
    ) -> None:
        self.settings = settings
        self.database = database
        self.objects = objects
        self.keys = keys
        self.browser = browser_spec(settings)
        self.transaction = database.transaction
        self.scraper = ScraperClient(settings)
        self.unmetered_seconds: defaultdict[UUID, float] = defaultdict(float)
        """What each organisation's scrapes have used, short of a whole second."""

        self.parsing = Capacity(settings.max_scrapes, "uploads of documents")
        self.packing = asyncio.Semaphore(2)
        # One more than an organisation can take, so that none keeps all others waiting.
        self.unpacking = asyncio.Semaphore(UPLOADS_PER_ORG + 1)
        self._upload_places: WeakValueDictionary[UUID, asyncio.Semaphore] = WeakValueDictionary()
        self._regex_threads = ThreadPoolExecutor(4, "regex")

        self.users = UserStore(database)
        self.former_members = FormerMemberStore(database)
        self.ended_logins = EndedLogins(database)
        self.login_throttle = LoginThrottle(database)
        self.mail_limit = MailLimit(database)
        self.unsent_mail = UnsentMailStore(database)
        self.invites = InviteStore(database)
        self.api_keys = ApiKeyStore(database)
        self.audit = AuditStore(database)
        self.replies = ReplyStore(database)
        self.notifications = NotificationStore(database)
        self.seed_files = SeedFileStore(database)
        self.snapshots = SnapshotStore(database)
        self.downloads = DownloadStore(database)
        self.orgs = OrgStore(database)
        self.members = MemberStore(database)
        self.workflows = WorkflowStore(database)
        self.seed_lists = SeedListStore(database, keys)
        self.items = ItemStore(database)
        self.files = FileStore(database)
        self.intakes = IntakeStore(database)
        self.log = LogStore(database)
        self.pages = PageStore(database)
        self.page_summaries = PageSummaries(database)
        self.collections = CollectionStore(database)
        self.captures = CaptureStore(database)
        self.changes = ChangeStore(database)
        self.tracking = TrackingStore(database)
        self.extractions = ExtractionStore(database)
        self.scores = ScoreStore(database)
        self.profiles = ProfileStore(database, keys)
        self.sessions = SessionStore(database, keys)
        self.jobs = JobStore(database, keys)
        self.job_results = ResultStore(database)
        self.runs = RunStore(database)
        self.ledger = Ledger(database)
        self.reports = ReportStore(database)
        self.segments = SegmentStore(database)
        self.workers = WorkerStore(database)
        self.grants = GrantStore(database, settings.host_concurrency, settings.host_rate)
        self.tickets = TicketStore(database)
        self.document_texts = DocumentTextStore(database)
        self.tasks = TaskStore(database)

    def upload_places(self, org_id: UUID) -> asyncio.Semaphore:
        """Each upload holds some megabytes, so further ones wait with their bodies unread."""
        return self._upload_places.setdefault(org_id, asyncio.Semaphore(UPLOADS_PER_ORG))

    async def run_users_regex(self, work: Callable[[], Result]) -> Result:
        """In threads of their own, so that slow patterns hold up nothing else."""
        return await asyncio.get_running_loop().run_in_executor(self._regex_threads, work)


@asynccontextmanager
async def connect(settings: Settings, key_file: Path | None = None) -> AsyncIterator[Platform]:
    mongo_url = _required(settings.mongo_url, "MONGO_URL")
    s3_url = _required(settings.s3_url, "S3_URL")
    with (
        closing(Database(mongo_url, wait_seconds=5)) as database,
        closing(ObjectStore(s3_url, settings.ca_bundle)) as objects,
    ):
        await _await_servers(database, objects, settings.start_wait_seconds)
        await migrate(database)
        secret = settings.secret_key.get_secret_value() if settings.secret_key else None
        keys = await load_keys(database, secret, key_file)
        platform = Platform(settings, database, objects, keys)
        async with aclosing(platform.scraper):
            yield platform


async def _await_servers(database: Database, objects: ObjectStore, seconds: float) -> None:
    give_up = monotonic() + seconds
    for check in (database.check, objects.check):
        while True:
            try:
                await check()
                break
            except SetupError as error:
                if monotonic() >= give_up:
                    raise
                structlog.get_logger().info("waiting to start", reason=str(error))
                await asyncio.sleep(1)


def _required(value: SecretStr | None, name: str) -> str:
    if value is None:
        raise SetupError(f"Set CRAWLYARD_{name}, or use `crawlyard serve`, which brings its own.")
    return value.get_secret_value()
