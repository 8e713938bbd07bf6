"""A real PostgreSQL server on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import free_port, program, wait_until


class PostgresServer:
    def __init__(self, *, fsync=True):
        """Without `fsync`, it is quicker, and still keeps every commit when it is killed."""
        self._fsync = "on" if fsync else "off"
        initdb = program("initdb")
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="fyke-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._names = itertools.count()
        self.port = free_port()
        arguments = ["-D", self._folder, "-U", "fyke", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([initdb, *arguments], user=self._user, check=True, capture_output=True)
        self.start()

    def _url(self, name):
        return f"postgresql://fyke@127.0.0.1:{self.port}/{name}"

    def _succeeds(self, sql):
        try:
            with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
                connection.execute(sql)
        except psycopg.OperationalError:
            return False
        return True

    def start(self):
        command = [program("postgres"), "-D", self._folder, "-h", "127.0.0.1", "-k", ""]
        self._process = subprocess.Popen(
            [*command, "-p", str(self.port), "-c", f"fsync={self._fsync}"],
            user=self._user,
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: self._succeeds("SELECT 1"), 60, "PostgreSQL")

    def crash(self):
        """End every process of the server at once, with no checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self, options=""):
        name = f"test{next(self._names)}"
        assert self._succeeds(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)
