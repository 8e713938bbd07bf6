"""Text that cannot be a placeholder stays text, and an unfilled placeholder is an error."""

import json
import random

import pytest

from fyke.languages import check_job
from fyke.templates import render_text
from fyke.templates.text import escape_lookalikes
from tests.languages.support import compiled, refusal

QUERY = "query {shop(filter:{size:10}) {nodes {id name} tags{n:name} top {id ...F}}}"
RULES = "\nrules: [{fields: {a: url}}]\n"


def test_graphql_is_sent_as_written(fyke, site, tmp_path):
    api = site(default='{"id": 7}')
    (tmp_path / "in.csv").write_text("Search term\nred lamp\n")
    starts = [
        {"url": f"{api.url}/body", "body": QUERY},
        {"url": f"{api.url}/bare", "body": "nodes {id name}"},
        {"url": f"{api.url}/get?q={{a{{id name}}}}"},
        {"url": f"{api.url}/csv", "csv": "in.csv", "body": "for {Search term}: a {id name}"},
    ]
    follow = {"url": "/json", "json": {"query": QUERY, "note": "item {item id} only"}}
    rule = {"match": "*/body", "fields": {"item id": "jpath id"}, "follow": [follow]}
    job = {"start": starts, "limits": {"rate": 0}, "rules": [rule]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    fyke("run", "job.json", status=0)
    bodies = {hit.path: hit.body.decode() for hit in api.hits if hit.path != "/robots.txt"}
    assert json.loads(bodies.pop("/json")) == {"query": QUERY, "note": "item 7 only"}
    assert bodies == {
        "/body": QUERY,
        "/bare": "nodes {id name}",
        "/get?q={a{id%20name}}": "",
        "/csv": "for red lamp: a {id name}",
    }


def test_a_job_that_a_client_built_needs_no_doubled_braces_however_often_it_is_checked():
    job = compiled("job.yaml", "start: http://h/" + RULES)
    job.starts[0].request.method, job.starts[0].request.body = "POST", QUERY
    for _ in range(2):
        check_job(job)
        assert render_text(job.starts[0].request.body, {}) == QUERY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("request: {headers: {A: 'Bearer {login.x}'}}", "nothing gives {login.x} a value"),
        ("request: {user_agent: 'bot {date:%Y}'}", "{date:%Y} is not a param"),
        ("request: {cookies: 'a={login.x}'}", "nothing gives {login.x} a value"),
        ("request: {auth: {username: a, password: '{env.pw}'}}", "{env.pw} is not a param"),
        ("output: 'out/{day:%Y-%m}.csv'", "{day:%Y-%m} is not a param"),
        ("output: 'out/{login.x}.csv'", "{login.x} is not a param"),
        ("output: {to: a.db, as: 'books_{day}'}", "{day} is not a param"),
        ("start: {url: 'http://h/', body: a, content_type: '{type}'}", "nothing gives {type}"),
        ("start: 'http://h/?q={two words}'", "nothing gives {two words} a value"),
        ("start: {url: 'http://h/', body: 'q {nodes {id}}'}", "to send the braces, write {{id}}"),
        ("start: {url: 'http://h/{n:4z}', vars: {n: [1]}}", "'4z' is not a format"),
    ],
)
def test_an_unfilled_placeholder_is_an_error(text, expected):
    assert expected in refusal("job.yaml", text + RULES)


@pytest.mark.parametrize("key", ["table: 't_{day}'", "download: {steps: css a, to: 'f/{day}'}"])
def test_so_is_one_in_a_rule(key):
    text = f"rules: [{{fields: {{a: url}}, {key}}}]"
    assert "{day} is not a param" in refusal("job.yaml", text)


def test_so_is_one_in_an_output_on_the_command_line(fyke, tmp_path):
    (tmp_path / "job.yaml").write_text(RULES)
    (tmp_path / "page.html").write_text("<p>")
    done = fyke("extract", "job.yaml", "page.html", "-o", "out-{day}.jsonl", status=2)
    assert "nothing gives {day} a value" in done.err
    assert not list(tmp_path.glob("out*"))


def test_fyke_urls_keeps_graphql_too(fyke, tmp_path):
    (tmp_path / "in.csv").write_text("index\n1\n")
    for values in (["--start", 1, "--end", 1], ["--csv", "in.csv"]):
        done = fyke("urls", "http://h/?p={index}&q={a{id name}}", *values, status=0)
        assert done.out == "http://h/?p=1&q={a{id name}}\n"


def test_an_option_takes_formats_escapes_and_json():
    headers = """{A: '{n:03d} {{other.x}} {secret.key}', B: '{"a":{"b":1}} {a b} {x:y}'}"""
    job = compiled("job.yaml", f"params: {{n: 7}}\nrequest: {{headers: {headers}}}{RULES}")
    assert job.request.headers == {
        "A": "007 {other.x} {secret.key}",
        "B": '{"a":{"b":1}} {a b} {x:y}',
    }


def test_any_nesting_of_selections_comes_out_unchanged():
    chance = random.Random(1)

    def selection(depth):
        names = [chance.choice(["id", "a:b", "n(first:3)", "...F"]) for _ in range(2)]
        if depth:
            names[chance.randrange(2)] = chance.choice(["a", "a "]) + selection(depth - 1)
        return "{" + " ".join(names) + "}"

    for _ in range(300):
        query = "query " + selection(chance.randrange(4))
        assert render_text(escape_lookalikes(query, lambda name: False), {}) == query
