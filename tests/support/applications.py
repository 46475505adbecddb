"""What the tests on other people's web applications share: a server on loopback, and a login."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

import httpx
from selectolax.lexbor import LexborHTMLParser

from tests.support.client import ok
from tests.support.waiting import eventually

HOST = "a.test"
ADMIN, PASSWORD = "Archivist", "a-long-test-password"


class Application:
    """Subclasses install themselves in `folder`, and have `database`, `login_path` and `fields`."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "requests.log"
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.port = taken.getsockname()[1]

    def url(self, path="/"):
        return f"http://{HOST}:{self.port}{path}"

    def start(self, argv, **options):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                argv, stdout=log, stderr=log, start_new_session=True, **options
            )

        def is_up():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        eventually(is_up)

    def stop(self):
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGTERM)  # PHP's server has workers.
            self._process.wait()

    def rows(self, query):
        with closing(sqlite3.connect(self.database, timeout=30)) as database, database:
            return database.execute(query).fetchall()

    def cookie_file(self):
        """Logs in through the application's own form."""
        base, host = f"http://127.0.0.1:{self.port}", {"Host": f"{HOST}:{self.port}"}
        with httpx.Client(base_url=base, headers=host, trust_env=False, timeout=120) as client:
            form = LexborHTMLParser(client.get(self.login_path).text)
            hidden = {
                it.attrs["name"]: it.attrs.get("value")
                for it in form.css("form[method=post i] [type=hidden]")
            }
            reply = client.post(self.login_path, data=hidden | self.fields)
            assert reply.status_code == 302
            cookies = [{"name": it.name, "value": it.value} for it in client.cookies.jar]
        return json.dumps([it | {"domain": HOST} for it in cookies])

    def new_profile(self, org):
        params = {"name": ADMIN}
        return ok(org.post("/profiles/cookies", params=params, content=self.cookie_file()))["id"]

    def log_in_again(self, org, profile):
        ok(org.put(f"/profiles/{profile}/cookies", content=self.cookie_file()))
