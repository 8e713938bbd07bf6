"""Script-driven pages, where fetchers, extractors and coordinators are separate processes."""

import pytest

from tests.support.scripted import EXAMPLES, EXPECTED, example_site, same_records

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_gets_every_record(run, site, tmp_path_factory, name):
    www = site(folder=example_site(tmp_path_factory.getbasetemp()))
    done = run(EXAMPLES / f"{name}.yaml", "--set", f"base={www.url}")
    same_records(done.records, EXPECTED[name])
