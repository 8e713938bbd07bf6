"""The programs in examples/platform on the real libraries, and installing beside boto3."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest

from tests.sinks.support import csv_rows
from tests.support.programs import ROOT
from tests.support.site import Reply

EXAMPLES = ROOT / "examples/platform"


def test_duckdb_and_polars(site, tmp_path):
    command = [sys.executable, EXAMPLES / "query.py", site(folder=ROOT / "examples/demo/site").url]
    for rows in (6, 12):
        printed = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert f"rows of all runs: ({rows},)\nbooks now: 6 worth" in printed
    assert "cheapest: ('Knots & Nets',)" in printed


@pytest.mark.packaging
@pytest.mark.timeout(900)
def test_dagster(site, tmp_path):
    # An environment of its own for Dagster, which also sees this one's packages.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (packages / "fyke.pth").write_text(f"import site; site.addsitedir({ours!r})")
    python = tmp_path / "env/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", "dagster"], check=True)
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")

    def materialize(www):
        command = [python, "-m", "dagster", "asset", "materialize", "--select", "*"]
        return subprocess.run(
            [*command, "-f", EXAMPLES / "dagster_assets.py"],
            cwd=tmp_path,
            env={**os.environ, "DAGSTER_HOME": str(tmp_path), "SHOP_URL": www.url},
            capture_output=True,
            text=True,
        )

    failed = materialize(site(default=Reply(status=404)))
    assert failed.returncode and "LossError" in failed.stderr
    assert not (tmp_path / "by_tag.csv").exists()
    done = materialize(site(folder=ROOT / "examples/demo/site"))
    assert done.returncode == 0, done.stderr
    assert "sea" in [row["tags"] for row in csv_rows(tmp_path / "by_tag.csv")]


@pytest.mark.packaging
@pytest.mark.timeout(900)
def test_the_s3_extra_installs_beside_the_latest_boto3():
    def chosen(*packages):
        options = ["install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-"]
        report = subprocess.check_output([sys.executable, "-m", "pip", *options, *packages])
        found = (each["metadata"] for each in json.loads(report)["install"])
        return {each["name"]: each["version"] for each in found}

    together = chosen("boto3", f"{ROOT}[s3]")
    assert together["boto3"] == chosen("--no-deps", "boto3")["boto3"]
    assert "s3fs" not in together
