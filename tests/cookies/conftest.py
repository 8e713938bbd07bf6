import pytest

from fyke.runtime.services import host


@pytest.fixture
async def peers(store_settings):
    async with host(["cookies"], store_settings) as peers:
        yield peers
