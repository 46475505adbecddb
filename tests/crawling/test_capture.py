"""What goes into the archive."""

import base64
import gzip

from tests.support.site import Reply, image, page, redirect


def css(text):
    return Reply(text, mime="text/css")


def test_resources_are_captured_once_and_are_not_pages(org, site, tmp_path):
    cdn = site.url("/cdn.png", "b.test")
    markup = (
        '<link rel="stylesheet" href="/a.css"><script src="/app.js"></script>'
        f'<img src="/logo.png" srcset="/logo2.png 2x, {cdn} 3x"><video src="/v.mp4" '
        'poster="/p.png"></video><p style="background: url(/inline.png)">'
        '<iframe src="/frame"></iframe>'
    )
    paths = [f"/{n}" for n in range(20)]
    site.serve({"/": page(*paths, extra=markup)} | {path: page(extra=markup) for path in paths})
    site.serve(
        {
            "/a.css": css('@import "b.css"; body { background: url(bg.png) }'),
            "/b.css": css('@import url(a.css); @font-face { src: url("f.woff2") }'),
            "/frame": page("/from-frame", extra='<img src="/framed.png">'),
            "/from-frame": page(),
        }
    )
    site.fallback = lambda request: image(request.path)
    crawl = org.crawl(site.url())

    assert crawl.paths() == sorted(["/", "/from-frame", *paths])
    resources = "a.css b.css app.js logo.png logo2.png v.mp4 p.png inline.png bg.png f.woff2"
    download = crawl.download()
    for name in [*resources.split(), "frame", "framed.png"]:
        assert site.hits(f"/{name}") == 1, name
        assert download.captures[site.url(f"/{name}")].status == 200
    assert cdn in download.captures
    download.validate(tmp_path)


def test_a_legacy_encoding_is_archived_as_served_and_read_as_a_browser_would(org, site):
    body = '<meta charset="windows-1251"><title>Привет</title><p>Текст<a href="/я?я">-</a>'
    site.serve({"/": Reply(body.encode("cp1251")), "/%D1%8F?%FF": page()})
    crawl = org.crawl(site.url())
    assert [(it["title"], it["status"]) for it in crawl.pages()] == [
        ("Привет", 200),
        ("A page", 200),
    ]
    download = crawl.download()
    assert download.captures[site.url()].body == body.encode("cp1251")
    assert "Текст" in download.pages[0]["text"]


def test_compressed_and_chunked_bodies_keep_their_encoding_but_not_their_framing(
    org, site, tmp_path
):
    packed = gzip.compress(page("/next", title="Packed").body.encode())

    def chunked(request):
        request.begin(
            "text/html", headers={"Transfer-Encoding": "chunked", "Content-Encoding": "gzip"}
        )
        for part in (packed[:9], packed[9:], b""):
            request.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    site.serve({"/": chunked, "/next": page()})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/next"]
    download = crawl.download()
    capture = download.captures[site.url()]
    assert capture.body == packed
    assert (capture.http["Content-Encoding"], capture.http["Transfer-Encoding"]) == ("gzip", None)
    assert capture.warc["WARC-IP-Address"] == "127.0.0.1"
    download.validate(tmp_path)


def test_files_and_untyped_pages_are_told_apart(org, site):
    untyped = Reply(page("/doc.pdf", "/empty").body, mime=None)
    site.serve(
        {"/": untyped, "/doc.pdf": Reply(b"%PDF", mime="application/pdf"), "/empty": Reply()}
    )
    crawl = org.crawl(site.url())
    pages = {it["url"]: it for it in crawl.pages()}
    assert pages[site.url("/doc.pdf")]["isFile"]
    assert (pages[site.url()]["isFile"], pages[site.url()]["isSeed"]) == (False, True)
    assert crawl.info()["filePageCount"] == 1


def test_a_cookie_check_by_redirect_is_passed(org, site):
    def check(request):
        if request.headers["Cookie"] == "seen=1":
            return page(title="In")
        return Reply(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})

    site.serve({"/": check})
    assert [it["title"] for it in org.crawl(site.url()).pages()] == ["In"]


def test_a_seeds_password_is_used_on_its_own_site_and_stored_nowhere(org, site, stack):
    encoded = base64.b64encode(b"reader:s3cr@t").decode()

    def private(request):
        allowed = request.headers["Authorization"] == f"Basic {encoded}"
        return page("/away") if allowed else Reply(status=401)

    site.serve({"/": private, "/away": redirect(site.url("/x", "b.test")), "/x": page()})
    crawl = org.crawl(site.url().replace("://", "://reader:s3cr%40t@"))
    assert [it["status"] for it in crawl.pages()] == [200, 200]
    assert [it.headers["Authorization"] for it in site.requests if it.host == "b.test"] == [None]
    wacz = crawl.download().files[0]
    with stack.database() as database:
        rows = [list(database[name].find()) for name in ("seed_lists", "seed_chunks", "workflows")]
    everything = f"{wacz.raw_records} {wacz.pages} {wacz.log} {crawl.info()} {rows} {stack.output}"
    assert "s3cr" not in everything
    assert encoded not in everything


def test_user_agent_and_language_are_sent(org, site):
    org.crawl(site.serve({"/": page()}), userAgent="Archivist/1", lang="da")
    headers = site.requests[0].headers
    assert (headers["User-Agent"], headers["Accept-Language"]) == ("Archivist/1", "da")


def test_https_with_the_operators_authority(org, new_site, authority):
    secure = new_site(authority.issue_cert("a.test"))
    assert org.crawl(secure.serve({"/": page()})).pages()[0]["status"] == 200


def test_odd_bytes_in_headers_and_markup_harm_nothing(org, site, tmp_path):
    odd = Reply(
        b"<title>\xff\x00</title><a href='/go'>\xed\xa0\x80", mime="text/html; charset=\xe9"
    )
    site.serve({"/": odd, "/go": redirect("/caf\xe9"), "/caf%E9": Reply(b"x", mime="\xe9/\xff")})
    crawl = org.crawl(site.url())
    assert crawl.paths() == ["/", "/caf%E9"]
    crawl.download().validate(tmp_path)
