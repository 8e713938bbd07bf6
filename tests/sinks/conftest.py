import os
import sqlite3
import sys
import uuid
from dataclasses import dataclass

import pytest

from tests.sinks.support import by_url, postgres_rows, psql, sqlite_rows
from tests.support.programs import free_port, running


@dataclass
class Database:
    to: str

    @property
    def is_postgres(self):
        return self.to.startswith("postgresql:")

    def rows(self, table="items"):
        return by_url((postgres_rows if self.is_postgres else sqlite_rows)(self.to, table))

    def execute(self, sql):
        if self.is_postgres:
            psql(self.to, sql)
        else:
            sqlite3.connect(self.to).executescript(sql).connection.close()


@pytest.fixture
def batch_by_batch(monkeypatch):
    """Each batch is written alone, however small, so that a few records take many writes."""
    monkeypatch.setattr("fyke.sinks.record_stream.BURST_BYTES", 1)
    monkeypatch.setattr("fyke.sinks.parquet._CONVERT_BYTES", 1)
    monkeypatch.setattr("fyke.sinks.parquet.ROW_GROUP_BYTES", 1)


@pytest.fixture(scope="session")
def output_database(postgres):
    return postgres.new_database()


@pytest.fixture
def postgres_url(output_database):
    """An empty schema, which is far cheaper to make than a database."""
    schema = f"s{uuid.uuid4().hex}"
    psql(output_database, f"CREATE SCHEMA {schema}")
    return f"{output_database}?options=-csearch_path%3D{schema}"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path, batch_by_batch):
    if request.param == "sqlite":
        return Database(str(tmp_path / "out.db"))
    return Database(request.getfixturevalue("postgres_url"))


def aws_environment(port):
    """Test credentials and an endpoint on loopback, so that no client looks anywhere else."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture(autouse=True)
def no_real_s3(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    for name, value in aws_environment(free_port()).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def s3_port():
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with running(command, port, env={"PATH": os.environ["PATH"], **aws_environment(port)}):
        yield port


@dataclass
class Bucket:
    client: object
    name: str

    def url(self, key):
        return f"s3://{self.name}/{key}"

    def keys(self):
        return [
            each["Key"] for each in self.client.list_objects(Bucket=self.name).get("Contents", [])
        ]

    def uploads(self):
        return self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])

    def download(self, key, path):
        path.write_bytes(self.client.get_object(Bucket=self.name, Key=key)["Body"].read())
        return path


@pytest.fixture
def bucket(no_real_s3, s3_port, monkeypatch):
    import boto3

    endpoint = aws_environment(s3_port)["AWS_ENDPOINT_URL"]
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    client = boto3.client(
        "s3", endpoint_url=endpoint, aws_access_key_id="test", aws_secret_access_key="test"
    )
    name = f"b{uuid.uuid4().hex}"
    client.create_bucket(Bucket=name)
    return Bucket(client, name)


@pytest.fixture(scope="session")
def kafka():
    from tests.support.kafka import MockKafka

    cluster = MockKafka()
    yield cluster
    cluster.close()
