"""Nothing is overwritten unasked, and what is saved is what runs."""

import threading

import pytest

from fyke import v1
from fyke.errors import ConflictError
from tests.console.pages import book_job, book_list

TEXT = book_job("http://127.0.0.1:1", "params: {size: s}")


async def stored(console, name="job"):
    return await console.peers.coordinator.get_job(v1.GetJobRequest(name=name, with_files=True))


async def test_the_services_refuse_a_version_that_is_not_theirs(console):
    coordinator, registry = console.peers.coordinator, console.peers.registry
    sources = [v1.Source(name="job.yaml", text=TEXT)]

    async def save(version, size):
        asked = v1.SubmitJobRequest(sources=sources, params={"size": size}, replace=True)
        asked.mode, asked.expected_version = v1.SUBMIT_MODE_STORE, version
        await coordinator.submit_job(asked)
        return (await stored(console)).version

    first = await save("", "s")
    second = await save(first, "m")
    for outdated, words in {"": "already", first: "changed meanwhile"}.items():
        with pytest.raises(ConflictError, match=words):
            await save(outdated, "l")
    assert (await stored(console)).job.params["size"] == "m"
    await coordinator.delete_job(v1.DeleteJobRequest(name="job"))
    with pytest.raises(ConflictError, match="deleted"):
        await save(second, "l")

    for expected in (0, 1):
        await registry.put_rules(v1.PutRulesRequest(sources=sources, expected_version=expected))
    for expected in (0, 1, 3):
        with pytest.raises(ConflictError, match="is at version 2"):
            await registry.put_rules(v1.PutRulesRequest(sources=sources, expected_version=expected))


async def test_an_older_tab_has_to_ask_each_time(console):
    await console.post("/new", name="job.yaml", text=TEXT, mode="store")
    older, version = await console.get("/jobs/job/definition"), (await stored(console)).version
    await console.press(older, "Save only", params="size=m")
    refused = await console.press(older, "Save only", text=TEXT.replace("h3", "h2"))
    assert (refused.status, refused.texts(".added td")) == (409, ["+ title: css h2:text"])
    asked = {"job": "job", "name": "job.yaml", "text": TEXT, "version": version}
    assert "changed meanwhile" in (await console.ask("run", **asked))["question"]
    assert (await stored(console)).job.params["size"] == "m"
    # The agreement is to one version, and not to whatever comes after it.
    await console.press(await console.get("/jobs/job/definition"), "Save only", params="size=l")
    refused = await console.press(refused, "Overwrite the newer version")
    assert refused.status == 409
    await console.press(refused, "Overwrite the newer version")
    assert "h2" in (await stored(console)).sources[0].text


async def test_publishing_asks_before_it_replaces_other_rules(console):
    asked = {"name": "job.yaml", "text": TEXT, "entry": "books"}
    await console.ask("publish", **asked)
    refused = await console.ask("publish", **asked)
    assert "exist already" in refused["question"]
    assert (await console.ask("publish", **asked, answers=[*refused["choices"]]))["version"] == "2"
    outdated = await console.ask("publish", **asked, rules="books", version="1")
    assert "changed meanwhile" in outdated["question"]


async def test_an_upload_replaces_the_text_and_files_outlast_a_refusal(console):
    text = TEXT.replace('["http://127.0.0.1:1/"]', "[{csv: a.csv, url: 'http://127.0.0.1:1/{id}'}]")
    await console.post("/new", name="job.yaml", text=text, mode="store", files={"a.csv": b"id\n1"})
    files = {"shop.yaml": text.replace("css h3", "csss h2").encode(), "a.csv": b"id\n2"}
    asked = await console.press(await console.get("/jobs/job/definition"), "Save only", files=files)
    refused = await console.press(asked, "Replace job.yaml")
    assert refused.status == 400
    mended = refused.form("Save only")[1]["text"].replace("csss", "css")
    await console.press(refused, "Save only", text=mended)
    job = (await stored(console)).job
    assert [rule.fields[0].first_of[0].steps for rule in job.rules] == [["css h2:text"]]
    assert job.files == {"a.csv": b"id\n2"}


@pytest.mark.parametrize(
    ("choice", "scheduled"), [("Stop scheduling job", ["shop"]), ("Keep both", ["job", "shop"])]
)
async def test_a_new_name_asks_about_the_old_schedule(console, choice, scheduled):
    text = TEXT + "schedule: {cron: 0 6 * * *}\n"
    await console.post("/new", name="job.yaml", text=text, mode="store")
    form = await console.get("/jobs/job/definition")
    await console.press(await console.press(form, "Save only", text=f"name: shop\n{text}"), choice)
    jobs = (await console.peers.coordinator.list_jobs(v1.ListJobsRequest())).jobs
    assert [job.name for job in jobs if job.next_run.seconds] == scheduled


async def test_resume_asks_which_rules_after_a_save(console, site):
    release = threading.Event()
    text = book_job(site(default=lambda hit: release.wait(120) and book_list()).url)
    waiting = await console.press(await console.post("/new", name="job.yaml", text=text), "Pause")
    waiting = await console.press(await console.press(waiting, "Resume"), "Pause")
    form = await console.get("/jobs/job/definition")
    await console.press(form, "Save only", text=text.replace("title:", "name:"))
    asked = await console.press(waiting, "Resume")
    assert (asked.status, asked.texts(".heading .badge")) == (409, ["paused"])
    assert asked.texts(".added td") == ["+ name: css h3:text"]
    await console.press(asked, "Resume with the saved job")
    run = await console.peers.coordinator.get_run(v1.GetRunRequest(run=v1.RunRef(job="job")))
    assert (run.run.ref.number, run.job.rules[0].fields[0].name) == (1, "name")
    assert run.run.state == v1.RUN_STATE_RUNNING
    release.set()
