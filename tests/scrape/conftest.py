import pytest

from tests.support.sdk import Scraping


@pytest.fixture
def scraping(org):
    made = Scraping(org)
    with made.http:
        yield made


@pytest.fixture(params=["sync", "awaited"])
def sdk(request, scraping):
    """Version 2 of the official client, in each of its two forms."""
    return getattr(scraping, request.param)


@pytest.fixture
def model(model_server):
    return model_server.new_script()
