"""Names that are slow to fail hold up no other host."""

import subprocess
from pathlib import Path

import pytest

from tests.embedded.test_stored_jobs import TITLE, write
from tests.support.programs import program


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    library = tmp_path_factory.mktemp("dns") / "slow_dns.so"
    source = Path(__file__).with_name("slow_dns.c")
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library), "SLOW_DNS_SECONDS": "60", "FYKE_WORKERS": "1"}


@pytest.mark.parametrize("proxied", [False, True])
def test_healthy_hosts_do_not_wait_behind_failing_ones(fyke, site, tmp_path, resolver, proxied):
    www = site(default="<h1>up</h1>")
    hosts = [f"h{n}.slow.test" for n in range(100)] + [f"h{n}.good.test" for n in range(30)]
    starts = "".join(f"http://{host}:{www.port}/\n" for host in hosts)
    (tmp_path / "starts.txt").write_text(starts)
    proxy = {"proxy": f"http://proxy.good.test:{www.port}"} if proxied else {}
    request = {"timeout": "6s", **proxy}
    job = {"start": {"list": "starts.txt"}, "rules": [{"fields": TITLE}], "request": request}
    write(tmp_path, job | {"robots": False, "retry": {"attempts": 1}})
    done = fyke("run", "j.json", "--allow-net", "127.0.0.0/8", env=resolver)
    assert len(done.records) == 30
    assert "100 failed (100 dns" in done.err.lower()


def test_a_name_resolves_or_is_named(fyke, site, resolver):
    www = site({"/": "up"})
    assert fyke("fetch", f"http://a.good.test.:{www.port}/", env=resolver, status=0).out == "up"
    missing = fyke("fetch", f"http://none.test:{www.port}/", env=resolver, status=1)
    assert "Could not resolve host: none.test" in missing.err
    missing = fyke("fetch", www.url, "--proxy", "http://none.test:1", env=resolver, status=1)
    assert "Could not resolve proxy: none.test" in missing.err
