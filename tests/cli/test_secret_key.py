"""Where the secret key lives, with a MongoDB that is not `serve`'s own."""

import asyncio
import subprocess
from contextlib import closing
from uuid import uuid4

import pytest

from crawlyard.errors import SetupError
from crawlyard.keys import Keys
from crawlyard.storage.mongo import Database
from crawlyard.storage.secret import load_keys
from tests.support.instance import COMMAND, environment

OLD_KEY = "the-key-that-an-earlier-release-made"
CHECK = Keys(OLD_KEY).sign("key-check", "")


class Deployment:
    def __init__(self, url, meta):
        self.url, self.meta = url, meta

    def keep_old_key(self):
        self.meta.insert_one({"_id": "secret", "kept": OLD_KEY, "check": CHECK})

    async def _load(self, configured, key_file):
        with closing(Database(self.url)) as database:
            return (await load_keys(database, configured, key_file)).sign("key-check", "")

    def start(self, configured=None, key_file=None):
        return asyncio.run(self._load(configured, key_file))

    def start_at_once(self, key_files):
        async def together():
            return await asyncio.gather(*(self._load(None, it) for it in key_files))

        return asyncio.run(together())


@pytest.fixture
def deployment(stack):
    name = uuid4().hex
    with stack.database() as database:
        url = stack.server_settings["mongo_url"].replace("/crawlyard?", f"/{name}?")
        yield Deployment(url, database.client[name].meta)
        database.client.drop_database(name)


def test_a_new_key_is_only_in_its_file_and_every_process_gets_the_same(deployment, tmp_path):
    with pytest.raises(SetupError, match="Set CRAWLYARD_SECRET_KEY to the same value"):
        deployment.start()
    checks = deployment.start_at_once([tmp_path / str(it) for it in range(4)])
    assert set(checks) == {deployment.start()}
    row = deployment.meta.find_one()
    assert not any(it.read_text().strip() in repr(row) for it in tmp_path.iterdir())

    (name,) = row["files"]
    moved = (tmp_path / name).rename(tmp_path / "moved")
    with pytest.raises(SetupError, match=f"was in {name}, and cannot be read there"):
        deployment.start(key_file=tmp_path / name)
    assert deployment.start(key_file=moved) == checks[0]


def test_an_old_key_leaves_the_database_only_once_it_is_in_a_file(deployment, tmp_path):
    deployment.keep_old_key()
    (tmp_path / "taken").write_text("another key")
    for key_file, said in (("missing/key", "Cannot write"), ("taken", "of another database")):
        with pytest.raises(SetupError, match=said):
            deployment.start(key_file=tmp_path / key_file)
        assert deployment.meta.find_one()["kept"] == OLD_KEY
    assert deployment.start(key_file=tmp_path / "key") == CHECK
    assert (tmp_path / "key").read_text().strip() == OLD_KEY
    assert OLD_KEY not in repr(deployment.meta.find_one())


def test_separate_roles_wait_for_the_operator_to_take_an_old_key(deployment):
    deployment.keep_old_key()
    for configured, said in ((None, "run `crawlyard secret-key`"), ("k" * 32, "must be the key")):
        with pytest.raises(SetupError, match=said):
            deployment.start(configured)
    env = environment(mongo_url=deployment.url)
    printed = subprocess.check_output([*COMMAND, "secret-key"], env=env, text=True)
    assert deployment.start(printed.strip()) == CHECK
    assert OLD_KEY not in repr(deployment.meta.find_one())
