"""The site of examples/browser, built with the real libraries, and what its jobs should give."""

import functools
import shutil
import subprocess
import sys

import pytest

from tests.support.programs import ROOT, program

EXAMPLES = ROOT / "examples/browser"
ITEMS = [{"id": number, "name": f"Item {number}"} for number in range(1, 201)]
EXPECTED = {
    "datatables": ITEMS,
    "scroll": ITEMS,
    "capture": ITEMS,
    "consent": [{"name": item["name"]} for item in ITEMS[:20]],
    "docsify": [{"title": f"Chapter {n}", "text": f"Text of part {n}."} for n in range(1, 11)],
    "shadow": [{"name": "Desk lamp", "price": 19.99, "stock": 7}],
}


def require_chromium():
    pytest.importorskip("playwright")
    program("chromium")


@functools.cache
def example_site(base):
    require_chromium()
    folder = base / "scripted"
    ignored = shutil.ignore_patterns("node_modules", "site")
    shutil.copytree(EXAMPLES, folder, ignore=ignored, dirs_exist_ok=True)
    install = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-update-notifier"]
    subprocess.run(install, cwd=folder, check=True)
    subprocess.run([sys.executable, "make_site.py", "site"], cwd=folder, check=True)
    return folder / "site"


def same_records(records, expected):
    own = [{name: value for name, value in each.items() if name[0] != "_"} for each in records]
    assert sorted(own, key=str) == sorted(expected, key=str)
