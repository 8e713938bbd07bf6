"""A login's own requests."""

import pytest

from fyke import v1
from fyke_coordinator.logic.login_failure import site_message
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


async def test_a_failure_quotes_the_site_and_names_a_field_that_the_form_lacks(rig, site):
    form = FORM.replace('"user">', '"username"><input type="hidden" name="csrf">')
    www = site({"/login": form, "/enter": f'<p class="errornote">Enter your name.</p>{form}'})
    job = job_with_login(www)
    job["login"]["ok"] = "css a.logout"
    run = await rig.until(await rig.submit(job), lambda run: run.state == v1.RUN_STATE_PAUSED)
    assert run.obstacle == (
        f"the login failed: `css a.logout` found nothing on {www.url}/enter; "
        "the site says 'Enter your name.'; the form has no field `user`, but has `username`"
    )


async def test_with_no_ok_the_page_that_stays_shut_quotes_the_site(rig, site):
    refusal = f'<p class="error">Wrong name.</p>{FORM}'
    www = site({"/login": FORM, "/enter": refusal, "/": Reply(status=401)})
    run = await rig.run(job_with_login(www))
    detail = (await rig.why(run, www.url + "/")).problem.detail
    assert detail == "a new login does not open this page; the site says 'Wrong name.'"


ASKS = '<h1>Log in</h1><p class="alert">We use cookies</p><input type="password">'


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, ASKS + "<p>12:01<p role=alert>Wrong <b>password</b>.", "Wrong password."),
        (200, ASKS + "<font color=red>Falsches Kennwort</font>", "Falsches Kennwort"),
        (200, ASKS + "<div hidden><p class=error>Caps lock is on</div>", ""),
        (200, "<h1>Your account</h1><p>Balance: 12", ""),
        (403, "<h1>Forbidden</h1><p>CSRF check failed.", "Forbidden CSRF check failed."),
        (401, '{"detail": "No such account", "code": "x"}', "No such account"),
        (400, '{"username": ["Required."]}', "username: Required."),
        (200, '{"error": {"message": "Locked"}, "token": "abc"}', "Locked"),
        (401, '{"error": "Bad token eyJhbGciOi4.JIUzI1NiJ9"}', "Bad token ..."),
        (401, "<p>Not Open&amp;Sesame", "Not {secret.password}"),
        (401, "<p>Not OPEN&amp;<p>SESAME", ""),
        (401, f"<p>{'a ' * 97}Open&amp;Sesame", f"{'a ' * 97}{{secre..."),
    ],
)
def test_what_is_quoted_from_a_refused_login(status, body, said):
    media_type = "application/json" if body[0] == "{" else "text/html"
    page = v1.Page(status=status, body=body.encode(), media_type=media_type)
    before = v1.Page(body=ASKS.encode(), media_type="text/html")
    message = site_message(page, before, {"password": "Open&Sesame"})
    assert message == (said and f"the site says {said!r}")
