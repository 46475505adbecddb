import pytest

from tests.support.in_memory import wire_in_memory
from tests.support.tenant import Tenant


@pytest.fixture
def wiring():
    return wire_in_memory()


@pytest.fixture
async def tenant(wiring):
    return await Tenant.create(wiring)
