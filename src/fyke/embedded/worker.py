"""A worker process: a fetcher and an extractor on one Unix socket."""

import contextlib
import gc
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any, TextIO

from fyke.errors import FykeError


def _end_with_parent(socket: Path) -> None:
    os.read(0, 1)
    # A killed parent cannot tidy up, so the last worker does.
    with contextlib.suppress(OSError):
        socket.unlink(missing_ok=True)
        socket.with_name("services").unlink(missing_ok=True)
        socket.parent.rmdir()
    os._exit(0)


async def _serve(orders: dict[str, Any], to_parent: TextIO) -> None:
    from fyke.runtime.peers import Instance, Peers
    from fyke.runtime.server import make_server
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
    # Ctrl-C reaches the whole process group; the parent decides when this worker ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    line = sys.stdin.buffer.readline()
    if not line:
        return
    orders = json.loads(line)
    threading.Thread(target=_end_with_parent, args=[Path(orders["socket"])], daemon=True).start()
    # Whatever a plugin prints goes to standard error.
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    import uvloop

    try:
        uvloop.run(_serve(orders, to_parent))
    except FykeError as error:
        print(json.dumps(str(error)), file=to_parent, flush=True)
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()
