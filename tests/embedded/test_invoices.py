"""The jobs in examples/invoices, on a real Django site."""

import pytest

from tests.support import invoices
from tests.support.invoices import EXAMPLES, INVOICES, TOKEN_START

ENV = {"FYKE_SECRET_PASSWORD": invoices.PASSWORD}


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    with invoices.invoice_site(tmp_path_factory.mktemp("django"), token_seconds=3) as site:
        yield site


def job(tmp_path, name, rate):
    file = tmp_path / f"{name}.yaml"
    file.write_text(f"extends: {EXAMPLES / name}.yaml\narchive: true\nlimits: {{rate: {rate}}}\n")
    return file


def test_an_api_whose_tokens_run_out(fyke, django, tmp_path):
    command = [job(tmp_path, "api", 12), "--set", f"base={django.url}"]
    done = fyke("run", *command, env=ENV, status=0)
    assert invoices.own_fields(done.records) == INVOICES
    assert django.count("POST /api/token/") > 1
    assert TOKEN_START.decode() not in done.out + done.err
    for file in filter(lambda each: each.is_file(), tmp_path.rglob("*")):
        assert TOKEN_START not in file.read_bytes(), file
    # No login, and no password.
    assert invoices.own_fields(fyke("replay", *command, status=0).records) == INVOICES


def test_a_wrong_password_stops_the_run_with_the_cause(fyke, django):
    arguments = EXAMPLES / "api.yaml", "--set", f"base={django.url}"
    done = fyke("run", *arguments, env={"FYKE_SECRET_PASSWORD": "not-this-one"})
    assert done.status and not done.records
    assert f"the login failed: step 1: {django.url}/api/token/ answered 401" in done.err


def test_pdfs_and_a_csv_export(fyke, django, tmp_path):
    command = job(tmp_path, "documents", 0), "--set", f"base={django.url}"
    invoices.check_documents(fyke("run", *command, env=ENV, status=0).records, tmp_path)
