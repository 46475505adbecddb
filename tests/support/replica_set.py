"""A real replica set of three members on loopback, with MongoDB's default election time-outs."""

import asyncio
import signal
import subprocess
from contextlib import contextmanager, suppress

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from crawlyard.localstack.ports import free_port
from crawlyard.localstack.programs import Programs
from crawlyard.settings import Settings
from tests.support.waiting import eventually

NAME = "three"
UNSAFE = (
    "&readPreference=secondary&maxStalenessSeconds=90&readConcernLevel=available"
    "&w=1&wTimeoutMS=1&retryWrites=false&serverSelectionTimeoutMS=100&timeoutMS=1000"
)
"""Options in a URL that Crawlyard must not follow."""
_ROOT = {"username": "root", "password": "root-password"}


class Member:
    def __init__(self, program, folder, key_file):
        self.port = free_port()
        self.address = f"localhost:{self.port}"
        (data := folder / str(self.port)).mkdir()
        self._argv = [
            *(program, "--quiet", "--nounixsocket", "--bind_ip=127.0.0.1", f"--port={self.port}"),
            *(f"--dbpath={data}", f"--logpath={data}.log", "--logappend", f"--keyFile={key_file}"),
            *(f"--replSet={NAME}", "--oplogSize=200", "--wiredTigerCacheSizeGB=0.25"),
            "--setParameter=enableTestCommands=1",
            "--setParameter=diagnosticDataCollectionEnabled=false",
            "--setParameter=shutdownTimeoutMillisForSignaledShutdown=2000",
        ]
        self.start()

    def start(self):
        environment = {"GLIBC_TUNABLES": "glibc.pthread.rseq=1"}
        self.process = subprocess.Popen(self._argv, env=environment, stdout=subprocess.DEVNULL)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait(120)

    def client(self, **options):
        return MongoClient("127.0.0.1", self.port, directConnection=True, **options)

    def command(self, *command, **options):
        with self.client(**_ROOT) as client:
            return client.admin.command(*command, **options)

    @property
    def role(self):
        with suppress(PyMongoError), self.client(timeoutMS=1000) as client:
            hello = client.admin.command("hello")
            return "primary" if hello["isWritablePrimary"] else hello["secondary"] and "secondary"

    @contextmanager
    def failing(self, point, mode="alwaysOn", **data):
        """Turns on one of the fail points that MongoDB has for tests."""
        self.command("configureFailPoint", point, mode=mode, data=data)
        try:
            yield
        finally:
            self.command("configureFailPoint", point, mode="off")


class ReplicaSet:
    def __init__(self, folder):
        self._folder = folder
        self.members = []

    def __enter__(self):
        programs = Programs(Settings().cache)
        asyncio.run(programs.install("mongod"))
        (key_file := self._folder / "key").touch(0o600)
        key_file.write_text("membersKey")
        self.members = [Member(programs.path("mongod"), self._folder, key_file) for _ in range(3)]
        try:
            self._initiate()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for member in self.members:
            member.stop()

    def _initiate(self):
        first = self.members[0]
        eventually(lambda: all(it.role is not None for it in self.members))
        hosts = [{"_id": at, "host": it.address} for at, it in enumerate(self.members)]
        # Alone it elects itself at once. Three would first wait 10 s for a primary.
        with first.client() as client:
            client.admin.command("replSetInitiate", {"_id": NAME, "members": hosts[:1]})
        eventually(lambda: first.role == "primary")
        with first.client() as client:
            client.admin.command("createUser", "root", pwd=_ROOT["password"], roles=["root"])
        for count in (2, 3):
            config = first.command("replSetGetConfig")["config"]
            more = {"version": config["version"] + 1, "members": hosts[:count]}
            eventually(lambda: _works(first.command, "replSetReconfig", config | more))  # noqa: B023
        self.wait_until_whole()

    def new_database(self, name):
        """Its URL, for a user who may only read and write it."""
        with self.primary.client(**_ROOT) as client:
            client[name].command("createUser", "plain", pwd="password", roles=["readWrite"])
        hosts = ",".join(it.address for it in self.members)
        return f"mongodb://plain:password@{hosts}/{name}?replicaSet={NAME}"

    @property
    def primary(self):
        return eventually(lambda: next((it for it in self.members if it.role == "primary"), None))

    @property
    def secondaries(self):
        primary = self.primary
        return [it for it in self.members if it is not primary]

    def wait_until_whole(self):
        """Starts the members that are stopped. A new one gets its vote only after a while."""

        def is_whole():
            roles = [it.role for it in self.members]
            if roles.count("secondary") != 2 or "primary" not in roles:
                return False
            return self.primary.command("replSetGetStatus")["votingMembersCount"] == 3

        for member in self.members:
            if member.process.poll() is not None:
                member.start()
        eventually(is_whole, interval=0.2)

    # Each of these returns once another member is the primary.

    def step_down(self):
        with self._replacing() as old:
            eventually(lambda: _works(old.command, "replSetStepDown", 11))
        old.command("replSetFreeze", 0)

    def kill_primary(self):
        with self._replacing() as old:
            old.stop()

    def shut_primary_down(self):
        with self._replacing() as old:
            old.stop(signal.SIGTERM)

    def freeze_primary(self):
        """Its connections stay open and silent, as when its machine or its network is lost."""
        with self._replacing() as old:
            old.process.send_signal(signal.SIGSTOP)
        old.stop()

    @contextmanager
    def _replacing(self):
        old, others = self.primary, self.secondaries
        yield old
        eventually(lambda: any(it.role == "primary" for it in others), interval=0.2)


def _works(command, *arguments):
    with suppress(PyMongoError):
        return command(*arguments)
