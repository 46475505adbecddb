"""Starts the servers of the cases that this run has selected, so that `-k` makes a run cheap."""

import os
from contextlib import ExitStack, closing

import pytest

from tests.differential.cases import all_cases
from tests.differential.certificates import Certificates
from tests.differential.servers import OddServer


@pytest.fixture(autouse=True)
def no_public_authorities(monkeypatch):
    """They are slow to load, and each chain that is completed would load them again."""
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)


@pytest.fixture(scope="module")
def urls(request, authority):
    """The URL of each case that the module's tests will ask about, by its id."""
    items = (it for it in request.session.items if getattr(it, "module", None) is request.module)
    keys = {it.callspec.params.get("key") for it in items if hasattr(it, "callspec")}
    found = {}
    with ExitStack() as stack:
        repository = stack.enter_context(closing(OddServer({})))
        for number, (key, case) in enumerate(all_cases().items()):
            if key not in keys:
                continue
            host = case.host or f"www.case{number}.localhost"
            certificates = Certificates(authority, host, repository)
            if case.server:
                server = case.server(certificates)
            else:
                server = OddServer(case.answers, case.tls and case.tls(certificates))
            stack.callback(server.close)
            scheme = "https" if case.tls or case.server else "http"
            found[key] = f"{scheme}://{host}:{server.port}{case.path}"
        yield found
