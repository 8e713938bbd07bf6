#!/usr/bin/env python3
"""Print a fetcher Deployment for each line of a list: IP NODE [PORT].

A fetcher takes three ports of its node, from PORT up. By default a node's fetchers take theirs
in order, from 7710.
"""

import argparse
import ipaddress
import itertools
import re
import sys
from collections import defaultdict
from pathlib import Path
from string import Template

FIRST_PORT = 7710
TEMPLATE = Template(Path(__file__).with_name("fetcher.template.yaml").read_text())


class Fetchers:
    def __init__(self) -> None:
        self.deployments: dict[str, str] = {}
        self._ports: dict[str, set[int]] = defaultdict(set)

    def add(self, words: list[str]) -> None:
        if len(words) not in (2, 3):
            raise ValueError("expected IP NODE [PORT]")
        ip, node = ipaddress.ip_address(words[0]), words[1].lower()
        if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", node):
            raise ValueError(f"{node!r} is no node's name")
        slug = re.sub(r"[.:]", "-", ip.exploded)
        if slug in self.deployments:
            raise ValueError(f"{ip} is listed twice")
        port = self._take_ports(node, words[2] if words[2:] else "")
        self.deployments[slug] = TEMPLATE.substitute(
            slug=slug, ip=ip, node=node, grpc=port, health=port + 1, metrics=port + 2
        )

    def _take_ports(self, node: str, written: str) -> int:
        if written and not (written.isdecimal() and 1024 <= int(written) <= 65533):
            raise ValueError(f"{written!r} is no port from 1024 to 65533")
        for port in [int(written)] if written else itertools.count(FIRST_PORT, 3):
            if self._ports[node].isdisjoint(range(port, port + 3)):
                self._ports[node].update(range(port, port + 3))
                return port
        raise ValueError(f"another fetcher on {node} has one of the three ports from {written}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="a UTF-8 file; # starts a comment")
    path = parser.parse_args().list
    fetchers, place = Fetchers(), str(path)
    try:
        for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
            place = f"{path}:{number}"
            if words := re.findall(r'[^\s,;"]+', line.partition("#")[0]):
                fetchers.add(words)
    except (OSError, ValueError) as error:
        sys.exit(f"{place}: {error}")
    if not fetchers.deployments:
        sys.exit(f"{path} lists no egress IP")
    print("# Written by k8s/generate_fetchers.py; edit the list instead.")
    print("---\n".join(fetchers.deployments.values()), end="")


if __name__ == "__main__":
    main()
