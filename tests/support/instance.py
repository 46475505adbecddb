"""A real `crawlyard serve`, and ways to look at its processes and its servers."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import cache

import boto3
import httpx
import psutil
import pymongo
from botocore.config import Config
from pymongo import MongoClient

from crawlyard.keys import Keys
from crawlyard.localstack.ports import free_port
from tests.support import glances
from tests.support.client import Client
from tests.support.waiting import eventually

ADMIN_EMAIL, ADMIN_PASSWORD = "admin@example.com", "admin-password"
METRICS_TOKEN = "a-token-for-prometheus"
COMMAND = [sys.executable, "-m", "crawlyard"]
HOSTS = ("a.test", "www.a.test", "sub.a.test", "b.test", "www.b.test")
FOR_LOOPBACK_SITES = {
    "admin_password": ADMIN_PASSWORD,
    "allow_private": "127.0.0.1/32",
    # Any other name leads to an address that the guard refuses, so nothing leaves the machine.
    "host_aliases": ",".join([*(f"{host}=127.0.0.1" for host in HOSTS), "*=127.0.0.2"]),
    "host_rate": 0,
}


def environment(**settings):
    """The developer's own settings must not leak into a test, except where servers are cached."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CRAWLYARD_") or name == "CRAWLYARD_CACHE_DIR"
    }
    chosen = {f"CRAWLYARD_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
    return {**inherited, "AWS_EC2_METADATA_DISABLED": "true", **chosen}


class Instance:
    def __init__(self, folder, command=COMMAND, **settings):
        self.folder = folder
        self.data_dir = folder / "data"
        self.settings = {**FOR_LOOPBACK_SITES, **settings}
        self.url = None
        self._command = command
        self._log = folder / "serve.log"
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self, *options):
        argv = [*self._command, "serve", "--data-dir", self.data_dir, "--port", "0", *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                argv,
                env=environment(**self.settings),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def ready():
            assert self.process.poll() is None, self.output
            return re.search(r"ready at (\S+)", self.output)

        self.url = eventually(ready, 280)[1]
        if "mongo_url" not in self.settings:
            glances.watch(self.url, self.server_settings["mongo_url"])
        return self

    def stop(self, how=signal.SIGINT):
        """Sent to the process group, as a terminal does."""
        glances.forget(self.url)
        if self.process.poll() is None:
            os.killpg(self.process.pid, how)
        return self.process.wait(90)

    @property
    def output(self):
        return self._log.read_text()

    @contextmanager
    def explaining(self, crawl):
        """Prints what a failure's reader needs, because CI keeps no files."""
        try:
            yield
        except Exception:
            for name, look in {
                "The crawl": lambda: crawl.get(timeout=15).text,
                "Its log": lambda: _tail(crawl.get("/logs", timeout=15).text),
                "Its run": lambda: self._run_row(crawl.id),
                "Processes": lambda: [" ".join(it.cmdline())[:150] for it in self.processes()],
                "Output": lambda: _tail(self.output),
                **{
                    path.name: lambda path=path: _tail(path.read_text(errors="replace"))
                    for path in sorted(self.data_dir.glob("logs/*.log"))
                },
            }.items():
                try:
                    print(f"--- {name}\n{look()}")
                except Exception as error:
                    print(f"--- {name} cannot be read: {error!r}")
            raise

    def _run_row(self, run_id):
        with self.database() as database, pymongo.timeout(5):
            return database.runs.find_one(run_id, {"config": 0})

    def keys(self):
        return Keys((self.data_dir / "secret.key").read_text().strip())

    def admin(self):
        return Client.log_in(self.url, ADMIN_EMAIL, ADMIN_PASSWORD)

    def processes(self, *words):
        """The living descendants that have all these words in their command line."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                line = " ".join(child.cmdline())
                if child.status() != psutil.STATUS_ZOMBIE and all(it in line for it in words):
                    found.append(child)
        return found

    def role(self, name):
        return eventually(lambda: self.processes(f"-m crawlyard {name} "))[0]

    def wake_scraper(self):
        """Starts it ahead of its first call, which may have a short deadline."""
        url = self.role("scraper").environ()["CRAWLYARD_SCRAPER_URL"]
        httpx.get(f"{url}/healthz", trust_env=False, timeout=120)

    def put_search_to_sleep(self):
        """Ends a search role that has been called. The next one waits for a call again."""
        if (role := self.role("search")).num_threads() > 1:
            role.kill()
            eventually(lambda: all_gone([role]))

    def workers(self, crawl_id):
        return self.processes("crawlyard worker", crawl_id)

    def redis(self, crawl_id):
        return eventually(lambda: self.processes("valkey-server", crawl_id))[0]

    @property
    def server_settings(self):
        """What another process needs to join this deployment."""
        own = json.loads((self.data_dir / "credentials.json").read_text())
        return {
            "mongo_url": f"mongodb://crawlyard:{own['mongodb_password']}@127.0.0.1:"
            f"{own['mongodb_port']}/crawlyard?authSource=admin&directConnection=true",
            "s3_url": self.settings.get("s3_url")
            or f"http://GK{own['s3_key']}:{own['s3_secret']}@127.0.0.1:{own['s3_port']}"
            "/crawlyard?region=garage",
        }

    @contextmanager
    def database(self):
        url = self.server_settings["mongo_url"]
        with MongoClient(url, uuidRepresentation="standard", tz_aware=True) as client:
            yield client.get_default_database()

    def s3(self):
        own = json.loads((self.data_dir / "credentials.json").read_text())
        return _garage_client(own["s3_port"], f"GK{own['s3_key']}", own["s3_secret"])

    def stored_objects(self, org_id):
        pages = (
            self.s3().get_paginator("list_objects_v2").paginate(Bucket="crawlyard", Prefix=org_id)
        )
        return {it["Key"]: it["Size"] for page in pages for it in page.get("Contents", [])}

    def ledger(self, crawl_id, kind="page"):
        with self.database() as database:
            return {
                it["url"]: it for it in database.ledger.find({"run_id": crawl_id, "kind": kind})
            }

    @contextmanager
    def extra_role(self, name):
        """A second api or controller. Gives its process, with a `url` if it is an api."""
        port = free_port()
        settings = {**self.settings, **self.server_settings, "internal_url": self.url}
        argv = [*self._command, name, *(["--port", str(port)] if name == "api" else [])]
        with self._log.open("a") as log:
            process = subprocess.Popen(
                argv, env=environment(**settings, scratch_dir=self.folder), stderr=log
            )
        process.url = f"http://127.0.0.1:{port}"
        try:
            if name == "api":
                eventually(lambda: answers(process.url))
            yield process
        finally:
            process.terminate()
            process.wait(60)


@cache
def _garage_client(port, key, secret):
    return boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        region_name="garage",
        config=Config(signature_version="s3v4", request_checksum_calculation="when_required"),
    )


def _tail(text, count=40):
    """Without the requests that went well. A traceback is one line, with its cause at the end."""
    lines = [it for it in text.splitlines() if not re.search(r'"status": 200, "ms"', it)]
    return "\n".join(it if len(it) < 1000 else f"{it[:300]} … {it[-700:]}" for it in lines[-count:])


def all_gone(processes):
    def gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def answers(url):
    with suppress(httpx.TransportError), Client(url) as client:
        return client.get(f"{url}/readyz", timeout=5).is_success
