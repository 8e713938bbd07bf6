"""A worker process: a fetcher and an extractor on one Unix socket."""

import json
import os
import select
import shutil
import threading
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from fyke.errors import FykeError
from fyke.runtime.cores import favor_throughput
from fyke.runtime.memory import pause_collector, tune_collector
from fyke.runtime.processes import become_child
from fyke.runtime.scratch import keep_temporary_files_in


def _end_with_parent(folder: Path) -> NoReturn:
    os.read(0, 1)
    # A killed parent cannot tidy up.
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _report(line: str, to_parent: BinaryIO) -> None:
    to_parent.write(os.fsencode(line) + b"\n")
    to_parent.flush()


async def _serve(config: dict[str, Any], to_parent: BinaryIO) -> None:
    from fyke.runtime.peers import Instance, Peers
    from fyke.runtime.rpc.server import make_server
    from fyke.runtime.services import host
    from fyke.runtime.settings import Settings

    fields = config["settings"]
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    settings = Settings(**fields | {"state": Path(fields["state"])})
    if config.get("log"):
        from fyke.runtime import logs

        logs.configure(*config["log"])
    if config.get("metrics"):
        from fyke.runtime.exporter import share_metrics

        share_metrics(config["metrics"])
    peers = Peers()
    for service in ("cookies", "coordinator"):
        peers.set_instances(service, [Instance(config["services"])])
    async with host(["extractor", "fetcher"], settings, peers):
        server = make_server(peers.local)
        address = f"unix:{config['socket']}"
        server.add_insecure_port(address)
        await server.start()
        tune_collector()
        _report(address, to_parent)
        await server.wait_for_termination()


def main() -> None:
    to_parent = become_child()
    pause_collector()
    favor_throughput()
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with open(0, "rb", closefd=False) as from_parent:
        line = from_parent.readline()
    if not line:
        return
    config = json.loads(line)
    folder = Path(config["socket"]).parent
    keep_temporary_files_in(folder)
    threading.Thread(target=_end_with_parent, args=[folder], daemon=True).start()

    import uvloop

    try:
        try:
            uvloop.run(_serve(config, to_parent))
        except FykeError as error:
            _report(json.dumps(str(error)), to_parent)
    except Exception:
        # With the parent go its end of the pipe and the socket's folder, which is no news.
        if select.select([0], [], [], 0)[0]:
            _end_with_parent(folder)
        raise


if __name__ == "__main__":
    main()
