"""Asks a site's questions live, crawls it, switches it off, and asks them again in replay."""

from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from playwright.sync_api import Error, sync_playwright

from crawlyard.capture.browser.program import browser_spec
from crawlyard.protocol.states import FINAL
from crawlyard.settings import load_settings
from tests.fidelity import media, packages
from tests.fidelity.example import No
from tests.fidelity.reader import DEADLINE_SECONDS, Reader
from tests.fidelity.replay import Replay, own_worker, stock_worker
from tests.fidelity.server import Server
from tests.support.client import Crawl
from tests.support.recrawls import delete
from tests.support.waiting import eventually

PLAYERS = {"stock": stock_worker, "own": own_worker}
CRAWL_SECONDS = 900
_ONLY_LOOPBACK = "MAP a.test 127.0.0.1, MAP b.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@dataclass
class Answer:
    why_not: str | None = None
    lacked: list = field(default_factory=list)

    def __bool__(self):
        return self.why_not is None


@dataclass
class Evidence:
    """What is left of a site after its crawl."""

    origin: str
    crawl: Crawl
    wacz: bytes
    writes: list


@contextmanager
def judging(authority):
    """`authority` signs the sites' certificates, so the server that crawls has to trust it."""
    packages.bundles()  # Now, so that no request waits for them.
    media.films()
    options = [f"--host-resolver-rules={_ONLY_LOOPBACK}", "--no-proxy-server", "--disable-gpu"]
    # Playwright's own option for certificates does not reach a service worker's script.
    options.append("--ignore-certificate-errors")
    with sync_playwright() as playwright:
        program = browser_spec(load_settings()).program
        with playwright.chromium.launch(executable_path=program, args=options) as browser:
            yield Judge(browser, authority)


class Judge:
    def __init__(self, browser, authority):
        self._browser = browser
        self._authority = authority

    def ask_live(self, example):
        """An Answer for each question. A no here is the fault of the site or of the question."""
        with closing(Server(example.routes, self._authority)) as server:
            return [self._ask_live(server, it) for it in example.questions]

    def crawl(self, example, org, again=False):
        """With default settings. The site is off when this returns.

        With `again`, it is a deduplicated second crawl, whose first has been deleted.
        """
        with closing(Server(example.routes, self._authority)) as server:
            crawl = org.start(server.url(), renderer=None, dedupe="workflow" if again else "off")
            eventually(lambda: crawl.info()["state"] in FINAL, CRAWL_SECONDS)
            if again:
                first, crawl = crawl, org.run(crawl.workflow_id)
                eventually(lambda: crawl.info()["state"] in FINAL, CRAWL_SECONDS)
                assert crawl.info()["requiresCrawls"] == [first.id]
                delete(first)
        download = crawl.get("/download")
        assert download.is_success, (crawl.info()["state"], crawl.errors())
        return Evidence(server.url(""), crawl, download.content, server.writes)

    def ask_archive(self, example, evidence, player):
        with closing(Replay(evidence.wacz, PLAYERS[player]())) as replay:
            return [self._ask_archive(replay, evidence, it) for it in example.questions]

    def _ask_live(self, server, question):
        with self._reader(server) as reader:
            reader.page.goto(server.url(question.path))
            return _answer(lambda: question.read(reader))

    def _ask_archive(self, replay, evidence, question):
        if question.inspect:
            return _answer(lambda: question.inspect(evidence))
        with self._reader() as reader:

            def read():
                replay.open(reader, evidence.origin + question.path)
                question.read(reader)

            answer = _answer(read)
            answer.lacked = replay.lacked(reader.responses)
            return answer

    @contextmanager
    def _reader(self, server=None):
        """A new one for each question, so that none profits from another's cookies or cache."""
        with self._browser.new_context(viewport={"width": 1280, "height": 800}) as context:
            context.set_default_timeout(DEADLINE_SECONDS * 1000)
            yield Reader(context.new_page(), server)


def _answer(ask):
    try:
        ask()
    except (No, Error) as reason:
        return Answer(" ".join(str(reason).split())[:300])
    return Answer()
