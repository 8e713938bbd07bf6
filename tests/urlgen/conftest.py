import pytest

from fyke.runtime.services import host
from fyke.runtime.settings import Settings


@pytest.fixture
async def urlgen():
    async with host(["urlgen"], Settings()) as peers:
        yield peers.urlgen
