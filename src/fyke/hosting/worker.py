"""A worker process: a fetcher and an extractor on one Unix socket."""

import gc
import json
import os
import select
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn, TextIO

from fyke.errors import FykeError


def _end_with_parent(folder: Path) -> NoReturn:
    os.read(0, 1)
    # A killed parent cannot tidy up.
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


async def _serve(orders: dict[str, Any], to_parent: TextIO) -> None:
    from fyke.runtime.peers import Instance, Peers
    from fyke.runtime.rpc.server import make_server
    from fyke.runtime.services import host
    from fyke.runtime.settings import Settings

    fields = orders["settings"]
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    settings = Settings(**fields | {"state": Path(fields["state"])})
    peers = Peers()
    for service in ("cookies", "coordinator"):
        peers.set_instances(service, [Instance(orders["services"])])
    async with host(["extractor", "fetcher"], settings, peers):
        server = make_server(peers.local)
        address = f"unix:{orders['socket']}"
        server.add_insecure_port(address)
        await server.start()
        gc.freeze()
        gc.set_threshold(50_000, 10, 10)
        gc.enable()
        print(address, file=to_parent, flush=True)
        await server.wait_for_termination()


def main() -> None:
    # Ctrl-C and a hang-up reach the whole process group; this worker ends with its parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    gc.disable()
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    with open(0, "rb", closefd=False) as from_parent:
        line = from_parent.readline()
    if not line:
        return
    orders = json.loads(line)
    folder = Path(orders["socket"]).parent
    threading.Thread(target=_end_with_parent, args=[folder], daemon=True).start()
    # Whatever a plugin prints goes to standard error.
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    import uvloop

    try:
        try:
            uvloop.run(_serve(orders, to_parent))
        except FykeError as error:
            print(json.dumps(str(error)), file=to_parent, flush=True)
    except Exception:
        # With the parent go its end of the pipe and the socket's folder, which is no news.
        if select.select([0], [], [], 0)[0]:
            _end_with_parent(folder)
        raise


if __name__ == "__main__":
    main()
