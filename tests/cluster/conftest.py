import pytest

from tests.support.cluster import Cluster, ConsulAgent


@pytest.fixture
def consul():
    agent = ConsulAgent()
    try:
        yield agent.start()
    finally:
        agent.kill()


@pytest.fixture
def cluster(consul, tmp_path):
    """A cluster with no members yet."""
    cluster = Cluster(tmp_path, consul)
    yield cluster
    cluster.close()
