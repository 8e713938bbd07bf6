"""Each mistake is told with its line, its column and a likely fix."""

import pytest

from fyke.languages import load_job
from tests.languages.support import refusal

RULES = "\nrules: [{table: t, fields: {title: 'css h1:text'}}]"
FIELD = "rules:\n- fields:\n    "
HIDDEN = "rules:\n- fields: {d: {fields: {u: {steps: url, hidden: true}}}}\n"
BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30)
)

MISTAKES = [
    ("", "1:1", "the file is empty"),
    ("- a", "1:1", "expected a job"),
    ("strat: []", "1:1", "unknown key 'strat' in a job; did you mean 'start'?"),
    ("limits:\n  perhost: 1", "2:3", "did you mean 'per_host'?"),
    ("name: a\nname: b", "2:1", "'name' is given twice; the first is on line 1"),
    ("name: ../up" + RULES, "1:7", "cannot be a name"),
    ("rules:\n\t- follow: cs a", "2:12", "no step 'cs'"),
    ("rules:\n  - follow: css a\n\tnext: css a", "3:1", "both tabs and spaces"),
    ("```yaml\nname: a\n```", "1:1", "remove the ``` lines"),
    ("name:\xa0a\nrules: []", "1:1", "no-break"),
    ('// note\n[\n{"a": 1}]', "1:1", "a comment begins with #"),
    ("name: a\n---\nname: b", "2:1", "one job"),
    ("name: !!python/object:os.system a", "1:7", "no YAML tags"),
    (BOMB, "10:10", "aliases repeat more than"),
    ("a: " + "[" * 5000, "1:67", "nested more than 64 deep"),
    ("a: &a [*a]", "1:8", "alias"),
    # The ways in which YAML misreads an unquoted value.
    (FIELD + "a: css #main h1:text", "3:12", "' #' as the start of a comment, leaving 'css'"),
    (FIELD + "a: css div #main", "3:16", "single quotes"),
    (FIELD + "a: {steps: css #main}", "3:8", "' #' as the start of a comment"),
    (FIELD + "a: reg /Price: (.+)/", "3:18", "': ' as the end of a key: put the whole value in"),
    (FIELD + "a:\n    - reg /Price: (.+)/", "4:7", "': ' in 'reg /Price: ...'"),
    (FIELD + "a: [css a:[href], abs]", "3:15", "brackets inside [...] or {...} need quotes"),
    (FIELD + "a: {steps: css a[href]}", "3:21", "brackets inside [...] or {...} need quotes"),
    (FIELD + "a: {steps: css h1, h2}", "3:24", "part of a value with a comma"),
    (FIELD + 'a: "reg /\\d/"', "3:15", "use single quotes"),
    ("start:\n- {base}/index.html", "2:9", "starts with { needs quotes"),
    ("start:\n- url: {site}", "2:8", "YAML reads a mapping here: put the whole value in"),
    ("rules:\n- match: */p/*", "2:10", "starts with *"),
    # Rules.
    (FIELD + "a: csss h1", "3:8", "did you mean css?"),
    (FIELD + "a: 'css div[x'", "3:16", "never closed"),
    (FIELD + "a: {steps: url, type: integer}", "3:27", "did you mean 'int'?"),
    (FIELD + "a: {type: int}", "3:8", "needs `steps`"),
    (FIELD + "a:", "3:5", "expected a step"),
    (FIELD + "a: field b", "3:8", "no earlier field is named 'b'"),
    (FIELD + "_url: url", "3:5", "Fyke adds _url itself"),
    (FIELD + "a: {each: css li}", "3:15", "`each` needs `fields`"),
    (FIELD + "a: {steps: url, first_of: [url]}", "3:21", "repeats what an earlier key"),
    (FIELD + "a: {steps: url, type: datetime, tz: Europe/Berln}", "3:41", "'Europe/Berlin'?"),
    (FIELD + "a: {steps: url, type: datetime, format: dd.MM}", "3:45", "%d.%m.%Y"),
    (FIELD + "a: url\n    b: {flatten: true, fields: {a: url}}", "4:33", "two fields are named"),
    ("rules:\n- key: skew\n  fields: {sku: url}", "2:8", "no field is named 'skew'"),
    ("rules:\n- match: '/a(/'\n  follow: url", "2:11", "not a valid regular expression"),
    ("rules:\n- match: /p/*\n  follow: url", "2:10", "did you mean '*/p/*'?"),
    ("rules:\n- match: '{bsae}/*'\n  follow: url", "2:11", "{bsae} is not a param"),
    ("rules:\n- match: '*'", "2:3", "this rule does nothing"),
    ("rules:\n- {name: book, follow: {steps: url, rule: bok}}", "2:43", "did you mean 'book'?"),
    ("rules:\n- {when: ['css h1:text', reg /a/], follow: url}", "2:26", "[[A, B]] for one"),
    ("rules:\n- next: {set: {after: url}}", "2:16", "must begin with json."),
    ("start: http://h/\n" + FIELD + "a: var b", "4:8", "no param or carried value is named 'b'"),
    ("start: http://h/\nrules:\n- follow: {url: '/{id}'}", "3:18", "nothing gives {id} a value"),
    (FIELD + 'a: "reg /\\bx/"', "3:9", "\\b is a backspace"),
    (FIELD + "a: [url, reg /x{1,3}/]", "3:20", "braces inside [...] need quotes"),
    (FIELD + "a: {steps: url, type: datetime, tz: CEST}", "3:41", "like Europe/Berlin"),
    (HIDDEN + "  key: d.u", "3:8", "'d.u' is hidden"),
    (HIDDEN + "changes: {watch: d.u}", "3:18", "'d.u' is hidden"),
    ("rules:\n- match: '*/p/[0-9]+'\n  follow: url", "2:11", "a regex stands between slashes"),
    ("rules:\n- match: p/*\n  follow: url", "2:10", "did you mean '*p/*'?"),
    ("rules:\n- match: http://h\n  follow: url", "2:10", "did you mean 'http://h/*'?"),
    (FIELD + "a:\n      css .body\n      markdown", "4:7", "each step on a line that starts"),
    (FIELD + "a: |\n      css h1:text\n      reg /a/", "3:8", "each step on a line that starts"),
    ("params: {q: x}\n" + FIELD + "a: css a:contains({q})", "4:23", "with `var q`"),
    # Starts.
    ("start: {csv: companies.csv}", "1:8", "a `csv` needs a `url` that names a column"),
    ("start: {feed: 'http://h/', next: 'css a:[href]'}", "1:35", "a range with an `end`"),
    ("start: {feed: 'http://h/{n}', vars: {n: {start: 1}}}", "1:8", "a range with an `end`"),
    ("params: {n: x}\nstart: 'http://h/{n:04d}'", "2:9", "needs a number"),
    ("start: {url: 'http://h/', request: {user_agent: '{ua}'}}", "1:50", "{ua} is not a param"),
    ("start:\n  http://h/a\n  http://h/b", "2:3", "several URLs"),
    ("start: {url: 'http://h/', json: '{\"a\": 1}'}", "1:34", "remove the quotes"),
    ("start: {url: 'http://h/', headers: {a: b}}", "1:27", "it belongs under 'request'"),
    ("start: {url: 'http://h/{n}', vars: {n: 1-5}}", "1:40", "{start: 1, end: 5}"),
    ("params: {base: x}\nstart: '{bsae}/a'", "2:9", "did you mean 'base'?"),
    ("params:\n  base:", "2:3", "give --set base=VALUE"),
    ("start: example.com", "1:8", "must begin with http://"),
    ("start: {url: 'http://h/', vars: {n: [1]}}", "1:34", "has no {n} to fill"),
    ("start: {url: 'http://h/{n}', vars: {n: {start: 5, end: 1}}}", "1:40", "never gets from 5"),
    ("start: {url: 'http://h/{d}', vars: {d: {start: June, end: today}}}", "1:40", "not a time"),
    ("start: {csv: companies.csv, url: '{site}'}", "1:14", "there is no column 'site'"),
    ("start: {url: 'http://h/', body: a, json: {}}", "1:8", "only one of form, json and body"),
    ("start: {feed: 'http://h/', since: yesterday}", "1:35", "expected last_run"),
    # Settings.
    ("rate: 5", "1:1", "it belongs under 'limits'"),
    ("limits: {rate:5}", "1:10", "a space after the colon"),
    ("request: {headers: {A: '{secrets.key}'}}" + RULES, "1:25", "is written {secret.key}"),
    ("request: {auth: {password: '{secret.a-b}'}}" + RULES, "1:29", "is written {secret.a_b}"),
    ("request: {auth: {password: '{password}'}}" + RULES, "1:29", "{password} is not a param"),
    ("request: {session: '{name}'}" + RULES, "1:21", "{name} is not a param"),
    ("request: {headers: {A: '{key}'}}" + RULES, "1:25", "{key} is not a param"),
    ("limits: {rate: fast}", "1:16", "expected a number of requests a second"),
    ("limits: {per_host: 0}", "1:20", "at least 1"),
    ("resume_within: 12", "1:16", "with its unit"),
    ("archive: maybe", "1:10", "true or false"),
    ("schedule: 61 * * * *" + RULES, "1:11", "is no schedule"),
    ("locale: german" + RULES, "1:9", "de-DE"),
    ("scope: {hosts: 'https://example.com'}" + RULES, "1:17", "a host alone"),
    ("request: {proxy: 'h:3128'}" + RULES, "1:19", "http://"),
    ("tolerate: {empty: tt}" + RULES, "1:19", "no rule fills a table named 'tt'"),
    ("changes: {watch: titel}" + RULES, "1:18", "did you mean 'title'?"),
    ("output: out.xlsx" + RULES, "1:9", "must end in .jsonl"),
    ("rules: [{name: a, follow: url}, {name: a, follow: url}]", "1:40", "two rules are named"),
    ("request: {charset: gbkk}" + RULES, "1:20", "unknown charset 'gbkk'"),
    (FIELD + "a: {each: url, key: b, fields: {b: {from: url, steps: url}}}", "3:25", "the link"),
    ("rules_from: shop" + RULES, "1:13", "in place of `rules`"),
    ("login: {steps: [{submit: css form}]}" + RULES, "1:17", "begin with a `url`"),
]


@pytest.mark.parametrize(("text", "place", "words"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake(text, place, words):
    message = refusal("job.yaml", text)
    assert message.startswith(f"{place}: ") and words in message, message


def test_check_says_ok_and_warns(fyke, tmp_path):
    login = "start: http://h/\nlogin: {steps: 'http://h/login'}"
    (tmp_path / "job.yaml").write_text(login + RULES)
    done = fyke("check", "job.yaml", status=0)
    assert done.out == "job: ok (1 start, 1 rule; tables: t)\n"
    assert done.err.startswith("job.yaml:2:8: warning: the crawl may follow a link that logs out")


def test_numbers_that_look_like_days_get_a_warning(tmp_path):
    start = "start: {url: 'http://h/{d}', vars: {d: {start: 20220628, end: 20220702}}}"
    (tmp_path / "job.yaml").write_text(start + RULES)
    (warning,) = load_job(tmp_path / "job.yaml").warnings
    assert "1:40: warning: these count as numbers" in warning


def test_check_wants_each_processor(fyke, tmp_path):
    (tmp_path / "job.yaml").write_text(FIELD + "a: [url, proc shout]")
    (tmp_path / "mine.py").write_text("def shout(text):\n    return text.upper()\n")
    assert "job.yaml:3:14: there is no processor" in fyke("check", "job.yaml", status=2).err
    fyke("check", "job.yaml", "--plugin", "mine.py", status=0)


def test_check_warns_of_a_default_that_would_spoil_a_typed_column(fyke, tmp_path):
    (tmp_path / "job.yaml").write_text(FIELD + "a: {steps: url, type: int, default: N/A}")
    assert "job.yaml:3:41: warning: this default is text" in fyke("check", "job.yaml", status=0).err


def test_check_warns_of_a_link_that_reads_only_the_first_item(fyke, tmp_path):
    link = "  follow: {url: '/{id}', values: {id: 'css b:text'}}"
    (tmp_path / "job.yaml").write_text("rules:\n- each: css li\n  fields: {at: url}\n" + link)
    assert "one request for the page" in fyke("check", "job.yaml", status=0).err


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("css p[id=\u201ca\u201d]", "left double quotation mark"),
        ("css h1\u200b", "zero width space"),
    ],
)
def test_a_pasted_character_in_a_selector_is_pointed_out(tmp_path, step, cause):
    (tmp_path / "job.yaml").write_text(f"rules:\n  - fields:\n      a: {step}\n")
    (warning,) = load_job(tmp_path / "job.yaml").warnings
    assert "job.yaml:3:" in warning and cause in warning
