import json

import pytest
from google.protobuf import text_format

from fyke import templates, v1
from fyke.errors import BadInputError
from fyke.languages import check_job, compile_sources, load_job, to_yaml
from fyke.languages.jobfile.printer import schema_text
from fyke.templates import ranges
from tests.languages.support import EVERY_KEY, compiled, extracted
from tests.support.programs import ROOT

RULES = "rules: [{fields: {title: 'css h1:text'}}]\n"


def message(kind, text):
    return text_format.Parse(text, kind())


def fields_set(value):
    for field, item in value.ListFields():
        yield field.full_name
        if field.message_type and not field.message_type.GetOptions().map_entry:
            for each in item if field.is_repeated else [item]:
                yield from fields_set(each)


def fields_of(descriptor, found):
    for field in descriptor.fields:
        kind = field.message_type
        if field.full_name not in found:
            found.add(field.full_name)
            if kind and kind.file.package == "fyke.v1" and not kind.GetOptions().map_entry:
                fields_of(kind, found)
    return found


def test_every_field_of_a_job_has_a_key():
    jobs = [EVERY_KEY, "rules_from: shop\ntolerate: {failed: 2}", "listing: links"]
    given = {name for text in jobs for name in fields_set(compiled("job.yaml", text))}
    assert fields_of(v1.Job.DESCRIPTOR, set()) - given == set()


def test_keys_fill_the_right_fields():
    job = compiled("job.yaml", EVERY_KEY, base="https://shop.example")
    assert job.starts[1] == message(
        v1.Start,
        """request {url: "https://shop.example/archive/{day}?page={n}&sort={sort}&at={at}"}
        vars {name: "day" format: "%Y%m%d"
              times {start: "2022-06-01" end: "2022-06-03" period {seconds: 43200}}}
        vars {name: "n" numbers {start: 1 end: 50 step: 2}}
        vars {name: "sort" list {values: ["no", "1.10"]}}
        vars {name: "at" now: true}""",
    )
    assert job.starts[2] == message(
        v1.Start,
        """request {url: "https://shop.example/list?offset={offset}"} rules: "book"
        next {counter {name: "offset" start: 20 step: 20}}""",
    )
    assert job.starts[3].kind == v1.START_KIND_SITEMAP
    assert job.starts[5] == message(v1.Start, 'request {url: "{value}"} list: "urls.txt"')
    body = '{"limit":100,"after":null,"since":"2022-06-01","exact":"no"}'
    assert job.starts[7].request.json == body
    assert job.request == message(
        v1.RequestOptions,
        """headers {key: "Authorization" value: "Bearer {secret.token}"} user_agents: "Example/1.0"
        proxies: ["http://127.0.0.1:3128", "socks5://127.0.0.1:1080"] egress: "127.0.0.2"
        cookie_mode: COOKIE_MODE_CUSTOM custom_cookies: "a=1; b=2" username: "me"
        password: "{secret.password}" timeout {seconds: 1 nanos: 500000000} charset: "gbk"
        render: false wait_for: ".ready" max_body_bytes: 2097152
        sign {key: "{secret.bot_key}" agent: "https://bot.example"}""",
    )
    assert job.rules[1].fields[1] == message(
        v1.Field,
        r"""name: "title" first_of {steps: ["jsonld", "jpath ..name"]}
        first_of {steps: "css h1:text"} default_json: "\"\"" required: true""",
    )
    assert job.rules[1].fields[2].map == {"One": "1", "Two": "2"}
    assert job.scope.allow == ["https://shop.example/*"]
    assert job.scope.deny == ["*/logout*", r"/\d{4}/"]
    assert job.outputs[2].to == "out/{table}-100.csv"
    assert (job.ignore_robots, job.scope.per_start, job.tolerate.failed_share) == (True, True, 0.07)
    assert job.limits.HasField("depth")
    assert job.resume_within.seconds == 5400


def test_the_shop_prints_as_a_person_would_write_it():
    assert to_yaml(load_job(ROOT / "examples/languages/shop.yaml").job).split("\n")[:12] == [
        "name: shop",
        "params:",
        "  base: http://127.0.0.1:8000",
        "start:",
        '  - url: "{base}/c/{category}/1.html"',
        "    vars:",
        "      category: {start: 0, end: 39}",
        "rules:",
        '  - match: "*/c/*"',
        "    follow: css article.card h3 a:[href]",
        "    next: css a.next:[href]",
        '  - match: "*/p/*"',
    ]


@pytest.mark.parametrize("text", ["no", "1.10", "007", "2022-06-01", "1e3", "0x1F", "1:30", "on"])
def test_text_that_yaml_would_take_for_something_else_stays_text(text):
    job = compiled(
        "job.yaml",
        f"""
        params: {{a: {text}}}
        start: [{{url: "http://h/{{a}}", form: {{{text}: {text}}}}}]
        rules:
        - fields:
            {text}: {{steps: url, type: string, default: {text}, map: {{{text}: x}}}}
        """,
    )
    field, request = job.rules[0].fields[0], job.starts[0].request
    assert (request.url, request.form[0].name, request.form[0].value) == (
        f"http://h/{text}",
        text,
        text,
    )
    assert (field.name, json.loads(field.default_json), list(field.map)) == (text, text, [text])


def test_params_go_in_as_written_and_may_use_earlier_ones():
    text = """
        params: {host: h, base: "http://{host}/a b", q: x, last: 3}
        start: [{url: "{base}/{n}?q={q}&{{q}}", vars: {n: {start: 1, end: "{last}"}}}]
        rules: [{match: '/{host}\\d{2}/', fields: {q: var q}}]
    """
    job = compiled("job.yaml", text, host="other", q="a&{b}{secret.key}", last="9")
    assert job.starts[0].request.url == "http://other/a b/{n}?q=a&{{b}}{secret.key}&{{q}}"
    assert job.starts[0].vars[0].numbers.end == 9
    assert job.rules[0].match == [r"/other\d{2}/"]
    assert job.params["q"] == "a&{b}{secret.key}"


def test_an_unknown_set_name_is_refused():
    with pytest.raises(BadInputError, match=r"cannot set bsae: .* no such param; did you mean"):
        compiled("job.yaml", "params: {base: x}\n" + RULES, bsae="y")


@pytest.mark.parametrize(
    ("follow", "chains"),
    [
        ('["css nav", "css a:[href]", abs]', [["css nav", "css a:[href]", "abs"]]),
        ('["css a:[href]", "css img:[src]"]', [["css a:[href]"], ["css img:[src]"]]),
        ('[["jpath a"], "jpath b"]', [["jpath a"], ["jpath b"]]),
    ],
)
def test_a_flat_list_under_follow_is_one_chain_until_a_new_selector(follow, chains):
    job = compiled("job.yaml", f"rules: [{{follow: {follow}}}]")
    assert [list(each.steps.steps) for each in job.rules[0].follow] == chains


def test_revisit_never_anchors_and_empty_keys():
    job = compiled(
        "job.yml",
        """
        scope:
        rules:
          - &first {match: "*/a/*", revisit: never, fields: {title: "css h1:text"}}
          - {<<: *first, match: "*/b/*"}
        """,
    )
    assert [rule.match[0] for rule in job.rules] == ["*/a/*", "*/b/*"]
    assert job.rules[1].revisit.seconds == 31_536_000_000


def test_json_is_read_like_yaml():
    data = {"rules": [{"fields": {"😀": {"steps": "css a", "default": {"x": [1.5, None]}}}}]}
    field = compiled("job.json", json.dumps(data, indent="\t")).rules[0].fields[0]
    assert (field.name, field.default_json) == ("😀", '{"x":[1.5,null]}')


def test_input_files_lie_beside_the_job_and_texts_never_reach_the_disk(tmp_path, monkeypatch):
    (tmp_path / "urls.txt").write_text("http://h/1\n")
    (tmp_path / "my job.yaml").write_text("start: [{list: urls.txt}]\n" + RULES)
    loaded = load_job([tmp_path / "my job.yaml"])
    assert (loaded.job.name, dict(loaded.job.files)) == ("my-job", {"urls.txt": b"http://h/1\n"})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInputError, match=r"1:16: the input file 'urls\.txt' was not sent"):
        compile_sources(loaded.sources)


def test_several_files_make_one_job_and_a_mistake_names_its_own_file():
    first = v1.Source(name="a.yaml", text="limits: {rate: 1, depth: 2}\n" + RULES)
    job = compile_sources([first, v1.Source(name="b.yaml", text="limits: {rate: 0}\n" + RULES)])
    assert (job.name, job.limits.rate, job.limits.depth, len(job.rules)) == ("a", 0, 2, 2)
    with pytest.raises(BadInputError, match=r"^b\.yaml:1:18: there is no step 'cs'"):
        compile_sources([first, v1.Source(name="b.yaml", text="rules: [{follow: cs a}]")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('rules {fields {name: "a" first_of {steps: "cs a"}}}', "rules[0].fields[0].first_of[0]"),
        ('rules {fields {name: "a" default_json: "x"}}', "rules[0].fields[0].default_json: 'x'"),
        ('rules {fields {name: "a" type: 99}}', "rules[0].fields[0].type: 99 is no FieldType"),
        ("limits {per_host: -1}", "limits.per_host: must be 0 or more"),
        ("limits {rate: nan}", "limits.rate: must be 0 or more"),
        ("request {timeout {seconds: -1}}", "request.timeout.seconds: must be 0 or more"),
        ('starts {csv: "a.csv" request {url: "{a}"}}', "starts[0].csv: job.files lacks 'a.csv'"),
        ('starts {request {url: "http://h/{a}"}}', "starts[0].request.url: nothing gives {a}"),
    ],
)
def test_a_job_from_a_client_is_refused_by_its_field(text, expected):
    with pytest.raises(BadInputError) as caught:
        check_job(message(v1.Job, f'name: "job" {text}'))
    assert str(caught.value).startswith(f"job.{expected}")


def test_the_published_schema_is_current():
    assert (ROOT / "docs/job.schema.json").read_text() == schema_text()


def test_the_schema_accepts_good_jobs_and_refuses_unknown_keys():
    import jsonschema
    from ruamel.yaml import YAML

    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for text in (EVERY_KEY, (ROOT / "bench/shop.yaml").read_text()):
        validator.validate(json.loads(json.dumps(YAML(typ="safe").load(text), default=str)))
    assert not validator.is_valid({"rules": [{"feilds": {}}]})


def test_the_reference_names_every_key():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
            schema = list(schema.values())
        for item in schema if isinstance(schema, list) else ():
            yield from keys(item)

    reference = (ROOT / "docs/job-file.md").read_text()
    assert {key for key in keys(json.loads(schema_text())) if f"{key}`" not in reference} == set()


@pytest.mark.parametrize(
    ("variable", "values"),
    [
        ("{start: 08, end: 10}", "08 09 10"),
        ("{start: 08, end: 10, format: d}", "8 9 10"),
        ("{start: 20220131, end: 20220201, format: '%m-%d'}", "01-31 02-01"),
        ("{start: 20220131, end: 20220207, period: 1w}", "2022-01-31 2022-02-07"),
        ("'2022-06'", "2022-06"),
    ],
)
def test_a_range_means_what_it_looks_like(variable, values):
    job = compiled("job.yaml", f"start: {{url: 'http://h/{{v}}', vars: {{v: {variable}}}}}")
    (written,) = job.starts[0].vars
    axis = ranges.axis_of(written, None)
    texts = (templates.render_text("{v}", {"v": v}, {"v": written.format}) for v in axis.values[:])
    assert " ".join(texts) == values


def test_a_list_in_a_form_repeats_its_name():
    job = compiled("job.yaml", "start: {url: 'http://h/', form: {tag: [a, b c], q: ''}}")
    assert templates.build_request(job.starts[0].request, {}).body == b"tag=a&tag=b+c&q="


@pytest.mark.parametrize("pattern", ["*/café */*", "/café/", "*/caf%C3%A9%20noir/*"])
def test_a_pattern_may_be_written_as_the_address_bar_shows_it(pattern):
    text = f"rules: {{match: '{pattern}', fields: {{t: 'css h1:text'}}}}"
    assert extracted("job.yaml", text, "<h1>A", "http://h/caf%C3%A9%20noir/1") == [{"t": "A"}]


def joined(*texts):
    return compile_sources([v1.Source(name="job.yaml", text=text) for text in texts])


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("robots: false", "robots: true"),
        ("archive: true", "archive: false"),
        ("limits: {pages: 5}", "limits: {pages: 0}"),
        ("scope: {per: start}", "scope: {per: job}"),
        ("request: {timeout: 1500ms}", "request: {timeout: 5s}"),
        ("request: {cookies: a=1}", "request: {cookies: managed}"),
        ("tolerate: {failed: 10%}", "tolerate: {failed: 1}"),
    ],
)
def test_the_later_file_wins_also_with_a_default_value(earlier, later):
    assert joined(RULES + earlier, later) == joined(RULES + later)


def test_two_input_files_of_one_name_are_not_taken_for_each_other(tmp_path):
    for site in "ab":
        (tmp_path / site).mkdir()
        (tmp_path / site / "urls.txt").write_text(f"http://{site}/\n")
        (tmp_path / site / "job.yaml").write_text("start: [{list: urls.txt}]\n" + RULES)
    with pytest.raises(BadInputError, match=r"b/job\.yaml:1:16: .* another 'urls\.txt'"):
        load_job([tmp_path / "a/job.yaml", tmp_path / "b/job.yaml"])


def test_a_job_in_a_folder_whose_name_is_not_utf8_finds_its_input(tmp_path):
    (folder := tmp_path / "caf\udce9").mkdir()
    (folder / "urls.txt").write_text("http://h/\n")
    (folder / "job.yaml").write_text("start: [{list: urls.txt}]\n" + RULES)
    assert load_job(folder / "job.yaml").job.files["urls.txt"] == b"http://h/\n"


def test_a_name_that_the_locale_cannot_spell_is_blamed_on_the_locale(fyke, tmp_path):
    (tmp_path / "job.yaml").write_bytes("start: {list: café.txt}".encode())
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "set PYTHONUTF8=1" in fyke("check", "job.yaml", env=env, status=2).err


def test_a_base_that_ends_in_a_slash_does_not_double_it():
    job = compiled(
        "job.yaml",
        """
        params: {base: x}
        start: ["{base}/a?from={base}/", "{base}b", "http://h//c"]
        rules: [{match: "{base}/p/*", follow: url}]
        """,
        base="http://h/",
    )
    urls = [start.request.url for start in job.starts]
    assert urls == ["http://h/a?from=http://h//", "http://h/b", "http://h//c"]
    assert job.rules[0].match == ["http://h/p/*"]


def test_a_param_takes_a_format_and_fills_a_default():
    job = compiled(
        "job.yaml",
        """
        params: {n: 7, day: 2022-06-01}
        start: "http://h/{day:%Y/%m}/{n:04d}"
        rules: [{fields: {a: {steps: url, default: "{day}"}}}]
        """,
    )
    assert job.starts[0].request.url == "http://h/2022/06/0007"
    assert job.rules[0].fields[0].default_json == '"2022-06-01"'


def test_braces_mean_the_same_in_a_jobs_options_and_in_a_starts():
    options = "request: {headers: {A: '{{id}} {p}'}, user_agent: '{{id}} {p}'}"
    job = compiled(
        "job.yaml", f"params: {{p: x}}\n{options}\nstart: {{url: 'http://h/', {options}}}", p="{q}"
    )
    for sent in (job.request, templates.build_request(job.starts[0].request, {}).options):
        assert (sent.headers["A"], sent.user_agents) == ("{id} {q}", ["{id} {q}"])


@pytest.mark.parametrize(
    ("pattern", "url"),
    [
        ("https://Shop.Example/P/*", "https://shop.example/P/1"),
        ("HTTPS://shop.example:443/*", "https://shop.example/1"),
        ("http://bücher.example/*", "http://xn--bcher-kva.example/1"),
    ],
)
def test_a_patterns_site_may_be_spelt_as_a_start_may(pattern, url):
    text = f"rules: {{match: '{pattern}', fields: {{t: 'css h1:text'}}}}"
    assert extracted("job.yaml", text, "<h1>A", url) == [{"t": "A"}]


def test_a_whole_number_may_have_a_point_and_auto_a_capital():
    text = "limits: {pages: %s}\nrules: [{next: %s}]"
    plain = compiled("a.yaml", text % ("1000", "auto"))
    assert compiled("a.yaml", text % ("1000.0", "Auto")) == plain
