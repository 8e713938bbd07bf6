"""The command under the shells and launchers that really start it."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.programs import FYKE


@pytest.fixture
def shell(site, tmp_path):
    """Runs a line in which $FYKE is the command, beside a job.json that gives one record."""
    rule = {"fields": {"title": ["css h1:text", "proc shout"]}}
    job = {"start": [site({"/": "<h1>home</h1>"}).url], "limits": {"rate": 0}, "rules": [rule]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    plugin = "print('loaded')\ndef shout(text):\n    print('saw', text)\n    return text.upper()\n"
    (tmp_path / "plugin.py").write_text(plugin)
    env = {**os.environ, "FYKE": FYKE, "FYKE_WORKERS": "1", "PYTHONUNBUFFERED": ""}

    def run(line, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 100, **options}
        command = ["bash", "-c", f"exec $FYKE {line}"]
        return subprocess.run(command, cwd=tmp_path, env=env, text=True, **options)

    return run


RUN = "run job.json --plugin plugin.py"


def test_with_every_stream_closed_and_children_ignored(shell, tmp_path):
    def as_a_daemon():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert shell(f"{RUN} -o out.jsonl <&- >&- 2>&-", preexec_fn=as_a_daemon).returncode == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["title"] == "HOME"


def test_a_run_outlives_the_reader_of_its_progress(shell, site, tmp_path):
    (tmp_path / "quiet.py").write_text("def shout(text): return text")
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(f"run job.json --plugin quiet.py --start {site().url}", stderr=writer)
    os.close(writer)
    assert done.returncode == 3


def test_what_a_plugin_prints_is_shown_and_is_no_record(shell):
    done = shell(RUN)
    assert json.loads(done.stdout)["title"] == "HOME"
    assert "saw home" in done.stderr


def test_a_full_disk_is_named(shell):
    done = shell("check job.json --plugin plugin.py --as yaml > /dev/full")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "No space left" in done.stderr
