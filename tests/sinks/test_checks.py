import asyncio
import os

import pytest

from fyke import sinks, v1
from fyke.errors import BadInputError, ForbiddenError, UnavailableError
from fyke.runtime.settings import Settings
from fyke.sinks import OutputPolicy, check_outputs
from fyke.sinks.policy import TRUSTED
from tests.sinks.support import job_of, job_with, postgres_rows, publish, reader, records_of, run_of
from tests.support.programs import free_port

JOB = job_of("""
rules:
  - {table: books, key: upc, fields: {upc: "css h1:text"}}
  - {table: notes, fields: {text: "css p:text"}}
  - {table: shy, key: id, fields: {id: {steps: "css p:text", hidden: true}, a: "css a"}}
""")
ONE_TABLE, RECORDS = job_with({"a": "css a"}), records_of({"a": "x"})
LOOPBACK = OutputPolicy.of(Settings(allow_net=("127.0.0.1/32",)))
UPSERT = v1.WRITE_MODE_UPSERT


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(*outputs, policy=TRUSTED):
    outputs = [{"to": each} if isinstance(each, str) else each for each in outputs]
    check_outputs([v1.Output(**each) for each in outputs], JOB, policy)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["out.xlsx"], "out.xlsx: the name must end in .jsonl"),
        (["jsonl"], "must end in"),
        (["out.parquet.gz"], "must end in"),
        (["out.warc.gz"], "--archive"),
        ([""], "needs a path"),
        (["a\0.jsonl"], "NUL"),
        (["x" * 300 + ".jsonl"], "too long"),
        (["ftp://127.0.0.1/out.csv"], "a URL must begin with"),
        (["zip::s3://bucket/out.jsonl"], "a URL must begin with"),
        (["s3://bucket/a?b.jsonl"], "s3://BUCKET/KEY"),
        (["s3://bucket/out.db"], "cannot be written to S3"),
        (["http://"], "no valid URL"),
        (["postgresql://127.0.0.1/db?nonsense=1"], "write it as postgresql://"),
        (["folder.jsonl"], "it is a folder"),
        (["pipe.jsonl"], "no ordinary file"),
        (["text.db/out.jsonl"], "Not a directory"),
        (["text.db"], "no SQLite database"),
        (["out.csv"], "CSV holds one table, and the job has books, notes, shy; put {table}"),
        (["out.parquet"], "Parquet holds one table"),
        ([{"to": "out.csv", "table": "book"}], "no table book; it has books, notes, shy"),
        ([{"to": "out.db", "as": "x"}], "`as` renames one table"),
        ([{"to": "out.jsonl", "table": "notes", "changes": True}], "needs a `key`"),
        ([{"to": "out.db", "mode": UPSERT}], "table notes needs the same `key`"),
        ([{"to": "out.db", "table": "shy", "mode": UPSERT}], "not hidden"),
        (
            [{"to": "out.jsonl", "mode": v1.WRITE_MODE_APPEND}],
            "only for SQLite, PostgreSQL and Delta Lake",
        ),
        (["out.jsonl", "new/../out.jsonl"], "the same place"),
        (["{table}.jsonl", "notes.jsonl"], "the same place"),
        (["-", "-"], "the same place"),
        (["out.db", {"to": "sqlite:///out.db", "table": "books"}], "writes its table books"),
        (["{secret.nowhere}"], "needs the environment variable FYKE_SECRET_NOWHERE"),
    ],
)
def test_a_bad_output_is_refused(tmp_path, outputs, message):
    (tmp_path / "folder.jsonl").mkdir()
    (tmp_path / "text.db").write_text("some notes that are no database")
    os.mkfifo(tmp_path / "pipe.jsonl")
    with pytest.raises(BadInputError) as raised:
        check(*outputs)
    assert message in str(raised.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    for to, extra in [
        ("{table}.parquet", "parquet"),
        ("s3://b/a.json", "s3"),
        ("postgres://", "postgres"),
    ]:
        with pytest.raises(BadInputError, match=rf"pip install '\.\[{extra}\]'"):
            check(to)


def test_checking_good_outputs_writes_nothing(tmp_path):
    log = {"to": "out.db", "table": "books", "as": "log", "changes": True}
    check("-", "OUT.JSONL", "a/b/{table}.csv.gz", "out.db", log, "s3://bucket/{table}.parquet")
    assert list(tmp_path.iterdir()) == []


def test_a_submitted_job_writes_only_where_it_is_allowed(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/up").symlink_to(tmp_path)
    (tmp_path / "out/notes.jsonl").symlink_to(tmp_path / "elsewhere.jsonl")
    policy = OutputPolicy.of(Settings(allow_output=(f"{tmp_path}/out", "s3://bucket/team")))
    check("out/a.jsonl", "out/new/a.db", "s3://bucket/team/{table}.csv", policy=policy)
    for to in [
        "a.jsonl",
        "outer/a.jsonl",
        "out/../a.jsonl",
        "out/up/a.jsonl",
        "out/{table}.jsonl",
        "sqlite:///a.db",
        "s3://bucket/team2/a.jsonl",
        "s3://other/team/a.jsonl",
    ]:
        with pytest.raises(BadInputError, match="--allow-output"):
            check(to, policy=policy)
    for to in ["s3://bucket/team/../a.jsonl", "-"]:
        with pytest.raises(BadInputError):
            check(to, policy=policy)


async def test_a_tables_name_cannot_leave_the_folder(tmp_path):
    records = records_of({}, table="..") + records_of({}, table="../../x")
    await publish("out/{table}/a.jsonl", ONE_TABLE, records)
    written = {str(path.relative_to(tmp_path).parent) for path in tmp_path.rglob("*.jsonl")}
    assert written == {"out/items", "out/%2E%2E", "out/..%2F..%2Fx"}


async def test_a_submitted_job_reaches_hosts_only_past_the_guard(site, postgres_url):
    server, closed = site(default="ok"), OutputPolicy.of(Settings())
    for to in (f"{server.url}/hook", f"http://localhost:{server.port}/hook", postgres_url):
        with pytest.raises(BadInputError, match=r"loopback address.*--allow-net"):
            await publish(to, ONE_TABLE, RECORDS, policy=closed)
        with pytest.raises(ForbiddenError, match="loopback address"):
            await sinks.publish(v1.Output(to=to), ONE_TABLE, run_of(), reader(RECORDS), closed)
    assert server.hits == []
    await publish(f"http://localhost:{server.port}/hook", ONE_TABLE, RECORDS, policy=LOOPBACK)
    assert len(server.hits) == 1


@pytest.mark.parametrize(
    "rest",
    [
        "me@/db",
        "127.0.0.1/db",
        "me@%2Fno%2Fsockets/db",
        "me@127.0.0.1/db?host=/no/sockets",
        "me@127.0.0.1,127.0.0.2/db",
        "me@127.0.0.1/db?hostaddr=127.0.0.2",
        "me@127.0.0.1/db?passfile=x",
        "me@127.0.0.1/db?service=x",
        "me@127.0.0.1/db?sslkey=x",
    ],
)
def test_a_submitted_database_url_names_no_file_or_socket(rest):
    with pytest.raises(BadInputError, match="a submitted job"):
        check(f"postgresql://{rest}", policy=LOOPBACK)


async def test_a_submitted_job_gets_nothing_from_the_servers_environment(
    postgres, monkeypatch, tmp_path
):
    url = postgres.new_database()
    (tmp_path / "services").write_text("[mine]\noptions=-csearch_path=absent\n")
    with monkeypatch.context() as patch:
        for name, value in {
            "PGOPTIONS": "-cdefault_transaction_read_only=on",
            "PGHOSTADDR": "127.0.0.2",
            "PGSSLMODE": "require",
            "PGTARGETSESSIONATTRS": "standby",
            "PGSERVICE": "mine",
            "PGSERVICEFILE": str(tmp_path / "services"),
        }.items():
            patch.setenv(name, value)
        await publish(url, ONE_TABLE, RECORDS, policy=LOOPBACK)
    assert postgres_rows(url, "items") == RECORDS


async def test_a_submitted_job_cannot_borrow_the_servers_password(monkeypatch, tmp_path):
    answers = asyncio.Queue()

    async def ask_for_password(incoming, outgoing):
        await incoming.readexactly(int.from_bytes(await incoming.readexactly(4)) - 4)
        outgoing.write(b"R\0\0\0\x08\0\0\0\x03")
        answers.put_nowait(await incoming.read(100))
        outgoing.close()

    (tmp_path / "pgpass").write_text("*:*:*:*:from-file\n")
    (tmp_path / "pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    monkeypatch.setenv("PGPASSWORD", "from-variable")
    async with await asyncio.start_server(ask_for_password, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        url = f"postgresql://me@127.0.0.1:{port}/db?sslmode=disable"
        for policy, lent in [(TRUSTED, True), (LOOPBACK, False)]:
            with pytest.raises(UnavailableError):
                await publish(url, ONE_TABLE, RECORDS, policy=policy)
            assert (b"from-" in await asyncio.wait_for(answers.get(), 20)) == lent


@pytest.mark.parametrize(
    "to",
    [
        "{secret.url}",
        "postgresql://me:{secret.word}@127.0.0.1:PORT/db",
        "postgresql://me@127.0.0.1:PORT/db?password=hunter2",
        "postgresql://me:hunter2%zz@127.0.0.1:PORT/db",
        "postgresql://me:a@hunter2@127.0.0.1:PORT/db",
        "postgresql://me:hunter2/a@127.0.0.1:PORT/db",
        "postgresql://me:hunter2?a@127.0.0.1:PORT/db",
        "postgresql://me@127.0.0.1:PORT/db?password=a@hunter2",
        "mysql://me:hunter2@127.0.0.1:PORT/db",
        "host=127.0.0.1 password=hunter2",
        "http://me:hunter2@[broken/",
    ],
)
async def test_no_message_shows_a_password(to, monkeypatch):
    port = str(free_port())
    monkeypatch.setenv("FYKE_SECRET_URL", f"postgresql://me:hunter2@127.0.0.1:{port}/db")
    monkeypatch.setenv("FYKE_SECRET_WORD", "hunter2/@?")
    with pytest.raises((BadInputError, UnavailableError)) as raised:
        await publish(to.replace("PORT", port), ONE_TABLE, RECORDS)
    assert "hunter2" not in str(raised.value)
    assert "{secret" not in to or "refused" in str(raised.value)
