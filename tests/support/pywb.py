"""pywb from PyPI, in an environment of its own because it pins an old Redis client."""

import subprocess
from contextlib import contextmanager, suppress

import httpx

from crawlyard.localstack.ports import free_port
from tests.support.pypi import installed
from tests.support.waiting import eventually

VERSION = "2.10.0"


def _run(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def replaying(folder, waczs):
    """Gives a function that asks pywb for the latest capture of a URL, as it was served."""
    programs, port = installed(f"pywb-{VERSION}", f"pywb=={VERSION}"), free_port()
    _run(programs / "wb-manager", "init", "test", cwd=folder)
    for number, data in enumerate(waczs):
        (path := folder / f"{number}.wacz").write_bytes(data)
        _run(programs / "wb-manager", "add", "--unpack-wacz", "test", path, cwd=folder)
    argv = [programs / "wayback", "--bind", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(argv, cwd=folder)
    client = httpx.Client(timeout=60, trust_env=False, follow_redirects=True)

    def ask(url, method="GET", **body):
        return client.request(method, f"http://127.0.0.1:{port}/test/id_/{url}", **body)

    def is_ready():
        assert server.poll() is None
        with suppress(httpx.ConnectError):
            return ask("http://a.test/never-captured").status_code == 404
        return False

    try:
        eventually(is_ready)
        yield ask
    finally:
        client.close()
        server.kill()
        server.wait()
