"""Logins and next links send forms as a browser does."""

import email
import json
import os
import re
from urllib.parse import parse_qsl

import pytest

from tests.support.site import Reply


def run(fyke, tmp_path, env=None, **job):
    (tmp_path / "job.json").write_text(json.dumps({"limits": {"rate": 0}, **job}))
    return fyke("run", "job.json", env=env)


def parts_of(hit):
    head = f"Content-Type: {hit.headers['Content-Type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_payload(decode=True).decode(),
        )
        for part in email.message_from_bytes(head + hit.body).get_payload()
    ]


FORMS = {
    "/get": '<form action="/login?old=1"><input name=user><input name=k value="a b">'
    "<input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>"
    "<select name=s><option> x \n y </select></form>",
    "/self?old=1": "<form><input name=user><input type=image name=go></form>",
    "/multipart": """<form method=post action=/parts?keep=1 enctype="Multipart/Form-Data">
        <input name=user><button name=do value=in></button><input type=file name=photo>
        <textarea name=note>é\n--b</textarea><input name=off disabled></form>""",
    "/override": """<form method=post action=/plain id=f><input name=user></form>
        <button form=f formenctype=text/plain></button><input form=f name=k value=1>""",
    "/legacy": Reply(
        '<form method=post action=/gbk><input name=user><input type=submit name=s value="登录">'
        "<input type=hidden name=_charset_></form>".encode("gbk"),
        headers={"Content-Type": "text/html; charset=gbk"},
    ),
}


def test_a_login_sends_each_kind_of_form_as_a_browser_would(fyke, site, tmp_path):
    shop = site(FORMS, default="<h1>In</h1>")
    steps = []
    for path in FORMS:
        steps += [shop.url + path, {"submit": "css form", "form": {"user": "{secret.user}"}}]
    steps.append(
        {"url": f"{shop.url}/own", "form": {"a": 1}, "content_type": "multipart/form-data"}
    )
    done = run(
        fyke,
        tmp_path,
        env={"FYKE_SECRET_USER": "ann&co-7731"},
        start=shop.url,
        login={"steps": steps},
        rules=[{"fields": {"title": "css h1:text"}}],
    )
    assert done.status == 0, done.err
    hits = {hit.path: hit for hit in shop.hits}
    assert "/login?user=ann%26co-7731&k=a+b&r=2&s=x+y" in hits
    assert "/self?user=ann%26co-7731&go.x=0&go.y=0" in hits
    assert parts_of(hits["/parts?keep=1"]) == [
        ("user", None, "ann&co-7731"),
        ("do", None, "in"),
        ("photo", "", ""),
        ("note", None, "é\r\n--b"),
    ]
    assert hits["/plain"].headers["Content-Type"] == "text/plain"
    assert hits["/plain"].body == b"user=ann&co-7731\r\nk=1\r\n"
    assert hits["/gbk"].body == b"user=ann%26co-7731&s=%B5%C7%C2%BC&_charset_=GBK"
    assert parts_of(hits["/own"]) == [("a", None, "1")]


LAST = 7


def call(target, argument=""):
    return f"javascript:__doPostBack('{target}','{argument}')"


def numbered(page):
    """A GridView's pager, which shows three numbers at a time."""
    first = (page - 1) // 3 * 3 + 1
    return "".join(
        f'<a href="{call("grid", "Page$" + str(n))}">{n if first <= n < first + 3 else "..."}</a>'
        for n in range(max(1, first - 1), min(LAST, first + 3) + 1)
        if n != page
    )


def by_control(page):
    """A DataGrid's pager, whose calls name a control and no page."""
    first = (page - 1) // 3 * 3 + 1
    return "".join(
        f'<a href="{call("grid$ctl" + str(n))}">{n if first <= n < first + 3 else "..."}</a>'
        for n in range(max(1, first - 1), min(LAST, first + 3) + 1)
        if n != page
    )


WITH_OPTIONS = (
    "javascript:WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("
    "&quot;next&quot;, &quot;&quot;, true, &quot;&quot;, &quot;&quot;, false, true))"
)
PAGERS = {
    "next": lambda page: f'<a href="{call("grid", "Page$Next")}">Next</a>' * (page < LAST),
    "never-ends": lambda page: "<a href=javascript:__doPostBack(%27next%27,%27%27)>More</a>",
    "numbers": numbered,
    "controls": by_control,
    "mixed": lambda page: "<a href=/mixed/>First</a>" + numbered(page),
    "options": lambda page: f'<a href="{WITH_OPTIONS}">Next</a>' * (page < LAST),
    "onclick": lambda page: f'<a href=# onclick="{call("next")[11:]};return false">Next</a>',
    "button": lambda page: f"<input type=submit name=on value=Next {'disabled' * (page == LAST)}>",
}


def aspx(hit):
    """A page whose state, like ASP.NET's encrypted one, differs each time."""
    sent, page = dict(parse_qsl(hit.body.decode(), keep_blank_values=True)), 1
    if hit.method == "POST":
        if sent["size"] != "2" or "search" in sent or sent["__EVENTVALIDATION"] != "a+/=":
            return Reply("Invalid postback", 400)
        named = re.search(r"\d+", sent["__EVENTTARGET"] + sent["__EVENTARGUMENT"])
        page = int(named[0]) if named else min(LAST, int(sent["__VIEWSTATE"][0]) + 1)
    name = hit.path.split("/")[1]
    return f"""<form method=post action="./list.aspx?c=1"><input type=hidden name=__EVENTTARGET>
        <input type=hidden name=__EVENTARGUMENT><input type=submit name=search>
        <input type=hidden name=__VIEWSTATE value={page}{os.urandom(8).hex()}>
        <input type=hidden name=__EVENTVALIDATION value="a+/="><select name=size><option>2</select>
        <ul><li>{name} {page}</ul><p>{PAGERS[name](page)}</p></form>"""


@pytest.mark.parametrize("place", ["rule", "attribute", "start", "merge"])
def test_a_postback_pager_gives_each_page_once(fyke, site, tmp_path, place):
    shop = site(default=aspx)
    names = [name for name in PAGERS if place != "attribute" or name not in ("onclick", "button")]
    starts = [{"url": f"{shop.url}/{name}/"} for name in names]
    rule, link = {"each": "css li", "fields": {"items": "css :text"}}, "css p > *"
    if place == "start":
        starts = [start | {"next": link} for start in starts]
    elif place == "merge":
        rule = {"fields": {"items": {"steps": "css li:text", "many": True}}}
        rule["next"] = {"link": link, "merge": "items"}
    else:
        rule["next"] = link if place == "rule" else "css p a:[href]"
    done = run(fyke, tmp_path, start=starts, rules=[rule])
    assert done.status == 0, done.err
    found = [record["items"] for record in done.records]
    found = [item for items in found for item in items] if place == "merge" else found
    assert sorted(found) == sorted(f"{name} {n}" for name in names for n in range(1, LAST + 1))


def test_a_later_run_knows_a_postbacks_page_again(fyke, site, tmp_path):
    shop = site(default=aspx)
    rule = {"each": "css li", "key": "item", "fields": {"item": "css :text"}, "next": "auto"}
    assert len(run(fyke, tmp_path, start=f"{shop.url}/next/", rules=[rule]).records) == LAST
    shop.hits.clear()
    shop.default = lambda hit: aspx(hit).replace("next 3", "sold 3")
    events = fyke("run", "job.json", "--changes", status=0).records
    assert {each["item"]: each["_change"] for each in events} == {
        "next 3": "removed",
        "sold 3": "added",
    }
    assert shop.counts.total() == LAST


def test_a_next_link_with_another_script_says_so(fyke, site, tmp_path):
    pages = {
        "/script": '<h1>1</h1><a href="javascript:goPage(2)">Next</a>',
        "/last": '<h1>1</h1><a class="disabled" href="javascript:void(0);">Next</a>',
    }
    shop = site(pages)
    rule = {"fields": {"n": "css h1:text"}, "next": "css a:[href]"}
    summary = run(fyke, tmp_path, start=[shop.url + path for path in pages], rules=[rule]).err
    assert f"{shop.url}/script: the next link runs a script: javascript:goPage(2)" in summary
    assert "/last" not in summary
