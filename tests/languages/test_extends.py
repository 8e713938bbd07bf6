"""What a job file inherits with `extends`."""

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import compile_sources, load_job

BASE = """
name: base
params: {host: a.example, root: "https://{host}"}
start: "{root}/"
limits: {rate: 2, depth: 3}
request: {headers: {Accept: text/html, X-Key: old}}
archive: true
output: base.csv
rules: {fields: {title: "css h1:text"}}
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, params=None, **others):
        for name, content in {"base": BASE, "job": text, **others}.items():
            (tmp_path / f"{name}.yaml").write_text(content)
        return load_job(tmp_path / "job.yaml", params)

    return write_and_load


def test_this_files_values_win_and_the_name_is_its_own(load):
    own = """
    extends: base.yaml
    params: {tld: org, host: "b.{tld}"}
    limits: {rate: 0}
    request: {headers: {x-key: new}}
    archive: false
    output:
    """
    loaded = load(own)
    job = loaded.job
    assert (job.name, job.starts[0].request.url) == ("job", "https://b.org/")
    assert (job.limits.rate, job.limits.depth, job.archive, job.outputs) == (0, 3, False, [])
    assert job.request.headers == {"Accept": "text/html", "x-key": "new"}
    assert compile_sources(loaded.sources) == job
    assert load(own, {"tld": "net"}).job.starts[0].request.url == "https://b.net/"


def test_bases_join_their_lists_and_this_file_replaces_them(load):
    others = {
        "one": "extends: base.yaml",
        "two": "extends: base.yaml\nlimits: {rate: 7}",
        "links": "rules: {follow: 'css a:[href]'}",
    }
    job = load("extends: [one.yaml, two.yaml, links.yaml]\nstart: https://c.example/", **others).job
    assert [len(rule.fields) for rule in job.rules] == [1, 0]
    assert ([each.request.url for each in job.starts], job.limits.rate) == (
        ["https://c.example/"],
        7,
    )


def test_an_input_file_lies_beside_the_file_that_names_it(load, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/urls.txt").write_text("https://a.example/")
    job = load("extends: [base.yaml, shared/s.yaml]", **{"shared/s": "start: {list: urls.txt}"}).job
    assert job.files == {"urls.txt": b"https://a.example/"}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("extends: job.yaml", r"other.yaml:1:10: .* would extend itself"),
        ("extends: none.yaml", r"other.yaml:1:10: cannot read .*none.yaml"),
        ("extends: a.crs", r"other.yaml:1:10: `extends` takes the names of YAML or JSON"),
        ("extends: {a: b}", r"other.yaml:1:10: `extends` takes"),
        ("[1]", r"job.yaml:1:10: .* is no job file"),
        ("\nlimts: {}", r"other.yaml:2:1: unknown key 'limts'"),
        ("rules: {fields: {a: cs a}}", r"other.yaml:1:2\d: "),
    ],
)
def test_a_mistake_is_shown_in_the_file_that_has_it(load, other, message):
    with pytest.raises(BadInputError, match=message):
        load("extends: other.yaml", other=other)


def test_a_server_reads_no_file_that_was_not_sent(tmp_path):
    (tmp_path / "base.yaml").write_text(BASE)
    source = v1.Source(name=str(tmp_path / "job.yaml"), text="extends: base.yaml")
    with pytest.raises(BadInputError, match="was not sent with the job"):
        compile_sources([source])
