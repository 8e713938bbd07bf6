"""Memory and file descriptors over a long crawl: python -m bench.soak [MINUTES [RATE]]

Reads /proc, so it needs Linux.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.crawling import site_stats, synthetic_site
from bench.workloads.scale import status_mb
from tests.support.programs import FYKE, running


def main(minutes=20, rate=0):
    rules = [{"follow": "css a:[href]", "fields": {"title": "css h1:text"}}]
    with synthetic_site() as port, tempfile.TemporaryDirectory() as folder:
        start, limits = f"http://127.0.0.1:{port}/tree/1", {"per_host": 64, "rate": rate}
        job = {"start": [start], "limits": limits, "rules": rules}
        Path(folder, "job.json").write_text(json.dumps(job))
        command = [FYKE, "run", "job.json", "-o", "out.jsonl"]
        print("| Minute | Pages | MB: coordinator, workers | Descriptors |\n|---|---|---|---|")
        with running(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
            for minute in range(1, minutes + 1):
                time.sleep(60)
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                pids = [process.pid, *children.split()]
                memory = ", ".join(f"{status_mb(pid, 'VmRSS'):.0f}" for pid in pids)
                files = ", ".join(str(len(list(Path(f"/proc/{p}/fd").iterdir()))) for p in pids)
                pages = site_stats(port)["requests"]
                print(f"| {minute} | {pages:,} | {memory} | {files} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
