"""What lasts longer than a proxy's default patience, through real Traefik and nginx."""

import json
import random
import re
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from websockets.sync.client import connect

from crawlyard.api.server import KEEP_ALIVE_SECONDS
from tests.support.client import Crawl, Org, ok
from tests.support.deployment_files import CHART, output_of
from tests.support.ingresses import (
    DEFAULT_SECONDS,
    documented_traefik_flag,
    nginx,
    traefik,
    traefik_program,
)
from tests.support.sdk import Scraping, article
from tests.support.site import Reply, Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.outside

LONG_SECONDS = DEFAULT_SECONDS + 1.5
AS_INGRESS_NGINX = [
    "--entryPoints.web.address=127.0.0.1:0",
    "--providers.kubernetesIngressNGINX.httpEntryPoint=web",
    "--providers.kubernetesIngressNGINX.httpsEntryPoint=websecure",
    f"--providers.kubernetesIngressNGINX.proxyReadTimeout={DEFAULT_SECONDS}",
    f"--providers.kubernetesIngressNGINX.proxySendTimeout={DEFAULT_SECONDS}",
]
FRONTS = {
    "traefik_untouched": traefik,
    "traefik_as_documented": lambda *it: traefik(*it, documented_traefik_flag()),
    "traefik_for_nginx_annotations": lambda *it: traefik(
        *it, documented_traefik_flag(), *AS_INGRESS_NGINX, provider="kubernetesIngressNGINX"
    ),
    "nginx_as_documented": nginx,
    "nginx_from_the_chart": lambda *it: nginx(*it, from_chart=True),
}


@pytest.fixture(scope="module", params=FRONTS)
def front(request, stack, authority, tmp_path_factory):
    certificate = authority.issue_cert("localhost", "*.replay.localhost")
    with FRONTS[request.param](tmp_path_factory.mktemp("front"), stack.url, certificate) as url:
        yield url


@pytest.fixture(scope="module")
def large_crawl(admin):
    """Larger than the buffers between the api and a client that has stopped reading."""
    site = Site()
    try:
        large = Reply(random.Random(0).randbytes(24 * 2**20), mime="application/octet-stream")
        return admin.new_org().crawl(site.serve({"/": large}))
    finally:
        site.close()


@pytest.fixture(scope="module")
def wacz(large_crawl):
    return large_crawl.get("/download").content


def through(front, org):
    return Org(front, org.token, org.id)


@contextmanager
def curl(org, path, *options):
    """It speaks HTTP/2 where it can, as a browser does."""
    argv = ["curl", "--disable", "--silent", "--insecure", "--noproxy", "*", *options]
    argv += ["-H", f"Authorization: Bearer {org.token}", f"{org.base_url}{path}"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


@pytest.mark.parametrize("http", ["--http1.1", "--http2"])
def test_a_slow_upload_streams_in_unless_traefik_is_left_as_it_comes(
    front, org, wacz, http, request
):
    def charged():
        return org.info()["bytesStored"]

    is_cut = request.node.callspec.params["front"] == "traefik_untouched"
    with curl(through(front, org), "uploads/stream?filename=a.wacz", http, "-T", "-") as sending:
        with suppress(BrokenPipeError):
            sending.stdin.write(wacz[:-1000])
            sending.stdin.flush()
            if not is_cut:
                eventually(charged)  # So the proxy did not wait for the whole body.
            time.sleep(LONG_SECONDS)
        said, _ = sending.communicate(wacz[-1000:])
    if is_cut:
        assert b"added" not in said
        eventually(lambda: not charged())
        assert org.items("/uploads") == []
    else:
        assert [it["id"] for it in org.items("/uploads")] == [json.loads(said)["id"]]


@pytest.mark.parametrize("http", ["--http1.1", "--http2"])
def test_a_slow_download_arrives_whole(front, large_crawl, wacz, http):
    org = through(front, large_crawl.org)
    with curl(org, f"crawls/{large_crawl.id}/download", http) as fetching:
        start = fetching.stdout.read(1000)
        time.sleep(LONG_SECONDS)
        assert start + fetching.stdout.read() == wacz
    assert fetching.returncode == 0


def test_a_scrape_may_keep_its_caller_waiting(front, org, site):
    site.delay = LONG_SECONDS
    asked = {"url": site.serve({"/": article("Late")}), "renderer": "http"}
    assert "Late" in ok(through(front, org).post("/scrape", json=asked))["markdown"]


def test_events_and_a_websocket_outlast_a_silence(front, org, site, authority):
    gate, scraping = site.hold("/"), Scraping(org)
    url = site.serve({"/": article("Late")})
    job = ok(scraping.http.post("/v2/batch/scrape", json={"urls": [url]}))["id"]
    crawl = Crawl(through(front, org), org.start(url).wait("running").id)
    tls = ssl.create_default_context()
    authority.configure_trust(tls)
    address = f"{front.replace('https', 'wss')}/v2/batch/scrape/{job}"
    login = {"Authorization": f"Bearer {scraping.key}"}
    with (
        connect(address, ssl=tls, additional_headers=login, proxy=None) as socket,
        crawl.org.stream("GET", f"/crawls/{crawl.id}/events") as events,
    ):
        lines = events.iter_lines()
        assert next(lines) == "event: progress"
        assert json.loads(socket.recv(60))["type"] == "catchup"
        time.sleep(LONG_SECONDS)
        gate.release()
        assert "event: done" in list(lines)
        assert [json.loads(it)["type"] for it in socket] == ["document", "done"]


def test_the_public_routes_pass_with_their_scheme_and_the_internal_ones_do_not(front, large_crawl):
    def status(path):
        asked = {"target": path.encode()}  # As written, with its dots.
        with httpx.Client(verify=False, trust_env=False) as client:
            return client.get(front, extensions=asked).status_code

    assert [status(it) for it in ("/", "/login", "/api/settings")] == [200] * 3
    for path in ("/metrics", "/readyz", "/internal/run/spec", "/api/../metrics", "/%6detrics"):
        assert status(path) in (400, 404), path
    listed = Crawl(through(front, large_crawl.org), large_crawl.id).get("/replay.json")
    assert f"{front}/api/orgs/" in listed.text
    link = front + ok(listed)["resources"][0]["path"]
    part = httpx.get(link, headers={"Range": "bytes=0-1"}, verify=False, trust_env=False)
    assert (part.status_code, part.content) == (206, b"PK")


def test_traefik_drops_an_ingress_with_a_timeout_that_it_does_not_know(stack, authority, tmp_path):
    """So the chart cannot set it for everyone, and the manual warns of it."""
    unknown = {"traefik.ingress.kubernetes.io/router.respondingtimeouts.readtimeout": "6h"}
    certificate = authority.issue_cert("localhost")
    with (
        pytest.raises(AssertionError, match="Failed to parse annotations"),
        traefik(tmp_path, stack.url, certificate, annotations=unknown),
    ):
        pass


def test_traefik_closes_an_idle_connection_before_the_api_does():
    said = output_of(traefik_program(), "--help")
    default = re.search(r'forwardingtimeouts\.idleconntimeout +\(Default: "(\d+)"\)', said)
    assert int(default[1]) < KEEP_ALIVE_SECONDS


def test_the_charts_notes_give_the_flag_that_is_tested():
    assert documented_traefik_flag() in (CHART / "templates/NOTES.txt").read_text()
