import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from fyke.runtime.memory import pause_collector, tune_collector
from fyke.runtime.settings import Settings
from tests.support.manual import Reader
from tests.support.postgres import PostgresServer
from tests.support.programs import FYKE, ROOT
from tests.support.site import Site

MEMORY_DISK = Path("/dev/shm")


def pytest_configure():
    """Keep the tests' folders in memory where there is room, so that no commit waits for a disk."""
    if os.access(MEMORY_DISK, os.W_OK):
        disk = os.statvfs(MEMORY_DISK)
        if disk.f_bavail * disk.f_frsize > 8 << 30 and not disk.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY_DISK))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the garbage collector the tests' own code, as a served process does its imports."""
    pause_collector()
    try:
        return (yield)
    finally:
        tune_collector()


@pytest.fixture
def site():
    """Makes Sites, and closes them after the test."""
    made = []

    def make(*arguments, **options):
        made.append(Site(*arguments, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def demo(site, tmp_path):
    """A reader of the manual, who works in a copy of the demo and serves its site."""
    shutil.copytree(ROOT / "examples/demo", tmp_path, dirs_exist_ok=True)
    return Reader(tmp_path, site(folder=tmp_path / "site").url)


@pytest.fixture
def temporary():
    """A TMPDIR whose name is short enough for sockets."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def fyke(tmp_path):
    """Runs the installed command in the test's folder. No input may give a traceback."""

    def run(*arguments, stdin=b"", env=None, status=None):
        done = subprocess.run(
            [FYKE, *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            timeout=150,
        )
        result = Finished(done.returncode, *(b.decode() for b in (done.stdout, done.stderr)))
        assert "Traceback" not in result.err, result.err
        assert status in (None, result.status), result.err
        return result

    return run


@dataclass
class Shop:
    www: Path
    # Each product: path, title, price, sku, stock, brand, tags.
    truth: list
    job = ROOT / "bench/shop.yaml"

    def expected(self, base):
        """The records of bench/shop.yaml, by URL."""
        records = (
            {name: value for name, value in product.items() if name != "path"}
            | {"_url": base + product["path"], "_table": "products"}
            for product in self.truth
        )
        return sorted(records, key=lambda record: record["_url"])


@pytest.fixture(scope="session")
def make_shop(tmp_path_factory):
    def make(products, seed=1):
        folder = tmp_path_factory.mktemp("shop")
        options = ["--products", str(products), "--seed", str(seed)]
        subprocess.run([sys.executable, ROOT / "bench/make_shop.py", folder, *options], check=True)
        lines = (folder / "truth.jsonl").read_text().splitlines()
        return Shop(folder / "www", [json.loads(line) for line in lines])

    return make


@pytest.fixture(scope="session")
def shop(make_shop):
    """A shop of 200 products, not to be changed. Serve it with site(folder=shop.www)."""
    return make_shop(200)


@pytest.fixture(scope="session")
def postgres():
    server = PostgresServer(fsync=False)
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgres"])
def store_settings(request, tmp_path):
    """Settings for a new, empty store: the test runs once on each database."""
    if request.param == "sqlite":
        return Settings(state=tmp_path / "state")
    url = request.getfixturevalue("postgres").new_database()
    return Settings(state=tmp_path / "state", database_url=url)
