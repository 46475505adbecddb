"""Shows a WACZ with ReplayWeb.page's service worker, in a frame, as ReplayWeb.page itself does."""

import json
import re
from pathlib import Path

import crawlyard
from crawlyard.capture.browser.replay_worker import replay_worker
from tests.fidelity.server import ranged
from tests.support.archives import Download
from tests.support.site import Reply, Site

_PAGE = """<!doctype html><body style="margin: 0">
<iframe name="___wb_replay_top_frame" allow="autoplay; fullscreen"
  style="border: 0; display: block; width: 100vw; height: 100vh"></iframe>
<script>
(async () => {
  const workers = navigator.serviceWorker;
  const controlled = new Promise((done) => (workers.oncontrollerchange = done));
  await workers.register("/sw.js?serveIndex=1");
  await controlled;
  workers.onmessage = ({ data }) => (self.isOpen ||= data.msg_type === "collAdded");
  const file = { sourceUrl: `${location.origin}/site.wacz` };
  workers.controller.postMessage({ msg_type: "addColl", name: "site", extraConfig: {}, file });
})();
</script>"""
_REPLAYED = re.compile(r"/w/site/(?::\w+/)?\d*(?:[a-z]+_)?/(https?://[^#]*)")


def stock_worker():
    return next(Path(crawlyard.__file__).parent.rglob("replaywebpage/sw.js")).read_bytes()


def own_worker():
    return replay_worker()


class Replay(Site):
    def __init__(self, wacz, worker):
        super().__init__()
        self.routes["/"] = Reply(_PAGE)
        self.routes["/sw.js?serveIndex=1"] = Reply(worker, mime="text/javascript")
        self.routes["/site.wacz"] = lambda it: ranged(it, wacz, "application/zip")
        download = Download(wacz)
        self._times = {it["url"]: re.sub(r"\D", "", it["ts"])[:14] for it in download.pages}
        lines = (line for file in download.files for line in file.index)
        self._archived = {json.loads(it.split(b" ", 2)[2])["url"] for it in lines}

    def open(self, reader, url):
        """At the time of the page's capture, as a click in the list of pages would."""
        reader.page.goto(self.url("/", "127.0.0.1"))
        reader.page.wait_for_function("self.isOpen")
        reader.frame = reader.page.main_frame.child_frames[0]
        reader.frame.goto(self.url(f"/w/site/{self._times.get(url, '')}mp_/{url}", "127.0.0.1"))

    def lacked(self, responses):
        """With the URLs that replay answered from a similar one, which is often the wrong one."""
        found = {}
        for method, address, status in responses:
            if match := _REPLAYED.search(address):
                if status >= 400:
                    found[f"{method} {match[1]} ({status})"] = True
                elif status < 300 and match[1] not in self._archived:
                    found[f"{method} {match[1]} (answered from a similar URL)"] = True
        return list(found)
