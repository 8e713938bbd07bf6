"""`fyke serve` in a process of its own, on free loopback ports."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.programs import FYKE, free_port, wait_until


def health_of(address, service=""):
    """SERVING, NOT_SERVING, or the name of the call's error."""
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=5)
        except grpc.RpcError as error:
            return error.code().name
    return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


class Served:
    """`address` is for gRPC, `console_url` for a browser, and `metrics` and `health` are HOST:PORT.

    Its working folder, which holds its state and its log, outlasts a restart.
    """

    def __init__(self, arguments, folder, env=None):
        self.arguments = [str(word) for word in arguments]
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        ports = [free_port() for _ in range(4)]
        self.address, console, self.metrics, self.health = (f"127.0.0.1:{p}" for p in ports)
        self.console_url = (
            f"http://{self.address if self.arguments[:1] == ['console'] else console}"
        )
        self.env = {
            "FYKE_LISTEN": self.address,
            "FYKE_CONSOLE": console,
            "FYKE_METRICS": self.metrics,
            "FYKE_HEALTH": self.health,
            **(env or {}),
        }
        self.process = None

    def launch(self):
        with (self.folder / "serve.log").open("a") as log:
            self.process = subprocess.Popen(
                [FYKE, "serve", *self.arguments],
                cwd=self.folder,
                env={**os.environ, **self.env},
                stderr=log,
                start_new_session=True,
            )
        return self

    def wait_ready(self):
        def ready():
            assert self.process.poll() is None, f"fyke serve exited:\n{self.log}"
            return health_of(self.health) == "SERVING"

        wait_until(ready, 120, f"fyke serve {' '.join(self.arguments)}")
        return self

    def start(self):
        return self.launch().wait_ready()

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @property
    def log_lines(self):
        return [json.loads(line) for line in self.log.splitlines()]

    def stop(self):
        """Drain it; gives the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@contextlib.contextmanager
def served(*arguments, env=None, folder=None):
    """with served("coordinator", "--allow-net", "127.0.0.0/8") as server: ... server.address"""
    with tempfile.TemporaryDirectory(prefix="fyke-served-") as scratch:
        server = Served(arguments, folder or scratch, env)
        try:
            yield server.start()
        finally:
            server.kill()
