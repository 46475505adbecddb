import pytest

from tests.support.openapi import check_reply
from tests.support.sdk import Scraping


@pytest.fixture
def scraping(org):
    """Each reply that `http` gets is checked against the OpenAPI document."""
    made = Scraping(org)
    made.http.event_hooks = {"response": [check_reply]}
    with made.http:
        yield made


@pytest.fixture(params=["sync", "awaited"])
def sdk(request, scraping):
    """Version 2 of the official client, in each of its two forms."""
    return getattr(scraping, request.param)


@pytest.fixture
def model(model_server):
    return model_server.new_script()
