"""Debian's Chromium and Firefox as a person starts them: in a window, with a new profile.

Playwright and Selenium start a browser with settings of their own, among them those for
third-party storage. So these are started here, and are only connected to afterwards.
"""

import base64
import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.support.debian import Unavailable, install
from tests.support.waiting import eventually
from tests.support.web_ui import DEADLINE_MS, Window

PACKAGES = {
    "chromium": "chromium",
    "firefox-esr": "firefox-esr",
    "Xvfb": "xvfb",
    "certutil": "libnss3-tools",
}
CHROMIUM_FLAGS = (
    "--remote-debugging-port=0",
    "--window-size=1360,960",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, "
    "EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
)
PRIVATE = "--incognito"
NO_THIRD_PARTY_STORAGE = "--disable-features=ThirdPartyStoragePartitioning"
"""Debian blocks third-party cookies. With this, another site's frame can store nothing at all."""
FIREFOX_PREFERENCES = {
    "remote.prefs.recommended": False,  # Or being driven would change some ninety others.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
}


@contextmanager
def full_chromium(server, *flags, authority=None):
    """Gives a `Window` that is not logged in. Names under `.test` lead to this machine."""
    with _desktop() as (home, start), sync_playwright() as playwright:
        if authority:
            trust(authority, home / ".pki/nssdb")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        profile = f"--user-data-dir={home}/profile"
        start("chromium", profile, *CHROMIUM_FLAGS, *flags, *as_root, "about:blank")
        port = _written(home / "profile/DevToolsActivePort").split()[0]
        browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        [context] = browser.contexts
        context.set_default_timeout(DEADLINE_MS)
        page = context.pages[0] if context.pages else context.wait_for_event("page")
        yield Window(page, server, "", os.environ.get("SCREENSHOTS"))


@contextmanager
def full_firefox(preferences=None, authority=None):
    with _desktop() as (home, start):
        profile = home / "profile"
        profile.mkdir()
        if authority:
            trust(authority, profile)
        preferences = FIREFOX_PREFERENCES | (preferences or {})
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        start("firefox-esr", "--profile", profile, "--remote-debugging-port=0", "about:blank")
        port = json.loads(_written(profile / "WebDriverBiDiServer.json"))["ws_port"]
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
            yield Firefox(socket)


class Firefox:
    """One tab, through WebDriver BiDi. Playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket = socket
        self._ids = count(1)
        self._call("session.new", capabilities={})
        self._tab = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def go(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="interactive")

    def evaluate(self, script, depth=0):
        """In the tab, or in the first frame that is so many levels below it."""
        [frame] = self._call("browsingContext.getTree", root=self._tab)["contexts"]
        for _ in range(depth):
            if not frame["children"]:
                return None
            frame = frame["children"][0]
        target = {"context": frame["context"]}
        answer = self._call("script.evaluate", expression=script, target=target, awaitPromise=True)
        return answer.get("result", {}).get("value")

    def sees(self, text, depth=0):
        def has_text():
            with suppress(RuntimeError):  # The frame is being replaced.
                return text in (self.evaluate("document.body.innerText", depth) or "")

        eventually(has_text, DEADLINE_MS / 1000)

    def picture(self, path):
        png = self._call("browsingContext.captureScreenshot", context=self._tab)["data"]
        Path(path).write_bytes(base64.b64decode(png))

    def _call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(DEADLINE_MS / 1000))).get("id") != number:
            pass
        if answer["type"] == "error":
            raise RuntimeError(f"{method}: {answer['message']}")
        return answer["result"]


@contextmanager
def _desktop():
    """Gives an empty home folder, and a function that starts a program on a screen of its own."""
    _install()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as programs:
        home = Path(folder)
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8"}

        def start(*argv, stdout=subprocess.DEVNULL):
            process = subprocess.Popen(
                argv, env=environment, stdout=stdout, stderr=subprocess.DEVNULL, process_group=0
            )
            programs.callback(_stop, process)

        with (home / "display").open("w") as display:
            start("Xvfb", "-displayfd", "1", "-screen", "0", "1360x960x24", stdout=display)
        environment["DISPLAY"] = ":" + _written(home / "display").strip()
        yield home, start


def _stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    process.wait(60)


def _written(path):
    return eventually(lambda: path.exists() and path.read_text(), 120)


def trust(authority, folder):
    """Makes an NSS database in which a browser finds the authority."""
    _install({"certutil": PACKAGES["certutil"]})
    folder.mkdir(parents=True, exist_ok=True)
    certutil = ["certutil", "-d", f"sql:{folder}"]
    subprocess.run([*certutil, "-N", "--empty-password"], check=True)
    with authority.cert_pem.tempfile() as path:
        subprocess.run([*certutil, "-A", "-n", "tests", "-t", "C,,", "-i", path], check=True)


def _install(wanted=PACKAGES):
    if missing := [package for program, package in wanted.items() if not shutil.which(program)]:
        try:
            install(*missing)
        except Unavailable as reason:
            pytest.skip(str(reason))
