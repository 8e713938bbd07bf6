import json
import signal
import subprocess

import pytest

from tests.support.programs import FYKE, ROOT
from tests.support.served import served

RULES = """
rules:
  - each: css li
    key: id
    fields:
      id: css :[id]
      n: {steps: ["css :text", 'reg /\\d+/'], type: int}
"""


@pytest.fixture(autouse=True)
def rules(tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)


def test_the_shops_files_give_its_true_records(fyke, shop):
    records = fyke("extract", shop.job, *(shop.www / "p").iterdir(), status=0).records
    assert sorted(records, key=lambda each: each["_url"]) == shop.expected(shop.www.as_uri())


def test_of_one_key_the_least_url_wins_and_a_bad_page_costs_only_itself(fyke, site, tmp_path):
    shop = site({"/b": "<li id=x>2<li>3<li>4", "/a": "<li id=x>1"})
    urls = (f"{shop.url}/{name}" for name in ("b", "gone", "a"))
    done = fyke("extract", "rules.yaml", "-o", "out.jsonl", *urls, status=3)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["n"] for line in lines) == [1, 3, 4]
    assert "/gone answered with status 404" in done.err


def test_explain_names_the_step_that_emptied_a_field(fyke):
    page = "<li id=x>нет\x1b".encode("koi8-r")
    options = ("--explain", "--charset", "koi8-r", "--url", "http://a.test/1")
    done = fyke("extract", "rules.yaml", *options, stdin=page, status=0)
    assert done.records == [{"id": "x", "n": None, "_url": "http://a.test/1", "_table": "rules"}]
    assert (
        '    n = null\n      css :text  -> "нет\\u001b"\n      reg /\\d+/  -> nothing\n' in done.err
    )
    assert "rules.n is empty at `reg /\\d+/`" in done.err


def test_no_records_is_said_with_its_likely_cause(fyke):
    done = fyke("extract", ROOT / "bench/shop.yaml", "-", stdin=b"<h1>x", status=3)
    assert "--url" in done.err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["absent.html"], "absent.html does not exist"),
        (["--charset", "klingon"], "--charset 'klingon' is not known"),
        (["--url", "nowhere"], "not an http or https URL"),
        (["--plugin", "rules.yaml"], "the plugin rules.yaml failed: SyntaxError"),
    ],
)
def test_a_mistake_is_named(fyke, arguments, says):
    assert says in fyke("extract", "rules.yaml", *arguments, status=2).err


def test_a_page_of_6_mb_through_a_server(fyke):
    page = f"<p>{'x' * 6_000_000}<li id=last>7".encode()
    with served("extractor") as server:
        done = fyke("extract", "rules.yaml", "--server", server.address, stdin=page, status=0)
    assert [each["n"] for each in done.records] == [7]


def test_many_files_on_several_cores_give_what_one_core_gives(fyke, tmp_path, monkeypatch):
    names = [f"{n}.html" for n in range(60)]
    for n, name in enumerate(names):
        (tmp_path / name).write_text(f"<li>{n}{' ' * (n % 7 * 900)}<li>none")
    (tmp_path / "31.html").write_bytes(b"%PDF-1")
    runs = []
    for workers in "13":
        monkeypatch.setenv("FYKE_WORKERS", workers)
        runs.append(fyke("extract", "rules.yaml", *names, status=3))
    assert [each["n"] for each in runs[1].records[::2]] == [n for n in range(60) if n != 31]
    assert (runs[0].out, runs[0].err) == (runs[1].out, runs[1].err)
    assert "31.html: it is a PDF, and no rule" in runs[1].err
    assert "rules.n is empty at `reg /\\d+/` (59 times); first in 0.html" in runs[1].err


def test_the_pages_of_a_process_that_dies_are_not_lost(fyke, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(
        "import os\n_first = os.getpid()\n"
        "def frail(text):\n"
        "    return os._exit(1) if text == '9' and os.getpid() != _first else text"
    )
    (tmp_path / "rules.yaml").write_text("rules: {fields: {n: [css p:text, proc frail]}}")
    for n in range(30):
        (tmp_path / f"{n}.html").write_text(f"<p>{n}")
    monkeypatch.setenv("FYKE_WORKERS", "2")
    names = (f"{n}.html" for n in range(30))
    done = fyke("extract", "rules.yaml", "--plugin", "plugin.py", *names, status=0)
    assert [each["n"] for each in done.records] == list(map(str, range(30)))


def test_ctrl_c_ends_a_wait_for_standard_input(tmp_path):
    with subprocess.Popen([FYKE, "extract", "rules.yaml"], cwd=tmp_path, stdin=-1) as process:
        # More than a pipe holds, so the command is reading by the time that this returns.
        process.stdin.write(b" " * 2_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT


def test_what_a_plugin_prints_stays_out_of_the_records(fyke, tmp_path):
    (tmp_path / "plugin.py").write_text("print('loading')\ndef loud(text): return print(text) or 1")
    (tmp_path / "rules.yaml").write_text("rules: {fields: {n: [css p:text, proc loud]}}")
    done = fyke("extract", "rules.yaml", "--plugin", "plugin.py", stdin=b"<p>hello", status=0)
    assert done.records == [{"n": 1, "_url": None, "_table": "rules"}]
    assert "loading\nhello\n" in done.err
