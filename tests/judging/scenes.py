"""A shop of 100 products goes wrong in one way after another, under the command."""

import json

from tests.judging.store import Store, Webhook, by_key, kinds_of, lines_of, rows_of
from tests.judging.test_login import SIGNS, Members


class Scenes:
    """`command(*arguments, status=...)` runs fyke, embedded or against a server."""

    def __init__(self, command, site, folder, name="shop"):
        self.command, self.folder, self.name = command, folder, name
        self.site = site
        self.store, self.hook = Store(site), Webhook(site)
        self.file, self.database = folder / f"{name}.jsonl", folder / f"{name}.db"
        self.outputs = [str(self.file), str(self.database), self.hook.output]
        # False until the good run that comes first has ended.
        self.troubled = False

    def write(self, job):
        path = self.folder / f"{self.name}.json"
        path.write_text(json.dumps({"name": self.name, "retry": 1, "output": self.outputs} | job))
        return path

    def run(self, *options, status):
        self.store.www.hits.clear()
        done = self.command("run", self.folder / f"{self.name}.json", *options, status=status)
        self.troubled = True
        return done

    def assert_untouched(self, truth):
        assert by_key(lines_of(self.file)) == by_key(rows_of(self.database)) == truth
        assert not self.hook.take()

    def products(self):
        store = self.store
        self.write(store.job(weights=True))
        self.run(status=0)
        truth = store.truth(weights=True)
        assert len(self.hook.take()) == 100

        store.break_pages("p", range(20), "words")
        store.break_pages("p", range(20, 40), "empty")
        summary = self.run(status=3).err
        assert "40 failed (40 suspect)" in summary and "failures cost 40 of the 100" in summary
        self.assert_untouched(truth)
        assert "run 2 is held" in self.command("status", self.name, status=0).out
        failed = self.command("export", self.name, "--failed", status=0).records
        assert len(failed) == 40 and "try again later" in json.dumps(failed)
        assert len(self.command("export", self.name, "--run", 2, status=0).records) == 60
        assert len(self.command("export", self.name, status=0).records) == 100

        store.faults.clear()
        self.run("--retry-failed", status=0)
        assert {path for path in store.www.counts if "/p/" in path} == {
            f"/p/{n}" for n in range(40)
        }
        self.assert_untouched(truth)

        for fault in ("words", "404", "redirect"):
            store.faults = {"*": fault}
            assert "is held" in self.run(status=3).err
            self.assert_untouched(truth)

        store.faults = {"/spec/7": "500"}
        store.prices[7] = 1
        self.run(status=3)
        assert by_key(rows_of(self.database)) == store.truth(weights=True)
        assert by_key(lines_of(self.file))["S7"]["weight"] is None and not self.hook.take()

    def lists(self):
        store = self.store
        self.write(store.list_job())
        self.run(status=0)
        self.hook.take()
        for fault in ("404", "heading"):
            store.faults = {"/list/4": fault}
            assert "names it as the next" in self.run(status=3).err
            assert not self.hook.take()
        store.faults = {"/list/1": "<li><b>S0</b><button>More</button>"}
        self.write(store.list_job("css button"))
        assert "<button> 'More', which is no link" in self.run(status=3).err
        assert not self.hook.take()

    def login(self):
        members, self.troubled = Members(self.site, SIGNS["redirect"]), True
        self.write(members.job() | {"limits": {"rate": 0}, "output": [str(self.file)]})
        self.run(status=0)
        titles = sorted(each["title"] for each in lines_of(self.file))
        assert titles == sorted(f"/p/{n}" for n in range(12)) and members.logins == 2

    def removals(self):
        """The job does not ask for changes."""
        store, self.outputs = self.store, self.outputs[:2]
        self.write(store.job(rule={"revisit": "never"}))
        store.faults["/p/9"] = "words"
        self.run(status=3)
        store.faults.clear()
        del store.prices[5]
        self.run(status=0)
        assert {path for path in store.www.counts if "/p/" in path} == {"/p/5", "/p/9"}
        events = self.command("export", self.name, "--changes", status=0).records
        assert kinds_of(events) == [("added", "S9"), ("removed", "S5")]

        trial = self.run("--start", store.www.url + "/p/1", status=0)
        assert len(trial.records) == 1 and by_key(lines_of(self.file)) == store.truth()

        store.prices = {1: 11}
        self.run(status=3)
        self.command("accept", self.name, status=0)
        assert by_key(lines_of(self.file)) == store.truth()
        events = self.command("export", self.name, "--changes", status=0).records
        assert [event["_change"] for event in events] == ["removed"] * 98
