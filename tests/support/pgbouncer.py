"""A real PgBouncer in transaction mode, in front of a PostgresServer."""

import contextlib
import os
import tempfile
from pathlib import Path

from tests.support.programs import free_port, program, running

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port} user=fyke
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {pool_size}
server_round_robin = 1
"""


@contextlib.contextmanager
def pgbouncer(postgres, pool_size=2):
    """Gives a function that turns a URL of the server into one that goes through the pool."""
    port = free_port()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        file.write(SETTINGS.format(server_port=postgres.port, port=port, pool_size=pool_size))
        file.flush()
        Path(file.name).chmod(0o644)
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        with running([program("pgbouncer"), "-q", file.name], port, user=user):
            yield lambda url: url.replace(f":{postgres.port}/", f":{port}/")
