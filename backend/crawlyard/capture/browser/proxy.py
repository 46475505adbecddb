"""The forward proxy on loopback through which one tab reaches anything at all.

It ends TLS itself, so it sees each request of the page, its frames and its workers, and has a
handler answer it. It never opens a connection.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from tempfile import NamedTemporaryFile

from crawlyard.clock import now
from crawlyard.urls.parse import resolve

MAX_UPLOAD_BYTES = 8 * 2**20

Fields = Sequence[tuple[bytes, bytes]]
_BETWEEN_HOPS = frozenset(
    b"connection proxy-connection keep-alive transfer-encoding content-length upgrade host".split()
)
# These would have the browser look for ways that do not lead through here.
_NOT_PASSED_BACK = _BETWEEN_HOPS | {b"alt-svc", b"strict-transport-security", b"nel", b"report-to"}


@dataclass(slots=True)
class BrowserRequest:
    """A request that the browser has sent to the proxy, without its hop-by-hop headers."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes

    def header(self, name: str) -> str:
        return next((value for it, value in self.headers.items() if it.lower() == name), "")


@dataclass(slots=True)
class BrowserReply:
    """What the proxy sends back to the browser."""

    status: int
    fields: Fields = ()
    length: int = 0
    chunks: AsyncIterator[bytes] | bytes = b""

    @classmethod
    def of(cls, content: bytes, mime: bytes) -> "BrowserReply":
        return cls(200, [(b"Content-Type", mime)], len(content), content)


Handler = Callable[[BrowserRequest], Awaitable[BrowserReply]]


class LocalProxy:
    """Listens on loopback, and has `handler` reply to each request of one tab."""

    def __init__(self) -> None:
        self.handler: Handler | None = None
        self._connections: set[asyncio.Task[None]] = set()
        self._server: asyncio.Server | None = None

    async def start(self) -> str:
        """Starts listening, and returns the proxy's URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=2**18)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._connections:
            task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        origin = ""
        try:
            # uvloop raises RuntimeError on a write to a connection that has closed.
            with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError):
                while True:
                    head = await reader.readuntil(b"\r\n\r\n")
                    # As UTF-8, which is how aiohttp writes the headers out again.
                    first, *lines = head.decode(errors="replace").split("\r\n")[:-2]
                    method, target, _ = first.split(" ")
                    if method == "CONNECT":
                        origin = f"https://{target}"
                        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                        await writer.start_tls(_tls())
                        continue
                    incoming = await _read_request(reader, method, origin + target, lines)
                    reply = await self.handler(incoming) if self.handler else BrowserReply(503)
                    await _send(writer, reply, with_body=method != "HEAD")
        finally:
            writer.close()


async def _read_request(
    reader: asyncio.StreamReader, method: str, target: str, lines: list[str]
) -> BrowserRequest:
    fields = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    url, length = resolve(target, target), int(fields.get("Content-Length", 0))
    if url is None or length > MAX_UPLOAD_BYTES or "Upgrade" in fields:
        raise ValueError("not a request that can be archived")
    own = {name: it for name, it in fields.items() if name.lower().encode() not in _BETWEEN_HOPS}
    return BrowserRequest(method, url, own, await reader.readexactly(length))


async def _send(writer: asyncio.StreamWriter, reply: BrowserReply, *, with_body: bool) -> None:
    lines = [b"HTTP/1.1 %d " % reply.status, b"Content-Length: %d" % reply.length]
    lines += [
        name + b": " + it for name, it in reply.fields if name.lower() not in _NOT_PASSED_BACK
    ]
    head, chunks = b"\r\n".join([*lines, b"", b""]), reply.chunks if with_body else b""
    writer.write(head + chunks if isinstance(chunks, bytes) else head)
    if not isinstance(chunks, bytes):
        async for chunk in chunks:
            writer.write(chunk)
            await writer.drain()
    await writer.drain()


@cache
def _tls() -> ssl.SSLContext:
    """A context with a self-signed certificate, made once for each process."""
    # Here, so that a worker with no browser starts sooner.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Crawlyard")])
    since, until = now() - timedelta(days=1), now() + timedelta(days=365)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, since, until)
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with NamedTemporaryFile(buffering=0) as file:
        file.write(builder.sign(key, hashes.SHA256()).public_bytes(pem))
        file.write(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        context.load_cert_chain(file.name)
    return context
