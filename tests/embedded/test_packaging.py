"""The project works when it is installed elsewhere, from a wheel or from git."""

import json
import subprocess
import sys

import pytest

from tests.support.programs import ROOT

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_crawls_the_shop(site, shop, tmp_path, source):
    def call(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    call(sys.executable, "-m", "venv", "env")
    package = f"git+file://{ROOT}"
    if source == "wheel":
        call("env/bin/pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ROOT)
        (package,) = (tmp_path / "dist").glob("fyke-*.whl")
    call("env/bin/pip", "install", "--quiet", package)
    www = site(folder=shop.www)
    call("env/bin/fyke", "run", shop.job, "--set", f"base={www.url}", "-o", "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert sorted(records, key=lambda record: record["_url"]) == shop.expected(www.url)
    assert set(www.counts.values()) == {1}
