"""What the crawl workloads share: a Fyke job and the peers doing the same work."""

import contextlib
import json
import shutil
import sys
import urllib.request

from bench.harness import BENCH, WORK, Comparison, median_of, peers_python, timed
from tests.support.programs import FYKE, free_port, running

STATE = WORK / "state"
OUT = WORK / "out.jsonl"


@contextlib.contextmanager
def synthetic_site(hosts=0, delay=0):
    """Gives its port."""
    port = free_port()
    with running([sys.executable, BENCH / "synthetic_site.py", port, hosts, delay], port):
        yield port


def site_stats(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return {"requests": 0} | json.load(opener.open(f"http://127.0.0.1:{port}/stats"))


def job_command(job, verb="run"):
    file = WORK / "job.json"
    file.write_text(json.dumps(job))
    return [FYKE, verb, file, "--state", STATE, "-o", OUT, "--allow-net", "127.0.0.0/8"]


def counted(command, records, *, fresh=True, **options):
    """Time a whole command, and check how many records it wrote."""
    if fresh:
        shutil.rmtree(STATE, ignore_errors=True)
    OUT.unlink(missing_ok=True)
    timing = timed(command, **options)
    with OUT.open("rb") as lines:
        written = sum(1 for _ in lines)
    assert written == records, f"{command} wrote {written} records, not {records}"
    return timing


def peer_timings(job, starts, records, per_host=64, connections=64, runs=3):
    (WORK / "starts.txt").write_text("\n".join(starts))
    script = [peers_python(), BENCH / "peers/other_jobs.py"]
    arguments = [job, WORK / "starts.txt", OUT, per_host, connections]
    return {
        f"tuned {peer.capitalize()}": median_of(
            runs, lambda peer=peer: counted([*script, peer, *arguments], records)
        )
        for peer in ("scrapy", "scrapling")
    }


def against_fastest(label, pages, ours, peers, target=2):
    name, fastest = min(peers.items(), key=lambda item: item[1].seconds)
    times = ", ".join(f"{peer} {timing.seconds:.2f} s" for peer, timing in peers.items())
    rates = (pages / ours.seconds, name, pages / fastest.seconds)
    return Comparison(label, "pages/s", *rates, target, f"{ours.seconds:.2f} s; {times}")


def by_cpu_time(label, pages, ours, against, theirs, target):
    rates = (pages / ours.cpu_seconds, against, pages / theirs.cpu_seconds)
    note = f"{ours.cpu_seconds:.2f} s against {theirs.cpu_seconds:.2f} s"
    return Comparison(f"{label}, by CPU time", "pages/CPU s", *rates, target, note)


def compare(label, command, peer_job, starts, *, pages, records, **limits):
    ours = median_of(3, lambda: counted(command, records))
    return against_fastest(label, pages, ours, peer_timings(peer_job, starts, records, **limits))
