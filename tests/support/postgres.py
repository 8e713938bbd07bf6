"""A real PostgreSQL server on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.programs import free_port, program, wait_until


class PostgresServer:
    def __init__(self):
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

    def _psql(self, sql):
        command = [program("psql"), self._url("postgres"), "-c", sql]
        return subprocess.run(command, capture_output=True).returncode == 0

    def start(self):
        command = [program("postgres"), "-D", self._folder, "-h", "127.0.0.1", "-k", ""]
        self._process = subprocess.Popen(
            [*command, "-p", str(self.port)],
            user=self._user,
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: self._psql("SELECT 1"), 60, "PostgreSQL")

    def crash(self):
        """End every process of the server at once, with no checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self, options=""):
        name = f"test{next(self._names)}"
        assert self._psql(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)
