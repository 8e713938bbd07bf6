"""What a container changes: the command is process 1, has a CPU limit, and is killed whole."""

import os
import signal
import subprocess
import threading
import tomllib

import pytest

from fyke.runtime import cores
from fyke.runtime.scratch import scratch_folder
from tests.support.programs import FYKE, ROOT, program, running, wait_until


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000\n"}, []),
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, [0.5]),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/",
            {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"},
            [2],
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
        ("", {}, []),
    ],
)
def test_cpu_limits_are_read_from_both_kinds_of_control_group(tmp_path, groups, files, expected):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (named | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cores.cpu_quotas(tmp_path)) == expected


@pytest.mark.parametrize(("quotas", "expected"), [([], 64), ([0.1], 1), ([4, 1.5], 2), ([99], 64)])
def test_the_lowest_limit_is_rounded_up(monkeypatch, quotas, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(cores, "cpu_quotas", lambda _: quotas)
    assert cores.usable_cores() == expected


def children_of(pid):
    command = [program("ps"), "-o", "pid=", "--ppid", str(pid)]
    return [int(word) for word in subprocess.run(command, capture_output=True).stdout.split()]


@pytest.fixture
def waiting_job(site, tmp_path):
    """Writes a job whose second page never answers. Gives the site."""
    ended = threading.Event()
    www = site({"/": "<a href=/slow>a</a>", "/slow": lambda hit: ended.wait(120) and "late"})

    def write(field):
        rules = f"[{{follow: 'css a:[href]', fields: {{x: {field}}}}}]"
        (tmp_path / "job.yaml").write_text(f"start: [{www.url}/]\nrules: {rules}\n")
        return www

    yield write
    ended.set()


def test_as_process_1_it_reaps_orphans_and_passes_signals_on(waiting_job, tmp_path):
    as_process_1 = [program("unshare"), "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*as_process_1, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no PID namespace")
    (tmp_path / "orphans.py").write_text(
        "import os\nfrom fyke.steps.processors import processor\n\n@processor\ndef leave(value):\n"
        "    os.system('for n in 1 2 3; do true & done; touch left')\n    return value\n"
    )
    www = waiting_job("['css a:text', proc leave]")
    command = [*as_process_1, FYKE, "run", "job.yaml", "--plugin", "orphans.py"]
    with running(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as unshare:
        wait_until(lambda: www.counts["/slow"], 60, "the second page")
        assert (tmp_path / "left").exists()
        (init,) = children_of(unshare.pid)
        wait_until(lambda: len(children_of(init)) == 1, 30, "the orphans to be reaped")
        os.kill(init, signal.SIGINT)
        assert unshare.wait(60) == 130


def test_a_killed_runs_sockets_go_with_the_next_run(waiting_job, fyke, tmp_path, temporary):
    www = waiting_job("'css a:text'")
    env = {"TMPDIR": str(temporary), "FYKE_WORKERS": "1"}
    with running([FYKE, "run", "job.yaml"], cwd=tmp_path, env=os.environ | env):
        wait_until(lambda: www.counts["/slow"], 60, "the second page")
    (left,) = temporary.iterdir()
    assert all(each.is_socket() for each in left.iterdir())
    (tmp_path / "empty.yaml").write_text(f"start: [{www.url}/]\nrules: [fields: {{x: css a}}]\n")
    with scratch_folder() as live:
        # Made elsewhere, so that it is the run that tidies up.
        in_use = live.rename(temporary / live.name)
        fyke("run", "empty.yaml", env=env, status=0)
        assert list(temporary.iterdir()) == [in_use]


def test_the_image_installs_extras_that_exist_at_the_tested_versions():
    dockerfile = (ROOT / "Dockerfile").read_text()
    extras = dockerfile.partition("ARG BASE_EXTRAS=")[2].split()[0].split(",")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {"postgres", "parquet", "s3"} <= set(extras) <= set(project["optional-dependencies"])
    assert "--constraint /source/constraints.txt" in dockerfile
    assert "!constraints.txt" in (ROOT / ".dockerignore").read_text().split()
