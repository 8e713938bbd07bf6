"""Cookie sessions that a running job uses, and the console's own sign-ins."""

import asyncio
import io

from fyke_console.access import SESSION_COOKIE
from tests.console.pages import book_job, book_list
from tests.support.programs import wait_until
from tests.support.site import Reply

TOKEN = "correct-horse-battery"


async def test_an_import_and_a_clear_reach_a_job_whose_site_renews_the_cookie(console, site):
    def renew(hit):
        sent = hit.headers["Cookie"]
        return Reply(
            "<h1>x</h1>", headers={"Set-Cookie": f"{sent}; Path=/"} if sent else {}, delay=0.05
        )

    async def bring(value):
        lines = (
            f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{value}\n127.0.0.1\tFALSE\t/\tFALSE\t9\told\t1\n"
        )
        form = {"name": "shop", "file": io.BytesIO(lines.encode())}
        return await console.send("POST", "/sessions/import", data=form)

    async def until_sent(cookie):
        def settled():
            return [hit.headers["Cookie"] for hit in shop.hits[-12:]] == [cookie] * 12

        await asyncio.to_thread(wait_until, settled, 60, f"requests with {cookie}")

    shop = site(default=renew)
    assert "Imported 1 cookie. Skipped 1 cookie that had expired" in (await bring("first")).text
    text = f"""
start: [{{url: "{shop.url}/{{n}}", vars: {{n: {{start: 1, end: 50000}}}}}}]
limits: {{rate: 0, per_host: 3}}
request: {{session: shop}}
rules: [{{fields: {{title: "css h1:text"}}}}]
"""
    await console.post("/new", name="job.yaml", text=text)
    await until_sent("sid=first")
    jar = await bring("second")
    await until_sent("sid=second")
    await console.press(jar, "Clear")
    await until_sent(None)
    assert "No cookies are stored" in (await console.get("/sessions")).text


async def test_signing_out_ends_a_copied_cookie_on_every_console_and_no_other(make_console, site):
    first, second = await make_console(token=TOKEN), await make_console("console", token=TOKEN)

    async def sign_in(console):
        await console.post("/sign-in", token=TOKEN)
        [cookie] = console.session.cookie_jar
        console.session.cookie_jar.clear()
        return {"Cookie": f"{SESSION_COOKIE}={cookie.value}"}

    async def statuses(cookie):
        path = "/jobs/job/download"
        return [(await each.get(path, headers=cookie)).status for each in (first, second)]

    await first.post("/sign-in", token=TOKEN)
    await first.run(book_job(site({"/": book_list()}).url))
    copied, kept, late = [await sign_in(each) for each in (first, second, second)]
    await second.send("POST", "/sign-out", headers=late)
    second.peers.local["coordinator"] = first.peers.coordinator
    assert await statuses(copied) == [200, 200]
    await first.send("POST", "/sign-out", headers=copied)
    assert await statuses(copied) == [401, 401]
    assert await statuses(kept) == [200, 200]
    # It was ended while no coordinator could be told.
    assert await statuses(late) == [401, 401]
