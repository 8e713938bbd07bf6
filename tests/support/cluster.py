"""A real Consul agent, and Fyke's services as separate processes that meet in it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

from fyke_coordinator.store.schema import PARTITIONS
from tests.support.programs import free_port, program, wait_until
from tests.support.served import Served

EGRESS_IPS = ("127.0.0.2", "127.0.0.3", "127.0.0.4")
TOKEN = "a-token-for-the-test"
# Asking Consul or a member more often than this would slow it down.
POLL_SECONDS = 0.1


def http(url, headers=None, *, method="GET", body=None, context=None):
    """The reply's text. No proxy is used."""
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers or {}, method=method)
    with urllib.request.build_opener(*handlers).open(request, timeout=20) as reply:
        return reply.read().decode()


def metrics_of(member):
    """Each sample's value by its name and labels, such as 'fyke_run_held{job_name="a"}'."""
    text = http(f"http://{member.metrics}/metrics", {"Authorization": f"Bearer {TOKEN}"})
    return {name: float(value) for name, value in re.findall(r"^(fyke_.*) (\S+)$", text, re.M)}


class ConsulAgent:
    """In development mode: a restart forgets everything. With `master_token`, ACLs are on."""

    def __init__(self, master_token=""):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._master_token = master_token
        self._process = None

    def start(self):
        ports = {"http": self.port, "dns": -1, "grpc": -1, "serf-wan": -1}
        ports |= {"server": free_port(), "serf-lan": free_port()}
        command = [program("consul"), "agent", "-dev", "-bind=127.0.0.1", "-client=127.0.0.1"]
        command += [f"-{name}-port={port}" for name, port in ports.items()]
        command += ["-log-level=err", "-hcl=disable_update_check=true"]
        if self._master_token:
            tokens = f'tokens {{master="{self._master_token}" agent="{self._master_token}"}}'
            command += [f'-hcl=acl {{enabled=true default_policy="deny" {tokens}}}']
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
        wait_until(self._is_up, 120, "Consul", every=POLL_SECONDS)
        return self

    def _is_up(self):
        assert self._process.poll() is None, "Consul exited"
        with contextlib.suppress(OSError):
            return self.ask("health/service/consul?passing")

    def ask(self, path, **options):
        headers = {"X-Consul-Token": self._master_token}
        return json.loads(http(f"{self.url}/v1/{path}", headers, **options))

    def healthy(self, service):
        """The entries that peers would use."""
        entries = (each["Service"] for each in self.ask(f"health/service/fyke-{service}?passing"))
        return [entry for entry in entries if "claiming" not in entry["Meta"]]

    def wait_for(self, service, count):
        what = f"{count} of {service}"
        wait_until(lambda: len(self.healthy(service)) == count, 90, what, every=POLL_SECONDS)

    def kill(self):
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Cluster:
    """`members` maps a name, such as fetcher-1, to its Served."""

    def __init__(self, folder, consul, database_url=""):
        self.folder = Path(folder)
        self.consul = consul
        self.members = {}
        self._env = {
            "FYKE_CONSUL": consul.url,
            "FYKE_DATABASE": database_url,
            "FYKE_TOKEN": TOKEN,
            "FYKE_ALLOW_NET": "127.0.0.0/8",
        }

    def add(self, service, *arguments, env=None):
        name = f"{service}-{len(self.of(service)) + 1}"
        member = Served([service, *arguments], self.folder / name, self._env | (env or {}))
        self.members[name] = member
        return member.launch()

    def of(self, service):
        return [member for member in self.members.values() if member.arguments[0] == service]

    def start(self, *, coordinators=2, egress_ips=EGRESS_IPS, extractors=2):
        for service in ["urlgen", "cookies", *["extractor"] * extractors]:
            self.add(service)
        for _ in range(coordinators):
            self.add("coordinator")
        for ip in egress_ips:
            self.add("fetcher", "--egress", ip)
        self.wait_whole()
        return self

    def wait_whole(self):
        """Until Consul lists every member, they know each other, and no host is changing hands."""
        for member in self.members.values():
            member.wait_ready()
        for member in self.members.values():
            self.consul.wait_for(member.arguments[0], len(self.of(member.arguments[0])))
        for name, member in self.members.items():
            wait_until(lambda m=member: self._has_settled(m), 90, name, every=POLL_SECONDS)

    def _has_settled(self, member):
        found = metrics_of(member)
        wanted = {f'fyke_consul_registered{{agent="{self.consul.url}"}}': 1}
        if member in (coordinators := self.of("coordinator")):
            wanted["fyke_coordinator_partitions"] = PARTITIONS / len(coordinators)
        for service in re.findall(r'fyke_peers{service="(\w+)",state="healthy"}', " ".join(found)):
            wanted[f'fyke_peers{{service="{service}",state="healthy"}}'] = len(self.of(service))
        return wanted.items() <= found.items()

    @property
    def server(self):
        """For --server."""
        return ",".join(member.address for member in self.of("coordinator"))

    def close(self):
        for member in self.members.values():
            member.kill()
