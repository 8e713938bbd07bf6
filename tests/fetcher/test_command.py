import json

import pytest

from tests.support.programs import free_port, program
from tests.support.served import served
from tests.support.site import Reply, redirect


def test_a_form_with_headers_and_a_secret(fyke, site):
    server = site({"/": redirect("/done", 303), "/done": "thanks"})
    options = ["--form", "q=a b&c", "--form", "key={secret.key}", "-H", "X-A: 1", "-H", "x-a: 2"]
    options += ["-A", "me", "-u", "me:word", "-b", "a=1", "--egress", "127.0.0.2", "-i"]
    done = fyke("fetch", server.url, *options, env={"FYKE_SECRET_KEY": "a&b"}, status=0)
    assert done.out.startswith(f"303 {server.url}/\n200 {server.url}/done\n")
    assert done.out.endswith("\n\nthanks")
    hit = server.hits[0]
    assert (hit.method, hit.body, hit.client) == ("POST", b"q=a+b%26c&key=a%26b", "127.0.0.2")
    sent = [hit.headers[name] for name in ("X-A", "User-Agent", "Authorization", "Cookie")]
    assert sent == ["1, 2", "me", "Basic bWU6d29yZA==", "a=1"]


def test_json_from_standard_input_and_a_description(fyke, site):
    server = site({"/": b"%PDF-1.7"})
    options = ["-X", "PUT", "--json", "@-", "--info"]
    [info] = fyke("fetch", server.url, *options, stdin=b'\xef\xbb\xbf{"a": 1}', status=0).records
    assert (info["media_type"], info["extension"], info["bytes"]) == ("application/pdf", ".pdf", 8)
    hit = server.hits[0]
    assert (hit.method, json.loads(hit.body)) == ("PUT", {"a": 1})
    assert hit.headers["Content-Type"] == "application/json"


def test_an_error_page_does_not_replace_a_file(fyke, site, tmp_path):
    server = site({"/": b"\0\xff"})
    fyke("fetch", server.url, "-o", "out", status=0)
    assert "status 404" in fyke("fetch", server.url + "/none", "-o", "out", status=1).err
    assert (tmp_path / "out").read_bytes() == b"\0\xff"


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["ftp://127.0.0.1/"], 2, "not an http or https URL"),
        (["URL", "--json", "{"], 2, "--json"),
        (["URL", "-H", "A b: c"], 2, "header name"),
        (["URL", "-H", "A: {secret.unset}"], 2, "FYKE_SECRET_UNSET"),
        (["URL", "--charset", "klingon"], 2, "klingon"),
        (["URL"], 1, "connection"),
    ],
)
def test_mistakes_are_named(fyke, arguments, status, named):
    url = f"http://127.0.0.1:{free_port()}/"
    done = fyke("fetch", *(url if each == "URL" else each for each in arguments), status=status)
    assert named in done.err


def test_a_served_fetcher_applies_its_own_guard(fyke, site):
    allowed = site({"/": Reply("x" * 5_000_000)}, host="127.0.0.2")
    refused = site({"/": "private"})
    with served("fetcher", "--allow-net", "127.0.0.2/32") as server:
        assert (
            len(fyke("fetch", allowed.url, "--server", server.address, status=0).out) == 5_000_000
        )
        done = fyke("fetch", refused.url, "--server", server.address, status=1)
    assert "address refused" in done.err
    assert not refused.hits


def test_a_job_renders_downloads_and_follows_an_echoed_secret(fyke, site, tmp_path):
    pytest.importorskip("playwright")
    program("chromium")
    script = "document.body.innerHTML = '<h1>Made</h1><img src=/logo>'"
    image = b"\x89PNG\r\n\x1a\n"
    server = site(
        {
            "/?key=very-private": redirect("/app?key=very-private"),
            "/app?key=very-private": f"<body><script>{script}</script>",
            "/logo": image,
        }
    )
    (tmp_path / "job.yaml").write_text(
        f"start: '{server.url}/?key={{secret.key}}'\nrequest: {{render: true, wait_for: h1}}\n"
        "rules: [{fields: {title: 'css h1:text'}, download: {steps: 'css img:[src]', to: images}}]"
    )
    done = fyke("run", "job.yaml", env={"FYKE_SECRET_KEY": "very-private"}, status=0)
    [record] = done.records
    assert (record["title"], record["_url"]) == ("Made", server.url + "/app?key={secret.key}")
    assert [file.read_bytes() for file in tmp_path.glob("images/logo-*.png")] == [image]
    written = (file for file in tmp_path.rglob("*") if file.is_file())
    assert not any(b"very-private" in file.read_bytes() for file in written)


def test_a_command_written_for_curl_sends_all_that_it_names(fyke, site):
    server = site(default="ok")
    options = ["-d", "a=1", "--data-raw", "@b=2", "-d", "@-", "-b", "d=4", "-b", "e=5"]
    fyke("fetch", server.url, *options, "--compressed", "-sSL", stdin=b"c={secret.c}", status=0)
    [hit] = server.hits
    assert (hit.body, hit.headers["Cookie"]) == (b"a=1&@b=2&c={secret.c}", "d=4; e=5")
