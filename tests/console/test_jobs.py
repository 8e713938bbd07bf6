import csv
import io
import json
import sqlite3
import threading

import pytest

from fyke import v1
from fyke.languages import compile_sources
from tests.console.pages import BOOKS, book_job, book_list
from tests.support.site import Reply


async def stored_job(console, name="job"):
    asked = v1.GetJobRequest(name=name, with_files=True)
    return await console.peers.coordinator.get_job(asked)


async def test_an_empty_console_says_what_to_do_next(console):
    for path, words in {
        "/": "No jobs yet",
        "/schedules": "Nothing is scheduled",
        "/registry": "No rules are published",
        "/sessions": "No cookies are stored",
        "/cluster": "all healthy",
    }.items():
        await console.until(path, words)


async def test_a_run_shows_its_failures_by_reason_and_host_and_its_fill_rates(console, site):
    links = '<a href="/bad">b</a><a href="/plain">p</a><a href="http://other.test/">o</a>'
    shop = site({"/": f"<h1>Home</h1>{links}", "/plain": "<p>x</p>", "/bad": Reply("", 400)})
    rules = "rules: [{follow: 'css a:[href]', fields: {title: 'css h1:text', at: url}}]"
    overview = await console.run(f"start: [{shop.url}/]\nlimits: {{rate: 0}}\n{rules}")
    assert "finished with losses" in overview.text
    for row in (["title", "", "50%"], ["failed", "HTTP status", "1"], ["127.0.0.1", "0", "2", "1"]):
        assert row in overview.rows()
    assert overview.tree.select(".chart polyline.done")

    failed = await console.get(overview.link("HTTP status"))
    assert [row[:3] for row in failed.rows()] == [[f"{shop.url}/bad", "failed", "400"]]
    why = await console.get(failed.link(shop.url))
    assert f"Reached from {shop.url}/" in why.text
    empty = await console.get("/jobs/job/why", params={"url": f"{shop.url}/plain"})
    assert empty.rows()[0][2] == "css h1:text"
    for url, words in {f"{shop.url}/x": "never saw", "javascript:x": "not a web address"}.items():
        assert words in (await console.get("/jobs/job/why", params={"url": url})).text

    shop.routes["/bad"] = "<h1>Mended</h1>"
    await console.press(overview, "Retry failed")
    await console.finished("job")
    history = await console.get("/jobs/job/runs")
    assert [(row[0], row[5]) for row in history.rows()] == [("Run 2", "0"), ("Run 1", "1")]
    first = await console.get(history.link("Run 1"))
    assert first.link("Records") == "/jobs/job/records?run=1"


async def test_pause_resume_cancel_and_delete(console, site):
    release = threading.Event()
    shop = site(default=lambda hit: release.wait(60) and "<p>")
    screen = await console.post("/new", name="job.yaml", text=book_job(shop.url))
    for button, state in [("Pause", "paused"), ("Resume", "running"), ("Cancel run", "cancelled")]:
        screen = await console.press(screen, button)
        assert screen.texts(".heading .badge") == [state]
    release.set()
    gone = await console.press(await console.get("/jobs/job/definition"), "Delete this job")
    assert "No jobs yet" in gone.text


async def test_records_are_paged_and_downloaded_whole(console, site, tmp_path):
    books = [(f"=Book {number}", number) for number in range(150)]
    await console.run(book_job(site({"/": book_list(books)}).url))
    pages = [await console.get("/jobs/job/records")]
    while following := pages[-1].link("Next"):
        pages.append(await console.get(following))
    assert [row[0] for page in pages for row in page.rows()] == [title for title, _ in books]
    assert len(pages) == 3
    assert (await console.get(pages[2].link("Previous"))).rows() == pages[1].rows()

    lines = await console.get(pages[1].link("JSON Lines"))
    assert lines.headers["Content-Disposition"].endswith("job-1.jsonl")
    assert [json.loads(line)["price"] for line in lines.body.splitlines()] == list(range(150))
    sheet = (await console.get(pages[0].link("CSV"))).body.decode("utf-8-sig")
    titles = [row["title"] for row in csv.DictReader(io.StringIO(sheet))]
    assert len(titles) == 150 and not titles[0].startswith("=")
    (tmp_path / "got.db").write_bytes((await console.get(pages[0].link("SQLite"))).body)
    assert sqlite3.connect(tmp_path / "got.db").execute("select count(*) from job").fetchone() == (
        150,
    )


async def test_a_bad_job_comes_back_with_its_line_marked(console):
    text = "start: [http://127.0.0.1:1/]\nrules:\n  - fields:\n      title: csss h1\n"
    screen = await console.post("/new", name="job.yaml", text=text.replace("\n", "\r\n"))
    assert (screen.status, "job.yaml:4:" in screen.text) == (400, True)
    assert screen.tree.select_one(".editor").attr("data-error-line") == "4"
    assert screen.form("Save and run")[1]["text"] == text


async def test_a_new_job_replaces_another_only_when_told_to(console):
    first, second = (book_job(f"http://127.0.0.1:{port}") for port in (1, 2))
    await console.post("/new", name="job.yaml", text=first, mode="store")
    refused = await console.post("/new", name="job.yaml", text=second, mode="store")
    assert (refused.status, (await stored_job(console)).sources[0].text) == (409, first)
    replaced = await console.press(refused, "Replace it")
    assert "has not run yet" in replaced.text
    assert (await stored_job(console)).sources[0].text == second


async def test_uploads_and_params_outlast_an_edit_and_a_schedule(console, site):
    shop = site(default=book_list())
    text = book_job("", "params: {base: 'http://127.0.0.1:1'}")
    text = text.replace('["/"]', '[{csv: rows.csv, url: "{base}/{id}"}]')
    files = {"job.yaml": ("\ufeff" + text).replace("\n", "\r\n").encode(), "rows.csv": b"id\n7\n"}
    await console.run("", params=f"base={shop.url}", files=files)
    assert shop.counts == {"/7": 1}

    form = await console.get("/jobs/job/definition")
    listed = await console.press(form, "Set the schedule", cron="0 6 * * *", tz="Europe/Berlin")
    assert listed.rows()[0][2:4] == ["0 6 * * *", "Europe/Berlin"]
    assert "changed meanwhile" in (await console.press(form, "Save only")).text
    form = await console.get("/jobs/job/definition")
    assert (await console.press(form, "Set the schedule", cron="often")).status == 400
    await console.press(form, "Save and run")
    await console.finished("job")
    assert shop.counts == {"/7": 2}
    assert "Nothing is scheduled" in (await console.press(form, "Remove")).text
    assert "# one a book" in (await stored_job(console)).sources[0].text


async def test_a_job_of_several_files_in_the_workbench_and_on_a_schedule(console, site):
    shop = site({"/": book_list(), **{f"/b/{n}": f"<h1>Book {n}</h1>" for n in range(4)}})
    files = {
        "news.feed": f"##request\n[address]\n{shop.url}/\n\n##extract\ncss h3 a[href]\n",
        "book.rule": "##rule\n[wildcard]\n*/b/*\n\n##extract\n[meta]\n#title\ncss h1:text\n",
    }
    await console.run("", "news", files={name: text.encode() for name, text in files.items()})
    edited = files["book.rule"].replace("#title", "#name")
    asked = {"job": "news", "file": "book.rule", "name": "book.rule", "text": edited}
    asked["version"] = (await stored_job(console, "news")).version
    assert await console.ask("run", **asked) == {"location": "/jobs/news"}
    await console.finished("news")
    records = await console.get("/jobs/news/records")
    assert (records.texts("thead th")[0], len(records.rows())) == ("name", 4)

    before = (await stored_job(console, "news")).job
    form = await console.get("/jobs/news/definition")
    await console.press(form, "Set the schedule", cron="0 6 * * *")
    after = (await stored_job(console, "news")).job
    assert (after.schedule.cron, after.rules) == ("0 6 * * *", before.rules)


async def test_running_from_the_workbench_asks_before_it_replaces_a_job(console, site):
    page = await console.ask("page", url=site({"/": book_list()}).url)
    asked = {"name": "job.ruiji", "text": "[meta]\n#title\ncss h1:text", "page": page["page"]}
    await console.ask("run", **asked)
    await console.finished("job")
    assert (await console.get("/jobs/job/records")).rows()[0][0] == "All books"
    refused = await console.ask("run", **asked)
    assert "already" in refused["question"]
    agreed = await console.ask("run", **asked, answers=list(refused["choices"]))
    assert agreed == {"location": "/jobs/job"}


async def test_a_job_that_came_without_text_is_shown_as_yaml(console):
    job = compile_sources([v1.Source(name="job.yaml", text=book_job("http://127.0.0.1:1"))])
    await console.peers.coordinator.submit_job(
        v1.SubmitJobRequest(job=job, mode=v1.SUBMIT_MODE_STORE)
    )
    await console.press(await console.get("/jobs/job/definition"), "Save only")
    stored = await stored_job(console)
    assert (stored.job, len(stored.sources)) == (job, 1)


@pytest.mark.parametrize("in_registry", [False, True])
async def test_drift_leads_to_a_repair_that_waits_to_be_accepted(console, site, in_registry):
    books = [(f"{title} {number}", price + number) for title, price in BOOKS for number in range(9)]
    shop = site({"/": book_list(books)})
    text = book_job(shop.url)
    if in_registry:
        await console.ask("publish", name="job.yaml", text=text, entry="books")
        text = f"start: [{shop.url}/]\nlimits: {{rate: 0}}\nrules_from: books"
    overview = await console.run(text)
    shop.routes["/"] = book_list(books, price="cost")
    await console.press(overview, "Run again")
    await console.finished("job")
    overview = await console.get("/jobs/job")
    assert ["job.price", "100%", "0%"] in [row[:3] for row in overview.rows()]

    offer = await console.get(overview.link("Repair the rules"))
    proposal = await console.press(offer, "Propose a repair")
    assert ".cost" in "".join(proposal.texts(".added")), proposal.text
    assert ".cost" not in str(await stored_job(console))
    await console.press(proposal, "Accept and run")
    await console.finished("job")
    assert ["price", "", "100%"] in (await console.get("/jobs/job")).rows()
    assert "changed meanwhile" in (await console.press(proposal, "Accept")).text


async def test_wrong_addresses_get_a_clear_answer(console, site):
    await console.run(book_job(site({"/": book_list()}).url))
    wanted = {
        "/jobs/other": 404,
        "/jobs/%00/records": 400,
        "/jobs/job?run=9": 404,
        "/jobs/job?run=-1": 400,
        f"/jobs/job/records?page={10**30}": 400,
        "/jobs/job/records?field=title&test=99": 400,
        "/jobs/job/records?field=%00&sort=%ff&q=%00": 200,
        "/jobs/job/urls?sort=spec": 400,
        "/jobs/job/screenshot?url=http://a.test/": 404,
        "/jobs/job/records?page=99&table=%ff": 200,
        "/jobs/job/urls?state=99": 400,
        "/jobs/job/urls?page=x": 400,
        "/jobs/job/download?format=exe": 400,
        "/jobs/job/pause": 405,
        "/registry/none": 404,
        "/workbench?job=none": 404,
        "/static/..%2fapp.py": 404,
    }
    assert {path: (await console.get(path)).status for path in wanted} == wanted


async def test_cookie_values_stay_hidden(console):
    cookies = b"shop.test\tFALSE\t/\tTRUE\t0\tsid\tvery-secret\n"
    form = {"name": "a/b c", "file": io.BytesIO(cookies)}
    jar = await console.send("POST", "/sessions/import", data=form)
    assert jar.rows() == [["shop.test", "/", "sid", "hidden", "with the session", "Secure"]]
    assert b"very-secret" not in jar.body
    assert (await console.get("/sessions")).rows()[0][:2] == ["a/b c", "1"]
    assert "No cookies are stored" in (await console.press(jar, "Clear")).text


async def test_a_jobs_changes_are_shown_and_a_replay_does_not_hide_its_run(make_console, site):
    console = await make_console(egress="127.0.0.2")
    shop = site({"/": book_list()})
    text = book_job(shop.url, "archive: true") + "    key: title\n"
    await console.run(text + "  - {table: home, fields: {title: 'css h1:text'}}")
    shop.routes["/"] = book_list([("Attic", 1), *BOOKS[1:]])
    await console.post("/jobs/job/start")
    await console.finished("job")
    replay = v1.SubmitJobRequest(name="job", replay=v1.REPLAY_SOURCE_ARCHIVE)
    await console.peers.coordinator.submit_job(replay)
    await console.finished("job", 3)

    history = await console.get("/jobs/job/runs")
    assert "Run 2 · started" in history.text
    changes = await console.get(history.link("1 changed"))
    assert [row[:3] for row in changes.rows()] == [["changed", "Attic", "51.77 → 1.0"]]
    await console.until("/cluster", lambda screen: ["127.0.0.2", "", "1", "0"] in screen.rows())


async def test_a_job_file_may_be_uploaded_as_utf_16(console):
    text = book_job("http://127.0.0.1:1")
    await console.post("/new", mode="store", files={"job.yaml": text.encode("utf-16")})
    assert (await stored_job(console)).sources[0].text == text
