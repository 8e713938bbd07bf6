"""A shop whose pages can go wrong in the ways that real ones do."""

import itertools
import json
import sqlite3
from contextlib import closing
from urllib.parse import quote

from tests.support.site import Reply, redirect

PER_PAGE = 10
_RAYS = itertools.count(0x8A3F00)

BLOCK_PAGES = {
    "words": lambda hit: "<p>Please try again later</p>",
    "empty": lambda hit: "",
    "heading": lambda hit: f"<h1>Das ging schief</h1><p>Kennung {next(_RAYS):x} {hit.path}</p>",
    "cloudflare": lambda hit: "<h1>shop.example</h1><script>window._cf_chl_opt={}</script>",
    "aws": lambda hit: Reply("<div id=challenge></div>", 202, {"x-amzn-waf-action": "challenge"}),
    "json": lambda hit: Reply('{"error": "quota"}', headers={"Content-Type": "application/json"}),
}
FAULTS = BLOCK_PAGES | {
    "500": lambda hit: Reply(status=500),
    "404": lambda hit: Reply(status=404),
    "redirect": lambda hit: redirect(f"/wait?from={quote(hit.path, '')}"),
}


class Store:
    """Lists of products, paged by `next`. A product's weight is on a page of its own."""

    def __init__(self, site, count=100):
        self.prices = {number: 10 + number for number in range(count)}
        self.names = {}
        # From a path, or "*" for every path, to a name in FAULTS or a route.
        self.faults = {}
        self.www = site({"/wait": "<p>Einen Augenblick</p>"}, default=self._answer)

    def _answer(self, hit):
        fault = self.faults.get(hit.path, self.faults.get("*"))
        if fault is not None:
            route = FAULTS.get(fault, fault) if isinstance(fault, str) else fault
            return route(hit) if callable(route) else route
        kind, _, number = hit.path[1:].partition("/")
        number, listed = int(number or 0), sorted(self.prices)
        if kind == "list" and (number == 1 or listed[(number - 1) * PER_PAGE :]):
            shown = listed[(number - 1) * PER_PAGE : number * PER_PAGE]
            items = "".join(f'<li><a href="/p/{each}"><b>S{each}</b></a>' for each in shown)
            more = f'<a class=next href="/list/{number + 1}">Next</a>'
            return f"<ul>{items}</ul>" + more * bool(listed[number * PER_PAGE :])
        if kind == "p" and number in self.prices:
            return (
                f"<h1>{self._name(number)}</h1><i class=sku>S{number}</i>"
                f"<b class=price>{self.prices[number]}</b>"
                f'<a class=spec href="/spec/{number}">spec</a>'
            )
        if kind == "spec" and number in self.prices:
            return f"<p class=weight>{number} kg</p>"
        return Reply(status=404)

    def _name(self, number):
        return self.names.get(number, f"Lamp {number}")

    def break_pages(self, kind, numbers, fault):
        self.faults |= {f"/{kind}/{number}": fault for number in numbers}

    def truth(self, weights=False):
        """By key."""
        return {
            f"S{number}": {"sku": f"S{number}", "name": self._name(number), "price": price}
            | ({"weight": f"{number} kg"} if weights else {})
            for number, price in self.prices.items()
        }

    def job(self, weights=False, rule=None, **more):
        fields = {
            "sku": "css .sku:text",
            "name": "css h1:text",
            "price": {"steps": "css .price:text", "type": "int"},
        }
        if weights:
            fields["weight"] = {"from": "css a.spec", "steps": "css .weight:text"}
        rules = [
            {"match": "*/list/*", "follow": "css li a", "next": "css a.next"},
            {"match": "*/p/*", "table": "products", "key": "sku", "fields": fields, **(rule or {})},
        ]
        return {"start": [f"{self.www.url}/list/1"], "rules": rules, "limits": {"rate": 0}, **more}

    def list_job(self, following="css a.next", **more):
        """Takes the records from the lists alone."""
        rule = {"each": "css li", "key": "sku", "fields": {"sku": "css b:text"}, "next": following}
        start = [f"{self.www.url}/list/1"]
        return {"start": start, "rules": [rule], "limits": {"rate": 0}, **more}


def by_key(records):
    """The records as `Store.truth` gives them."""
    values = ({k: v for k, v in each.items() if not k.startswith("_")} for each in records)
    return {each["sku"]: each for each in values}


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def rows_of(path, table="products"):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


class Webhook:
    """Collects the change events that are posted to it."""

    def __init__(self, site):
        self.www = site(default="ok")
        self.output = {"to": self.www.url + "/events", "changes": True}

    def take(self):
        """The events since the last call. A request that is repeated counts once."""
        bodies = dict.fromkeys(hit.body for hit in self.www.hits)
        self.www.hits.clear()
        return [event for body in bodies for event in json.loads(body)["records"]]


def kinds_of(events):
    return sorted((event["_change"], event["sku"]) for event in events)
