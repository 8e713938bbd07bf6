"""A worker that is still starting when its parent ends goes quietly."""

import json

from fyke.hosting import processes


def test_a_run_that_ends_before_its_workers_have_started(fyke, site):
    www = site({"/": "<title>only</title>"})
    done = fyke("crawl", www.url, "--rate", 0, env={"FYKE_WORKERS": "8"}, status=0)
    assert [page["title"] for page in done.records] == ["only"]


def test_a_worker_whose_parent_and_folder_are_gone(tmp_path, capfd):
    settings = {"state": str(tmp_path)}
    orders = {"settings": settings, "services": "", "socket": str(tmp_path / "gone/1")}
    worker = processes.start()
    output, _ = worker.communicate(json.dumps(orders).encode() + b"\n", timeout=60)
    assert (worker.returncode, output, capfd.readouterr().err) == (0, b"", "")
