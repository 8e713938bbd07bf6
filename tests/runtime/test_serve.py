"""`fyke serve` as an operator starts it."""

import asyncio
import contextlib
import signal
import ssl
import subprocess
import threading
import urllib.error

import pytest

from fyke import v1
from fyke.cli.main import run_command
from fyke.errors import BadInputError, FykeError, UnauthenticatedError, UnavailableError
from fyke.runtime import remote
from fyke.runtime.fixed_peers import FixedPeers
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.rpc.credentials import Credentials
from tests.support.cluster import http
from tests.support.programs import FYKE, program, running, wait_until
from tests.support.served import health_of, served

COUNT = v1.CountRequest(template=v1.UrlTemplate(template="http://a/{iterator}", values=["x", "y"]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fetch", "no service 'fetch'; choose from coordinator, fetcher"),
        ("urlgen --listen 7700", "--listen: '7700' is no address"),
        ("urlgen --listen 192.0.2.1:7700", "192.0.2.1:7700 is open to other machines"),
        ("urlgen --listen host.invalid:7700", "needs a token .* or mutual TLS"),
        ("urlgen --metrics 192.0.2.1:7703", "192.0.2.1:7703 is open to other machines"),
        ("console --listen 192.0.2.1:7701", "needs a token"),
        ("--console 192.0.2.1:7701", "needs a token"),
        ("fetcher --egress eth0", "--egress: 'eth0'"),
        ("fetcher --listen 127.0.0.1:0 --egress 192.0.2.1", "--egress: cannot send from 192.0.2.1"),
        ("fetcher --allow-net lan", "--allow-net: 'lan' is no network"),
        ("fetcher --peer extracter=a:1", "--peer: 'extracter' is not one of"),
        ("cookies --database mysql://me:hidden@db", "^--database: it must be a postgresql:// URL$"),
        ("urlgen --max-calls 0", "--max-calls: .* not '0'"),
        ("urlgen --token é", "printable ASCII"),
        ("urlgen --tls-cert a.pem", "needs all of"),
        ("urlgen --tls-cert a.pem --tls-key b.pem --tls-ca c.pem", "cannot use c.pem"),
    ],
)
def test_a_bad_option_is_named(arguments, cause):
    with pytest.raises(BadInputError, match=cause):
        run_command(["serve", *arguments.split()])


def test_a_bad_variable_is_named_and_a_blank_token_is_none(monkeypatch):
    monkeypatch.setenv("FYKE_TOKEN", " ")
    monkeypatch.setenv("FYKE_LISTEN", "192.0.2.1:7700")
    with pytest.raises(BadInputError, match="open to other machines"):
        run_command(["serve", "urlgen"])
    monkeypatch.setenv("FYKE_ALLOW_NET", "10.0.0.0/8, lan")
    with pytest.raises(BadInputError, match="FYKE_ALLOW_NET: 'lan'"):
        run_command(["serve", "urlgen"])


@pytest.mark.parametrize("password", ["hid%zzden", "hid/den", "hid@den", "12/den"])
def test_a_database_password_that_breaks_the_url_is_not_shown(password):
    pytest.importorskip("psycopg")
    from fyke.runtime.db.postgres import PostgresConnection

    with pytest.raises(BadInputError, match="percent-encode") as raised:
        PostgresConnection(f"postgresql://me:{password}@127.0.0.1/fyke")
    assert "den" not in str(raised.value)


def test_a_port_and_a_state_folder_have_one_server(fyke, tmp_path):
    with served("cookies", folder=tmp_path) as server:
        taken = fyke("serve", "urlgen", "--listen", server.address, status=1)
        assert f"cannot listen on {server.address}" in taken.err
        locked = fyke("serve", "cookies", "--listen", "127.0.0.1:0", status=1)
        assert "another fyke process is using .fyke/_server" in locked.err


def test_a_servers_state_folder_gives_its_rules_and_names_the_way_to_its_jobs(fyke, tmp_path):
    (tmp_path / "titles.yaml").write_text("rules: [{fields: {title: css h1:text}}]")
    fyke("rules", "put", "titles.yaml", "--state", ".fyke", status=0)
    with served("coordinator", folder=tmp_path) as server:
        assert "titles" in fyke("rules", "list", "--server", server.address, status=0).out
    assert "use --server" in fyke("jobs", "--state", ".fyke", status=2).err
    pause = ("pause", "job", "--state", ".fyke", "--server", server.address)
    assert "only on a server" in fyke(*pause, status=2).err


async def test_health_is_open_while_calls_and_metrics_need_their_tokens():
    with served(
        "urlgen", env={"FYKE_TOKEN": "for-calls", "FYKE_METRICS_TOKEN": "for-metrics"}
    ) as server:
        assert health_of(server.address) == "SERVING"
        assert health_of(server.address, "fyke.v1.UrlgenService") == "SERVING"
        assert health_of(server.address, "fyke.v1.FetcherService") == "NOT_FOUND"
        async with remote.connect(server.address, token="for-metrics") as peers:
            with pytest.raises(UnauthenticatedError):
                await peers.urlgen.count(COUNT)
        async with remote.connect(server.address, token="for-calls") as peers:
            assert (await peers.urlgen.count(COUNT)).count == 2
            with pytest.raises(BadInputError, match="template"):
                await peers.urlgen.count(v1.CountRequest())

        with pytest.raises(urllib.error.HTTPError, match="401"):
            http(f"http://{server.metrics}/metrics")
        scraped = http(f"http://{server.metrics}/metrics", {"Authorization": "Bearer for-metrics"})
        assert 'fyke_rpc_total{code="OK",method="Count",service="urlgen"} 1.0' in scraped
        assert (
            'fyke_rpc_total{code="INVALID_ARGUMENT",method="Count",service="urlgen"} 1.0' in scraped
        )
        assert 'fyke_rpc_seconds_count{method="Count",service="urlgen"} 2.0' in scraped
        assert "fyke_rpc_unauthenticated_total 1.0" in scraped

        assert server.stop() == 0
        messages = [line["message"] for line in server.log_lines]
        assert messages[-3:] == [f"urlgen is on {server.address}", "draining", "stopped"]
        assert "for-calls" not in server.log


def test_a_run_is_fed_a_list_as_people_save_it(fyke, site, tmp_path):
    held = threading.Event()
    www = site({"/held": lambda hit: held.wait(120) and "held"}, default="page")
    (tmp_path / "fed.yaml").write_text(
        f"start: {www.url}/held\nlimits: {{rate: 0}}\nrequest: {{timeout: 120}}\nlisting: pages"
    )
    services = ("coordinator", "fetcher", "extractor", "urlgen", "cookies")
    with served(*services, "--allow-net", "127.0.0.1/32") as server:
        at = ("--server", server.address)
        with running([FYKE, "run", "fed.yaml", *at, "-o", "out.txt"], cwd=tmp_path) as client:
            wait_until(lambda: www.counts, 60)
            saved = f'URL\r\n# a note\r\n"{www.url}/b"\r\n\r\n{www.url}/a\r\n'.encode("utf-16")
            added = fyke("add", "fed", f"{www.url}/a", "-", *at, stdin=saved, status=0)
            assert added.out == "fed: 2 of the URLs are new\n"
            wrong = fyke("add", "fed", "-", *at, stdin=f"{www.url}/c\nno url".encode(), status=2)
            assert "standard input:2: 'no url'" in wrong.err
            held.set()
            assert client.wait(60) == 0
    found = sorted((tmp_path / "out.txt").read_text().split())
    assert found == [f"{www.url}/{name}" for name in ("a", "b", "held")]


async def test_a_coordinator_passes_on_calls_for_its_peers():
    env = {"FYKE_TOKEN": "secret"}
    with (
        served("urlgen", env=env) as urlgen,
        served("coordinator", "--peer", f"urlgen={urlgen.address}", env=env) as coordinator,
    ):
        async with remote.connect(coordinator.address, token="secret") as peers:
            assert (await peers.urlgen.count(COUNT)).count == 2
            stream = peers.urlgen.generate_stream(v1.GenerateStreamRequest(template=COUNT.template))
            assert [url async for each in stream for url in each.urls] == [
                "http://a/x",
                "http://a/y",
            ]
            with pytest.raises(BadInputError, match="template"):
                await peers.urlgen.count(v1.CountRequest())
            with pytest.raises(FykeError, match="does not serve the fetcher"):
                await peers.fetcher.fetch(v1.FetchRequest())
        async with remote.connect(coordinator.address, token="") as peers:
            with pytest.raises(UnauthenticatedError):
                await peers.urlgen.count(COUNT)


def tls_variables(folder):
    """A certificate for the name `fyke`, which is its own authority."""
    folder.mkdir()
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=fyke"
    names = ["-addext", "subjectAltName=DNS:fyke"]
    command = [program("openssl"), *request.split(), *names, "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return {
        "FYKE_TLS_CERT": cert,
        "FYKE_TLS_KEY": key,
        "FYKE_TLS_CA": cert,
        "FYKE_TLS_NAME": "fyke",
    }


async def test_mutual_tls_takes_only_certificates_of_its_authority(tmp_path, monkeypatch):
    ours = tls_variables(tmp_path / "ours")
    stranger = tls_variables(tmp_path / "stranger") | {"FYKE_TLS_CA": ours["FYKE_TLS_CA"]}

    async def count(variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            async with remote.connect(server.address) as peers:
                return (await peers.urlgen.count(COUNT)).count

    with served("urlgen", env=ours) as server:
        assert await count(ours) == 2
        for variables in ({}, stranger):
            with pytest.raises(UnavailableError):
                await count(variables)
        assert health_of(server.health) == "SERVING"

        context = ssl.create_default_context(cafile=ours["FYKE_TLS_CA"])
        context.check_hostname = False
        with pytest.raises(OSError):
            http(f"https://{server.metrics}/metrics", context=context)
        context.load_cert_chain(ours["FYKE_TLS_CERT"], ours["FYKE_TLS_KEY"])
        assert "fyke_serving" in http(f"https://{server.metrics}/metrics", context=context)


async def test_fixed_fetchers_tell_their_egress_ip_and_a_frozen_one_loses_its_streams(caplog):
    async def sees(*instances):
        async with asyncio.timeout(30):
            while peers.instances("fetcher") != list(instances):
                await peers.changed()

    async def no_tasks():
        await asyncio.Event().wait()
        yield

    arguments = ("fetcher", "--egress", "127.0.0.2", "--token", "secret")
    peers = Peers(Credentials(token="secret"))
    with served(*arguments) as first, served(*arguments) as twin:
        twin.kill()
        following = asyncio.create_task(
            FixedPeers(peers, "fetcher", [first.address, twin.address]).follow()
        )
        await sees(Instance(first.address, "127.0.0.2"), Instance(twin.address, "", False))
        twin.start()
        await sees(Instance(first.address, "127.0.0.2"), Instance(twin.address, "127.0.0.2", False))
        assert f"has the egress IP 127.0.0.2, which {first.address} holds" in caplog.text

        async with contextlib.aclosing(peers.fetcher.crawl(no_tasks())) as stream:
            await anext(stream)
            first.process.send_signal(signal.SIGSTOP)
            with pytest.raises(UnavailableError):
                await asyncio.wait_for(anext(stream), 15)
        await sees(Instance(first.address, "127.0.0.2", False), Instance(twin.address, "127.0.0.2"))
        following.cancel()
    await peers.close()
