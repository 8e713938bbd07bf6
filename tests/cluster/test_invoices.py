"""The jobs in examples/invoices, where each service is a process of its own."""

import json

import pytest

from tests.support import invoices
from tests.support.cluster import TOKEN, Cluster
from tests.support.invoices import EXAMPLES, INVOICES, TOKEN_START

pytestmark = pytest.mark.cluster


def test_tokens_and_documents(consul, fyke, tmp_path):
    # Only the coordinator has the password.
    cluster, folder = Cluster(tmp_path / "cluster", consul), tmp_path / "files"
    allow = ["--allow-output", folder]
    try:
        cluster.add("coordinator", *allow, env={"FYKE_SECRET_PASSWORD": invoices.PASSWORD})
        cluster.add("fetcher", *allow)
        for service in ("urlgen", "cookies", "extractor"):
            cluster.add(service)
        with invoices.invoice_site(tmp_path, token_seconds=3) as django:
            cluster.wait_whole()

            def run(name, rate, *options):
                job = {"extends": f"{EXAMPLES / name}.yaml", "limits": {"rate": rate}}
                (tmp_path / f"{name}.json").write_text(json.dumps(job))
                options += "--set", f"base={django.url}", "--server", cluster.server
                return fyke("run", f"{name}.json", *options, env={"FYKE_TOKEN": TOKEN}, status=0)

            assert invoices.own_fields(run("api", 12).records) == INVOICES
            assert django.count("POST /api/token/") > 1
            invoices.check_documents(run("documents", 0, "--set", f"folder={folder}").records, "")
    finally:
        cluster.close()
    for file in filter(lambda each: each.is_file(), cluster.folder.rglob("*")):
        assert TOKEN_START not in file.read_bytes(), file
