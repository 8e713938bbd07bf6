"""The jobs in examples/browser, on the real libraries."""

import pytest

from tests.support.scripted import EXAMPLES, EXPECTED, example_site, same_records


@pytest.fixture
def www(site, tmp_path_factory):
    return site(folder=example_site(tmp_path_factory.getbasetemp()))


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_gets_every_record(fyke, www, name):
    done = fyke("run", EXAMPLES / f"{name}.yaml", "--set", f"base={www.url}", status=0)
    same_records(done.records, EXPECTED[name])
    if name == "datatables":
        assert f"came from the JSON request {www.url}/api/all.json" in done.err


def test_without_a_browser_routes_and_shells_are_named(fyke, www, tmp_path):
    starts = [f"{www.url}/docs.html#/page{number}" for number in (1, 2)] + [f"{www.url}/docs.html"]
    (tmp_path / "job.yaml").write_text(f"start: {starts}\nrules: [{{fields: {{h: css h1:text}}}}]")
    done = fyke("run", "job.yaml", status=3)
    assert "2 hash route" in done.err and "only a script's shell" in done.err
    assert set(www.counts) == {"/docs.html"}
    assert "hash route: only a browser" in fyke("why", starts[0], status=0).out
    assert "only a script's shell" in fyke("why", starts[2], status=0).out
    assert "a script's shell" in fyke("extract", "job.yaml", starts[2]).err
