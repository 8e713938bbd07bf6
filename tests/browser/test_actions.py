"""Actions and click paging on pages of many builds. One Chromium serves the whole module."""

import json
from urllib.parse import parse_qs

import pytest
import pytest_asyncio

from fyke.runtime.settings import Settings
from tests.fetcher.support import Crawling, fetching, reason
from tests.languages.support import compiled
from tests.support.scripted import require_chromium
from tests.support.site import Reply, redirect

pytestmark = pytest.mark.asyncio(loop_scope="module")

JSON = {"Content-Type": "application/json"}
ROWS = "each: css li, fields: {n: {steps: xpath text(), type: int}}"
HELPERS = """<!doctype html><style>li {height: 50px}</style><ul id=list></ul><script>
const range = (from, to) => Array.from({length: to - from}, (_, index) => from + index);
const rows = numbers => numbers.map(number => `<li>${number}</li>`).join("");
const add = numbers => list.insertAdjacentHTML("beforeend", rows(numbers));
const show = numbers => list.innerHTML = rows(numbers);
const load = async page => (await fetch(`/api?page=${page}`)).json();
let page = 0</script>"""


def api(hit):
    page = int(hit.path.rpartition("=")[2])
    return Reply(json.dumps(list(range(page * 3, min(page * 3 + 3, 9)))), headers=JSON)


def page_with(script, markup="<button id=go>More</button>"):
    return f"{HELPERS}{markup}<script>{script}</script>"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def fetcher():
    require_chromium()
    async with fetching(Settings(allow_net=("127.0.0.0/30",)), ["fetcher", "extractor"]) as fetch:
        yield fetch.peers.fetcher


@pytest.fixture
def crawl(fetcher, site):
    async def crawl(page, request="", rule=ROWS, routes=None, **access):
        crawl.site = www = site({"/": page, "/api": api, **(routes or {})})
        text = f"start: {www.url}\nrequest: {{{request}}}\nrules: [{{{rule}}}]"
        async with Crawling(fetcher, compiled("job.yaml", text), **access) as crawling:
            return await crawling.one(www.url + "/")

    return crawl


def numbers(outcome):
    assert not outcome.problem.reason, outcome.problem
    return [json.loads(record.json)["n"] for record in outcome.extractions[0].records]


MORE = {
    "removed": "go.onclick = async () => {add(await load(page++)); if (page > 2) go.remove()}",
    "adds nothing": "go.onclick = async () => add(await load(page++))",
    "disabled while it waits": """go.onclick = () => {go.disabled = true; setTimeout(async () => {
        add(await load(page++)); go.disabled = page > 2}, page == 1 ? 700 : 0)}""",
    "beside a clock": """setInterval(() => document.title = Date.now(), 20);
        go.onclick = async () => {add(await load(page++)); go.hidden = page > 2}""",
}


@pytest.mark.parametrize("build", MORE)
async def test_a_button_is_clicked_until_the_list_ends(crawl, build):
    outcome = await crawl(page_with(MORE[build]), "actions: [{click: '#go', repeat: true}]")
    assert numbers(outcome) == list(range(9))


PAGERS = {
    "disabled": "go.onclick = async () => {show(await load(++page)); go.disabled = page == 2}",
    "wraps round": "go.onclick = async () => show(await load(page = (page + 1) % 3))",
    "keeps its rows": "go.onclick = async () => add(await load(++page))",
    "fades out first": """go.onclick = () => {list.append(document.createElement("hr"));
        let ticks = 0; const fade = setInterval(async () => {if (++ticks < 8) return;
            clearInterval(fade); show(await load(++page)); go.hidden = page == 2}, 100)}""",
    "empties the list first": """go.onclick = () => {list.innerHTML = "<p>Loading</p>";
        setTimeout(async () => {show(await load(++page)); go.hidden = page == 2}, 50)}""",
}


@pytest.mark.parametrize("build", PAGERS)
async def test_each_page_behind_a_click_is_read_once(crawl, build):
    page = page_with(f"load(0).then(show); {PAGERS[build]}")
    assert numbers(await crawl(page, rule=f"{ROWS}, next: {{click: '#go'}}")) == list(range(9))
    assert crawl.site.counts["/"] == 1


async def test_click_paging_stops_when_its_condition_fails(crawl):
    page = page_with(f"load(0).then(show); {PAGERS['disabled']}")
    rule = f"{ROWS}, next: {{click: '#go', while: 'xpath //li[. < 3]'}}"
    assert numbers(await crawl(page, "render: true", rule)) == list(range(6))


@pytest.mark.parametrize(
    ("options", "rule"),
    [("actions: [{click: '#go', repeat: true}]", ROWS), ("", f"{ROWS}, next: {{click: '#go'}}")],
    ids=["repeat", "next"],
)
async def test_a_list_that_a_cancelled_box_cuts_short_fails(crawl, options, rule):
    script = "add([1]); go.onclick = () => {alert('Wait'); if (confirm('More?')) add([2])}"
    outcome = await crawl(page_with(script), options, rule)
    assert reason(outcome) == "ACTION" and "asks before it loads more" in outcome.problem.detail


async def test_a_button_that_is_never_there_is_mentioned(crawl):
    outcome = await crawl("<li>1</li>", rule=f"{ROWS}, next: {{click: a.nxet}}")
    assert numbers(outcome) == [1] and "no a.nxet to click" in outcome.hints[0]


async def test_clicks_may_post_and_redirect(crawl):
    def listing(hit):
        number = int(hit.path.partition("=")[2] or 0)
        form = f"<form method=post action=/turn><button name=to value={number + 1}>Next</button>"
        return f"<li>{number}</li><a href=item>Item</a>{form * (number < 2)}"

    def turn(hit):
        return redirect(f"/{hit.body.decode()[3:]}/list?{hit.body.decode()}", 303)

    routes = {"/turn": turn, "/1/list": listing, "/2/list": listing}
    rule = f"match: '*/', {ROWS}, follow: css a, next: {{click: button}}"
    outcome = await crawl(listing, rule=rule, routes=routes)
    assert numbers(outcome) == [0, 1, 2]
    links = [crawl.site.url + path for path in ("/item", "/1/item", "/2/item")]
    assert outcome.extractions[0].urls.split() == links


async def test_a_form_is_filled_in_and_sent(crawl):
    form = """<form action=/found><input id=q name=q value=old><input type=date name=day>
        <select name=size><option>1<option value=100>A hundred</select><button>Go</button></form>"""
    actions = """actions: [{select: select, value: A hundred},
        {fill: '[name=day]', text: 2027-01-02},
        {fill: '#q', text: 'é "</x>'}, {press: Enter}, {wait: li}]"""
    outcome = await crawl(form, actions, routes={"/found": "<li>1</li>"})
    assert json.loads(outcome.extractions[0].records[0].json)["_url"].count("/found?") == 1
    (found,) = (path for path in crawl.site.counts if path.startswith("/found"))
    sent = parse_qs(found.partition("?")[2])
    assert sent == {"q": ['é "</x>'], "day": ["2027-01-02"], "size": ["100"]}


async def test_actions_and_rules_reach_into_shadow_roots_and_frames(crawl, site):
    other = site(default="<li>99</li>", host="127.0.0.2")
    script = """const root = host.attachShadow({mode: "open"}); root.innerHTML = "<b>Open</b>";
        root.firstChild.onclick = () => root.innerHTML = rows([1])"""
    markup = f"<div id=host></div><iframe src=/in/frame></iframe><iframe src={other.url}></iframe>"
    frame = """<a href=next>x</a><button onclick="outerHTML = '<li>2</li>'">Show all</button>"""
    actions = "actions: [{click: '#host b'}, {click: 'button:contains(show ALL)'}]"
    rule = f"{ROWS}, follow: css fyke-frame a"
    outcome = await crawl(page_with(script, markup), actions, rule, {"/in/frame": frame})
    assert numbers(outcome) == [1, 2]
    assert outcome.extractions[0].urls == crawl.site.url + "/in/next"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"], ids=["own", "foreign"])
async def test_a_dialog_in_a_frame_is_answered(crawl, site, host):
    dialog = """<button id=yes onclick="parent.postMessage(1, '*')">Yes</button>"""
    src = "/dialog" if host == "127.0.0.1" else site(default=dialog, host=host).url
    frame = f"<iframe src='{src}' style='padding: 40px; scale: 0.7'></iframe>"
    page = page_with("onmessage = () => show([1])", frame)
    outcome = await crawl(page, "actions: [{click: '#yes'}]", routes={"/dialog": dialog})
    assert numbers(outcome) == [1]


PANES = {
    "alone": "height: 100px; overflow: auto",
    "far down": "height: 300px; overflow: auto; margin-top: 900px; display: grid; gap: 99px",
    "frame": "",
}


@pytest.mark.parametrize("place", PANES)
async def test_a_pane_is_scrolled_until_nothing_more_loads(crawl, place):
    script = (
        f"list.style = '{PANES[place]}';"
        + """list.append(end);
        new IntersectionObserver(async ([entry]) => {if (entry.isIntersecting)
            end.insertAdjacentHTML("beforebegin", rows(await load(page++)))}).observe(end)"""
    )
    page = page_with(script, "<p id=end>.</p>")
    outer = "<iframe src=/list></iframe>" if place == "frame" else page
    outcome = await crawl(outer, "actions: [{scroll: end}]", routes={"/list": page})
    assert numbers(outcome) == list(range(9))


VIRTUAL = page_with(
    """list.style = "position: sticky; top: 0"; const kept = {};
    document.body.style.height = "2880px";
    (onscroll = async () => {const at = Math.floor(scrollY / 700);
        show(kept[at] ??= await (await fetch(`/rows/${at}`)).json())})()""",
    "",
)
WINDOWS = {
    f"/rows/{at}": Reply(str(list(range(at * 12, at * 12 + 12))), headers=JSON) for at in range(4)
}


async def test_a_list_that_drops_its_rows_is_read_from_captured_replies(crawl):
    request = "actions: [{scroll: end}]"
    refused = await crawl(VIRTUAL, request, routes=WINDOWS)
    assert reason(refused) == "ACTION_LIMIT" and "`capture`" in refused.problem.detail
    rule = "each: 'captured */rows/*', fields: {n: jpath $}"
    outcome = await crawl(VIRTUAL, f"{request}, capture: '*'", rule, WINDOWS)
    assert numbers(outcome) == list(range(48))


async def test_rows_that_are_written_over_do_not_pass_for_the_whole_list(crawl):
    script = """show(range(0, 5)); document.body.style.height = "1400px";
        onscroll = () => list.childNodes.forEach((li, n) => li.firstChild.data = scrollY + n)"""
    assert reason(await crawl(page_with(script), "actions: [{scroll: end}]")) == "ACTION_LIMIT"


ENDLESS = page_with(
    """const more = () => add(range(page * 30, ++page * 30)); more();
    go.onclick = more; onscroll = () => scrollY + 800 > document.body.scrollHeight && more()"""
)
DIALOG = "<button id=go>More</button><div id=wall style='position: fixed; inset: 0'></div>"


@pytest.mark.parametrize(
    ("page", "action", "expected", "named"),
    [
        (ENDLESS, "{scroll: end, limit: 2}", "ACTION_LIMIT", "(scroll end): there was still more"),
        (ENDLESS, "{click: '#go', repeat: true, limit: 2}", "ACTION_LIMIT", "after 2 loads"),
        (DIALOG, "{click: '#go'}", "ACTION", "action 1 (click #go): it is covered by div#wall"),
        ("<p>", "{click: '#go'}", "ACTION", "nothing matches"),
        ("<p>", "{fill: p, text: a}, {click: p}", "ACTION", "action 1 (fill p)"),
        ("<select><option>a</select>", "{select: select, value: b}", "ACTION", "only: a"),
        ("<a href=//127.0.0.2:1>x</a>", "{click: a}", "ACTION", "127.0.0.2 is another site"),
    ],
    ids=range(7),
)
async def test_a_failed_action_is_named_and_pictured(crawl, page, action, expected, named):
    outcome = await crawl(page, f"timeout: {'60' if page is ENDLESS else '6'}, actions: [{action}]")
    assert reason(outcome) == expected, outcome.problem
    assert named in outcome.problem.detail
    assert outcome.screenshot.startswith(b"\x89PNG") and not outcome.extractions


async def test_an_action_leads_nowhere_that_robots_txt_or_the_scope_forbids(fetcher, site):
    www = site({"/robots.txt": "User-agent: *\nDisallow: /private", "/hop": redirect("/private")})
    for target, named in {"hop": "robots.txt forbids it", "logout": "scope.deny"}.items():
        www.routes["/"] = f"<a href=/{target}>On</a>"
        text = f"start: {www.url}\nscope: {{deny: '*/logout'}}\nrules: [{{{ROWS}}}]\n"
        job = compiled("job.yaml", text + "request: {actions: [{click: a}]}")
        async with Crawling(fetcher, job) as crawling:
            assert named in (await crawling.one(www.url + "/")).problem.detail
    assert www.counts["/hop"] and not (www.counts["/private"] or www.counts["/logout"])


async def test_a_message_has_no_part_of_a_long_secret(fetcher, site):
    www = site({"/": "<form action=/gone><input name=q><button>Go</button></form>"})
    actions = "actions: [{fill: input, text: '{secret.key}'}, {click: button}]"
    job = compiled("job.yaml", f"start: {www.url}\nrequest: {{{actions}}}\nrules: [{{{ROWS}}}]")
    async with Crawling(fetcher, job, secrets={"key": "hush-0" * 50}, origins=[www.url]) as crawl:
        outcome = await crawl.one(www.url + "/")
    assert "/gone?q={secret.key}" in outcome.problem.detail
    assert "hush" not in outcome.problem.detail


async def test_a_number_of_loads_is_no_failure_but_a_limit_is(crawl):
    assert len(numbers(await crawl(ENDLESS, "actions: [{click: '#go', times: 2}]"))) >= 90
    outcome = await crawl(ENDLESS, rule=f"{ROWS}, next: {{click: '#go', limit: 2}}")
    assert reason(outcome) == "ACTION_LIMIT" and "after 2 clicks" in outcome.problem.detail


@pytest.mark.parametrize("status", [403, 503])
async def test_a_list_that_is_cut_off_is_no_whole_page(crawl, status):
    routes = {"/api?page=2": Reply(status=status)}
    outcome = await crawl(
        page_with(MORE["adds nothing"]), "actions: [{click: '#go', repeat: true}]", routes=routes
    )
    assert reason(outcome) == "HTTP_STATUS" and "page=2" in outcome.problem.detail


async def test_a_page_that_shows_a_secret_is_not_pictured(fetcher, site):
    www = site({"/": "<p>Key</p><script>document.write('hush-' + 'hush')</script>"})
    request = "headers: {Key: '{secret.key}'}, timeout: 8, actions: [{fill: p, text: a}]"
    job = compiled("job.yaml", f"start: {www.url}\nrequest: {{{request}}}\nrules: [{{{ROWS}}}]")
    async with Crawling(fetcher, job, secrets={"key": "hush-hush"}, origins=[www.url]) as crawl:
        outcome = await crawl.one(www.url + "/")
    assert reason(outcome) == "ACTION" and not outcome.screenshot


async def test_a_secret_is_typed_only_into_a_starts_origin(crawl):
    request, secrets = "actions: [{fill: input, text: '{secret.word}'}]", {"word": "open sesame"}
    outcome = await crawl("<input>", request, secrets=secrets)
    assert "is not a start's origin" in outcome.problem.detail
