"""Streams are archived whole and once, in both lanes, or their pages say why not."""

import gzip
import itertools
import zlib
from random import randbytes

from crawlyard.capture.readable_copy import HLS_PLAYER_URL
from tests.support.client import ok
from tests.support.site import Reply, page, redirect

HLS = "application/vnd.apple.mpegurl"
MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",URI="sound.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=2,RESOLUTION=1920x1080,AUDIO="a"
large.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,AUDIO="a"
small.m3u8
"""
PLAYER = """<script>
const get = (url) => fetch(url + "?token=7", {headers: {"X-Token": "7"}}).then((it) => it.text());
const first = (text) => text.split("\\n").find((it) => /^\\w/.test(it));
get("/film/master.m3u8").then((it) => get("/film/" + first(it))).then((it) => get("/film/" + first(it)));
</script>"""  # noqa: E501


def playlist(name, numbers, seconds=2, end="#EXT-X-ENDLIST\n"):
    head = f'#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:{numbers[0]}\n#EXT-X-KEY:METHOD=AES-128,URI="key"\n'
    return head + "".join(f"#EXTINF:{seconds},\n{name}{it}.ts\n" for it in numbers) + end


def film(folder="/film", mime=HLS, count=3, size=1):
    routes = {"master.m3u8": Reply(MASTER, mime=mime), "key": Reply("key", mime=None)}
    for name in ("large", "small", "sound"):
        routes[f"{name}.m3u8"] = Reply(playlist(name, range(count)), mime=mime)
        routes |= {f"{name}{it}.ts": Reply(name * size, mime="video/mp2t") for it in range(count)}
    return {f"{folder}/{name}": reply for name, reply in routes.items()}


def asked_for(site, folder):
    return sorted(it.path for it in site.requests if it.path.startswith(folder))


def kept(routes):
    return sorted(it for it in routes if "large" not in it)


def video(url):
    return page(extra=f'<video src="{url}"></video>')


def test_the_http_lane_archives_what_markup_names(org, site, stack, tmp_path):
    plain, careless, linked = film(), film("/careless", "text/plain"), film("/linked")
    careless["/careless/master.m3u8"] = Reply(
        zlib.compress(MASTER.encode()), mime="text/plain", headers={"Content-Encoding": "deflate"}
    )
    linked["/linked/small.m3u8"].body = gzip.compress(playlist("small", range(3)).encode())
    linked["/linked/small.m3u8"].headers = {"Content-Encoding": "gzip"}
    site.serve(plain | careless | linked)
    del site.routes["/linked/small1.ts"]
    drm = '#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://1"\n#EXTINF:2,\ndrm.ts\n#EXT-X-ENDLIST'
    site.serve(
        {
            "/": page("/1", "/2", "/3", "/drm", "/drm2", "/linked/master.m3u8"),
            "/1": video("/film/master.m3u8"),
            "/2": page(extra="<script>load('/film/master.m3u8', '/gone.m3u8')</script>"),
            "/3": video("/play"),
            "/play": redirect("/careless/master.m3u8", 302),
            "/drm": video("/drm.m3u8"),
            "/drm2": video("/drm.m3u8"),
            "/drm.m3u8": Reply(drm, mime=HLS),
        }
    )
    crawl = org.crawl(site.url())

    for folder, routes in (("/film/", plain), ("/careless/", careless), ("/linked/", linked)):
        assert asked_for(site, folder) == kept(routes)
    rows = stack.ledger(crawl.id, "resource")
    assert {url: it["outcome"] for url, it in rows.items() if it["outcome"] != "captured"} == {
        site.url("/linked/small1.ts"): "failed",
        site.url("/gone.m3u8"): "skipped",
    }
    flawed = {
        url for url, it in stack.ledger(crawl.id).items() if it.get("flaw") == "not_replayable"
    }
    assert flawed == {site.url("/drm"), site.url("/drm2")}

    download = crawl.download()
    download.validate(tmp_path)
    copies = download.resources
    assert (
        zlib.decompress(download.captures[site.url("/careless/master.m3u8")].body).count(b"INF")
        == 2
    )
    assert copies[site.url("/careless/master.m3u8")].count(b"INF") == 1
    assert copies[site.url("/1")].startswith(
        f'<!doctype html><script src="{HLS_PLAYER_URL}">'.encode()
    )
    assert download.captures[site.url("/1")].body == video("/film/master.m3u8").body.encode()
    assert b"Hls.isSupported" in copies[HLS_PLAYER_URL]
    assert copies.keys().isdisjoint([site.url("/film/master.m3u8"), site.url("/drm")])


def test_a_live_stream_is_followed_for_a_minute_of_it(org, site):
    starts = itertools.count(0, 40)

    def live(_):
        return Reply(playlist("s", range(start := next(starts), start + 50), 1, end=""), mime=HLS)

    site.serve({"/": video("/live.m3u8"), "/live.m3u8": live})
    site.fallback = Reply("segment", mime="video/mp2t")
    crawl = org.crawl(site.url())

    assert crawl.pages()[0]["problem"] == "Its stream is live, so only 60 s of it were archived"
    segments = [f"s{it}.ts" for it in range(60)]
    assert asked_for(site, "/s") == sorted(f"/{it}" for it in segments)
    copy = crawl.download().resources[site.url("/live.m3u8")].decode().split()
    assert ([it for it in copy if it[0] != "#"], copy[-1]) == (segments, "#EXT-X-ENDLIST")


def test_the_browser_lane_asks_as_the_player_does(org, site):
    def guarded(reply):
        def answer(handler):
            sent = [handler.headers.get(it) for it in ("X-Token", "Cookie")]
            is_ours = sent == ["7", "a=1"] and handler.headers.get("Referer")
            return reply if is_ours else Reply(status=403)

        return answer

    routes = {f"{path}?token=7": guarded(it) for path, it in film(mime="audio/mpegurl").items()}
    later = film("/later")
    site.serve(routes | later)
    front = page("/2", "/3", extra=PLAYER)
    front.headers = {"Set-Cookie": "a=1"}
    waiting = page(extra="<script>source = '/later/master.m3u8'</script>")
    crawl = org.crawl(
        site.serve({"/": front, "/2": page(extra=PLAYER), "/3": waiting}), renderer="browser"
    )

    assert (asked_for(site, "/film/"), asked_for(site, "/later/")) == (kept(routes), kept(later))
    assert (crawl.errors(), {it["problem"] for it in crawl.pages()}) == ([], {None})
    copies = crawl.download().resources
    assert (
        site.url("/film/small2.ts?token=7").encode() in copies[site.url("/film/small.m3u8?token=7")]
    )
    assert site.url() not in copies, "its own script plays the stream"


def test_a_page_is_not_committed_ahead_of_its_stream(org, site):
    routes = film(count=20)
    gate = site.hold("/film/small10.ts")
    crawl = org.start(site.serve(routes | {"/": video("/film/small.m3u8")}))
    gate.wait_until_reached()
    ok(crawl.post("/pause"))
    assert crawl.wait("paused").pages() == []
    gate.release()
    ok(crawl.post("/resume"))

    assert [it["problem"] for it in crawl.wait().pages()] == [None]
    assert [site.hits(f"/film/small{it}.ts") for it in range(20)] == [2] * 20, (
        "each WACZ stands alone"
    )


def test_a_stream_ends_at_the_size_limit(org, site):
    site.serve({"/": video("/s.m3u8"), "/s.m3u8": Reply(playlist("p", range(500)), mime=HLS)})
    site.fallback = lambda _: Reply(randbytes(100_000), mime="video/mp2t")
    crawl = org.start(site.url(), workflow={"maxCrawlSize": 1_000_000}).wait("complete")

    assert 8 <= len(asked_for(site, "/p")) <= 16
    assert crawl.pages()[0]["problem"] == "The crawl ended before its stream was archived whole"
