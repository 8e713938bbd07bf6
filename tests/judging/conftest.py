import pytest

from fyke.runtime.settings import Settings
from tests.coordinator.conftest import quick_retries, rig_on  # noqa: F401
from tests.judging.store import Store


@pytest.fixture
async def rig(tmp_path, quick_retries):  # noqa: F811
    async with rig_on(Settings(state=tmp_path / "state", allow_output=(str(tmp_path),))) as made:
        yield made


@pytest.fixture
def store(site):
    return Store(site)
