import pytest

from tests.support.cluster import TOKEN, Cluster, ConsulAgent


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


@pytest.fixture(scope="module")
def shared_cluster(postgres, tmp_path_factory):
    consul = ConsulAgent()
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), consul, postgres.new_database())
    try:
        consul.start()
        yield cluster.start()
    finally:
        cluster.close()
        consul.kill()


@pytest.fixture
def whole_cluster(shared_cluster):
    """Two coordinators, three fetchers, two extractors, urlgen and cookies."""
    for member in shared_cluster.members.values():
        if member.process.poll() is not None:
            member.launch()
    shared_cluster.wait_whole()
    yield shared_cluster
    for name, member in shared_cluster.members.items():
        assert "Traceback" not in member.log, f"{name}:\n{member.log}"


@pytest.fixture
def run(whole_cluster, fyke):
    return lambda job, *options: fyke(
        "run", job, *options, "--server", whole_cluster.server, env={"FYKE_TOKEN": TOKEN}, status=0
    )
