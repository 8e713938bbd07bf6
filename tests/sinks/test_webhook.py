import base64
import json
import random
import ssl
import subprocess

import pytest

from fyke import sinks, v1
from fyke.errors import UnavailableError
from fyke.sinks import webhook
from fyke.sinks.policy import TRUSTED
from tests.sinks.support import job_with, publish, reader, records_of, run_of
from tests.support.programs import free_port, program
from tests.support.site import Reply, redirect

JOB = job_with({"n": "jpath n"})
RECORDS = records_of(*({"n": n} for n in range(60)))


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(webhook, "MAX_RECORDS", 8)


def received(server):
    """The records as a receiver that honours the idempotency key has them."""
    bodies = {hit.headers["Idempotency-Key"]: json.loads(hit.body) for hit in server.hits}
    return [record for body in bodies.values() for record in body["records"]]


async def test_records_arrive_in_batches_and_failures_are_retried(site):
    faults = iter([Reply(status=503), None, Reply(), Reply(status=429, headers={"Retry-After": 0})])
    server = site({"/hook": lambda hit: next(faults, Reply())})
    await publish(f"http://me:p%40ss@127.0.0.1:{server.port}/hook?a=1", JOB, RECORDS)
    assert received(server) == RECORDS
    assert len(server.hits) == 8 + 3
    last = server.hits[-1]
    envelope = {"job": "shop", "run": 1, "uid": "first", "offset": 56}
    assert json.loads(last.body) == envelope | {"records": RECORDS[56:]}
    assert (last.method, last.path) == ("POST", "/hook?a=1")
    assert last.headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


@pytest.mark.parametrize("saves", [True, False])
async def test_keys_are_the_same_after_any_interruption(site, saves, batch_by_batch):
    rng, saved = random.Random(1), [0]
    server = site({"/hook": lambda hit: Reply(status=400 if rng.random() < 0.25 else 200)})

    async def save(cursor):
        saved.append(cursor)

    async def attempt():
        output, read = v1.Output(to=f"{server.url}/hook"), reader(RECORDS, rng.randint(1, 20))
        await sinks.publish(
            output,
            JOB,
            run_of(),
            read,
            TRUSTED,
            cursor=saved[-1],
            save_cursor=save if saves else None,
        )

    failures = 0
    while True:
        try:
            await attempt()
            break
        except UnavailableError:
            failures += 1
    assert failures
    assert received(server) == RECORDS
    if saves:
        assert len(server.hits) == len({hit.body for hit in server.hits}) + failures
        server.hits.clear()
        await attempt()
        assert server.hits == []


async def test_another_run_has_other_keys(site):
    server = site(default="ok")
    for uid in ("first", "second"):
        await publish(f"{server.url}/hook", JOB, RECORDS, uid=uid)
    assert received(server) == RECORDS * 2


async def test_each_table_may_have_its_url(site):
    server = site(default="ok")
    await publish(server.url + "/{table}", JOB, RECORDS[:2] + records_of({}, table="a/b"))
    assert [hit.path for hit in server.hits] == ["/items", "/a%2Fb"]


async def test_a_redirect_is_not_followed(site):
    server = site({"/hook": redirect("/elsewhere", 307)})
    with pytest.raises(UnavailableError, match="it answered 307"):
        await publish(f"{server.url}/hook", JOB, RECORDS)
    assert server.counts == {"/hook": 1}


async def test_a_webhook_that_is_down_is_named_without_its_path():
    origin = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(UnavailableError) as raised:
        await publish(f"{origin}/T0KEN?key=K3Y", JOB, RECORDS)
    assert str(raised.value) == f"cannot write to {origin}/...: Connection refused (tried 3 times)"


async def test_https_needs_a_trusted_certificate_for_the_name(site, tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=hook"
    request += f" -addext subjectAltName=DNS:localhost -out {pem.name} -keyout key.pem"
    subprocess.run([program("openssl"), *request.split()], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, tmp_path / "key.pem")
    server = site(default="ok", tls=context)
    by_name = f"https://localhost:{server.port}/hook"
    with pytest.raises(UnavailableError, match="certificate is bad"):
        await publish(by_name, JOB, RECORDS)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with pytest.raises(UnavailableError, match="certificate is bad"):
        await publish(f"{server.url}/hook", JOB, RECORDS)
    await publish(by_name, JOB, RECORDS)
    assert received(server) == RECORDS
