"""The stores and connections that actions work with, built once for each process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from pydantic import SecretStr

from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import MemberStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.runs.grants import GrantStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.settings import Settings
from crawlyard.storage.migrations import migrate
from crawlyard.storage.mongo import Database
from crawlyard.storage.objects import ObjectStore
from crawlyard.storage.secret import load_keys


class Platform:
    def __init__(
        self, settings: Settings, database: Database, objects: ObjectStore, keys: Keys
    ) -> None:
        self.settings = settings
        self.database = database
        self.objects = objects
        self.keys = keys
        self.transaction = database.transaction

        self.users = UserStore(database)
        self.orgs = OrgStore(database)
        self.members = MemberStore(database)
        self.workflows = WorkflowStore(database)
        self.seed_lists = SeedListStore(database, keys)
        self.items = ItemStore(database)
        self.files = FileStore(database)
        self.log = LogStore(database)
        self.pages = PageStore(database)
        self.runs = RunStore(database)
        self.ledger = Ledger(database)
        self.segments = SegmentStore(database)
        self.workers = WorkerStore(database)
        self.grants = GrantStore(database, settings.host_concurrency, settings.host_rate)
        self.tasks = TaskStore(database)


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Platform]:
    mongo_url = _required(settings.mongo_url, "MONGO_URL")
    s3_url = _required(settings.s3_url, "S3_URL")
    with (
        closing(Database(mongo_url, wait_seconds=5)) as database,
        closing(ObjectStore(s3_url)) as objects,
    ):
        await asyncio.gather(database.check(), objects.check())
        await migrate(database)
        secret = settings.secret_key.get_secret_value() if settings.secret_key else None
        yield Platform(settings, database, objects, await load_keys(database, secret))


def _required(value: SecretStr | None, name: str) -> str:
    if value is None:
        raise SetupError(f"Set CRAWLYARD_{name}, or use `crawlyard serve`, which brings its own.")
    return value.get_secret_value()
