"""With no `expired`, the usual signs of an ended session bring a new login."""

import itertools

import pytest

from fyke_coordinator.logic.login import LoginPages
from tests.coordinator.conftest import links
from tests.support.site import Reply, redirect

FORM = "<h1>Sign in</h1><form method=post><input name=user><input type=password name=pw>"
SIGNS = {
    "redirect": redirect("/door?next=%2Fp%2F1"),
    "usual address": redirect("/users/sign_in"),
    "status": Reply(status=401),
    "form": FORM,
}


class Members:
    """Twelve pages behind a login, whose first session ends after four of them."""

    def __init__(self, site, sign):
        self.sign, self.logins, self._served = sign, 0, itertools.count()
        self.www = site({"/door": self._door}, default=self._page)

    def _door(self, hit):
        if hit.method == "GET":
            return FORM
        self.logins += 1
        return Reply("welcome", headers={"Set-Cookie": f"id={self.logins}"})

    def _page(self, hit):
        ended = self.logins == 1 and next(self._served) > 4
        if ended or hit.headers["Cookie"] != f"id={self.logins}":
            return self.sign
        return links(*(f"/p/{n}" for n in range(12)), "/door", title=hit.path)

    def job(self):
        steps = [
            {"url": self.www.url + "/door"},
            {"submit": "css form", "form": {"user": "me", "pw": "x"}},
        ]
        rules = [{"follow": "css a"}, {"match": "*/p/*", "fields": {"title": "css h1:text"}}]
        return {"start": [self.www.url], "login": {"steps": steps}, "rules": rules}


@pytest.mark.parametrize("sign", SIGNS)
async def test_an_ended_session_brings_one_new_login(rig, site, sign):
    members = Members(site, SIGNS[sign])
    run = await rig.run(members.job())
    assert await rig.values(run, "title") == sorted(f"/p/{n}" for n in range(12))
    assert members.logins == 2 and not run.losses


def test_a_login_page_is_known_by_its_path_and_the_parameters_that_name_it():
    pages = LoginPages()
    for url in ("/", "/index.php?title=Login&returnto=Main", "/auth/?next=/home"):
        pages.add("https://a.example" + url)
    known = ("/index.php?returnto=X&title=Login", "/auth?next=/p/1")
    others = ("/", "/index.php?title=Lamp", "/auth/help")
    assert [path for path in (*known, *others) if "https://a.example" + path in pages] == [*known]
