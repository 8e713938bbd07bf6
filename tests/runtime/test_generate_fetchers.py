import subprocess
import sys

import pytest

from tests.support.programs import ROOT

EXAMPLE = ROOT / "k8s/overlays/example/fetchers"


@pytest.fixture
def generate(tmp_path):
    def run(text):
        (tmp_path / "list").write_bytes(text.encode())
        command = [sys.executable, ROOT / "k8s/generate_fetchers.py", "list"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "text",
    [
        (EXAMPLE / "egress.txt").read_text(),
        '\ufeff203.0.113.10,node-a,\r\n\r\n203.0.113.11;Node-A\r\n"203.0.113.20"\tnode-b 7710 #',
    ],
)
def test_the_example_is_what_its_list_generates(generate, text):
    assert generate(text).stdout == (EXAMPLE / "deployments.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10.0.0.1 a\n10.0.0.1 b", "list:2: 10.0.0.1 is listed twice"),
        ("10.0.0.1 a\n10.0.0.2 a 7712", "list:2: another fetcher on a"),
        ("10.0.0.1", "list:1: expected IP NODE [PORT]"),
        ("a 10.0.0.1", "list:1: 'a' does not appear to be an IP"),
        ("10.0.0.1 a}", "list:1: 'a}' is no node's name"),
        ("10.0.0.1 a 80", "list:1: '80' is no port"),
        ("# nothing", "list lists no egress IP"),
    ],
)
def test_a_bad_list_gives_its_line_and_no_manifest(generate, text, cause):
    done = generate(text)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(cause)
