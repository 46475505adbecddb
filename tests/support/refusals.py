import pytest

from crawlyard.errors import CrawlyardError


async def refusal(call):
    """Its code and its message."""
    with pytest.raises(CrawlyardError) as caught:
        await call
    return caught.value.code, str(caught.value)
