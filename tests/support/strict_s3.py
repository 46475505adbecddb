"""A relay in front of an S3 server, with the rules that the large services' documents state."""

import http.client
import ssl
import threading
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.serving import start_serving, stop_serving

LEAST_PART_BYTES = 5 * 2**20


class StrictS3:
    def __init__(self, behind, certificate):
        self.behind = urlsplit(behind).netloc.rpartition("@")[2]
        self.requests = []
        """Each as its method and target."""
        self.broken_rules = []
        self.fault = lambda method, target: None
        """Gives the status, code and message with which to refuse a request."""
        self.going = threading.Event()
        self.going.set()
        self._stored = set()
        self._parts = defaultdict(dict)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(tls)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.relay, self._server.tls = self, tls
        address = f"127.0.0.1:{self._server.server_port}"
        self.url = behind.replace("http:", "https:").replace(self.behind, address)
        start_serving(self._server)

    def close(self):
        self.going.set()
        stop_serving(self._server)

    @contextmanager
    def refusing(self, status, code, message="", when=lambda method, target: True):
        self.fault = lambda *request: when(*request) and (status, code, message)
        try:
            yield
        finally:
            self.fault = lambda *_: None

    def answer(self, method, target, headers, body):
        self.requests.append((method, target))
        self.going.wait()
        path, _, query = target.partition("?")
        query = dict(parse_qsl(query, keep_blank_values=True))
        if fault := self.fault(method, target):
            return _error(*fault)
        if broken := self._broken_rule(method, query, headers, body):
            self.broken_rules.append(broken)
            return _error(*broken)
        with closing(http.client.HTTPConnection(self.behind)) as connection:
            passed = {name: it for name, it in headers.items() if name.lower() != "expect"}
            connection.request(method, target, body, passed)
            reply = connection.getresponse()
            answer = reply.status, reply.getheaders(), reply.read()
        is_object = path.count("/") > 1
        if reply.status == 200 and (
            "uploadId" in query if method == "POST" else method == "PUT" and "uploadId" not in query
        ):
            self._stored.add(path)
        # Google: deleting what is not there.
        if method == "DELETE" and not query and reply.status == 204:
            if path not in self._stored:
                return _error(404, "NoSuchKey", "The specified key does not exist.")
            self._stored.discard(path)
        # AWS: a caller who may not list the whole bucket is not told that an object is missing.
        if method in ("GET", "HEAD") and is_object and reply.status == 404:
            return _error(403, "AccessDenied", "Access Denied")
        return answer

    def _broken_rule(self, method, query, headers, body):
        if signed := query.get("X-Amz-SignedHeaders"):  # AWS
            names = {it.lower() for it in headers} - set(signed.split(";"))
            if unsigned := [it for it in names if it == "content-md5" or it.startswith("x-amz-")]:
                return 403, "AccessDenied", f"Headers are not signed: {unsigned}"
        if "partNumber" in query:
            self._parts[query["uploadId"]][int(query["partNumber"])] = len(body)
        elif method == "POST" and "uploadId" in query:
            *full, last = (size for _, size in sorted(self._parts[query["uploadId"]].items()))
            if any(size < LEAST_PART_BYTES for size in full):  # AWS
                return 400, "EntityTooSmall", f"A part is too small: {full}"
            if full and (len(set(full)) > 1 or last > full[0]):  # Cloudflare R2
                return 400, "InvalidPart", f"The parts differ in size: {full}, {last}"
        return None


def _error(status, code, message):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
    return status, [("Content-Type", "application/xml"), ("Content-Length", len(body))], body


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def finish_request(self, request, address):
        with suppress(OSError), self.tls.wrap_socket(request, server_side=True) as secured:
            _Handler(secured, address, self)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = self.server.relay.answer(
            self.command, self.path, self.headers, body
        )
        headers = {name.lower(): it for name, it in headers if name.lower() != "transfer-encoding"}
        self.send_response_only(status)
        for name, value in {"content-length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass
