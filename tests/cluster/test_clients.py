"""A plain `fyke serve`, as clients in other languages see it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cluster import TOKEN, metrics_of
from tests.support.programs import ROOT, program, wait_until
from tests.support.served import served

pytestmark = pytest.mark.cluster

PAGES = {"/": '<title>Home</title><a href="/about">About</a>', "/about": "<title>About</title>"}


@pytest.fixture(scope="module")
def server():
    with served("--allow-net", "127.0.0.0/8", env={"FYKE_TOKEN": TOKEN}) as server:
        yield server
        assert server.stop() == 0
        assert "error" not in {line["level"] for line in server.log_lines}, server.log


def test_the_node_client_uses_every_service(server, site, tmp_path):
    # Only the example and the protos are there to build from.
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    example = tmp_path / "examples/node"
    shutil.copytree(ROOT / "examples/node", example, ignore=shutil.ignore_patterns("node_modules"))
    install = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-update-notifier"]
    subprocess.run(install, cwd=example, check=True)
    www = site(PAGES)

    def tour(token):
        env = {**os.environ, "FYKE_SERVER": server.address, "FYKE_TOKEN": token}
        command = [program("node"), "tour.js", f"{www.url}/"]
        return subprocess.run(command, cwd=example, env=env, capture_output=True, text=True)

    refused = tour("")
    assert (refused.returncode, www.hits) == (1, [])
    assert "UNAUTHENTICATED" in refused.stderr

    done = tour(TOKEN)
    assert done.returncode == 0, done.stderr
    home = {"title": "Home", "_url": f"{www.url}/", "_table": "pages"}
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"cookie": "theme=dark"},
        {"fetched": {"status": 200, "bytes": len(PAGES["/"])}},
        {"extracted": [home]},
        {"urls": [f"{www.url}/?page=1", f"{www.url}/?page=2"]},
        {"record": home},
        {"record": {"title": "About", "_url": f"{www.url}/about", "_table": "pages"}},
    ]
    assert www.hits[0].headers["Cookie"] == "theme=dark"
    counted = 'fyke_fetcher_requests_total{result="2xx",worker='
    wait_until(lambda: any(name.startswith(counted) for name in metrics_of(server)))


def test_the_grpcurl_lines_in_the_docs_give_what_they_show(server, site):
    www = site(PAGES)
    manual = (ROOT / "docs/grpc.md").read_text().replace("https://example.com", www.url)
    setup, *examples = re.findall(r"```sh\n((?:(?!```).)*\bcall\b.*?)```", manual, re.DOTALL)
    path = f"{Path(program('grpcurl')).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "FYKE_SERVER": server.address, "FYKE_TOKEN": TOKEN}
    assert len(examples) >= 6
    for example in examples:
        done = subprocess.run(
            ["bash", "-ec", setup + example], env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, example + done.stderr
        shown = re.findall(r"^# (.+)", example, re.MULTILINE)
        assert shown
        for line in shown:
            assert line in done.stdout, example + done.stdout
