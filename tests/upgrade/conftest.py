from contextlib import closing
from uuid import uuid4

import pytest

from crawlyard.storage.mongo import Database
from tests.upgrade.lone_mongod import lone_mongod


@pytest.fixture(scope="session")
def mongo_server(tmp_path_factory):
    with lone_mongod(tmp_path_factory.mktemp("mongod")) as url:
        yield url


@pytest.fixture
async def database(mongo_server):
    """An empty database on a real MongoDB, with no other process of Crawlyard beside it."""
    with closing(Database(mongo_server.replace("/crawlyard?", f"/{uuid4().hex}?"))) as opened:
        yield opened
