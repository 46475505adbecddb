"""Each way in which a server or a page moves its reader."""

from tests.differential.cases import PAGE, Case, response


def moved(*locations, status=302, body=b""):
    fields = (b"Location:" + it for it in locations)
    return response(body, *fields, status=b"HTTP/1.1 %d Moved" % status)


def by_location(name, location, path="/to"):
    return Case(name, {"/": moved(location), path: response()})


def by_page(name, markup, *fields, path="/to", **more):
    first = response(b"<!doctype html><meta charset=utf-8>" + markup.encode(), *fields)
    return Case(name, {"/": first, path: response()}, needs_crawl=True, **more)


def by_meta(content, path="/to"):
    markup = f'<meta http-equiv="Refresh" content="{content}">'
    return by_page(f"meta {content!a}", markup, path=path)


def by_script(name, markup, path="/to"):
    return by_page(name, markup, path=path, needs_browser=True)


def once_it_has_a_cookie(first):
    return lambda asked: response() if b"seen" in asked.headers.get("cookie", b"") else first


SET_COOKIE = b"Set-Cookie: seen=1; Path=/"
SETS_COOKIE = b"<script>document.cookie = 'seen=1; path=/'; %b</script>"
FORM = "<form action=/to><input type=hidden name=a value=1></form>"

CASES = [
    *(
        Case(f"status {it}", {"/": moved(b" /to", status=it), "/to": response()})
        for it in (301, 302, 303, 307, 308)
    ),
    *(Case(f"status {it}", moved(b" /to", status=it, body=PAGE)) for it in (300, 305, 306, 399)),
    *(Case(f"{it} without a location", moved(status=it, body=PAGE)) for it in (301, 307)),
    Case("an empty location", moved(b"", body=PAGE)),
    Case("one location twice", {"/": moved(b" /to", b" /to"), "/to": response()}),
    by_location("a location in UTF-8", " /é?é".encode(), "/%C3%A9?%C3%A9"),
    by_location("a location in Latin-1", b" /\xe9?\xe9", "/%E9?%E9"),
    by_location("spaces in a location", b"  /a b?c d ", "/a%20b?c%20d"),
    by_location("backslashes in a location", b" \\a\\b", "/a/b"),
    by_location("a comma in a location", b" /a,b", "/a,b"),
    by_location("a location with a fragment", b" /to#part"),
    by_location("a location that is a query", b" ?a", "/?a"),
    by_location("a location above the root", b" ../../to"),
    by_location("a stray percent sign in a location", b" /100%", "/100%"),
    Case(
        "a redirect to itself with a cookie",
        once_it_has_a_cookie(
            response(b"", b"Location: /", SET_COOKIE, status=b"HTTP/1.1 302 Found")
        ),
    ),
    *map(by_meta, ("0;url=/to", "0; URL = '/to'", "0,/to", "0 /to", " .5;url='/to", "1.9; to ")),
    by_meta("0;url=/it's", "/it's"),
    by_meta("0;url=/é?é", "/%C3%A9?%C3%A9"),
    by_meta("0;urls", "/urls"),
    by_page(
        "meta below a base", "<base href=/a/><meta http-equiv=refresh content=0;b>", path="/a/b"
    ),
    by_page("meta in the body", "<p>Moved</p><meta http-equiv=refresh content=0;/to>"),
    by_page("a refresh header", "", b"Refresh: 0;url=/to"),
    by_page("a refresh header without a separator", "", b"Refresh: 0 '/to'"),
    Case(
        "a refresh of itself with a cookie",
        once_it_has_a_cookie(response(b"Wait", b"Refresh: 0", SET_COOKIE)),
        needs_crawl=True,
    ),
    by_page("a script in the head", "<script>location.replace('/to')</script><p>Moved"),
    by_page("a script in the body", "<p>Moved<script>window.location.href = '/to'</script>"),
    by_page("a load handler", "<body onload=\"location.assign('/to')\">"),
    by_page("a timer", "<script>setTimeout(() => location = '/to', 100)</script>"),
    by_script("a late timer", "<script>setTimeout(() => location = '/t' + 'o', 3500)</script>"),
    by_script("a computed target", "<script>location.pathname = 'TO'.toLowerCase()</script>"),
    by_script("the last of two", "<script>location = '/no' + 1; location = '/t' + 'o'</script>"),
    by_script("a module", "<script type=module>await fetch('/x'); location = '/t' + 'o'</script>"),
    by_script("a click by a script", "<a href=/to></a><script>document.links[0].click()</script>"),
    by_script("a window in its place", "<script>open('/to', '_self')</script>"),
    by_script("a form by GET", f"{FORM}<script>document.forms[0].submit()</script>", "/to?a=1"),
    by_script("a frame", "<iframe srcdoc=\"<script>top.location = '/to'</script>\"></iframe>"),
    Case(
        "a reload with a cookie",
        once_it_has_a_cookie(response(SETS_COOKIE % b"location.reload()")),
        needs_browser=True,
    ),
    Case(
        "a detour that sets a cookie",
        {
            "/": once_it_has_a_cookie(moved(b" /check")),
            "/check": response(SETS_COOKIE % b"location.replace('/')"),
        },
        needs_browser=True,
    ),
]
