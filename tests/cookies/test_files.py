import http.cookiejar
import json

import pytest

from fyke.errors import BadInputError
from fyke.web.jar.cookie import SECOND, Cookie
from fyke_cookies import formats
from tests.support.served import served
from tests.support.site import Reply

EXPIRY = 4_102_444_800
COOKIES = [
    Cookie(b"id", b"a b=c", "a.test", "/", False, True, True, expires=EXPIRY * SECOND),
    Cookie(b"empty", b"", "www.a.test", "/x", True),
]
TEXT = (
    "# Netscape HTTP Cookie File\n"
    f"#HttpOnly_.a.test\tTRUE\t/\tTRUE\t{EXPIRY}\tid\ta b=c\n"
    "www.a.test\tFALSE\t/x\tFALSE\t0\tempty\t\n"
)
FIRST = {"name": "id", "value": "a b=c", "domain": ".a.test", "secure": True, "httpOnly": True}
SECOND_ONE = {"name": "empty", "value": "", "domain": "www.a.test", "path": "/x"}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\t", "    ").replace("TRUE", "true").replace("www", "WWW").encode(),
        TEXT.replace(str(EXPIRY), f"{EXPIRY}000").replace("\t0\t", "\t\t").encode(),
        json.dumps([{**FIRST, "expirationDate": EXPIRY + 0.25}, SECOND_ONE]).encode("utf-8-sig"),
        json.dumps(
            [{**FIRST, "name": " id ", "expiry": "2100-01-01T00:00:00Z"}, SECOND_ONE]
        ).encode(),
        json.dumps(
            {"cookies": [{**FIRST, "expires": EXPIRY}, {**SECOND_ONE, "expires": -1}]}
        ).encode(),
    ],
    ids=range(8),
)
def test_files_as_tools_save_them(content):
    assert formats.read("f", content) == COOKIES


@pytest.mark.parametrize("write", [formats.write_text, formats.write_json])
def test_an_export_reads_back_the_same(write):
    cookies = [*COOKIES, Cookie(b"caf\xe9", 'é\t"'.encode(), "[::1]", "/", True)]
    assert formats.read("f", write(cookies)) == cookies


def test_the_standard_library_reads_our_cookies_txt(tmp_path):
    (tmp_path / "c.txt").write_bytes(formats.write_text(COOKIES))
    jar = http.cookiejar.MozillaCookieJar()
    jar.load(tmp_path / "c.txt", ignore_discard=True, ignore_expires=True)
    assert {(each.domain, each.name) for each in jar} == {
        (".a.test", "id"),
        ("www.a.test", "empty"),
    }


def test_a_file_cannot_share_a_cookie_across_a_public_suffix():
    assert formats.read("f", b".co.uk\tTRUE\t/\tFALSE\t0\ta\t1")[0].host_only


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# c\nid=PRIVATE; b=2", "f:2: a line of cookies.txt has domain"),
        (b"a.test\tmaybe\t/\tFALSE\t0\ta\tPRIVATE", "f:1: a line of cookies.txt has domain"),
        (b"a.test\tFALSE\t/\tFALSE\tsoon\ta\tPRIVATE", "f:1: its expiry"),
        (b'[\n{"name": "a"', "f:2: this is not JSON"),
        (b'[{"name": "a", "value": "PRIVATE"}]', "cookie 1: it needs a domain"),
        (b'[{"name": "a", "value": "PRIVATE\\r\\nX: y", "domain": "a.test"}]', "control code"),
        (b"Cookie: a=PRIVATE; b=2; c=3; d=4; e=5", "f:1: a line of cookies.txt has domain"),
        (b"\n", "f is empty"),
        (b"[1]", "cookie 1 is not an object"),
        (b"[" * 100_000, "no list of cookies"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named_without_its_values(content, message):
    with pytest.raises(BadInputError, match=message) as raised:
        formats.read("f", content)
    assert "PRIVATE" not in str(raised.value)


def test_the_commands(fyke, tmp_path):
    expired = "a.test\tFALSE\t/\tFALSE\t1\told\t1\n"
    imported = fyke("cookies", "import", "me", "-", stdin=(TEXT + expired).encode(), status=0)
    assert "imported 2; skipped 1" in imported.err
    assert fyke("cookies", "export", "me", status=0).out == TEXT
    assert "not stored" in fyke("cookies", "set", "me", "http://a.test/", "no-value", status=2).err
    assert "on its own" in fyke("cookies", "set", "me", "http://a.test/", "a=1; b=2", status=2).err
    assert fyke("cookies", "get", "me", "https://www.a.test/x").out == "empty=; id=a b=c\n"
    listed = fyke("cookies", "list", "me", "--hide-values").out.splitlines()[1].split()
    assert listed == [".a.test", "/", "2100-01-01T00:00:00Z", "Secure,HttpOnly", "id"]
    assert "removed 1" in fyke("cookies", "clear", "me", "--name", "id").err
    fyke("cookies", "export", "me", "-o", "c.json", status=0)
    assert "there are: me" in fyke("cookies", "export", "mee", "-o", "c.json", status=1).err
    assert [each["name"] for each in json.loads((tmp_path / "c.json").read_text())] == ["empty"]
    for name in ("c.json", ".fyke/cookies.db"):
        assert (tmp_path / name).stat().st_mode & 0o077 == 0


def test_the_commands_reach_a_server(fyke, tmp_path):
    with served("cookies") as server:
        for command in (["set", "me", "http://a.test/", "Cookie: a=1"], ["sessions"]):
            done = fyke("cookies", *command, "--server", server.address, status=0)
        sent = fyke("cookies", "get", "me", "http://a.test/", "--server", server.address).out
    assert (done.out.split(), sent) == (["SESSION", "COOKIES", "me", "1"], "a=1\n")
    assert not (tmp_path / ".fyke").exists()


def test_an_imported_session_serves_fetch_and_run(fyke, site, tmp_path):
    def page(hit):
        return Reply(f"<p>{hit.headers['Cookie']}</p>", headers={"Set-Cookie": "seen=1"})

    url = site({"/": page}).url
    fyke("cookies", "import", "me", "-", stdin=b"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7", status=0)
    assert "<p>id=7</p>" in fyke("fetch", url, "--session", "me", status=0).out
    job = {"start": [url], "request": {"session": "me"}, "rules": [{"fields": {"p": "css p:text"}}]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    assert [each["p"] for each in fyke("run", "job.json", status=0).records] == ["id=7; seen=1"]
