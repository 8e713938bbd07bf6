"""PDFs, CSV replies, downloaded files and whole rows, in a crawl."""

import zlib
from pathlib import Path

import pytest

from fyke.runtime.settings import Settings
from fyke.steps import page as pages
from tests.coordinator.conftest import rig_on
from tests.support.pdfs import pdf_of, pdf_of_streams
from tests.support.site import Reply, redirect

pytest.importorskip("pypdfium2")

GOOD = pdf_of("First page\nCafé, 12 €", "Second page")
TEXT = "First page\nCafé, 12 €\n\nSecond page"


def typed(body, media_type="application/pdf"):
    return Reply(body, headers={"Content-Type": media_type})


def listing(site, files):
    return site({"/": "".join(f'<p><a href="{path}">{path}</a>' for path in files), **files})


def job(www, **field):
    fields = {"name": "css a:text", "value": field}
    rule = {"match": www.url + "/", "each": "css p", "fields": fields}
    return {"start": www.url + "/", "rules": [rule], "retry": {"attempts": 1}}


async def values(rig, run):
    return {each["name"]: each["value"] for each in await rig.records(run)}


async def cause(rig, run, url):
    return str(await rig.why(run, url))


def endless_drawing():
    """Under 1 MB that unpacks to 600 MB of text to draw."""
    packer, piece = zlib.compressobj(), b"BT /F 9 Tf (abcdefghij) Tj ET " * 100_000
    first = packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH)
    return pdf_of_streams(first + (packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH)) * 200)


async def test_each_bad_pdf_costs_one_page_and_says_why(rig, site, monkeypatch):
    monkeypatch.setattr(pages, "PDF_SECONDS", 0.3)
    good = {
        "/a.pdf": typed(GOOD),
        "/misnamed": typed(GOOD, "application/force-download"),
        "/as-html": typed(GOOD, "text/html"),
        "/padded": typed(b"\r\n\r\n" + GOOD, "text/html"),
        "/moved": redirect("/a.pdf"),
    }
    bad = {
        "/cut": (typed(GOOD[:-200]), "cut short"),
        "/junk": (typed(b"%PDF-1.4\n" + bytes(range(256)) + b"%%EOF"), "damaged"),
        "/scan": (typed(pdf_of("")), "may be a scan"),
        "/bomb": (typed(endless_drawing()), "or out of memory"),
        "/form": (typed("<html><form>Sign in</form>"), "the site gave something else"),
        "/image": (typed(b"\x89PNG\r\n\x1a\n", "image/png"), "image/png is not a type"),
    }
    www = listing(site, {path: reply for path, (reply, _) in bad.items()} | good)
    run = await rig.run(job(www, **{"from": "css a", "steps": "pdf"}))
    assert await values(rig, run) == dict.fromkeys(good, TEXT) | dict.fromkeys(bad)
    assert run.counts.failed == len(bad) and run.losses
    for path, (_, words) in bad.items():
        assert words in await cause(rig, run, www.url + path)


async def test_a_from_page_that_rules_cannot_read_is_a_loss_and_a_link_is_not(rig, site):
    www = listing(site, {"/late.pdf": typed(GOOD), "/page": "<h1>A</h1>"})
    # The PDF is skipped as a link before any record needs it.
    www.routes["/first"] = '<a href="/late.pdf"></a><a href="/other.pdf"></a><a href="/slow"></a>'
    www.routes["/slow"], www.routes["/other.pdf"] = Reply('<a href="/">', delay=0.2), typed(GOOD)
    asked = job(www, **{"from": "css a", "steps": "css h1:text"})
    asked["rules"].append({"match": ["*/first", "*/slow"], "follow": "css a"})
    run = await rig.run(asked | {"start": www.url + "/first"})
    assert await values(rig, run) == {"/late.pdf": None, "/page": "A"}
    assert (run.counts.failed, run.counts.skipped) == (1, 1)
    assert "except with the `pdf` step" in await cause(rig, run, www.url + "/late.pdf")


async def test_only_the_rules_with_the_pdf_step_take_a_pdf(rig, site):
    www = listing(site, {"/a.pdf": typed(GOOD), "/b": typed(GOOD)})
    rules = [
        {"follow": "css a", "table": "pages", "fields": {"url": "url", "raw": "reg /PDF|href/"}},
        {"match": "*.pdf", "table": "files", "fields": {"text": "pdf"}},
    ]
    run = await rig.run({"start": www.url + "/", "rules": rules})
    assert [each.get("text") or each["raw"] for each in await rig.records(run)] == ["href", TEXT]
    assert (run.counts.skipped, list(run.losses)) == (1, [])


@pytest.fixture
async def rig(tmp_path, quick_retries):
    async with rig_on(Settings(state=tmp_path / "state", allow_output=(str(tmp_path),))) as made:
        yield made


async def test_a_record_holds_the_paths_of_its_files(rig, site, tmp_path):
    files = {"/a.pdf": typed(GOOD), "/moved": redirect("/a.pdf"), "/bad": Reply(status=500)}
    www, folder = listing(site, files), str(tmp_path / "files")
    run = await rig.run(job(www, steps="css a", download=folder))
    paths = await values(rig, run)
    assert paths["/bad"] is None and run.counts.failed == 1
    assert paths["/moved"] == paths["/a.pdf"] and Path(paths["/a.pdf"]).read_bytes() == GOOD
    www.routes["/index"] = '<a href="/">'
    field = {"from": "css a", "steps": "css a", "many": True, "download": folder}
    asked = {"name": "many", "start": www.url + "/index", "rules": [{"fields": {"all": field}}]}
    (record,) = await rig.records(await rig.run(asked | {"retry": {"attempts": 1}}))
    assert record["all"] == [paths["/a.pdf"], paths["/a.pdf"], None]


async def test_a_csv_reply_with_a_broken_row_is_lost_whole(rig, site):
    replies = {
        "/latin": typed("name;city\nZoë;Köln\n".encode("latin-1"), "text/csv; charset=latin1"),
        "/tabs": typed("name\tcity\r\nAl\t\r\n".encode("utf-16"), "application/vnd.ms-excel"),
        "/broken": typed("name,city\nBo,Rome\nCy,Paris\nSmith, Di,Oslo\n", "text/csv"),
    }
    www = site(replies)
    run = await rig.run({"start": [www.url + path for path in replies], "rules": [{"each": "csv"}]})
    found = {each["name"]: each["city"] for each in await rig.records(run)}
    assert (found, run.counts.failed) == ({"Zoë": "Köln", "Al": None}, 1)
    assert "CSV line:4: 3 cells under 2 column names" in await cause(rig, run, www.url + "/broken")
