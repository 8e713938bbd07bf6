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
