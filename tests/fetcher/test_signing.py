"""Web Bot Auth, judged by Cloudflare's verifier."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from fyke import v1
from tests.fetcher.support import reason
from tests.support.programs import program
from tests.support.site import redirect

pytest.importorskip("cryptography")

AGENT = "https://bot.example"
SIGN = {"key": "{secret.bot_key}", "agent": AGENT}
# RFC 9421, appendix B.1.4.
JWK = {
    "kty": "OKP",
    "crv": "Ed25519",
    "d": "n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU",
    "x": "JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs",
}


@pytest.fixture(scope="module")
def verify(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verifier")
    ignored = shutil.ignore_patterns("node_modules")
    shutil.copytree(Path(__file__).parent / "verifier", folder, ignore=ignored, dirs_exist_ok=True)
    install = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-update-notifier"]
    subprocess.run(install, cwd=folder, check=True)

    def run(directory, requests):
        asked = json.dumps({"directory": directory, "requests": requests})
        command = [program("node"), "verify.js"]
        return json.loads(subprocess.check_output(command, cwd=folder, input=asked, text=True))

    return run


def as_received(hit):
    url = f"http://{hit.headers['Host']}{hit.path}"
    return {"url": url, "method": hit.method, "headers": dict(hit.headers)}


def test_each_hop_of_a_crawl_is_accepted_and_an_altered_one_refused(fyke, site, verify, tmp_path):
    made = fyke("keygen", "bot.pem", status=0)
    directory, pem = json.loads(made.out), (tmp_path / "bot.pem").read_text()
    assert (tmp_path / "bot.pem").stat().st_mode & 0o777 == 0o600
    assert fyke("keygen", "bot.pem", status=0).out == made.out
    other = site({"/end": "<h1>There</h1>"})
    www = site({"/": redirect("/a%2Fb/é?x=1&y=%20"), "/form": redirect(other.url + "/end", 307)})
    www.default = "<h1>Here</h1>"
    job = {
        "start": [www.url + "/", {"url": www.url + "/form", "form": {"q": "1"}}],
        "request": {"sign": SIGN},
        "limits": {"rate": 0},
        "archive": True,
        "rules": [{"fields": {"title": "css h1:text"}}],
    }
    (tmp_path / "job.json").write_text(json.dumps(job))
    assert len(fyke("run", "job.json", env={"FYKE_SECRET_BOT_KEY": pem}, status=0).records) == 2
    assert len(fyke("replay", "job.json", status=0).records) == 2
    sent = [as_received(hit) for hit in www.hits + other.hits]
    assert len({each["headers"]["Signature"] for each in sent}) == len(sent) == 6
    assert {each["headers"]["Signature-Agent"] for each in sent} == {f'"{AGENT}"'}
    good = next(each for each in sent if "x=1" in each["url"])
    altered = [
        good | {"url": good["url"].replace(www.url, other.url)},
        good | {"url": good["url"].replace("/a%2F", "/c%2F")},
        good | {"url": good["url"].replace("x=1", "x=2")},
        good | {"method": "DELETE"},
        good | {"headers": good["headers"] | {"Signature-Agent": '"https://other.example"'}},
    ]
    result = verify(directory, sent + altered)
    assert result["accepted"] == [True] * len(sent) + [False] * len(altered)
    assert f'keyid="{result["keyid"]}"' in good["headers"]["Signature-Input"]
    assert "d" not in directory["keys"][0]
    private = pem.splitlines()[1].encode()
    assert not any(
        private in file.read_bytes() for file in (tmp_path / ".fyke").rglob("*") if file.is_file()
    )


async def test_a_single_fetch_with_a_json_web_key_and_a_host_header(fetch, site, verify):
    www = site({"/": redirect("/next"), "/next": "fine"})
    access = v1.Access(secrets={"bot_key": json.dumps(JWK)})
    options = {"sign": {"key": SIGN["key"]}, "headers": {"Host": "shop.example"}}
    assert (await fetch(www.url, access=access, **options)).page.body == b"fine"
    public = {"keys": [{name: value for name, value in JWK.items() if name != "d"}]}
    assert verify(public, list(map(as_received, www.hits)))["accepted"] == [True, True]


async def test_no_request_leaves_unsigned_for_want_of_a_key(fetch, site):
    www = site({"/": "fine"})
    for secrets in ({}, {"bot_key": "no key at all"}, {"bot_key": '{"crv": "P-256"}'}):
        result = await fetch(www.url, sign=SIGN, access=v1.Access(secrets=secrets))
        assert reason(result) == "INVALID_REQUEST"
        assert "Ed25519 private key" in result.problem.detail
    assert not www.hits


def test_a_bad_key_is_refused_before_the_run(fyke, site, tmp_path):
    www = site()
    job = {"start": www.url + "/", "request": {"sign": SIGN}, "rules": [{"follow": "css a"}]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    done = fyke("run", "job.json", env={"FYKE_SECRET_BOT_KEY": "hunter2-hunter2"}, status=2)
    assert "sign.key does not hold an Ed25519 private key" in done.err
    assert "hunter2" not in done.err and not www.hits
