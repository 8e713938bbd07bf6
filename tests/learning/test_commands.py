"""`fyke learn` and `fyke repair`, as a person runs them."""

import json
from pathlib import Path

import pytest

from tests.learning.redesign import Redesign
from tests.support.site import Reply

JOB = Path(__file__).with_name("shop.yaml").read_text()


class ChangingShop:
    def __init__(self, site, shop):
        self.redesign = None
        self._www = shop.www
        self.url = site(default=self._answer).url

    def _answer(self, hit):
        file = self._www / hit.path.lstrip("/")
        if not file.is_file():
            return Reply(status=404)
        return self.redesign(file.read_bytes()) if self.redesign else file.read_bytes()


@pytest.fixture(scope="session")
def paged_shop(make_shop):
    """Its first categories have two pages."""
    return make_shop(1030)


def in_order(records):
    return sorted(records, key=lambda record: json.dumps(record, sort_keys=True))


def test_a_learned_job_runs(fyke, site, paged_shop, tmp_path):
    base, product = site(folder=paged_shop.www).url, paged_shop.truth[42]
    examples = ["--example", f"title={product['title']}", "--example", f"price={product['price']}"]
    learned = fyke("learn", f"{base}/c/2/1.html", *examples, "-o", "cards.yaml", status=0)
    assert "and 22 more" in learned.err
    assert "next: css a.next:[href]" in (tmp_path / "cards.yaml").read_text()
    records = fyke("run", "cards.yaml", status=0).records
    assert sorted((each["title"], each["price"]) for each in records) == sorted(
        (each["title"], each["price"]) for each in paged_shop.truth[2::40]
    )


def test_rules_learned_from_a_file_read_other_files(fyke, shop, tmp_path):
    first, second = shop.truth[:2]
    files = [shop.www / product["path"].lstrip("/") for product in (first, second)]
    learned = fyke("learn", files[0], "-e", f"sku={first['sku']}", "-e", f"stock={first['stock']}")
    (tmp_path / "rules.yaml").write_text(learned.out)
    (record,) = fyke("extract", "rules.yaml", files[1], status=0).records
    assert (record["sku"], record["stock"]) == (second["sku"], second["stock"])


def test_an_absent_value_writes_nothing(fyke, tmp_path):
    page = b"<h1>Tipping the Velvet</h1>"
    done = fyke("learn", "-", "-e", "title=Tiping the Velvet", "-o", "a.yaml", stdin=page, status=2)
    assert "the nearest text is 'Tipping the Velvet'" in done.err
    assert not (tmp_path / "a.yaml").exists()


@pytest.mark.parametrize(("seed", "encoding"), [(1, "utf-8-sig"), (3, "utf-16")])
def test_a_repair_brings_back_every_record(fyke, site, paged_shop, tmp_path, seed, encoding):
    shop, job = ChangingShop(site, paged_shop), tmp_path / "shop.yaml"
    text = JOB.replace('"{base}/index.html"', '"{base}/c/0/1.html"\n  - "{base}/c/1/1.html"')
    text = text.replace("  - follow: css a.menu-link:[href]\n", "")
    job.write_text(text, encoding)
    arguments = ("shop.yaml", "--set", f"base={shop.url}")
    good = fyke("run", *arguments, status=0).records
    assert len(good) == 2 * 52
    assert "No rule was changed" in fyke("repair", *arguments, status=0).out

    shop.redesign = Redesign(seed)
    assert not fyke("run", *arguments, status=3).records
    declined = fyke("repair", *arguments, stdin=b"n\n", status=3)
    assert "- css article.card" in declined.out
    assert "listings before: 0" in declined.out
    assert job.read_text(encoding) == text

    fyke("repair", *arguments, "--yes", status=0)
    assert in_order(fyke("run", *arguments, status=0).records) == in_order(good)
    for kept in ("# one for each product", "# with its sign", "{base}", "- reg /[\\d.]+/"):
        assert kept in job.read_text(encoding)


def test_a_job_that_never_ran_cannot_be_repaired(fyke, tmp_path):
    (tmp_path / "shop.yaml").write_text(JOB)
    assert "has no run" in fyke("repair", "shop.yaml", status=1).err
