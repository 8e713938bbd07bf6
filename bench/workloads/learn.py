"""`fyke learn` as a whole command, against its goal of two seconds, and how much it gets right."""

import json

from bench.harness import WORK, Comparison, shop, timed
from fyke.languages import load_job
from tests.learning import references
from tests.learning.references import page_of, records_of, request_for, share_right
from tests.support.programs import FYKE

GOAL_SECONDS = 2
GOAL_PERCENT = 95


def learned(page, example):
    """The job that the command writes, and its CPU time."""
    (WORK / "learn.html").write_bytes(page.body)
    pairs = request_for([], example).examples
    command = [FYKE, "learn", "learn.html", "--url", page.url, "--charset", "utf-8"]
    examples = [f"--example={pair.name}={pair.value}" for pair in pairs]
    timing = timed([*command, *examples, "-o", "learned.yaml"])
    return load_job(WORK / "learned.yaml").job, timing.cpu_seconds


def trial(cases):
    """Each case is a page and its right records. One record of the first is the example."""
    page, records = cases[0]
    complete = [each for each in records if all(v not in (None, []) for v in each.values())]
    job, seconds = learned(page, complete[min(1, len(complete) - 1)])
    shares = [share_right(records_of(job, page), records) for page, records in cases]
    return 100 * sum(shares) / len(shares), seconds


def shop_cases():
    folder = shop(200)
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]

    def page(path):
        return page_of((folder / "www" / path.lstrip("/")).read_bytes())

    def only(product, names):
        return {name: product[name] for name in names.split()}

    fields = "title price sku stock brand tags"
    yield "shop products", [(page(each["path"]), [only(each, fields)]) for each in truth]
    lists = {f"/c/{n}/1.html": truth[n::40] for n in range(40)}
    yield (
        "shop lists",
        [(page(path), [only(each, "title price") for each in on]) for path, on in lists.items()],
    )


def long_table():
    rows = [{"name": f"Item {n}x", "size": n % 7, "price": n + 0.5} for n in range(5000)]
    cells = ("<tr>" + "".join(f"<td>{value}" for value in row.values()) for row in rows)
    page = page_of("<table>" + "".join(cells))
    job, seconds = learned(page, rows[2500])
    return 100 * (records_of(job, page) == rows), seconds


def row(name, percent, seconds):
    note = f"{percent:.0f}% of values right, in {seconds:.2f} CPU s"
    assert percent >= GOAL_PERCENT, f"{name}: {note}"
    return Comparison(f"learn: {name}", "jobs/s", 1 / seconds, "floor", 1 / GOAL_SECONDS, 1, note)


def measure():
    for name, cases in shop_cases():
        yield row(name, *trial(cases))
    yield row("a table of 5,000 rows", *long_table())
    manual = references.command_pages().values()
    cases = [(page, records_of(references.COMMAND_PAGE, page)) for page in manual]
    yield row("PostgreSQL's command pages", *trial(cases))
    results = {
        name: trial([(each.page, records_of(each.job, each.page))])
        for name, each in references.LISTS.items()
    }
    for name in ("stackoverflow", "hacker-news"):
        yield row(name, *results.pop(name))
    good = sum(percent >= GOAL_PERCENT for percent, _ in results.values())
    slowest = max(seconds for _, seconds in results.values())
    note = f"of {len(results)} lists; the slowest took {slowest:.2f} CPU s"
    yield Comparison("learn: front pages", "lists 95% right", good, "floor", 5, 1, note)
