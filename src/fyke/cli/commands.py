"""The commands by task, as `fyke --help` lists them."""

# Each command has a summary, and the arguments of an example.
GROUPS = {
    "Get records": {
        "scrape": (
            "get records from a URL, with no rules",
            "https://shop.example/lamps -o lamps.csv",
        ),
        "run": (
            "crawl a job into records; the same command resumes it",
            "shop.yaml -o products.jsonl",
        ),
        "crawl": (
            "list a site's pages or links, with no rules",
            "https://shop.example/ -o pages.txt",
        ),
        "export": (
            "write a run's records, failures, starts or archive",
            "shop -o products.parquet",
        ),
    },
    "Write and try rules": {
        "learn": (
            "write rules from the values of one record",
            "https://shop.example/p/1 -e price=12.50 -o shop.yaml",
        ),
        "check": ("check a job, or print it as YAML", "shop.yaml"),
        "extract": (
            "run rules on given pages, with no crawl",
            "shop.yaml https://shop.example/p/1 --explain",
        ),
        "test": (
            "run a job's tests on saved pages, or add one",
            "shop.yaml --add https://shop.example/p/1",
        ),
        "replay": (
            "run a job's rules on its archive, with no requests",
            "shop.yaml -o products.jsonl",
        ),
        "fetch": ("fetch one URL", "https://shop.example/p/1 --info"),
        "urls": ("expand a URL template", "'https://shop.example/p/{index}' --start 1 --end 9"),
    },
    "See what happened, and put it right": {
        "jobs": ("list the jobs", "--state .fyke"),
        "status": ("show a job's progress", "shop --watch"),
        "why": ("explain what became of a URL", "https://shop.example/p/1"),
        "repair": ("propose new rules after a site's redesign", "shop.yaml"),
        "accept": ("publish a held run, and make it the baseline", "shop"),
        "cancel": ("cancel a job's run", "shop"),
        "delete": ("delete a job and its records", "shop"),
    },
    "Log in and identify yourself": {
        "cookies": ("manage cookie sessions", "import me cookies.txt"),
        "keygen": ("make a key for signed requests, and print its public directory", "bot.pem"),
    },
    "Run a server": {
        "serve": ("serve some or all of the services", "--allow-output data"),
        "pause": ("pause a served job", "shop --server 127.0.0.1:7700"),
        "resume": ("resume a paused job", "shop --server 127.0.0.1:7700"),
        "add": (
            "give a running job more URLs",
            "shop https://shop.example/new --server 127.0.0.1:7700",
        ),
        "rules": ("manage the rule registry", "put shop.yaml -m 'new price selector'"),
        "mcp": (
            "serve tools for an assistant, over the Model Context Protocol",
            "--allow-net 10.0.0.0/8",
        ),
    },
}
COMMANDS = {name: texts for group in GROUPS.values() for name, texts in group.items()}


def example_of(name: str) -> str:
    return f"fyke {name} {COMMANDS[name][1]}"


def overview() -> str:
    """Every command under its task, with its summary and its example."""
    lines = []
    for task, commands in GROUPS.items():
        lines += ["", f"{task}:"]
        for name, (summary, _) in commands.items():
            lines += [f"  {name:9}{summary}", f"{'':13}$ {example_of(name)}"]
    return "\n".join(lines)
