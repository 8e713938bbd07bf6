"""A login's own requests."""

import pytest

from fyke import v1
from tests.coordinator.conftest import page_job
from tests.support.site import Reply

FORM = '<form method="post" action="/enter"><input name="user"></form>'


def job_with_login(www):
    steps = [{"url": www.url + "/login?from=home"}, {"submit": "css form", "form": {"user": "me"}}]
    return page_job(www, login={"steps": steps})


async def test_a_form_is_sent_from_its_page_as_a_browser_would(rig, site):
    www = site({"/login": FORM, "/enter": "in", "/": "<h1>home</h1>"})
    await rig.run(job_with_login(www))
    (headers,) = [hit.headers for hit in www.hits if hit.method == "POST"]
    assert (headers["Origin"], headers["Referer"]) == (www.url, www.url + "/login?from=home")


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (403, 1)])
async def test_only_a_passing_failure_is_tried_again(rig, site, status, tries):
    www = site({"/login": FORM, "/enter": Reply(status=status)})
    run = await rig.submit(job_with_login(www))
    run = await rig.until(run, lambda run: run.state == v1.RUN_STATE_PAUSED)
    assert run.obstacle == f"the login failed: step 2: {www.url}/enter answered {status}"
    assert www.counts == {"/login?from=home": tries, "/enter": tries}


@pytest.mark.parametrize("kind", ["login", "a start's session"])
async def test_a_session_stays_on_one_proxy_of_a_pool(rig, site, kind):
    page = FORM + "<h1>page</h1>" + "".join(f'<a href="/{n}">' for n in range(6))
    www, proxies = site(), [site(default=page), site(default=page)]
    job = job_with_login(www)
    if kind != "login":
        job = page_job(www) | {"start": [{"url": www.url, "request": {"session": "me"}}]}
    run = await rig.run(job | {"request": {"proxy": [each.url for each in proxies]}})
    assert run.counts.records == 7
    assert sorted(bool(each.hits) for each in proxies) == [False, True]
