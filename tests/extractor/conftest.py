import pytest

from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from tests.coordinator.conftest import rig_on


@pytest.fixture
async def extractor():
    async with host(["extractor"], Settings(embedded=True)) as peers:
        yield peers.extractor


@pytest.fixture
async def rig(tmp_path):
    async with rig_on(Settings(state=tmp_path / "state")) as rig:
        yield rig
