"""Serves one site at a.test over HTTPS, with its libraries and films on a CDN at b.test."""

import json
import mimetypes
import re
import ssl
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from crawlyard.urls.ranges import requested_range
from tests.fidelity.colours import jpeg
from tests.fidelity.media import films
from tests.fidelity.packages import WEB, bundles, modules
from tests.support.site import Reply, Site

_TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
    ".m4s": "video/iso.segment",
    ".key": "application/octet-stream",
    ".vtt": "text/vtt",
}
_STYLE = "body { font: 16px/1.5 sans-serif; margin: 0 } main { width: 800px; margin: 24px auto }"


@dataclass
class Request:
    server: "Server"
    handler: object
    parts: tuple
    """What the groups of the route's pattern matched."""

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.handler.path).query))

    @property
    def json(self):
        return json.loads(self.handler.body)


class Server(Site):
    """Routes are regular expressions for the path, each with a Reply or a function of a Request."""

    def __init__(self, routes, authority):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("a.test", "b.test").configure_cert(tls)
        super().__init__(tls)
        self.writes = []
        self.fallback = self._route
        self._patterns = {**routes, **_COMMON}
        plain = self._server.RequestHandlerClass
        methods = {f"do_{it}": plain.do_GET for it in ("PUT", "PATCH", "DELETE")}
        self._server.RequestHandlerClass = type("Handler", (plain,), methods)

    def _route(self, handler):
        for pattern, route in self._patterns.items():
            if match := re.fullmatch(pattern, urlsplit(handler.path).path):
                reply = route(Request(self, handler, match.groups())) if callable(route) else route
                if reply and isinstance(reply.body, str):
                    body = reply.body.replace("$CDN", self.url("", "b.test"))
                    return Reply(body, reply.status, reply.mime, reply.headers)
                return reply
        return Reply("<title>Not found</title>Not found", 404)


def document(title, body="", **headers):
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    main = f"<main><h1>{title}</h1>{body}</main>"
    html = f'<!doctype html><html lang="en"><head>{head}</head><body>{main}</body></html>'
    return Reply(html, headers=headers)


def markup(name):
    return (WEB / f"{name}.html").read_text()


def data(value):
    return Reply(json.dumps(value), mime="application/json")


def picture(name, width, height):
    return Reply(jpeg(name, (int(width), int(height))), mime="image/jpeg")


def ranged(handler, content, mime):
    headers = {"Accept-Ranges": "bytes", "Access-Control-Allow-Origin": "*"}
    if (wanted := requested_range(handler.headers.get("Range"), len(content))) is None:
        return Reply(content, mime=mime, headers=headers)
    start, stop = wanted
    headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
    return Reply(content[start:stop], 206, mime, headers)


def _files(folder):
    def serve(request):
        file = folder() / request.parts[0]
        if ".." in file.parts or not (file.is_relative_to(folder()) and file.is_file()):
            return Reply("Not found", 404)
        mime = _TYPES.get(file.suffix) or mimetypes.guess_type(file)[0]
        return ranged(request.handler, file.read_bytes(), mime)

    return serve


_COMMON = {
    "/npm/(.+)": _files(modules),
    "/assets/(.+)": _files(bundles),
    "/films/(.+)": _files(films),
    r"/pictures/([\w-]+)_(\d{1,4})x(\d{1,4})\.jpg": lambda it: picture(*it.parts),
    "/api/text/(.+)": lambda it: data({"text": f"All about {it.parts[0]}."}),
    "/parts/(.+)": lambda it: Reply(f"<p>All about {it.parts[0]}.</p>"),
    "/articles/(.+)": lambda it: document("Article", f"<p>The story of {it.parts[0]}.</p>"),
}
