"""Serve the small site in this folder on loopback, crawl it, and ask about a missing value."""

import functools
import shlex
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def fyke(folder, *arguments):
    print(f"\n$ fyke {shlex.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "fyke", *arguments], cwd=folder, check=True)


def main():
    handler = functools.partial(QuietHandler, directory=HERE / "site")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base, job = f"http://127.0.0.1:{server.server_port}", (HERE / "books.yaml").read_text()
        Path(folder, "books.yaml").write_text(job)
        print(f"$ cat books.yaml\n{job}", end="")
        fyke(folder, "run", "books.yaml", "--set", f"base={base}")
        fyke(folder, "why", f"{base}/books/3.html")
        server.shutdown()


if __name__ == "__main__":
    main()
