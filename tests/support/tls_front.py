"""What an operator puts in front of the api: it ends TLS, and passes the bytes on."""

import asyncio
import ssl
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def tls_front(listener, certificate, server):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(tls)
    behind = urlsplit(server)
    done = threading.Event()

    async def copy(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
                await writer.drain()
        writer.close()

    async def relay(from_browser, to_browser):
        from_api, to_api = await asyncio.open_connection(behind.hostname, behind.port)
        await asyncio.gather(copy(from_browser, to_api), copy(from_api, to_browser))

    async def serve():
        front = await asyncio.start_server(relay, sock=listener, ssl=tls)
        await asyncio.to_thread(done.wait)
        front.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
