"""The commands, jobs and programs that the README and the guides show, run as they are written."""

import re
import sys

import pytest

from fyke import v1
from fyke.languages import compile_sources
from tests.support.programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_the_readme(demo, tmp_path):
    _, printed = demo.follow("README.md")
    assert len((tmp_path / "list.csv").read_text().splitlines()) == 1 + 6
    assert "books.stock is empty at `css .stock:text`" in printed
    assert len((tmp_path / "books.jsonl").read_text().splitlines()) == 6


def test_the_readme_links_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\((.*?)\)", (ROOT / "README.md").read_text())}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_tutorial(demo):
    pages, learned, tried, table, why, changes, replayed = demo.follow("docs/tutorial.md")
    assert len(pages.split()) == 8
    assert "css h1:text" in learned and '"price":12.5' in tried
    assert "Knots & Nets,8.99,23" in table
    assert "stock is empty" in why and "Disallow: /basket" in why
    assert changes.count("\n") == 1 and '"price":7.49' in changes and '"changed"' in changes
    assert replayed.count('"tags":["') == 6


def test_the_python_guide(demo, tmp_path):
    ((_, job),) = demo.blocks("README.md", "yaml")
    (tmp_path / "books.yaml").write_text(job)
    program = "\n".join(code for _, code in demo.blocks("docs/python.md", "python"))
    printed = demo.call(sys.executable, "-W", "error", "-c", program)
    assert "Low Water {'amount': 14.0" in printed and "True 200 text/html" in printed
    assert "[{'title': 'The Tide Tables'" in printed and printed.endswith("\n200\n")


def test_the_guide_to_scraping(demo):
    ((_, commands),) = demo.blocks("docs/auto.md", "sh")
    assert demo.call("bash", "-ec", commands).count('"title":') == 6
    ((_, program),) = demo.blocks("docs/auto.md", "python")
    assert demo.call(sys.executable, "-W", "error", "-c", program) == "6 The Tide Tables\n"


def test_the_job_for_scrapy_users(demo):
    assert demo.follow("docs/scrapy.md") == []
    assert demo.call("fyke", "run", "job.yaml").count('"shelf":"Estuary Books, page 2"') == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_whole_jobs_compile(page):
    text = page.read_text()
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.MULTILINE | re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        # The site has no page for a folder.
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
    if page.parent.name == "guides":
        return  # test_guides.py runs these jobs, with their input files.
    for code in re.findall(r"^```yaml\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if re.search("^start:", code, re.MULTILINE) and re.search("^rules:", code, re.MULTILINE):
            assert compile_sources([v1.Source(name="job.yaml", text=code)]).rules
