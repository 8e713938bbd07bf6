"""The Kafka sink, against librdkafka's mock cluster, which has neither TLS nor SASL."""

import asyncio
import contextlib
import json
import ssl
import struct
import subprocess
import uuid
from urllib.parse import quote

import pytest

from fyke import sinks, v1
from fyke.errors import BadInputError, ForbiddenError, UnavailableError
from fyke.sinks.policy import TRUSTED, OutputPolicy
from tests.sinks.support import (
    SourceLost,
    batches_of,
    job_of,
    job_with,
    publish,
    reader,
    records_of,
    run_of,
)
from tests.support.programs import free_port, program

JOB = job_with({"sku": "css i", "n": "css b"}, key="sku")
LOOPBACK = OutputPolicy(allow_net=("127.0.0.1/32",))


@pytest.fixture
def topic():
    return f"t{uuid.uuid4().hex}"


def numbered(count):
    return records_of(*({"sku": f"S{n % 7}", "n": n} for n in range(count)))


def ids_of(messages):
    return [dict(message.headers())["fyke-id"].decode() for message in messages]


async def test_records_are_keyed_and_in_order_for_each_key(kafka, topic):
    records = numbered(100)
    await publish(kafka.url(topic), JOB, records, size=9)
    messages = kafka.messages(topic)
    for key in {record["sku"] for record in records}:
        own = [message for message in messages if message.key() == key.encode()]
        assert len({message.partition() for message in own}) == 1
        assert [json.loads(each.value()) for each in own] == [r for r in records if r["sku"] == key]
    assert sorted(ids_of(messages)) == sorted(f"first/records/*/{n + 1}" for n in range(100))


async def test_keys_of_other_shapes_and_a_topic_for_each_table(kafka, topic):
    job = job_of(
        "rules:\n- {table: one, key: a, fields: {a: css a}}\n"
        "- {table: two, key: [a, b.c], fields: {a: css a, b: {fields: {c: css c}}}}"
    )
    records = records_of({"a": "é"}, {"a": 7}, {"a": ""}, {"a": None}, table="one")
    records += records_of({"a": "x", "b": {"c": 1}}, {"a": "x", "b": None}, table="two")
    await publish(kafka.url(topic + ".{job}.{table}"), job, records)
    keys = {
        table: {json.loads(m.value())["_url"][-1]: m.key() for m in kafka.messages(name)}
        for table in ("one", "two")
        for name in [f"{topic}.shop.{table}"]
    }
    assert keys["one"] == {"0": "é".encode(), "1": b"7", "2": None, "3": None}
    assert keys["two"] == {"0": b'["x",1]', "1": None}


async def test_fields_that_a_failed_page_left_null_are_named(kafka, topic):
    (batch,) = batches_of(records_of({"sku": "A", "n": None}))
    batch.unknown_fields.append("n")
    await sinks.write_records([v1.Output(to=kafka.url(topic))], JOB, [batch])
    (message,) = kafka.messages(topic)
    assert dict(message.headers())["fyke-unknown-fields"] == b'["n"]'


@pytest.mark.parametrize("cut", [20, 33, 95])
async def test_an_export_goes_on_from_what_the_topic_has(kafka, topic, monkeypatch, cut):
    monkeypatch.setattr("fyke.sinks.kafka.resuming.WINDOW", 10)
    records = numbered(95)
    await publish(kafka.url(topic), JOB, records[:cut])
    await publish(kafka.url(topic), JOB, records)
    assert sorted(json.loads(each.value())["n"] for each in kafka.messages(topic)) == [*range(95)]


async def test_a_saved_cursor_serves_where_the_topic_cannot_be_read(
    kafka, topic, monkeypatch, batch_by_batch
):
    from fyke.sinks.kafka import resuming

    monkeypatch.setattr(resuming, "delivered", lambda *_: resuming.Delivered())
    records, output, saved = numbered(50), v1.Output(to=kafka.url(topic)), [0]

    async def save(cursor):
        saved.append(cursor)
        if cursor == 20:
            raise SourceLost

    def export():
        read = reader(records, 10)
        return sinks.publish(
            output, JOB, run_of(), read, TRUSTED, cursor=saved[-1], save_cursor=save
        )

    with pytest.raises(SourceLost):
        await export()
    await export()
    assert saved == [0, 10, 20, 30, 40, 50]
    assert len(set(ids := ids_of(kafka.messages(topic)))) == len(ids) == 50


async def test_failures_name_their_cause(kafka, topic, monkeypatch):
    with pytest.raises(UnavailableError, match=r"larger than message\.max\.bytes"):
        await publish(kafka.url(topic), JOB, records_of({"sku": "A", "n": "x" * 2**20}))
    with pytest.raises(BadInputError, match=r"compression\.codec"):
        await publish(kafka.url(topic) + "?compression.type=rar", JOB, [])
    monkeypatch.setattr("fyke.sinks.kafka.producer.CONNECT_SECONDS", 0)
    with pytest.raises(UnavailableError, match="Connection refused"):
        await publish(f"kafka://127.0.0.1:{free_port()}/{topic}", JOB, [])


@pytest.mark.parametrize(
    ("rest", "policy", "message"),
    [
        ("", TRUSTED, "write it as kafka://"),
        ("/a b", TRUSTED, "a topic's name"),
        ("/t?acks=0", TRUSTED, "acks is no option"),
        ("/t", OutputPolicy(), "loopback address"),
        ("/t?ssl.key.location=key.pem", LOOPBACK, "may not set ssl.key.location"),
        ("/t?sasl.mechanism=GSSAPI", LOOPBACK, "is one of PLAIN"),
        ("/t", LOOPBACK._replace(allow_output=("kafka://SERVERS/shop.",)), "--allow-output"),
    ],
)
def test_refusals(kafka, rest, policy, message):
    entries = tuple(each.replace("SERVERS", kafka.servers) for each in policy.allow_output)
    output = v1.Output(to=f"kafka://{kafka.servers}{rest}")
    with pytest.raises(BadInputError, match=message):
        sinks.check_outputs([output], JOB, policy._replace(allow_output=entries))


async def test_a_submitted_job_writes_where_the_operator_allows(kafka, topic, monkeypatch):
    named = LOOPBACK._replace(allow_output=(kafka.url("t"),))
    for uid, policy in enumerate((LOOPBACK, named)):
        await publish(kafka.url(topic), JOB, numbered(2), policy=policy, uid=str(uid))
    assert len(kafka.messages(topic)) == 4
    # An address that the guard lets through, and that the operator has not named.
    monkeypatch.setattr("fyke.web.guard.refusal", lambda *_: None)
    with pytest.raises(BadInputError, match=f"needs --allow-output kafka://{kafka.servers}"):
        await publish(kafka.url(topic), JOB, numbered(2), policy=OutputPolicy())


async def test_a_broker_that_the_cluster_names_is_guarded_too(kafka, topic):
    async def relay(reader, writer):
        async def copy(source, target):
            with contextlib.suppress(OSError), contextlib.closing(target):
                while data := await source.read(2**16):
                    target.write(data)

        back_reader, back_writer = await asyncio.open_connection(*kafka.servers.split(":"))
        await asyncio.gather(copy(reader, back_writer), copy(back_reader, writer))

    port, policy = free_port("127.0.0.2"), OutputPolicy(allow_net=("127.0.0.2/32",))
    with (
        contextlib.closing(await asyncio.start_server(relay, "127.0.0.2", port)),
        pytest.raises(ForbiddenError, match=r"has a broker where 127\.0\.0\.1 is a loopback"),
    ):
        await publish(f"kafka://127.0.0.2:{port}/{topic}", JOB, numbered(2), policy=policy)
    assert kafka.messages(topic) == []


def login_server(logins):
    """The start of Kafka's protocol, up to a login that is noted and refused."""

    def text(value):
        return struct.pack(">h", len(value)) + value

    async def serve(reader, writer):
        with contextlib.suppress(asyncio.IncompleteReadError, OSError), contextlib.closing(writer):
            while request := await reader.readexactly(int.from_bytes(await reader.readexactly(4))):
                api, version = struct.unpack_from(">hh", request)
                apis = struct.pack(">i9h", 3, 18, 0, 0, 17, 0, 1, 36, 0, 0)
                if api == 18:
                    body = struct.pack(">h", 35 if version else 0) + apis
                elif api == 17:
                    body = struct.pack(">hi", 0, 1) + text(b"PLAIN")
                else:
                    logins.append(request.split(b"\0")[-2:])
                    body = struct.pack(">h", 58) + text(b"Invalid username or password") + bytes(4)
                writer.write(struct.pack(">i", len(body) + 4) + request[4:8] + body)

    return serve


async def test_a_password_from_a_secret_goes_only_over_verified_tls(tmp_path, monkeypatch):
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    options += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    subprocess.run([program("openssl"), *options.split()], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    monkeypatch.setenv("FYKE_SECRET_KAFKA", "p@ss/w+rd?")
    monkeypatch.setenv("FYKE_SECRET_CA", (tmp_path / "ca.pem").read_text())
    port, logins = free_port(), []
    to = f"kafka://me:{{secret.kafka}}@127.0.0.1:{port}/t"
    server = await asyncio.start_server(login_server(logins), "127.0.0.1", port, ssl=context)
    with contextlib.closing(server):
        with pytest.raises(UnavailableError, match="certificate verify failed"):
            await publish(to, JOB, [])
        assert logins == []
        with pytest.raises(UnavailableError, match="Invalid username or password") as refused:
            await publish(to + "?ssl.ca.pem={secret.ca}", JOB, [], policy=LOOPBACK)
    assert logins[0] == [b"me", b"p@ss/w+rd?"]
    assert "p@ss" not in str(refused.value)
    assert quote("p@ss") not in str(refused.value)
