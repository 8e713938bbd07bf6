import asyncio
import json

import pytest

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke.steps import processors
from tests.extractor.support import failures_of, job, page, values_of

TITLE = {"fields": {"title": "css h1:text"}}


async def extracted(extractor, body, *rules, **options):
    request = v1.ExtractRequest(page=page(body, **options), rules=v1.Rules(job=job(*rules)))
    return await extractor.extract(request)


async def streamed(extractor, *batches):
    async def requests():
        for batch in batches:
            yield batch

    responses = extractor.extract_stream(requests())
    return [result async for response in responses for result in response.results]


def batch(*bodies, rule=None, **options):
    pages = [v1.PageTask(id=n, rules_id=7, page=page(body)) for n, body in enumerate(bodies, 1)]
    rules = {7: v1.Rules(job=job(rule))} if rule else {}
    return v1.ExtractStreamRequest(rules=rules, pages=pages, **options)


async def test_a_stream_keeps_rules_until_they_are_forgotten(extractor):
    results = await streamed(extractor, batch("<h1>a", "<h1>b", rule=TITLE), batch("<h1>c"))
    titles = [(each.id, values_of(each.extractions[0])[0]["title"]) for each in results]
    assert titles == [(1, "a"), (2, "b"), (1, "c")]
    with pytest.raises(BadInputError, match="rules_id"):
        await streamed(extractor, batch(rule=TITLE, forget=[7]), batch("<h1>c"))


async def test_only_a_page_that_will_be_judged_is_described_and_loses_its_nulls(extractor):
    pages = batch("<p>Please try again later", "<p>Please try again later", rule=TITLE)
    pages.pages[1].judged = True
    plain, judged = (each.extractions[0] for each in await streamed(extractor, pages))
    assert (values_of(plain), plain.HasField("signs")) == ([{"title": None}], False)
    assert (values_of(judged), judged.signs.refuses) == ([], True)


async def test_rules_may_be_source_text(extractor):
    source = v1.Source(name="a.ruiji", text="[meta]\n#n_i\ncss h1:text\n")
    request = v1.ExtractRequest(page=page("<h1>4"), rules=v1.Rules(sources=[source]))
    assert values_of((await extractor.extract(request)).extraction) == [{"n": 4}]


@pytest.mark.parametrize(
    ("parts", "says"),
    [
        ({"page": None}, "page is required"),
        ({"rules": None}, "follows no registry"),
        ({"rules": {"job": {}, "name": "x"}}, "only one of"),
        ({"rules": {"job": {"rules": [{"each": {"steps": ["css a["]}}]}}}, "never closed"),
        ({"named_rules": ["x"]}, "no rule 'x'"),
    ],
)
async def test_a_malformed_call_is_refused(extractor, parts, says):
    request = v1.ExtractRequest(**{"page": page(""), "rules": v1.Rules(job=job(TITLE)), **parts})
    with pytest.raises(BadInputError, match=says):
        await extractor.extract(request)


async def test_the_registrys_rules_are_picked_by_url_and_by_most_features(rig):
    entries = {
        "other": {"match": "*/other/*"},
        "plain": {"match": "*/a/*", "group": "g", "when": ["css h1"]},
        "exact": {"match": "*/a/*", "group": "g", "when": ["css h1", "css b"]},
    }
    for name, rule in entries.items():
        text = json.dumps({"rules": [{**rule, "fields": {"by": f"const {name}"}}]})
        source = v1.Source(name=f"{name}.json", text=text)
        await rig.peers.registry.put_rules(v1.PutRulesRequest(name=name, sources=[source]))

    async def picked(body, name=""):
        request = v1.ExtractRequest(page=page(body), rules=v1.Rules(name=name))
        return values_of((await rig.peers.extractor.extract(request)).extraction)

    async with asyncio.timeout(30):
        while await picked("<h1><b>") != [{"by": "exact"}]:
            await asyncio.sleep(0.01)
    assert await picked("<h1>") == await picked("<h1><b>", "plain") == [{"by": "plain"}]
    with pytest.raises(NotFoundError):
        await picked("", "absent")


async def test_a_form_is_read_as_a_browser_sends_it(extractor):
    html = """<form><input name=q></form><form id=f action=../in method=post>
    <input type=hidden name=csrf value=t><input name=off disabled><input type=checkbox name=no>
    <select name=s><option>1<option selected>2</select><button name=go value=1></button></form>
    <input form=f name=far value=x>"""

    async def read(step):
        request = v1.ReadFormRequest(page=page(html), form=v1.Chain(steps=[step]))
        form = await extractor.read_form(request)
        return form.method, form.action, [(each.name, each.value) for each in form.fields]

    fields = [("csrf", "t"), ("s", "2"), ("go", "1"), ("far", "x")]
    assert (
        await read("css #f") == await read("css select") == ("POST", "http://shop.test/in", fields)
    )
    assert await read("css form") == ("GET", "http://shop.test/a/page.html", [("q", "")])
    assert await read("css #absent") == ("", "", [])


async def test_a_processor_that_raises_fails_only_its_field(tmp_path, monkeypatch):
    monkeypatch.setattr(processors, "_registered", {})
    plugin = tmp_path / "plugin.py"
    plugin.write_text(
        "from fyke.steps.processors import processor\n"
        "@processor('to-words')\ndef words(text): return text.split()\n"
        "def broken(text): raise KeyError(text)\n"
    )
    fields = {"w": {"steps": ["css h1:text", "proc to-words"], "many": True}}
    fields["b"] = ["css h1:text", "proc broken"]
    async with host(["extractor"], Settings(embedded=True, plugins=(str(plugin),))) as peers:
        extraction = (await extracted(peers.extractor, "<h1>a b", {"fields": fields})).extraction
        with pytest.raises(BadInputError, match="no processor 'eval'"):
            await extracted(peers.extractor, "", {"fields": {"x": "proc eval"}})
    assert values_of(extraction) == [{"w": ["a", "b"], "b": None}]
    assert failures_of(extraction) == [("ERROR", "b", "proc broken", 1)]
    assert extraction.failures[0].detail == "KeyError: 'a b'"


async def test_an_installed_package_offers_processors(extractor, tmp_path, monkeypatch):
    monkeypatch.setattr(processors, "_registered", {})
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fyke.processors]\ncaps = string:capwords\n")
    monkeypatch.syspath_prepend(tmp_path)
    processors._installed.cache_clear()
    response = await extracted(extractor, "a b", {"fields": {"x": "proc caps"}})
    processors._installed.cache_clear()
    assert values_of(response.extraction) == [{"x": "A B"}]


async def test_a_runaway_regex_costs_its_field_once_a_page(extractor):
    rule = {"each": "css p", "fields": {"x": "reg /(a|aa)+$/", "y": ["css :text", "slice 0 1"]}}
    extraction = (await extracted(extractor, f"<p>{'a' * 60}!" * 200, rule)).extraction
    assert values_of(extraction) == [{"x": None, "y": "a"}] * 200
    assert failures_of(extraction) == [("ERROR", "x", "reg /(a|aa)+$/", 200)]


async def test_a_runaway_xpath_costs_its_page_and_the_next_is_served(extractor, monkeypatch):
    monkeypatch.setattr("fyke.steps.page.PAGE_SECONDS", 0.3)
    step = "xpath //i[count(../i[count(../i[count(../i) = last()]) = last()]) = last()]:text"
    bodies = ("<i>x</i>" * 3000, "<i>y</i>" * 4 + " " * 5000)
    slow, quick = await streamed(extractor, batch(*bodies, rule={"fields": {"x": step}}))
    assert (slow.id, slow.problem.reason) == (1, v1.REASON_UNREADABLE)
    assert step in slow.problem.detail
    assert (quick.id, values_of(quick.extractions[0])) == (2, [{"x": "y"}])


@pytest.mark.parametrize(
    ("body", "steps"),
    [
        ("[" * 90 + "]" * 90, ["jpath $" + "..*" * 9]),
        ("<p>x</p>" * 20_000, ["css p:has(~ p:contains(y))"]),
        ("<div>" * 500 + "<p>x</p>" * 20_000, ["css div:text", "reg /y/"]),
    ],
    ids=["jsonpath", "css", "text"],
)
async def test_other_runaways_cost_their_page(extractor, monkeypatch, body, steps):
    monkeypatch.setattr("fyke.steps.page.PAGE_SECONDS", 0.1)
    response = await extracted(extractor, body, {"fields": {"x": steps}})
    assert response.problem.reason == v1.REASON_UNREADABLE
    assert "the rules ran for over" in response.problem.detail


@pytest.mark.parametrize("tag", ["<div>", "<table><tr><td>", "<b><i>"])
async def test_a_page_nested_100_000_deep(extractor, tag):
    fields = {"text": "css body:text", "xpath": "xpath //u/@id", "less": ["clear p", "css u:[id]"]}
    response = await extracted(extractor, tag * 100_000 + "<u id=y>x</u>", {"fields": fields})
    assert values_of(response.extraction) == [{"text": "x", "xpath": "y", "less": "y"}]


async def test_xml_and_json_nested_100_000_deep_are_refused(extractor):
    xml = await extracted(extractor, "<?xml version='1.0'?>" + "<a>" * 100_000, TITLE)
    assert xml.problem.reason == v1.REASON_UNREADABLE
    data = await extracted(extractor, "[" * 100_000 + "]" * 100_000, {"fields": {"x": "jpath $"}})
    assert data.extraction.failures[0].detail.startswith("not JSON")


async def test_a_page_that_claims_to_be_json_and_is_not_is_a_lost_page(extractor):
    rule = {"each": "jpath items", "fields": {"x": "jpath x"}}
    response = await extracted(extractor, '{"items": [', rule, media_type="application/json")
    assert response.problem.detail.startswith("not readable as JSON")


async def test_xml_entities_stay_as_written(extractor, tmp_path):
    (tmp_path / "private").write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    xml = f"""<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "ha">{laughs}
    <!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}">]><r><h1>&e9; &file;</h1></r>"""
    assert values_of((await extracted(extractor, xml, TITLE)).extraction) == [
        {"title": "&e9; &file;"}
    ]


def test_a_bug_in_the_engine_is_not_blamed_on_the_page(monkeypatch, caplog):
    from fyke_extractor.engine.engine import Engine

    monkeypatch.setattr("fyke_extractor.engine.engine._run_rules", lambda *_: {}["oops"])
    problem = Engine(v1.Job()).extract(v1.Page(body=b"<p>")).problem
    assert problem.reason == v1.REASON_INTERNAL_ERROR
    assert "KeyError('oops')" in problem.detail
    assert "Traceback" in caplog.text
