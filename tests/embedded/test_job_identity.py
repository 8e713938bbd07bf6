"""Unrelated work never shares a name unasked, and there are three ways to tell jobs apart."""

import threading
from subprocess import DEVNULL

import pytest

import fyke as api
from fyke import v1
from tests.support.programs import FYKE, running, wait_until
from tests.support.served import served

RULES = "limits: {rate: 0}\nrules: [{key: title, fields: {title: 'css h1:text'}}]\n"
WAYS = ("`extends`", "--name", "param in `name`")


@pytest.fixture
def www(site):
    return site(default=lambda hit: f"<h1>{hit.path}</h1>")


@pytest.fixture(scope="module")
def server():
    with served("--allow-net", "127.0.0.0/8", env={"FYKE_WORKERS": "1"}) as started:
        yield started


def titles(done):
    return [(each["title"], each.get("_change")) for each in done.records]


def assert_refused(done):
    assert done.status == 2 and all(way in done.err for way in WAYS), done.err
    assert "--fresh" not in done.err


@pytest.mark.parametrize("where", ["embedded", "served"])
def test_files_that_share_a_base_do_not_share_a_job(fyke, www, tmp_path, request, where):
    place = ["--server", request.getfixturevalue("server").address] if where == "served" else []
    (tmp_path / "base.yaml").write_text(RULES)
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(f"start: {www.url}/{name}")
    fyke("run", "base.yaml", "a.yaml", *place, status=0)
    assert_refused(fyke("run", "base.yaml", "b.yaml", "--changes", *place))
    assert_refused(fyke("run", "base.yaml", "b.yaml", "--fresh", *place))
    assert www.counts == {"/a": 1}
    named = fyke("run", "base.yaml", "b.yaml", "--changes", "--name", "other", *place, status=0)
    assert titles(named) == [("/b", "added")]
    # The same files by other paths, and edited.
    (tmp_path / "a.yaml").write_text(f"start: [{www.url}/a, {www.url}/c]")
    again = fyke("run", tmp_path / "base.yaml", "./a.yaml", "--changes", *place, status=0)
    assert titles(again) == [("/c", "added")]


def test_files_of_one_name_in_two_folders(fyke, www, site, tmp_path):
    for folder, url in (("a", www.url), ("b", site({"/": "<h1>b</h1>"}).url)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "job.yaml").write_text(f"start: {url}\n{RULES}")
    fyke("run", "a/job.yaml", status=0)
    assert_refused(fyke("run", "b/job.yaml"))
    fyke("run", "b/job.yaml", "--name", "job", status=0)


def test_a_second_partition_beside_the_first(fyke, www, tmp_path, server):
    released = threading.Event()
    www.routes["/eu"] = lambda _: released.wait(120) and "<h1>/eu</h1>"
    job = f"params: {{region: eu}}\nstart: '{www.url}/{{region}}'\n{RULES}"
    (tmp_path / "shop.yaml").write_text(job)
    second, there = ("run", "shop.yaml", "--set", "region=us"), ("--server", server.address)
    with running([FYKE, "run", "shop.yaml"], cwd=tmp_path, stderr=DEVNULL):
        wait_until(lambda: www.counts)
        assert_refused(fyke(*second))
        assert "another fyke process" in fyke("run", "shop.yaml", status=1).err
    assert_refused(fyke(*second))
    fyke("run", "shop.yaml", *there, "--detach", status=0)
    assert_refused(fyke(*second, *there))
    (tmp_path / "shop.yaml").write_text("name: 'shop-{region}'\n" + job)
    assert "shop-us: run 1 finished" in fyke(*second, *there, status=0).err
    released.set()


def test_a_partition_does_not_take_anothers_schedule(fyke, www, tmp_path, server):
    job = f"params: {{region: eu}}\nstart: '{www.url}/{{region}}'\nschedule: '0 6 1 1 *'\n{RULES}"
    (tmp_path / "daily.yaml").write_text(job)
    command = ("run", "daily.yaml", "--server", server.address, "--detach")
    fyke(*command, status=0)
    assert_refused(fyke(*command, "--set", "region=us"))


def test_extends_names_each_job_for_its_own_file(fyke, www, tmp_path, server, monkeypatch):
    (tmp_path / "shared").mkdir()
    base = f"name: base\nparams: {{part: }}\nstart: '{www.url}/{{part}}'\n{RULES}"
    (tmp_path / "shared/base.yaml").write_text(base)
    for name in "xy":
        (tmp_path / f"{name}.yaml").write_text(
            f"extends: shared/base.yaml\nparams: {{part: {name}}}"
        )
    assert titles(fyke("run", "x.yaml", "--changes", status=0)) == [("/x", "added")]
    assert titles(fyke("run", "y.yaml", "--changes", status=0)) == [("/y", "added")]
    monkeypatch.chdir(tmp_path)
    run = api.run({"extends": "x.yaml"}, name="from-python", server=server.address)
    assert [each["title"] for each in run] == ["/x"]
    assert run.summary.ref.job == "from-python"
    assert "cannot be a name" in fyke("run", "x.yaml", "--name", "../x", status=2).err
    fyke("rules", "put", "y.yaml", "--server", server.address, status=0)
    with api.connect(server.address) as client:
        assert (
            client.registry.get_rules(v1.GetRulesRequest(name="y")).rules.job.params["part"] == "y"
        )
